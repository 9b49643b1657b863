"""How the inner loops are compiled."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """numba's `njit`, without the interpreter's lock, and kept on disk where that can be done.

    The first audit waits for the compiler. That takes half as long if a kernel is handed its arrays
    (`_nrt=False`), and loops over them in place of calling NumPy.
    """
    options |= {"no_cfunc_wrapper": True}

    def compile_it(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(nogil=True, cache=True, **options)(function)
        except RuntimeError:  # Neither this folder nor the user's cache folder can be written.
            return numba.njit(nogil=True, **options)(function)

    return compile_it


# Sums may be reordered, so that they vectorise, but NaN still means undefined. Unless the
# helpers are inlined, a kernel that comes from the cache calls copies of them with another order.
compiled = kernel(
    error_model="numpy", fastmath={"reassoc", "contract", "nsz", "arcp"}, forceinline=True
)


def marker() -> Path | None:
    """Where to note that this installation's kernels are in the cache. None if there is none."""
    folder, installed = kernel()(marker).stats.cache_path, Path(__file__).stat().st_mtime_ns
    name = f"compiled-{sys.implementation.cache_tag}-{numba.__version__}-{installed}"
    return Path(folder, name) if folder else None
