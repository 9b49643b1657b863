"""Against real schedulers and workers, each a process on loopback."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager
from importlib import import_module

import numpy as np
import pytest
from distributed import Client, LocalCluster

from tests.applicants import applicants, question
from tests.audit.sameness import assert_same
from whodunit_core import Compute, InputError, audit
from whodunit_core.model.crossfit import cross_fit
from whodunit_core.model.user_code import take_in
from whodunit_core.reading.files import from_frame
from whodunit_core.recourse.methods import find_recourse
from whodunit_core.runtime import Runner, cluster, parcels, running

LENDER = """
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

class Selector(FunctionTransformer):
    pass

def numbers(frame):
    return frame[["income", "debt", "years"]]

def build():
    return make_pipeline(Selector(numbers), LogisticRegression())
"""


@contextmanager
def local_cluster(workers):
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=workers, threads_per_worker=1, **loopback) as started,
        Client(started, set_as_default=False) as client,
    ):
        yield client, Compute(scheduler=started.scheduler_address)


@pytest.fixture(scope="module")
def two_workers():
    with local_cluster(2) as both:
        yield both


@pytest.fixture
def lender(tmp_path, monkeypatch):
    """A module that the workers cannot import."""
    (tmp_path / "remote_lender.py").write_text(LENDER)
    monkeypatch.syspath_prepend(tmp_path)
    yield import_module("remote_lender")
    del sys.modules["remote_lender"]


def run_on(compute, shared=2):
    with running(compute) as runner:
        return runner.map(pow, shared, [1, 2, 3])


def test_a_model_from_the_working_folder_runs_there(two_workers, lender, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    prepared, own = take_in(from_frame(applicants(120)), question(), lender.build())

    def mean_cost(runner):
        fit = cross_fit(prepared.dataset, prepared.config, runner, own)
        return np.nanmean(np.concatenate(runner.map(costs_in, fit, range(3))))

    def costs_in(fit, fold):
        split = fit.splits[fold]
        return find_recourse(split, fit.reported(fold), split.held_out.values).cost

    with running(two_workers[1]) as runner:
        assert mean_cost(runner) == mean_cost(Runner()) > 0


def test_a_module_that_the_workers_lack_is_named(two_workers, lender):
    with pytest.raises(InputError, match=r"worker at tcp.* lacks a module.*remote_lender"):
        run_on(two_workers[1], lender.build())


def test_a_model_that_cannot_be_pickled_is_refused(two_workers):
    with pytest.raises(InputError, match=r"cannot be sent.*lock"):
        run_on(two_workers[1], threading.Lock())


def test_a_worker_with_another_version_is_named(two_workers, monkeypatch):
    assert run_on(two_workers[1]) == [2, 4, 8]
    monkeypatch.setattr(parcels, "fingerprint", lambda: "of another commit")
    with pytest.raises(InputError, match="another version of Whodunit"):
        run_on(two_workers[1])


def test_the_table_is_sent_once_and_a_killed_worker_changes_no_result(two_workers, monkeypatch):
    (client, compute), frame, config = two_workers, applicants(150), question(orderings=4)
    expected = audit(frame, config)
    table, sent, submit = expected.dataset.values.tobytes(), Counter(), Client.submit
    pids, killed = client.run(os.getpid), []
    assert set(pids.values()) <= {child.pid for child in multiprocessing.active_children()}

    def counting_tables(self, function, *arguments, **options):
        sent.update(each.count(table) for each in arguments if isinstance(each, bytes))
        return submit(self, function, *arguments, **options)

    def kill_a_busy_worker(text, _share):
        if text.startswith("Refitting without the top") and not killed:
            busy = [worker for worker, tasks in client.processing().items() if tasks]
            if busy:
                killed.append(busy[0])
                os.kill(pids[busy[0]], getattr(signal, "SIGKILL", signal.SIGTERM))

    monkeypatch.setattr(Client, "submit", counting_tables)
    assert_same(audit(frame, config, compute=compute, progress=kill_a_busy_worker), expected)
    assert killed
    assert killed[0] not in client.nthreads()
    assert sum(copies * parcels for copies, parcels in sent.items()) == 1


def test_a_worker_without_whodunit_is_named():
    def uninstall():
        class Absent:
            def find_spec(self, name, *_):
                if name == "whodunit_core":
                    raise ModuleNotFoundError(f"No module named {name!r}", name=name)

        sys.meta_path.insert(0, Absent())
        for name in [name for name in sys.modules if name.startswith("whodunit_core")]:
            del sys.modules[name]

    with local_cluster(1) as (client, compute):
        (worker,) = client.run(uninstall)
        with pytest.raises(InputError, match=f"{worker} does not have Whodunit"):
            run_on(compute)


def test_a_scheduler_without_workers_and_then_killed_is_named(tmp_path, monkeypatch):
    note = tmp_path / "scheduler.json"
    loopback = ["--host", "127.0.0.1", "--port", "0", "--dashboard-address", "127.0.0.1:0"]
    command = [sys.executable, "-m", "dask", "scheduler", *loopback, "--scheduler-file", note]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as scheduler:
        try:
            while scheduler.poll() is None and not (note.exists() and note.read_text()):
                time.sleep(0.1)
            compute = Compute(scheduler=json.loads(note.read_text())["address"])
            monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.5)
            with pytest.raises(InputError, match=f"{compute.scheduler} has no workers"):
                run_on(compute)
            monkeypatch.setattr(cluster, "WORKER_SECONDS", 600)
            with running(compute) as runner:
                threading.Timer(0.5, scheduler.kill).start()
                with pytest.raises(InputError, match="stopped during the run"):
                    runner.map(pow, 2, [1])
        finally:
            scheduler.kill()
    monkeypatch.setattr(cluster, "ANSWER_SECONDS", 0.5)
    with pytest.raises(InputError, match=f"No Dask scheduler answers at {compute.scheduler}"):
        run_on(compute)
