"""How the inner loops are compiled."""

from collections.abc import Callable
from typing import Any

from numba import njit


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """numba's `njit`, without the interpreter's lock, and kept on disk where that can be done."""

    def compile_it(function: Callable[..., Any]) -> Any:
        try:
            return njit(nogil=True, cache=True, **options)(function)
        except RuntimeError:  # Neither this folder nor the user's cache folder can be written.
            return njit(nogil=True, **options)(function)

    return compile_it
