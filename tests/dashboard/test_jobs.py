import threading

import pytest

from whodunit_core import CancelledError, InputError
from whodunit_dashboard.jobs import Job, JobQueue
from whodunit_dashboard.worker import UNEXPECTED

PATIENCE = 60


@pytest.fixture
def jobs():
    queue = JobQueue()
    yield queue
    queue.stop_all()


def occupy(jobs, owner="ann"):
    """Start a job that runs until it is cancelled."""
    started = threading.Event()

    def work(job):
        started.set()
        job.cancel.wait(PATIENCE)
        raise CancelledError

    job = jobs.submit(Job(owner, "first", "audit"), work)
    assert started.wait(PATIENCE)
    return job


def test_jobs_wait_their_turn_and_know_their_place(jobs):
    running, order = occupy(jobs), []
    waiting = [
        jobs.submit(Job(owner, "other", "audit"), lambda job: order.append(job.owner))
        for owner in ("bob", "cy")
    ]
    assert [(job.state, jobs.ahead_of(job)) for job in waiting] == [("waiting", 1), ("waiting", 2)]
    jobs.stop(running)
    assert waiting[-1].finished.wait(PATIENCE)
    assert (running.state, order) == ("cancelled", ["bob", "cy"])


def test_a_job_cancelled_while_it_waits_never_runs(jobs):
    running, ran = occupy(jobs), []
    unwanted = jobs.submit(Job("bob", "a", "audit"), ran.append)
    last = jobs.submit(Job("bob", "b", "audit"), ran.append)
    jobs.stop(unwanted)
    assert (unwanted.state, jobs.ahead_of(last)) == ("cancelled", 1)
    jobs.stop(running)
    assert last.finished.wait(PATIENCE)
    assert ran == [last]


def test_asking_again_replaces_the_earlier_job(jobs):
    earlier = occupy(jobs)
    later = jobs.submit(Job("ann", "first", "audit"), lambda job: 42)
    assert later.finished.wait(PATIENCE)
    assert earlier.state == "cancelled"
    assert jobs.find("ann", "first", "audit").outcome == 42


def test_a_job_is_found_only_by_its_owner(jobs):
    running = occupy(jobs)
    jobs.forget("bob", "first")
    assert jobs.find("bob", "first", "audit") is None
    assert jobs.find("ann", "first", "audit") is running and not running.cancel.is_set()


@pytest.mark.parametrize(
    ("error", "shown"),
    [(InputError("Choose a column."), "Choose a column."), (KeyError("a secret"), UNEXPECTED)],
)
def test_a_failure_is_put_in_words_and_the_queue_goes_on(jobs, error, shown):
    def fail(job):
        raise error

    failed = jobs.submit(Job("ann", "a", "audit"), fail)
    following = jobs.submit(Job("ann", "b", "audit"), lambda job: "fine")
    assert following.finished.wait(PATIENCE)
    assert (failed.state, failed.error, following.outcome) == ("failed", shown, "fine")
