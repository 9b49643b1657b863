"""Where independent, seeded tasks run: on local threads or a Dask cluster."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, Protocol, TypeVar

from whodunit_core.records.arguments import check_fields
from whodunit_core.records.errors import InputError
from whodunit_core.runtime import numerics
from whodunit_core.runtime.threads import Threads, checkpoint, on_threads, side_by_side, stopped_by

__all__ = ["Compute", "Progress", "Runner", "checkpoint", "on_threads", "running", "side_by_side"]

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

Progress = Callable[[str, float], None]
"""Called with what is being done, and the share of the whole job that is finished."""

POLL_SECONDS = 0.1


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
        if self.device == "cuda" and not self.scheduler and not numerics.has_gpu():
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


class Pool(Protocol):
    def submit_all(
        self, task: Callable[..., Any], shared: Any, items: Sequence[Any]
    ) -> list[Future[Any]]: ...

    def check_health(self) -> None:
        """Raise if the tasks could never end."""

    def outcome(self, finished: Future[Any]) -> Any: ...

    def close(self) -> None: ...


class Runner:
    """Runs tasks and reports on them. Without a pool it runs them in turn, in this thread."""

    def __init__(
        self,
        pool: Pool | None = None,
        *,
        device: str = "cpu",
        progress: Progress | None = None,
        workers: int | None = None,
    ) -> None:
        """`workers` is how many tasks run at once, where that is known."""
        self.device, self.workers = device, workers
        self._pool = pool
        self._progress = progress or (lambda _text, _share: None)
        self._text, self._done, self._end = "", 0.0, 1.0

    def stage(self, text: str, until: float) -> None:
        """Name the work that follows; it ends when the share `until` of the job is done."""
        checkpoint()
        self._done = self._end if self._text else 0.0
        self._text, self._end = text, until
        self._progress(text, self._done)

    def report(self, share: float) -> None:
        """Say that this share of the stage is done, for work that is not made of tasks."""
        self._progress(self._text, self._done + share * (self._end - self._done))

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
                checkpoint()
                while not future.done():
                    wait([future], POLL_SECONDS)
                    checkpoint()
                    self._pool.check_health()
                yield self._pool.outcome(future)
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
    compute, abandoned = compute or Compute(), threading.Event()
    signals = (abandoned, cancel) if cancel else (abandoned,)
    with ExitStack() as stack:
        stack.enter_context(numerics.held_steady())
        stack.enter_context(stopped_by(*signals))
        stack.enter_context(on_threads(compute.threads))
        pool = _cluster(compute.scheduler) if compute.scheduler else Threads(compute.threads)
        stack.callback(pool.close)
        stack.callback(abandoned.set)
        workers = None if compute.scheduler else compute.threads
        yield Runner(pool, device=compute.device, progress=progress, workers=workers)


def _cluster(address: str) -> Pool:
    if find_spec("distributed") is None:
        raise InputError('A scheduler needs Dask. In the clone, run: pip install ".[dask]"')
    from whodunit_core.runtime.cluster import Cluster

    return Cluster(address)
