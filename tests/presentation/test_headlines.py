from dataclasses import replace
from typing import get_args

import pytest

from tests.presentation.handmade import (
    COMPARISON,
    CONFIG,
    SUMMARY,
    curves,
    figures,
    handmade,
    near,
    refit,
)
from whodunit_core.presentation import charts, effects, names, tables
from whodunit_core.presentation import drill_outcomes as drill
from whodunit_core.presentation import headlines as findings
from whodunit_core.presentation.question import question
from whodunit_core.records import choices
from whodunit_core.records import settings as config
from whodunit_core.records import wording as formatting
from whodunit_core.records.estimates import Estimate, Gap, Trust, TypicalChange, TypicalPlan
from whodunit_core.records.findings import DrillOutcome

BY_GAP = replace(CONFIG, objective="mean-gap")
CHANCE_GAP = Gap("mean-gap", 0.2, -0.3, 0.7, 0.42, False)


@pytest.mark.parametrize(
    ("show", "value", "text"),
    [
        (formatting.number, None, "undefined"),
        (formatting.number, float("nan"), "undefined"),
        (formatting.number, -1234.567, "−1,234.57"),
        (formatting.number, 0.00412, "0.0041"),
        (formatting.signed, 0.5, "+0.50"),
        (formatting.signed, -0.0, "0"),
        (formatting.signed, None, "undefined"),
        (formatting.percent, 0.0, "0%"),
        (formatting.percent, 0.0002, "<0.1%"),
        (formatting.percent, 0.025, "2.5%"),
        (formatting.percent, 0.996, "99.6%"),
        (formatting.percent, 1.0, "100%"),
        (formatting.p_value, 0.0002, "p < 0.001"),
        (formatting.estimate, Estimate(1, 0.5, 2), "1.00 (95% interval 0.50 to 2.00)"),
        (formatting.estimate, Estimate(1), "1.00"),
        (formatting.estimate, Estimate(), "undefined"),
    ],
)
def test_figures_as_text(show, value, text):
    assert show(value) == text


def test_every_cost_is_explained():
    assert set(names.COSTS) == set(get_args(config.CostName))


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (0.01312, 0.001, "+0.0131 ± 0.0010"),
        (-1.5, 0.25, "−1.50 ± 0.25"),
        (2e-7, 3e-8, "+2.0e−07 ± 3.0e−08"),
        (0.5, float("nan"), "+0.50 ± undefined"),
    ],
)
def test_a_score_is_as_precise_as_its_error(value, error, text):
    assert formatting.with_error(value, error) == text


def test_strategies_and_groups_have_colours_of_their_own():
    strategies = [
        *choices.ESTIMATORS,
        "data-shap",
        "random",
        "same-labels",
        "same-labels:influence",
    ]
    colours = [*map(names.strategy_colour, strategies), *names.GROUP_COLOURS]
    assert len(set(colours)) == len(colours)


def test_rows_without_recourse_stand_beside_the_cost():
    sentence = findings.recourse(SUMMARY)
    assert "2.00 (95% interval 1.95 to 2.05)" in sentence
    assert "leaves out 2 of the 15 rejected rows" in sentence


@pytest.mark.parametrize("rejected", [0, 15])
def test_a_cost_that_nobody_has_is_undefined(rejected):
    nobody = replace(figures(), mean_cost=Estimate(), rejected_rows=rejected)
    assert "undefined" in findings.recourse(replace(SUMMARY, baseline=nobody))


@pytest.mark.parametrize(
    ("gap", "dearer", "figures"),
    [
        (SUMMARY.gap, "women", "+1.00 (95% interval +0.40 to +1.60), p = 0.004"),
        (Gap("mean-gap", -1, -2, -0.5, 0.01, True), "men", "−1.00 (95% interval −2.00 to −0.50)"),
    ],
)
def test_a_gap_names_the_group_that_pays_more(gap, dearer, figures):
    sentence = findings.gap(gap, SUMMARY)
    assert f"higher for “{dearer}”" in sentence
    assert f"extra cost for “women” is {figures}" in sentence


def test_a_gap_that_may_be_chance_says_so_first():
    result = handmade(config=BY_GAP, gap=CHANCE_GAP)
    first, second, *_ = findings.headlines(result)
    assert first.startswith("“women” and “men” cannot be told apart")
    assert "50% of “women” and 75% of “men”; the ratio is 0.67" in second
    assert "20% for “women” and 0% for “men”" in second
    assert effects.removal(result).startswith("“women” and “men” cannot be told apart")


def test_no_direction_is_claimed_that_the_interval_does_not_support():
    stored_by_release_1 = Gap("worst-gap", -0.62, -3.16, 2.22, 0.03, True)
    assert "cannot be told apart" in findings.gap(stored_by_release_1, SUMMARY)


def test_a_worst_gap_is_told_and_charted_by_the_highest_costs():
    result = handmade(config=replace(BY_GAP, objective="worst-gap"))
    assert "The highest cost stays at 4.00 for “women”" in effects.removal(result)
    assert charts.group_costs(result).data[0].y[0] == 4.0
    lines = tables.comparison(result, result.summary.without_flagged).set_index("Figure")
    assert lines.loc["Highest cost, women", "After"] == "4.00"


def test_an_undefined_gap_gives_its_reason():
    sentence = findings.gap(SUMMARY.other_gap, SUMMARY)
    assert sentence == "A group has no rejected member."


def test_a_removal_claim_comes_with_its_control_and_its_price():
    sentence = effects.removal(handmade())
    assert "top 10% of rows" in sentence
    assert "lowers the mean cost of recourse" in sentence
    assert "from 2.00 to 1.20" in sentence
    assert "same labels gives a change of −0.20" in sentence
    assert "F1 goes from 0.800 to 0.760, AUC goes from 0.850 to 0.830" in sentence
    assert "beats its control: the difference is −0.60" in sentence


def test_a_removal_is_priced_in_the_tables_units():
    plan = TypicalPlan(13, 1, (TypicalChange("income", "up", 10, 9_000, unit=7_000),))
    sentence = effects.removal(handmade(typical_plan=plan))
    assert "the equivalent of 8,400 more “income”, where it was 14,000 more “income”." in sentence


@pytest.mark.parametrize(
    ("ranking", "verdict"),
    [
        (refit(-0.25), "not shown to beat its control"),
        (refit(-0.05), "makes no clear difference"),
        (refit(0.5), "does less than its control"),
        (refit(-1.5, caveat="Hard cases became impossible."), "cannot be read as a gain. Hard"),
        (refit(-1.5, collapsed=True), "cannot be read as a gain. The refitted model collapsed"),
    ],
)
def test_a_doubtful_removal_is_not_oversold(ranking, verdict):
    assert verdict in effects.removal(handmade(removal=curves(ranking)))


def test_a_collapsed_point_is_never_a_gain():
    sentence = effects.removal(handmade(), share=0.3)
    assert "The model accepts everyone." in sentence
    assert "lowers" not in sentence


def test_a_gap_closed_by_harming_one_group_is_visible():
    levelled_down = refit(-1.0, costs=(2.5, 2.5))
    sentence = effects.removal(handmade(config=BY_GAP, removal=curves(levelled_down)))
    assert "stays at 2.50 for “women” and goes from 1.50 to 2.50 for “men”" in sentence


@pytest.mark.parametrize(
    ("end", "change", "wording"),
    [
        (-0.2, -0.8, "narrows the gap in mean cost from 1.00 to 0.20 against “men”. Its size"),
        (-1.5, 0.5, "widens the gap"),
        (0.4, -0.6, "from 1.00 against “men” to 0.40 against “women”"),
    ],
)
def test_a_negative_gap_is_worded_by_its_size(end, change, wording):
    after = replace(refit(change), figures=figures(end))
    compared = replace(COMPARISON, before=figures(-1.0), after=after)
    assert wording in effects.comparison(handmade(config=BY_GAP), compared, "This")


def test_a_caveat_on_the_control_is_not_taken_for_one_on_the_ranking():
    doubtful = effects.removal(handmade(removal=curves(control=refit(-0.2, caveat="Odd."))))
    assert "a change of −0.20 (95% interval −0.30 to −0.10). (On that control: Odd.)" in doubtful
    collapsed = effects.removal(handmade(removal=curves(control=refit(-1.9, collapsed=True))))
    assert "no sound comparison" in collapsed
    assert "−1.90" not in collapsed


def test_each_point_that_is_no_gain_is_listed_with_its_reason():
    assert effects.caveats(handmade()) == [
        "True-cost influence, 30% removed: The model accepts everyone."
    ]


def test_a_group_with_nobody_rejected_has_no_share_without_recourse():
    women, men = figures().groups
    groups = (
        replace(women, no_recourse_rows=0, no_recourse=Estimate(0.0)),
        replace(men, rejected_rows=0, no_recourse=Estimate()),
    )
    summary = replace(SUMMARY, baseline=replace(figures(), groups=groups))
    assert "0% for “women” and undefined for “men”" in findings.group_outcomes(summary)


def test_nothing_is_claimed_without_verification():
    result = handmade(removal=(), trust=(), overlap=(), without_flagged=None)
    claims = (effects.removal, effects.trust, effects.overlap)
    assert [claim(result) for claim in claims] == [None] * 3


@pytest.mark.parametrize(
    ("spearman", "verdict"),
    [
        (Estimate(0.93, 0.88, 0.96), "well"),
        (Estimate(0.85, 0.6, 0.95), "roughly"),
        (Estimate(0.7, 0.45, 0.85), "better than chance"),
        (Estimate(0.1, -0.3, 0.4), "do not rely"),
        (Estimate(), "undefined"),
    ],
)
def test_trust_goes_by_the_low_end_of_the_interval(spearman, verdict):
    assert verdict in effects.trust(handmade(trust=(Trust("influence", spearman, 40),)))


def test_a_what_if_within_noise_of_its_control_says_so():
    result, level = handmade(), replace(COMPARISON, beyond_control=near(-0.01))
    assert "may be chance" in effects.comparison(result, level, "This")
    assert "may be chance" not in effects.comparison(result, COMPARISON, "This")


def test_a_comparison_table_marks_a_refit_with_a_caveat():
    doubtful = replace(COMPARISON, after=refit(-0.5, caveat="It rejects few."))
    table = tables.comparison(handmade(), doubtful).set_index("Figure")
    assert table.loc["Mean cost of recourse"].to_dict() == {
        "Before": "2.00 (1.95 to 2.05)",
        "After (not a gain)": "1.50 (1.45 to 1.55)",
        "Same-label control": "1.90 (1.85 to 1.95)",
    }


def test_flags_by_influence_are_not_called_suggestions():
    assert "suggested for 2 rows" in findings.suspects(handmade())
    by_influence = findings.suspects(handmade(config=replace(CONFIG, flag_top=2)))
    assert "3 of 39 usable rows" in by_influence
    assert "top 2 rows by influence, wrong or not" in by_influence


def test_the_smaller_findings():
    assert "had not settled" in findings.convergence(SUMMARY.convergence[0])
    assert "“income” (70%) and “job” (30%)" in findings.importance(SUMMARY)
    assert "25% are also in Data-SHAP's top 10%" in effects.overlap(handmade())
    drilled = DrillOutcome("flip", "Flipped labels.", 20, 15, 30, near(0.75), near(0.5), 0.6)
    assert "caught 15 of 20 planted rows, or 75%" in drill.sentences(drilled)
    skipped = drill.sentences(replace(drilled, skipped="It needs groups."))
    assert skipped == "Flipped labels: not planted. It needs groups."


def test_the_question_states_each_column_rule():
    rules = {"income": config.ColumnRule(direction="up", high=9000, weight=2)}
    asked = question(handmade(config=replace(CONFIG, immutable=("job",), rules=rules)))
    assert asked["Rules for change"] == (
        "“job” cannot change. "
        "“income” can only rise, has a ceiling of 9,000 and has a cost weight of 2."
    )
