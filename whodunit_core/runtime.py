"""Where independent, seeded tasks run: on local threads or a Dask cluster."""

import os
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from whodunit_core.arguments import check_fields
from whodunit_core.errors import CancelledError, InputError

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

Progress = Callable[[str, float], None]
"""Called with what is being done, and the share of the whole job that is finished."""

POLL_SECONDS = 0.1
CONNECT_SECONDS = 10

_stop_signals: ContextVar[tuple[threading.Event, ...]] = ContextVar("stop_signals", default=())


@dataclass(frozen=True, kw_only=True)
class Compute:
    """Where the work runs. The number of workers and the scheduler never change a result."""

    workers: int | None = None
    scheduler: str | None = None
    device: str = "cpu"

    def __post_init__(self) -> None:
        check_fields(self)
        if self.workers is not None and self.workers < 1:
            raise InputError(f"workers must be at least 1; got {self.workers}.")
        if self.device not in ("cpu", "cuda"):
            raise InputError(f"device must be 'cpu' or 'cuda'; got {self.device!r}.")
        if self.device == "cuda" and not self.scheduler and not _torch().cuda.is_available():
            raise InputError(
                "The device cuda needs an NVIDIA GPU and a CUDA build of PyTorch, and PyTorch "
                "finds no GPU here. Use the device cpu."
            )

    @property
    def threads(self) -> int:
        if self.workers:
            return self.workers
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1


def checkpoint() -> None:
    """Raise `CancelledError` if the job that this thread works for was told to stop."""
    if any(signal.is_set() for signal in _stop_signals.get()):
        raise CancelledError


class Runner:
    """Runs tasks and reports on them. Without a pool it runs them in turn, in this thread."""

    def __init__(
        self, pool: Any = None, *, device: str = "cpu", progress: Progress | None = None
    ) -> None:
        self.device = device
        self._pool = pool
        self._progress = progress or (lambda _text, _share: None)
        self._text, self._done, self._end = "", 0.0, 1.0

    def stage(self, text: str, until: float) -> None:
        """Name the work that follows; it ends when the share `until` of the job is done."""
        checkpoint()
        self._done = self._end if self._text else 0.0
        self._text, self._end = text, until
        self._progress(text, self._done)

    @contextmanager
    def part(self, share: float) -> Iterator[None]:
        """Give the work inside this share of what remains of the stage."""
        end, self._end = self._end, self._done + (self._end - self._done) * share
        yield
        self._done, self._end = self._end, end

    def map(
        self,
        task: Callable[[Shared, Item], Outcome],
        shared: Shared,
        items: Sequence[Item],
        *,
        part: float = 1.0,
    ) -> list[Outcome]:
        """Return `task(shared, item)` for each item, in order.

        `part` is the share of what remains of the stage that these tasks stand for.
        """
        start, span = self._done, (self._end - self._done) * part
        outcomes = []
        for outcome in self._outcomes(task, shared, items):
            outcomes.append(outcome)
            self._done = start + span * len(outcomes) / len(items)
            self._progress(self._text, self._done)
        return outcomes

    def _outcomes(
        self, task: Callable[[Shared, Item], Outcome], shared: Shared, items: Sequence[Item]
    ) -> Iterator[Outcome]:
        if self._pool is None:
            for item in items:
                checkpoint()
                yield task(shared, item)
            return
        futures = self._pool.submit_all(task, shared, items)
        try:
            for future in futures:
                yield _wait_for(future)
        finally:
            for future in futures:
                future.cancel()


@contextmanager
def running(
    compute: Compute | None = None,
    progress: Progress | None = None,
    cancel: threading.Event | None = None,
) -> Iterator[Runner]:
    """Open a runner. Setting `cancel` stops its work at the next `checkpoint`."""
    compute = compute or Compute()
    torch, abandoned = _torch(), threading.Event()
    signals = (abandoned, cancel) if cancel else (abandoned,)
    with ExitStack() as stack:
        stack.enter_context(_each_warning_once())
        # One thread a task: the pool fills the cores, and sums are added in one order.
        stack.enter_context(threadpool_limits(1))
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(1)
        stack.callback(_stop_signals.reset, _stop_signals.set(signals))
        pool = _DaskPool(compute.scheduler) if compute.scheduler else _ThreadPool(compute, signals)
        stack.callback(pool.close)
        stack.callback(abandoned.set)
        yield Runner(pool, device=compute.device, progress=progress)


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


def _torch() -> ModuleType:
    """Imported late: it takes seconds, and reading a table does not need it."""
    return import_module("torch")


def _wait_for(future: Any) -> Any:
    while True:
        checkpoint()
        try:
            return future.result(timeout=POLL_SECONDS)
        except TimeoutError:
            if future.done():
                return future.result()


def _limit_threads() -> None:
    _torch().set_num_threads(1)
    threadpool_limits(1)


class _ThreadPool:
    def __init__(self, compute: Compute, signals: tuple[threading.Event, ...]) -> None:
        def start_thread() -> None:
            _limit_threads()
            _stop_signals.set(signals)

        self._executor = ThreadPoolExecutor(compute.threads, initializer=start_thread)

    def submit_all(self, task: Callable[..., Any], shared: Any, items: Sequence[Any]) -> list[Any]:
        return [self._executor.submit(task, shared, item) for item in items]

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)


class _DaskPool:
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise InputError(
                'A scheduler needs Dask. In the clone, run: pip install ".[dask]"'
            ) from error
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address}: {error}") from error

    def submit_all(self, task: Callable[..., Any], shared: Any, items: Sequence[Any]) -> list[Any]:
        # A task's result is remade when its worker dies; scattered data would be lost.
        held = self._client.submit(_Sealed.open, _Sealed(shared), pure=False)
        return [
            self._client.submit(_run_remotely, task, held, _Sealed(item), pure=False)
            for item in items
        ]

    def close(self) -> None:
        self._client.close()


class _Sealed:
    """Hides a value from Dask, which would search it for task keys and rebuild it."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def open(self) -> Any:
        return self._value


def _run_remotely(task: Callable[..., Any], shared: Any, item: _Sealed) -> Any:
    _limit_threads()
    return task(shared, item.open())
