import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import torch
from threadpoolctl import threadpool_info, threadpool_limits

from tests.applicants import applicants, question
from tests.audit.sameness import assert_same
from whodunit_core import CancelledError, Compute, InputError, audit
from whodunit_core.cli.main import main
from whodunit_core.model import fitting
from whodunit_core.runtime import running
from whodunit_dashboard.jobs import explain

FRAME, QUESTION = applicants(150), question(orderings=4)


@pytest.fixture(scope="module")
def on_one_worker():
    return audit(FRAME, QUESTION, compute=Compute(workers=1))


def test_another_seed_gives_other_scores(on_one_worker):
    other = audit(FRAME, replace(QUESTION, seed=1, verify=False))
    assert not other.influence.equals(on_one_worker.influence)


def test_workers_and_the_callers_dtype_and_threads_change_no_result(on_one_worker):
    torch.set_default_dtype(torch.float64)
    torch.set_num_threads(3)
    try:
        with threadpool_limits(3):
            result = audit(FRAME, QUESTION, compute=Compute(workers=2))
            assert {pool["num_threads"] for pool in threadpool_info()} == {3}
        assert (torch.get_default_dtype(), torch.get_num_threads()) == (torch.float64, 3)
    finally:
        torch.set_default_dtype(torch.float32)
        torch.set_num_threads(1)
    assert_same(result, on_one_worker)


def test_a_run_that_ends_leaves_one_thread_to_another_that_goes_on():
    def blas_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    first, second = running(), running()
    with threadpool_limits(3), ThreadPoolExecutor(1) as other:
        assert blas_threads() == {3}
        first.__enter__()
        other.submit(second.__enter__).result()
        first.__exit__(None, None, None)
        meanwhile = blas_threads()
        other.submit(second.__exit__, None, None, None).result()
    assert meanwhile == {1}


def test_pytorch_out_of_memory_is_told_like_any_other(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(fitting, "minimise", lambda *_, **__: torch.empty(2**60, dtype=torch.int8))
    with pytest.raises(MemoryError) as caught:
        audit(FRAME, QUESTION)
    assert "ran out of memory" in explain(caught.value)
    FRAME.to_csv(table := tmp_path / "loans.csv", index=False)
    ask = ["--label", "outcome", "--favourable", "yes", "--out", str(tmp_path / "out")]
    assert main(["audit", str(table), *ask]) == 2
    assert "not enough memory" in capsys.readouterr().err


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
