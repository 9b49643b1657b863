"""One queue for all long work, so that no click or reload can interrupt it.

Nothing here calls Streamlit: pages poll a job, and find it again by its owner, audit and kind.
The queue's thread only waits for the worker process, and saves what it finds.
"""

import queue
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from whodunit_core.facade import CancelledError
from whodunit_dashboard.worker import explain

FINISHED_JOBS_KEPT = 200

JobKind = Literal["audit", "what-if", "trace", "advice", "drill", "remedies", "check"]
JobState = Literal["waiting", "running", "done", "cancelled", "failed"]


@dataclass(eq=False)
class Job:
    """`subject` is what the job was asked about, so that a page can tell when it is out of date."""

    owner: str
    audit_id: str
    kind: JobKind
    subject: Any = None
    copies_from: str | None = None
    """The audit whose decisions a new one starts with."""
    state: JobState = "waiting"
    text: str = "Starting"
    share: float = 0.0
    updates: int = 0
    """How many partial results have been published."""
    outcome: Any = None
    error: str | None = None
    cancel: threading.Event = field(default_factory=threading.Event)
    finished: threading.Event = field(default_factory=threading.Event)

    @property
    def active(self) -> bool:
        return self.state in ("waiting", "running")

    def report(self, text: str, share: float) -> None:
        self.text, self.share = text, min(max(share, 0.0), 1.0)


Work = Callable[[Job], Any]


class JobQueue:
    def __init__(self) -> None:
        self._jobs: list[Job] = []
        self._lock = threading.Lock()
        self._pending: queue.SimpleQueue[tuple[Job, Work]] = queue.SimpleQueue()
        threading.Thread(target=self._work, name="whodunit-jobs", daemon=True).start()

    def submit(self, job: Job, work: Work) -> Job:
        """Queue `work`. It replaces an earlier job of the same kind on the same audit."""
        earlier = self.find(job.owner, job.audit_id, job.kind)
        if earlier:
            self.stop(earlier)
        with self._lock:
            finished = [other for other in self._jobs if not other.active]
            forgotten = {*finished[:-FINISHED_JOBS_KEPT], *({earlier} & set(finished))}
            self._jobs = [*(other for other in self._jobs if other not in forgotten), job]
        self._pending.put((job, work))
        return job

    def find(self, owner: str, audit_id: str, kind: JobKind) -> Job | None:
        for job in reversed(self.owned_by(owner)):
            if (job.audit_id, job.kind) == (audit_id, kind):
                return job
        return None

    def owned_by(self, owner: str) -> list[Job]:
        return [job for job in self._jobs if job.owner == owner]

    def ahead_of(self, job: Job) -> int:
        """How many runs, of any owner, must end before this one starts."""
        with self._lock:
            place = self._jobs.index(job) if job in self._jobs else 0
            return sum(other.active for other in self._jobs[:place])

    def stop(self, job: Job) -> None:
        job.cancel.set()
        with self._lock:
            if job.state == "waiting":
                job.state = "cancelled"
                job.finished.set()

    def forget(self, owner: str, audit_id: str) -> None:
        """Stop an audit's jobs and drop what they found."""
        for job in self.owned_by(owner):
            if job.audit_id == audit_id:
                self.stop(job)
                with self._lock:
                    self._jobs = [other for other in self._jobs if other is not job]

    def stop_all(self) -> None:
        for job in self._jobs:
            self.stop(job)

    def _work(self) -> None:
        while True:
            self._run(*self._pending.get())

    def _run(self, job: Job, work: Work) -> None:
        with self._lock:
            if job.state != "waiting":
                return
            job.state = "running"
        try:
            job.outcome = work(job)
            job.state = "done"
        except CancelledError:
            job.state = "cancelled"
        except Exception as error:  # The queue must outlive any one job.
            job.error = explain(error)
            job.state = "failed"
        job.finished.set()
