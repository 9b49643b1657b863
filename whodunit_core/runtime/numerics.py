"""The numerical libraries' settings during a run, so that the caller's change no result.

Each task has one thread: the pool fills the cores, and sums are added in one order.
"""

import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from importlib import import_module
from types import ModuleType

from threadpoolctl import ThreadpoolController, threadpool_limits

# PyTorch's words on a CPU, on Windows, from C++, and on a GPU. It raises RuntimeError for each.
_OUT_OF_MEMORY = re.compile(r"can't allocate memory|not enough memory|bad_alloc|out of memory")


def has_gpu() -> bool:
    return bool(import_module("torch").cuda.is_available())


def use_one_thread() -> None:
    """For a worker. OpenMP keeps a limit for each thread."""
    load_libraries().set_num_threads(1)
    threadpool_limits(1)


@contextmanager
def held_steady() -> Iterator[None]:
    torch = load_libraries()
    with _process_settings.held(), ExitStack() as stack, torch_memory_errors():
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        stack.enter_context(_one_thread_for("openmp"))
        torch.set_num_threads(1)
        yield


@contextmanager
def torch_memory_errors() -> Iterator[None]:
    """Raise `MemoryError` when PyTorch runs out, as every other library does."""
    try:
        yield
    except RuntimeError as error:
        if _OUT_OF_MEMORY.search(str(error)):
            raise MemoryError(str(error)) from error
        raise


def load_libraries() -> ModuleType:
    """PyTorch, after the others that bring threads: a limit reaches only what is loaded by then."""
    import_module("sklearn")
    return import_module("torch")


def _one_thread_for(kind: str) -> AbstractContextManager[object]:
    return ThreadpoolController().select(user_api=kind).limit(limits=1)


class _ProcessSettings:
    """Runs may overlap in a caller's threads. The first sets these, and the last restores them.

    threadpoolctl lets only the thread that limited OpenBLAS lift the limit, so if another thread's
    run ends last, OpenBLAS keeps one thread. That costs speed, where the reverse would cost digits.
    """

    def __init__(self) -> None:
        self._lock, self._runs, self._undo = threading.Lock(), 0, ExitStack()

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if not self._runs:
                self._undo.enter_context(_each_warning_once())
                self._undo.enter_context(_one_thread_for("blas"))
            self._runs += 1
        try:
            yield
        finally:
            with self._lock:
                self._runs -= 1
                if not self._runs:
                    self._undo.close()


_process_settings = _ProcessSettings()


@contextmanager
def _each_warning_once() -> Iterator[None]:
    """A model that warns would do so in each of hundreds of fits.

    scikit-learn also swaps the process's filters for each tree, so threads can leave them empty,
    and it then blames its own `delayed`.
    """
    with warnings.catch_warnings(record=True) as caught:
        yield
    for text, each in {str(each.message): each for each in caught}.items():
        if "sklearn.utils.parallel.delayed" not in text:
            warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)
