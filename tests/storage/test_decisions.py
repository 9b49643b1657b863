import random

import pytest

from tests.presentation.handmade import COMPARISON
from tests.storage.helpers import decided
from whodunit_core.records.decisions import ACTIONS, Decisions, Step, WhatIf
from whodunit_core.records.errors import InputError


def test_the_latest_decision_stands():
    decisions = decided(("remove", [1, 2, 3], "batch", "first"), ("keep", [2], "checked", "second"))
    assert decisions.flagged == [1, 3]
    kept = decisions.of(2)
    assert (kept.action, kept.note, kept.reviewer) == ("keep", "checked", "second")
    assert kept.time == decisions.steps[1].time
    assert decisions.of(4) is None


def test_an_undo_takes_back_a_whole_bulk_step_and_stays_in_the_history():
    decisions = decided(("keep", [5]), ("remove", range(1, 100_001)), ("undo",))
    assert decisions.current["action"].to_dict() == {5: "keep"}
    assert decisions.undoable == decisions.steps[0]
    assert decisions.log()[["action", "rows", "undone"]].to_numpy().tolist() == [
        ["keep", 1, False],
        ["remove", 100_000, True],
        ["undo", 0, False],
    ]


def test_a_referred_row_is_decided_but_not_flagged():
    decisions = decided(("remove", [1, 2], "", "Ada"), ("refer", [2, 3], "Ask the branch"))
    assert (decisions.flagged, decisions.rows("refer")) == ([1], [2, 3])
    assert decisions.reviewers == {"": 2, "Ada": 1}


def test_an_undo_can_take_back_an_earlier_step_and_spare_the_later():
    earlier = decided(("remove", [1, 2]), ("keep", [2, 3]))
    undo = Step.now("undo", undoes=earlier.steps[0].key)
    decisions = Decisions((*earlier.steps, undo))
    assert decisions.current["action"].to_dict() == {2: "keep", 3: "keep"}
    assert decisions.admit(Step.now("undo", undoes=undo.undoes)) is None


@pytest.mark.parametrize("unseen", [("keep", [1]), ("undo",)])
def test_a_step_overrules_nothing_that_its_reviewer_has_not_seen(unseen):
    decisions = decided(("relabel", [1]), unseen)
    with pytest.raises(InputError, match="row 1 has just changed"):
        decisions.admit(Step.now("remove", [1, 2]), seen=1)
    assert decisions.admit(Step.now("remove", [2]), seen=1)
    assert decisions.admit(Step.now("remove", [1, 2]), seen=2)


def test_no_history_means_no_decisions():
    nothing = Decisions()
    assert (nothing.flagged, nothing.undoable, len(nothing.log())) == ([], None, 0)


@pytest.mark.parametrize("seed", range(20))
def test_any_history_agrees_with_a_stack_of_snapshots(seed):
    rng, steps, snapshots = random.Random(seed), [], [{}]
    for _ in range(30):
        action = rng.choice([*ACTIONS, "clear", "undo", "undo"])
        rows = [] if action == "undo" else rng.sample(range(1, 12), rng.randint(1, 4))
        steps.append((action, rows))
        if action == "undo":
            snapshots = snapshots[:-1] or [{}]
        else:
            snapshots.append(snapshots[-1] | dict.fromkeys(rows, action))
    expected = {row: action for row, action in snapshots[-1].items() if action != "clear"}
    assert decided(*steps).current["action"].to_dict() == expected


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (("delete", [1]), "'delete'"),
        (("remove", []), "at least one row"),
        (("keep", [1], "x" * 2001), "2,000 characters"),
    ],
)
def test_a_bad_step_is_refused(step, message):
    with pytest.raises(InputError, match=message):
        Step.now(*step)


def test_a_what_if_knows_when_the_decisions_have_moved_on():
    what_if, steps = WhatIf(COMPARISON, (2, 1), (3,)), [("remove", [1, 2]), ("relabel", [3])]
    assert what_if.matches(decided(*steps, ("keep", [9])))
    assert not what_if.matches(decided(*steps, ("remove", [3])))
