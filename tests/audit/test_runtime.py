import multiprocessing
import os
import signal
import threading
from dataclasses import replace

import pandas as pd
import pytest
import torch
from distributed import Client, LocalCluster

from tests.applicants import applicants, question
from whodunit_core import CancelledError, Compute, InputError, audit, runtime

FRAME, QUESTION = applicants(150), question(orderings=4)


@pytest.fixture(scope="module")
def on_one_worker():
    return audit(FRAME, QUESTION, compute=Compute(workers=1))


def assert_same(result, expected):
    assert expected.summary.removal
    assert result.summary == expected.summary
    pd.testing.assert_frame_equal(result.rows, expected.rows, check_exact=True)
    for name, scores in expected.scores.items():
        pd.testing.assert_frame_equal(result.scores[name], scores, check_exact=True)


def test_two_workers_give_the_result_of_one(on_one_worker):
    assert_same(audit(FRAME, QUESTION, compute=Compute(workers=2)), on_one_worker)


def test_another_seed_gives_other_scores(on_one_worker):
    other = audit(FRAME, replace(QUESTION, seed=1, verify=False))
    assert not other.influence.equals(on_one_worker.influence)


def test_dask_gives_the_local_result_even_if_a_worker_is_killed(on_one_worker):
    loopback = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        pids, killed = client.run(os.getpid), []
        assert set(pids.values()) <= {child.pid for child in multiprocessing.active_children()}

        def kill_a_busy_worker(text, _share):
            if text.startswith("Refitting without the top") and not killed:
                busy = [worker for worker, tasks in client.processing().items() if tasks]
                if busy:
                    killed.append(busy[0])
                    os.kill(pids[busy[0]], signal.SIGKILL)

        compute = Compute(scheduler=cluster.scheduler_address)
        result = audit(FRAME, QUESTION, compute=compute, progress=kill_a_busy_worker)
        assert killed
        assert killed[0] not in client.nthreads()
    assert_same(result, on_one_worker)


def test_a_scheduler_that_is_gone_is_named(monkeypatch):
    monkeypatch.setattr(runtime, "CONNECT_SECONDS", 0.5)
    local = {"n_workers": 0, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**local) as cluster:
        address = cluster.scheduler_address
    with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"):
        audit(FRAME, QUESTION, compute=Compute(scheduler=address))


@pytest.mark.parametrize("step", ["Fitting", "Looking for suspect", "Refitting"])
def test_cancel_stops_the_audit_in_that_step_and_leaves_no_thread(step):
    cancel, steps, threads = threading.Event(), [], set(threading.enumerate())

    def cancel_there(text, _share):
        steps.append(text)
        if text.startswith(step):
            cancel.set()

    with pytest.raises(CancelledError):
        audit(FRAME, QUESTION, progress=cancel_there, cancel=cancel)
    assert steps[-1].startswith(step)
    assert not [thread for thread in set(threading.enumerate()) - threads if not thread.daemon]


def test_cuda_without_a_gpu_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match="finds no GPU"):
        Compute(device="cuda")
