import numpy as np
import pytest
from scipy import stats

from whodunit_core.figures import Estimate
from whodunit_core.verification import gaps
from whodunit_core.verification.gaps import acceptance_ratio, measure_gap
from whodunit_core.verification.intervals import around, rank_correlation, share_around

KINDS = ["mean-gap", "worst-gap"]


def gap(kind, first, second, persons=None, seed=0):
    costs, groups = np.r_[first, second], np.repeat([0, 1], [len(first), len(second)])
    persons = np.arange(len(costs)) if persons is None else persons
    return measure_gap(kind, costs, groups, persons, ("a", "b"), np.random.default_rng(seed))


@pytest.mark.parametrize("kind", KINDS)
def test_like_groups_of_unequal_size_differ_one_time_in_twenty(kind, monkeypatch):
    monkeypatch.setattr(gaps, "PERMUTATIONS", 199)
    random = np.random.default_rng(0)
    found = [gap(kind, random.gamma(2, size=120), random.gamma(2, size=15)) for _ in range(400)]
    assert 0.02 < np.mean([each.significant for each in found]) < 0.08


def test_the_interval_of_a_gap_in_maxima_covers_its_expected_value(monkeypatch):
    monkeypatch.setattr(gaps, "PERMUTATIONS", 9)
    random = np.random.default_rng(0)
    # The expected maximum of n unit exponentials is the nth harmonic number.
    expected = 2 * np.sum(1 / np.arange(1, 101)) - np.sum(1 / np.arange(1, 41))
    found = [
        gap("worst-gap", random.exponential(2, 100), random.exponential(1, 40)) for _ in range(300)
    ]
    assert 0.91 < np.mean([each.low < expected < each.high for each in found]) < 0.99


def test_the_interval_of_a_gap_in_means_is_welchs():
    random = np.random.default_rng(0)
    first, second = random.gamma(2, size=50), random.gamma(4, size=20)
    ours = gap("mean-gap", first, second)
    welch = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    assert (ours.low, ours.high) == pytest.approx(tuple(welch))
    assert ours.value == pytest.approx(first.mean() - second.mean())


@pytest.mark.parametrize("kind", KINDS)
def test_a_real_gap_is_found_with_its_sign(kind):
    random = np.random.default_rng(0)
    found = gap(kind, random.uniform(0, 1, 200), random.uniform(0, 3, 200))
    assert found.significant
    assert found.low < found.value < found.high < 0


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("second", [[1.0, 2.0], [np.nan] * 30])
def test_a_gap_with_too_few_rejected_is_undefined_and_says_why(kind, second):
    found = gap(kind, np.arange(30.0), second)
    assert (found.value, found.low, found.high, found.significant) == (None,) * 4
    assert "b has" in found.reason


def test_repeating_a_person_adds_no_certainty():
    first, second = np.random.default_rng(0).gamma(2, size=(2, 20))
    once = gap("mean-gap", first, second)
    repeated = gap("mean-gap", first.repeat(9), second.repeat(9), np.arange(40).repeat(9))
    assert (repeated.low, repeated.high) == pytest.approx((once.low, once.high))


def test_the_acceptance_ratio():
    groups = np.repeat([0, 1], 100)
    ratio = acceptance_ratio(np.r_[np.arange(100) < 30, np.arange(100) < 60], groups)
    assert (ratio.value, ratio.low, ratio.high) == pytest.approx((0.5, 0.36, 0.70), abs=0.01)
    assert acceptance_ratio(groups == 0, groups) == Estimate()


def test_intervals_against_scipy():
    folds = np.array([1.0, 2.0, 4.0, np.nan])
    student = stats.ttest_1samp(folds[:3], 0).confidence_interval()
    ours = around(7 / 3, folds)
    assert (ours.low, ours.high) == pytest.approx(tuple(student))

    wilson = stats.binomtest(0, 40).proportion_ci(method="wilson")
    assert share_around(0.0, np.zeros(5), 40).high == pytest.approx(wilson.high)
    assert around(np.nan, folds) == rank_correlation(np.ones(9), np.arange(9.0)) == Estimate()


def test_one_person_with_many_rows_cannot_make_a_gap():
    random = np.random.default_rng(0)
    first = np.r_[random.normal(1, 0.2, 50), np.full(50, 4.0)]
    persons = np.r_[np.arange(50), np.full(50, 50), np.arange(51, 101)]
    found = gap("mean-gap", first, random.normal(1.5, 0.2, 50), persons)
    assert found.value == pytest.approx(1, abs=0.1)
    assert found.low < 0


def test_tied_costs_still_get_an_interval():
    found = gap("worst-gap", np.resize([1.0, 2.0], 60), np.ones(8))
    assert found.low < found.value == 1 < found.high
