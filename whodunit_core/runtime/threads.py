"""This machine's threads, and how the work on them is told to stop."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

from whodunit_core.records.errors import CancelledError
from whodunit_core.runtime import numerics

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

Report = Callable[[float], None]
"""Called with the share of some work that is done."""

_stop_signals: ContextVar[tuple[threading.Event, ...]] = ContextVar("stop_signals", default=())
_thread_count: ContextVar[int] = ContextVar("thread_count", default=1)


def unreported(_share: float) -> None:
    """The `Report` for work that nobody watches."""


def checkpoint() -> None:
    """Raise `CancelledError` if the job that this thread works for was told to stop."""
    if any(signal.is_set() for signal in _stop_signals.get()):
        raise CancelledError


@contextmanager
def stopped_by(*signals: threading.Event) -> Iterator[None]:
    token = _stop_signals.set((*_stop_signals.get(), *signals))
    try:
        yield
    finally:
        _stop_signals.reset(token)


@contextmanager
def on_threads(count: int) -> Iterator[None]:
    """Let `side_by_side` use this many. Otherwise it uses the caller's thread alone."""
    token = _thread_count.set(count)
    try:
        yield
    finally:
        _thread_count.reset(token)


def side_by_side(task: Callable[[Item], Outcome], items: Sequence[Item]) -> Iterator[Outcome]:
    """`task(item)` for each item, in order, always on this machine.

    It is for passes over a whole table, which take less time than sending it to a cluster would.
    Tasks may call it in turn. They must not use PyTorch or OpenMP, which have threads of their own.
    """
    count = min(_thread_count.get(), len(items))
    if count < 2:
        yield from map(task, items)
        return
    abandoned = threading.Event()
    with stopped_by(abandoned):
        context = copy_context()
    executor = ThreadPoolExecutor(count)
    try:
        yield from executor.map(lambda item: context.copy().run(task, item), items)
    finally:
        abandoned.set()
        executor.shutdown(cancel_futures=True)


class Threads:
    """The pool of a run without a scheduler."""

    def __init__(self, count: int) -> None:
        signals = _stop_signals.get()

        def start_thread() -> None:
            numerics.use_one_thread()
            _stop_signals.set(signals)

        self._executor = ThreadPoolExecutor(count, initializer=start_thread)

    def submit_all(self, task: Callable[..., Any], shared: Any, items: Sequence[Any]) -> list[Any]:
        return [self._executor.submit(task, shared, item) for item in items]

    def check_health(self) -> None:
        pass

    def outcome(self, finished: Future[Any]) -> Any:
        return finished.result()

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)
