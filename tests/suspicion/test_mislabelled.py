import numpy as np
import pytest
from scipy.special import expit

from tests.suspicion.borrowers import borrowers, dataset_of, score
from whodunit_core.suspicion.causes.mislabelled import flip_chances


@pytest.mark.parametrize("rate", [0.0, 0.05, 0.1])
def test_chances_follow_bayes_rule_without_being_told_the_rate(rate):
    rng = np.random.default_rng(0)
    margin = rng.normal(0, 3, 20_000)
    labels = (rng.random(len(margin)) < expit(margin)) ^ (rng.random(len(margin)) < rate)
    own = expit(np.where(labels, margin, -margin))
    exact = rate * (1 - own) / (rate * (1 - own) + (1 - rate) * own)
    found = flip_chances(margin, margin, labels, np.ones(len(labels)))
    assert np.abs(found - exact).mean() < 0.015


@pytest.mark.slow
def test_an_outcome_that_is_common_for_such_rows_is_not_flagged():
    frame = borrowers(1000)
    frame.loc[:449, "outcome"] = "denied"  # Nearly half of those who qualify go elsewhere.
    assert score(dataset_of(frame)).flag.mean() < 0.02
