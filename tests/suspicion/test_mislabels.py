import numpy as np
import pytest
from scipy.special import expit

from whodunit_core.suspicion.rows.mislabels import flip_chances


@pytest.mark.parametrize("rate", [0.0, 0.05, 0.1])
def test_chances_follow_bayes_rule_without_being_told_the_rate(rate):
    rng = np.random.default_rng(0)
    margin = rng.normal(0, 3, 20_000)
    labels = (rng.random(len(margin)) < expit(margin)) ^ (rng.random(len(margin)) < rate)
    own = expit(np.where(labels, margin, -margin))
    exact = rate * (1 - own) / (rate * (1 - own) + (1 - rate) * own)
    found = flip_chances(margin, margin, labels, np.ones(len(labels)))
    assert np.abs(found - exact).mean() < 0.015
