import numpy as np
import pytest
from scipy import stats

from whodunit_core.records.estimates import Estimate
from whodunit_core.uncertainty import gaps
from whodunit_core.uncertainty.gaps import Side, mean_gap, worst_gap
from whodunit_core.uncertainty.intervals import (
    Share,
    Variance,
    around,
    rank_correlation,
    share_around,
)

KINDS = [mean_gap, worst_gap]


@pytest.fixture(autouse=True)
def few_draws(monkeypatch):
    monkeypatch.setattr(gaps, "PERMUTATIONS", 199)
    monkeypatch.setattr(gaps, "SIMULATIONS", 1_000)


def gap(kind, first, second, persons=None, **options):
    persons = np.arange(len(first) + len(second)) if persons is None else persons
    mine, theirs = np.split(persons, [len(first)])
    return kind(
        Side("a", np.array([first]), mine), Side("b", np.array([second]), theirs), **options
    )


def share(hits, rows, repeats=1):
    return Share.of((np.arange(rows) < hits).repeat(repeats), np.arange(rows).repeat(repeats))


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_like_groups_of_unequal_size_differ_at_most_one_time_in_twenty(kind):
    random = np.random.default_rng(0)
    found = [gap(kind, random.gamma(2, size=120), random.gamma(2, size=15)) for _ in range(200)]
    assert np.mean([each.significant for each in found]) <= 0.05
    assert all(each.estimate.direction() for each in found if each.significant)


def test_the_test_of_means_spends_its_level_where_costs_are_normal():
    samples = np.random.default_rng(0).normal(5, size=(400, 2, 40))
    assert 0.02 < np.mean([gap(mean_gap, *pair).significant for pair in samples]) < 0.08


def test_a_small_group_with_skewed_costs_is_not_accused_far_out_in_the_tail():
    random = np.random.default_rng(0)
    samples = [(random.exponential(size=300), random.exponential(size=20)) for _ in range(1_000)]
    welch = stats.ttest_ind(*map(np.array, zip(*samples, strict=True)), axis=1, equal_var=False)
    ours = [gap(mean_gap, *pair, comparisons=10).significant for pair in samples]
    assert np.mean(ours) <= 0.005 < np.mean(welch.pvalue < 0.005)


@pytest.mark.slow
def test_the_interval_of_a_gap_in_maxima_covers_its_expected_value(monkeypatch):
    monkeypatch.setattr(gaps, "PERMUTATIONS", 1)
    random = np.random.default_rng(0)
    # The expected maximum of n unit exponentials is the nth harmonic number.
    expected = 2 * np.sum(1 / np.arange(1, 101)) - np.sum(1 / np.arange(1, 41))
    found = [
        gap(worst_gap, random.exponential(2, 100), random.exponential(1, 40)) for _ in range(300)
    ]
    assert 0.91 < np.mean([each.low < expected < each.high for each in found]) < 0.99


def test_the_interval_of_a_gap_in_means_is_welchs():
    random = np.random.default_rng(0)
    first, second = random.gamma(2, size=50), random.gamma(4, size=20)
    ours = gap(mean_gap, first, second)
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
    once = gap(mean_gap, first, second)
    repeated = gap(mean_gap, first.repeat(9), second.repeat(9), np.arange(40).repeat(9))
    assert (repeated.low, repeated.high) == pytest.approx((once.low, once.high))


@pytest.mark.parametrize("kind", KINDS)
def test_the_variance_of_fitting_and_more_comparisons_each_widen_an_interval(kind):
    first, second = np.random.default_rng(0).gamma(2, size=(2, 80))
    plain = gap(kind, first, second)
    for options in ({"fitting": Variance(4.0, 8)}, {"comparisons": 6}):
        wider = gap(kind, first, second, **options)
        assert wider.low < plain.low < plain.value == wider.value < plain.high < wider.high


def test_a_ratio_of_rates_is_near_katzs_in_large_groups():
    ratio = share(300, 1_000).over(share(600, 1_000))
    katz = stats.contingency.relative_risk(300, 1_000, 600, 1_000).confidence_interval()
    assert (ratio.value, ratio.low, ratio.high) == pytest.approx((0.5, *katz), abs=0.002)
    assert share(30, 100, repeats=5).over(share(60, 100)).low == pytest.approx(0.35, abs=0.01)


def test_a_ratio_with_nobody_accepted():
    assert share(50, 100).over(share(0, 100)) == Estimate()
    none = share(0, 100).over(share(50, 100))
    assert none.value == none.low == 0 < none.high < 0.1


@pytest.mark.parametrize(
    ("rows", "rates"), [(12, (0.95, 0.95)), (40, (0.1, 0.3)), (300, (0.5, 0.6))]
)
def test_the_interval_of_a_ratio_covers(rows, rates):
    hits = np.random.default_rng(0).binomial((rows, 400), rates, (300, 2))
    ratios = [share(mine, rows).over(share(theirs, 400)) for mine, theirs in hits]
    assert np.mean([not each.direction(rates[0] / rates[1]) for each in ratios]) > 0.92


@pytest.mark.parametrize("folds", [3, 5])
def test_the_interval_of_a_mean_over_a_few_folds_covers(folds):
    draws = np.random.default_rng(0).normal(size=(600, folds))
    assert 0.93 < np.mean([not around(each.mean(), each).direction() for each in draws]) < 0.97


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
    found = gap(mean_gap, first, random.normal(1.5, 0.2, 50), persons)
    assert found.value == pytest.approx(1, abs=0.1)
    assert found.low < 0


def test_tied_costs_still_get_an_interval():
    found = gap(worst_gap, np.resize([1.0, 2.0], 60), np.ones(8))
    assert found.low < found.value == 1 < found.high
