"""A gap is tested by the test of its own statistic, and never by another's."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from tests.applicants import applicants, fitted, question
from whodunit_core import audit
from whodunit_core.auditing.starting_point import starting_point
from whodunit_core.presentation import headlines as findings
from whodunit_core.records.choices import OBJECTIVES
from whodunit_core.records.estimates import Estimate
from whodunit_core.recourse.objectives import MEAN, STATISTICS, objective_named
from whodunit_core.runtime import Runner
from whodunit_core.uncertainty.gaps import GapTest, Side

FRAME = applicants(200, handicap=8)


def between_medians(gap, first, second, _fitting, _comparisons):
    """Mood's test, with the interval that the two sides' quartiles allow."""
    (low, high), (other_low, other_high) = (
        np.quantile(side.highest, [0.25, 0.75]) for side in (first, second)
    )
    p_value = stats.median_test(first.highest, second.highest).pvalue
    return Estimate(gap, low - other_high, high - other_low), p_value


MOODS = GapTest("median-gap", lambda side: float(np.median(side.highest)), between_medians)


@pytest.fixture
def add_median_gap(monkeypatch):
    def add(**fields):
        term = replace(OBJECTIVES["mean-gap"], title="Gap in median cost", statistic="median")
        monkeypatch.setitem(OBJECTIVES, "median-gap", term)
        monkeypatch.setitem(STATISTICS, "median", replace(MEAN, value=np.median, **fields))

    return add


@pytest.mark.parametrize("name", [name for name in OBJECTIVES if OBJECTIVES[name].gap])
def test_the_gap_that_is_tested_is_the_objective(name):
    costs, sides = np.random.default_rng(0).gamma(2, size=40), np.resize([0, 1], 40)
    objective = objective_named(name)
    gap = objective.test(*(Side("", costs[None, sides == side], np.arange(20)) for side in (0, 1)))
    assert (gap.kind, gap.value) == (name, pytest.approx(objective.value(costs, sides)))


def test_a_median_cannot_take_the_means_test(add_median_gap):
    with pytest.raises(ValueError, match="mean-gap is that of another statistic"):
        add_median_gap()


def test_a_median_gap_without_a_test_is_refused(add_median_gap):
    add_median_gap(test=None)
    with pytest.raises(ValueError, match="test of significance of its own"):
        objective_named("median-gap")


def test_a_median_gap_gets_its_own_value_interval_and_p_value(add_median_gap):
    add_median_gap(test=MOODS)
    start = starting_point(fitted(FRAME, model="logistic", objective="median-gap"), Runner())
    summary = start.summary
    costs, sides = np.ma.masked_invalid(start.repeats.costs).mean(0), start.repeats.rows.sides
    first, second = (costs[sides == side].compressed() for side in (0, 1))
    assert summary.gap.value == pytest.approx(np.median(first) - np.median(second))
    assert summary.gap.p_value == pytest.approx(stats.median_test(first, second).pvalue)
    assert summary.gap.low == pytest.approx(np.quantile(first, 0.25) - np.quantile(second, 0.75))
    assert summary.baseline.objective == summary.gap.estimate
    assert (summary.gap.kind, summary.other_gap.kind) == ("median-gap", "mean-gap")
    assert summary.other_gap.p_value != pytest.approx(summary.gap.p_value, rel=0.1)


@pytest.mark.slow
def test_an_audit_calls_a_median_gap_by_its_name(add_median_gap):
    add_median_gap(test=MOODS)
    result = audit(FRAME, question(model="logistic", objective="median-gap", verify=False))
    assert "median cost" in findings.main_gap(result.summary)
