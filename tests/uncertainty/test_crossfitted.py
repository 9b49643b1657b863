import numpy as np
import pytest
from scipy.stats import norm

from whodunit_core.uncertainty.crossfitted import HeldOut

FOLDS, PEOPLE, TRIALS = 5, 300, 300


@pytest.mark.parametrize("rows_a_person", [1, 3])
def test_an_interval_holds_the_noise_of_the_applicants_and_of_the_fit(rows_a_person):
    """The model's cut-off is a noisy mean, whose error is larger than that of sampling."""
    rng, covered = np.random.default_rng(0), []
    persons = np.arange(PEOPLE).repeat(rows_a_person)
    held_out, everyone = HeldOut(persons, persons % FOLDS, FOLDS), np.ones(len(persons), bool)
    for _ in range(TRIALS):
        scores, lessons = rng.normal(size=PEOPLE), rng.normal(0.3, 2, PEOPLE)
        kept = (rng.random((3, FOLDS, PEOPLE)) < 0.5) | (np.arange(3) == 0)[:, None, None]
        kept &= np.arange(PEOPLE) % FOLDS != np.arange(FOLDS)[:, None]
        cut_offs = (kept * lessons).sum(2) / kept.sum(2)
        rejected = scores[persons] < cut_offs[:, held_out.folds]
        found = held_out.mean(rejected.astype(float), everyone).estimate()
        covered.append(found.low <= norm.cdf(0.3) <= found.high)
    assert 0.91 <= np.mean(covered) <= 0.985


def test_a_share_that_the_fit_decides_is_covered_near_its_ends_too():
    """As with plans that just clear the old cut-off: a small error of the fit breaks most."""
    rng, covered = np.random.default_rng(0), []
    persons = np.arange(PEOPLE)
    held_out, everyone = HeldOut(persons, persons % FOLDS, FOLDS), np.ones(PEOPLE, bool)
    for _ in range(TRIALS):
        margins, lessons = rng.normal(0, 0.05, PEOPLE), rng.normal(0, 1, PEOPLE)
        kept = (rng.random((3, FOLDS, PEOPLE)) < 0.5) | (np.arange(3) == 0)[:, None, None]
        kept &= held_out.folds != np.arange(FOLDS)[:, None]
        cut_offs = (kept * lessons).sum(2) / kept.sum(2)
        share = held_out.mean((margins > cut_offs[:, held_out.folds]).astype(float), everyone)
        found = share.as_share()
        covered.append(found.low <= 0.5 <= found.high)
    assert 0.92 <= np.mean(covered) <= 0.985


def test_a_share_of_none_is_not_certain():
    held_out = HeldOut(np.arange(40), np.arange(40) % 2, 2)
    found = held_out.mean(np.zeros((3, 40)), np.ones(40, bool)).as_share()
    assert (found.low, found.high) == pytest.approx((0, 1.96**2 / (40 + 1.96**2)), abs=1e-4)


def test_a_mean_of_nobody_is_undefined():
    held_out = HeldOut(np.arange(10), np.arange(10) % 2, 2)
    nobody = held_out.mean(np.full((3, 10), np.nan), np.ones(10, bool))
    assert (held_out.mean(np.ones((3, 10)), np.ones(10, bool)) - nobody).estimate().value is None
