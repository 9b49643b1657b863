import threading

import pytest

from whodunit_core import CancelledError
from whodunit_core.runtime.threads import checkpoint, on_threads, side_by_side, stopped_by

PATIENCE = 30


def wait_to_be_stopped(started):
    started.set()
    for _ in range(100 * PATIENCE):
        checkpoint()
        threading.Event().wait(0.01)


def test_without_threads_to_use_the_caller_does_the_work():
    assert set(side_by_side(lambda _: threading.get_ident(), range(4))) == {threading.get_ident()}


def test_outcomes_come_in_the_items_order_though_the_first_ends_last():
    second_is_done = threading.Event()

    def square(item):
        if item == 0:
            assert second_is_done.wait(PATIENCE)
        second_is_done.set()
        return item**2

    with on_threads(2):
        assert list(side_by_side(square, range(5))) == [0, 1, 4, 9, 16]


def test_a_task_may_share_out_its_own_work():
    with on_threads(2):
        totals = side_by_side(lambda count: sum(side_by_side(abs, range(count))), [3, 4, 5])
        assert list(totals) == [3, 6, 10]


def test_an_error_reaches_the_caller_and_stops_the_other_tasks():
    started, endings, threads = threading.Event(), [], set(threading.enumerate())

    def task(item):
        if item == 0:
            started.wait(PATIENCE)
            raise KeyError("the first task")
        try:
            wait_to_be_stopped(started)
        except CancelledError:
            endings.append("stopped")

    with on_threads(2), pytest.raises(KeyError, match="the first task"):
        list(side_by_side(task, range(2)))
    assert endings == ["stopped"]
    assert set(threading.enumerate()) <= threads


def test_the_callers_cancel_reaches_every_task():
    cancel = threading.Event()
    with on_threads(2), stopped_by(cancel), pytest.raises(CancelledError):
        list(side_by_side(wait_to_be_stopped, [cancel, cancel]))
