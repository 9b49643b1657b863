"""The memo needs no statistics, and says what the figures behind it say."""

import re
from dataclasses import fields, replace

import pytest

from tests.presentation.handmade import COMPARISON, CONFIG, handmade, near, refit
from tests.storage.helpers import decided
from whodunit_core.cautions import WeakModel
from whodunit_core.disparities import GroupStanding
from whodunit_core.figures import ColumnFinding, Estimate
from whodunit_core.presentation import effects
from whodunit_core.presentation.audited import which_model
from whodunit_core.presentation.memo import memo
from whodunit_core.storage.report.review import review_of

LIKE_REFERENCE = {
    **dict.fromkeys((each.name for each in fields(GroupStanding)), near(0.0)),
    **dict.fromkeys(("rows", "evaluated_rows", "rejected_rows"), 100),
    "is_reference": False,
    "recorded_acceptance": near(0.6),
    "recorded_ratio": near(1.0),
    "mean_cost": near(1.0),
    "no_recourse_rows": 0,
    "cost_gap_by_column": (),
}
UNEQUAL = {"recorded_acceptance": near(0.3), "recorded_ratio": near(0.5), "mean_cost": near(2.0)}


def group(name, verdict, **figures):
    verdicts = dict.fromkeys(("recorded_verdict", "unexplained_verdict", "cost_verdict"), verdict)
    known = {"name": name, "is_reference": verdict == "reference"}
    return GroupStanding(**LIKE_REFERENCE | verdicts | known | figures)


def with_groups(*others, **findings):
    return handmade(by_group=(group("men", "reference"), *others), **findings)


def memo_of(result, *steps):
    return memo(result, review_of(result, decided(*steps), None, names=True))


def finding(found, word):
    (match,) = (each for each in found.findings if word in each.question)
    return match


@pytest.mark.parametrize(
    ("verdict", "figures", "opening", "sureness", "step"),
    [
        ("worse", UNEQUAL, "Yes.", "Unlikely to be chance", "Compare the files"),
        ("no gap found", {}, "No gap was found", "Not ruled out", None),
        ("too few", {}, "There are too few", "Cannot tell", "Gather more rows"),
    ],
)
def test_answer_sureness_and_next_step_follow_one_verdict(
    verdict, figures, opening, sureness, step
):
    found = memo_of(with_groups(group("women", verdict, **figures)))
    for word in ("rates", "do not explain", "dearer"):
        assert finding(found, word).answer.startswith(opening)
        assert finding(found, word).sureness == sureness
    for each in ("Compare the files", "Gather more rows"):
        assert (each in " ".join(found.next_steps)) == (each == step)
    assert not re.search(r"AUC|F1|Spearman|interval|\bp [=<]|deviation|held-out", str(found))


def test_many_groups_take_few_words_and_none_is_forgotten():
    worse = [group(f"w{at}", "worse", rows=100 + at, **UNEQUAL) for at in range(9)]
    result = with_groups(*worse, group("like", "no gap found"), group("few", "too few"))
    assert finding(memo_of(result), "rates").answer == (
        "Yes. Worse off than “men”: “w8”, “w7”, “w6” and 6 other groups. Against a rate of 60%, "
        "the lowest of these is 30%, under four-fifths of it. No gap was found for 1 group. There "
        "are too few rows to tell for 1 group."
    )


@pytest.mark.parametrize(
    "doubt",
    [
        {"cautions": (WeakModel(0.52, like_chance=True),)},
        {"leaks": (ColumnFinding("job", "values", 0.99, ""),)},
    ],
)
def test_an_unsound_model_casts_doubt_on_its_own_findings_alone(doubt):
    found = memo_of(with_groups(group("women", "worse", **UNEQUAL), **doubt))
    for word in ("rejects", "dearer", "flagged rows"):
        assert finding(found, word).sureness == "Do not rely on it"
    assert finding(found, "rates").sureness == "Unlikely to be chance"
    assert "run the audit again" in found.next_steps[0]
    assert not [step for step in found.next_steps if "dearer" in step]


@pytest.mark.parametrize(
    ("changes", "in_memo", "sureness", "in_evidence"),
    [
        ({}, "falls, from 2.00 to 1.50", "Unlikely to be chance", "from 2.00 to 1.50"),
        ({"beyond_control": Estimate(-0.1, -1, 1)}, "falls", "Cannot tell", "may be chance"),
        ({"after": refit(-0.05)}, "no clear difference", "Not ruled out", "no clear difference"),
        ({"after": refit(-1, caveat="So.")}, "no sound", "Cannot tell", "cannot be read as a gain"),
    ],
)
def test_the_effect_of_the_flags_agrees_with_the_evidence(changes, in_memo, sureness, in_evidence):
    result = handmade(without_flagged=replace(COMPARISON, **changes))
    found = finding(memo_of(result), "flagged rows")
    assert in_memo in found.answer
    assert found.sureness == sureness
    assert in_evidence in effects.without_flagged(result)


def test_it_says_what_was_decided_by_whom_and_what_is_left():
    steps = [("remove", [3, 4], "", "Ada"), ("refer", [5]), ("keep", [8], "", "Bo"), ("undo",)]
    found = memo_of(handmade(), *steps)
    assert found.decided == (
        "To remove 2 rows and refer 1 row to someone else. Decided by Ada (2 rows) and someone who "
        "gave no name (1 row). No decision stands on 1 flagged row."
    )
    assert "Get a decision on the 1 referred row." in found.next_steps


def test_it_says_which_model_and_that_fairness_was_not_examined():
    config = replace(CONFIG, protected=None, model="lender:scorecard")
    found = memo_of(handmade(config=config, gap=None, model_arrived_fitted=True))
    assert "your own model (lender:scorecard)" in found.examined
    assert "says nothing about fairness" in found.examined


@pytest.mark.parametrize(
    ("model", "estimator", "stands_in"),
    [
        ("network", "gradient-shapley", False),
        ("boosted", "influence", False),
        ("boosted", "gradient-shapley", True),
        ("lender:scorecard", "gradient-shapley", True),
    ],
)
def test_a_ranking_from_a_stand_in_network_says_so(model, estimator, stands_in):
    result = handmade(config=replace(CONFIG, model=model))
    assert ("stand-in" in which_model(result, estimator)) is stands_in


def test_a_leak_that_takes_two_columns_names_both():
    found = memo_of(handmade(leaks=(ColumnFinding("job", "values", 0.99, together_with="income"),)))
    assert "“income” and “job”" in finding(found, "too much").answer
