"""The few sentences that everything opens with, for results whose figures are set by hand."""

import re
from dataclasses import replace

import pytest

from tests.presentation.handmade import COMPARISON, CONFIG, figures, handmade, near, refit
from whodunit_core.presentation.answer import _FIRST_STEPS, answer
from whodunit_core.records import diagnostics
from whodunit_core.records.culprits import Culprit, SourceSearch
from whodunit_core.records.estimates import Estimate, Gap, Trust, TypicalChange, TypicalPlan
from whodunit_core.records.findings import ColumnFinding

PLAN = TypicalPlan(13, 1, (TypicalChange("income", "up", 10, 9_000, unit=7_000),))
EASTSIDE = Culprit(
    kind="source",
    rule="branch = Eastside",
    columns=("branch",),
    members=(2, 3, 4, 6),
    name="branch Eastside",
    conduct="stricter",
    observed=0.11,
    expected=0.5,
    check=COMPARISON,
)


def said(config=CONFIG, **findings):
    search = SourceSearch(("branch", "officer"), 39, missable_rows=12)
    given = {"typical_plan": PLAN, "source_search": search} | findings
    sentences = answer(handmade(config=config, **given))
    assert len(sentences) <= 5 and len(" ".join(sentences).split()) <= 140
    assert all(len(re.findall(r"\d[\d,.]*", each)) <= 3 for each in sentences)
    return sentences


def test_a_guilty_source_is_named_priced_and_referred():
    asked, _, who, step, wrong = said(culprits=(EASTSIDE,))
    assert asked == (
        "A model fitted to this table would reject 40% of applicants; 13% of those have no way to "
        "be accepted, and the others on average need the equivalent of 14,000 more “income”."
    )
    assert who == (
        "The 4 rows from branch Eastside stand out: 11% were “Approved”, against 50% of similar "
        "applicants elsewhere."
    )
    assert step == (
        "Refer those rows for review: without them, what rejected applicants need falls by 25%, "
        "to 10,000 more “income”, with no loss of accuracy."
    )
    assert wrong == "1 other row looks wrong."  # Row 3 is flagged too, but is Eastside's.


@pytest.mark.parametrize(
    ("check", "words"),
    [
        (replace(COMPARISON, beyond_control=near(-0.1, 0.2)), "not shown to move"),
        (replace(COMPARISON, after=refit(-0.05)), "not shown to move"),
        (replace(COMPARISON, after=refit(-2.0, collapsed=True)), "no sound comparison"),
        (replace(COMPARISON, before=replace(figures(), accuracy=near(0.8))), "by 2.0 points"),
        (replace(COMPARISON, after=replace(refit(-0.02), change=near(-0.02, 0.01))), "1%, with no"),
        (None, "Refer those rows for review."),
    ],
)
def test_deciding_differently_is_one_claim_and_moving_the_cost_another(check, words):
    *_, who, step, _ = said(culprits=(replace(EASTSIDE, check=check),))
    assert "stand out: 11%" in who
    assert words in step


def test_nothing_stands_out_with_what_could_have_been_missed():
    profile = replace(EASTSIDE, kind="profile", conduct="raises")
    *_, nobody, wrong, step = said(culprits=(profile,))
    assert nobody.startswith("No “branch” or “officer” stands out")
    assert "fewer than about 12 outcomes" in nobody
    assert wrong == "2 rows look wrong."
    assert step.startswith("Review those rows next: without them")
    assert "no column says where" in said(source_search=SourceSearch((), 39))[2]


@pytest.mark.parametrize(("gap", "dearer"), [(1.0, "women"), (-1.0, "men")])
def test_a_gap_audit_opens_with_who_pays_more(gap, dearer):
    found = Gap("mean-gap", gap, gap - 0.5, gap + 0.5, 0.004, True)
    asked = said(replace(CONFIG, objective="mean-gap"), gap=found)[0]
    assert f"asks more of the rejected applicants in “{dearer}”" in asked
    assert "7,000 more “income”" in asked and "have no way to be accepted" in asked
    unclear = replace(found, low=-2.0, high=2.0, significant=False)
    assert "not shown to" in said(replace(CONFIG, objective="mean-gap"), gap=unclear)[0]


def test_a_doubt_that_changes_the_next_step_is_in_the_answer():
    assert "failed its test" not in " ".join(said())
    failed = (Trust("influence", Estimate(0.2, -0.1, 0.5), 40),)
    assert "failed its test against refits" in " ".join(said(trust=failed))
    leak = (ColumnFinding("job", "values", 0.99),)
    assert "audit again without “job”" in said(leaks=leak)[-1]
    assert "audit again without “job”" in said(leaks=leak, culprits=(EASTSIDE,))[3]
    assert "too weak" in said(diagnostics=(diagnostics.weak_model(0.6, False),))[-1]
    backwards = (diagnostics.runs_backwards("outcome", 0.2),)
    assert "check which outcome your model predicts" in said(diagnostics=backwards)[-1]
    assert set(_FIRST_STEPS) <= set(diagnostics.KINDS)


def test_an_undefined_cost_is_never_an_amount():
    stuck = replace(figures(), mean_cost=Estimate(), no_recourse=near(1.0, 0))
    assert said(baseline=stuck)[0].endswith("no permitted change would get any of them accepted.")
    nobody = replace(stuck, rejected_rows=0)
    assert "rejects nobody" in said(baseline=nobody)[0]
