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


def test_a_mean_of_nobody_is_undefined():
    held_out = HeldOut(np.arange(10), np.arange(10) % 2, 2)
    nobody = held_out.mean(np.full((3, 10), np.nan), np.ones(10, bool))
    assert (held_out.mean(np.ones((3, 10)), np.ones(10, bool)) - nobody).estimate().value is None
