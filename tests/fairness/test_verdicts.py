"""Four-fifths against the highest rate, several attributes, copies, and one sign for one gap."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame, selection_rate

from tests.applicants import applicants, question
from tests.presentation.handmade import curves
from whodunit_core import ColumnRule, audit, what_if
from whodunit_core.fairness.standings import impact_ratios
from whodunit_core.presentation import charts, group_questions, headlines, tables, verdicts
from whodunit_core.uncertainty.intervals import Share


def shares(rates, sizes):
    return [Share(rate, size, size) for rate, size in zip(rates, sizes, strict=True)]


def test_four_fifths_is_drawn_from_the_highest_group_that_is_large_enough():
    rates = shares([0.6, 0.7, 0.53, 1.0], [3000, 1000, 1000, 12])
    ratios, said = zip(*impact_ratios(rates, [0, 1, 2], 20), strict=True)
    assert [each.value for each in ratios] == pytest.approx(np.array([0.6, 0.7, 0.53, 1]) / 0.7)
    assert said[:3] == ("worse", "reference", "worse")


def test_a_small_group_that_comes_out_highest_hides_no_gap_between_large_ones():
    rates = shares([0.6, 0.45, 0.66], [2000, 1000, 35])
    assert not rates[1].over(rates[2], 10).direction(1)
    assert list(impact_ratios(rates, [0, 1, 2], 10))[1][1] == "worse"


@pytest.mark.parametrize("true", [[0.6] * 5, [0.6, 0.7, 0.53, 0.68, 0.3]])
def test_the_intervals_cover_together_though_the_highest_is_chosen_from_the_data(true):
    rng, sizes, missed = np.random.default_rng(0), np.array([900, 300, 120, 60, 40]), 0
    for _ in range(400):
        found = impact_ratios(shares(rng.binomial(sizes, true) / sizes, sizes), range(5), 10)
        pairs = zip(found, true, strict=True)
        missed += any(ratio.direction(rate / max(true)) for (ratio, _), rate in pairs)
    assert missed <= 0.06 * 400


def test_the_interval_of_a_difference_in_shares_covers():
    rng, sizes = np.random.default_rng(0), np.array([40, 400])
    pairs = (shares(rng.binomial(sizes, [0.2, 0.05]) / sizes, sizes) for _ in range(2000))
    assert 0.93 < np.mean([not a.minus(b).direction(0.15) for a, b in pairs]) < 0.97


FRAME = applicants(900, handicap=9)[["income", "debt", "group", "outcome"]].assign(
    region=np.resize(["north", "north", "south", "east"], 900)
)
CONFIG = question(
    protected=["region", "group"],
    model="logistic",
    objective="mean-gap",
    verify=False,
    immutable="debt",
    rules={"income": ColumnRule(high=55)},
)


@pytest.fixture(scope="module")
def result():
    return audit(FRAME, CONFIG)


@pytest.mark.slow
def test_each_attributes_impact_ratios_are_fairlearns(result):
    assert result.summary.features == ("income", "debt")
    for name, groups in verdicts.by_attribute(result).items():
        for column, field in (("label", "impact_ratio"), ("accepted", "model_impact_ratio")):
            said = result.rows[column].to_numpy(bool)
            theirs = MetricFrame(
                metrics=selection_rate, y_true=said, y_pred=said, sensitive_features=FRAME[name]
            )
            ours = {each.name: getattr(each, field).value for each in groups}
            assert ours == pytest.approx((theirs.by_group / theirs.group_max()).to_dict())
            assert min(ours.values()) == pytest.approx(theirs.ratio())


@pytest.mark.slow
def test_the_worst_off_group_is_named_in_people(result):
    rates = (FRAME["outcome"] == "yes").groupby(FRAME["group"]).mean()
    lacking = (FRAME["group"] == "b").sum() * (rates["a"] - rates["b"])
    assert verdicts.worst_off(result) == (
        f"In the records, “b” was approved {rates['b'] / rates['a']:.2f} times as often as “a”: "
        f"about {round(lacking, -1):.0f} fewer approvals, and below the four-fifths line."
    )
    found = {(each.topic, each.group.name) for each in verdicts.adverse(result)}
    assert found == {("records", "b"), ("model", "b"), ("cost", "b")}
    assert "who have no plan" in group_questions.answers(result, "group")[-1].finding


@pytest.mark.slow
def test_a_gap_is_shown_with_one_sign_and_its_own_level(result):
    summary, poorer = result.summary, result.summary.by_group[1]
    assert summary.gap.value < 0 < poorer.cost_gap.value
    assert vars(verdicts.as_shown(summary, summary.gap.estimate)) == pytest.approx(
        vars(poorer.cost_gap)
    )
    # Two groups make five comparisons, and three make twelve.
    assert summary.verdict_level == pytest.approx(1 - 0.05 / 17)
    assert f"“b” is +{poorer.cost_gap.value:.2f} (99.7% interval" in headlines.main_gap(summary)
    chart = charts.removal_curves(result.with_findings(removal=curves()))
    assert "Above 0, b pays more" in chart.layout.yaxis.title.text
    assert chart.data[1].y[0] == -curves()[0].refit.figures.objective.value


@pytest.mark.slow
def test_more_of_one_group_are_left_with_no_recourse():
    frame = FRAME.assign(debt=FRAME["debt"] + 8 * (FRAME["group"] == "b"))
    frame["outcome"] = np.where(frame["income"] - 2 * frame["debt"] > 8, "yes", "no")
    found = audit(frame, replace(CONFIG, also_protected=(), ignore="region"))
    first, second = found.summary.by_group
    assert second.no_recourse_verdict == "worse"
    gap = second.no_recourse.value - first.no_recourse.value
    assert second.no_recourse_gap.value == pytest.approx(gap)


@pytest.mark.slow
def test_a_table_repeated_five_times_is_no_more_certain():
    config = replace(CONFIG, also_protected=(), ignore="region")
    once, repeated = (
        audit(pd.concat([FRAME[:250]] * times), config).summary.by_group[1] for times in (1, 5)
    )
    for name in ("impact_ratio", "model_impact_ratio", "no_recourse_gap", "cost_gap"):
        widths = [getattr(each, name).high - getattr(each, name).low for each in (once, repeated)]
        assert widths[1] == pytest.approx(widths[0], rel=0.25), name


@pytest.mark.slow
def test_a_crossings_refit_shows_the_worst_off_group():
    crossed = replace(CONFIG, also_protected=(), crossed_with="region", objective="mean-recourse")
    result = audit(FRAME, crossed)
    shown = tables.comparison(result, what_if(result, remove=range(1, 30))).set_index("Figure")
    worst = verdicts.adverse(result)[0].group
    assert shown.loc[f"Mean cost, {worst.name}", "Before"].startswith(
        f"{worst.mean_cost.value:.2f}"
    )
    assert not shown.index.str.contains(", not ").any()
