"""The worker process: what passes to and from it, and each way in which it can end."""

import ctypes
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from whodunit_core import CancelledError, InputError
from whodunit_dashboard.worker import TRY_LESS, UNEXPECTED, Worker

pytestmark = pytest.mark.slow
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="It looks at /proc.")
PATIENCE = 60
SERVER = """
from tests.dashboard.test_worker import Worker, hang
Worker().call(hang, started=lambda *pids: print(*pids, flush=True))
"""


@pytest.fixture(scope="module")
def worker():
    with closing(Worker()) as bare:
        yield bare


def pid(cancel):
    return os.getpid()


def echo(value, cancel):
    return value


def doubled(numbers, cancel, progress):
    print("A model may print.")
    progress("Half", 0.5)
    numbers *= 2
    return numbers


def throw(error, cancel):
    raise error


def crash(how, cancel):
    how()


def wait_politely(cancel, started):
    started()
    cancel.wait(PATIENCE)
    raise CancelledError


def hang(cancel, started):
    """With a child of its own, and without letting go of the interpreter's lock."""
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    started(os.getpid(), child.pid)
    ctypes.PyDLL(None).sleep(600)


def all_end(pids):
    def lives(number):
        try:
            return Path(f"/proc/{number}/stat").read_text().rpartition(") ")[2][0] != "Z"
        except OSError:
            return False

    deadline = time.monotonic() + PATIENCE
    while any(map(lives, pids)) and time.monotonic() < deadline:
        time.sleep(0.02)
    return len(pids) == 2 and not any(map(lives, pids))


def test_arrays_and_progress_pass_between_the_processes(worker):
    heard, numbers = [], np.arange(100_000)
    found = worker.call(partial(doubled, numbers), progress=lambda *said: heard.append(said))
    assert (found == 2 * np.arange(100_000)).all() and heard == [("Half", 0.5)]
    assert numbers[1] == 1 and worker.call(pid) != os.getpid()


def test_columns_of_text_arrive_as_they_left(worker):
    import pandas as pd  # Not at the top: every worker here imports this module.

    text = pd.Series(["é", None, "", "d"], dtype="str")
    frame = pd.concat([text[1:], text[:2]]).to_frame("a").assign(b=1)
    arrived = worker.call(partial(echo, frame))
    pd.testing.assert_frame_equal(arrived, frame)


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        (InputError("Choose a column."), "Choose a column."),
        (KeyError("a secret"), UNEXPECTED),
        (SystemExit(0), UNEXPECTED),
        (MemoryError(), f"The server ran out of memory. {TRY_LESS}"),
    ],
)
def test_an_error_is_put_in_words_and_the_same_process_goes_on(worker, error, shown):
    before = worker.call(pid)
    with pytest.raises(InputError) as raised:
        worker.call(partial(throw, error))
    assert (str(raised.value), worker.call(pid)) == (shown, before)


@on_linux
@pytest.mark.parametrize(
    ("how", "shown"),
    [
        (partial(os._exit, 0), "exit status 0"),
        (partial(ctypes.string_at, 0), "Segmentation fault"),
        (partial(signal.raise_signal, 9), "lack of memory"),
    ],
)
def test_a_crash_fails_one_call_and_is_logged(worker, caplog, how, shown):
    with pytest.raises(InputError, match=shown):
        worker.call(partial(crash, how))
    assert "The worker process ended" in caplog.text and worker.call(pid)


def test_work_that_stops_when_asked_keeps_its_process(worker, monkeypatch):
    monkeypatch.setattr("whodunit_dashboard.worker.GRACE_SECONDS", PATIENCE)
    before, cancel = worker.call(pid), threading.Event()
    with pytest.raises(CancelledError):
        worker.call(wait_politely, cancel, started=cancel.set)
    assert worker.call(pid) == before


@on_linux
def test_work_that_hangs_is_killed_with_its_children(worker):
    pids, cancel = [], threading.Event()
    with pytest.raises(CancelledError):
        worker.call(hang, cancel, started=lambda *both: (pids.extend(both), cancel.set()))
    assert all_end(pids) and worker.call(pid) not in pids


@on_linux
def test_nothing_outlives_a_server_that_is_killed():
    path = {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", SERVER]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | path) as server:
        pids = [int(word) for word in server.stdout.readline().split()]
        priority = os.getpriority(os.PRIO_PROCESS, pids[0])
        server.kill()
    assert all_end(pids) and priority == min(os.nice(0) + 10, 19)
