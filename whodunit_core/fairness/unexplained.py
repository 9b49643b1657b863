"""The difference in recorded acceptance between two groups that the columns do not explain.

Comparing the groups' residuals from a model of the outcome is not enough. Every such model is
shrunken, so it underrates a group whose columns are better, and blind decisions look biased. Here
membership is residualised on the columns as well (Robinson 1988), which leaves only the product of
the two models' errors.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import SplineTransformer

from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.estimates import Estimate
from whodunit_core.runtime import checkpoint
from whodunit_core.suspicion.design import DesignMatrix, without_protected
from whodunit_core.table.dataset import Dataset
from whodunit_core.uncertainty.intervals import LEAST_PEOPLE, Variance

MOST_ROWS = 20_000
MOST_CELLS = 1_000_000
"""Of each side. Beyond either, the side is sampled."""
LEAST_CHANCE = 1e-3


@dataclass(frozen=True)
class Unexplained:
    gap: Estimate
    people: float
    """How many of the smaller side have a like row on the other, roughly."""


def unexplained_gap(
    dataset: Dataset, chances: Floats, sides: Ints, comparisons: int = 1
) -> Unexplained:
    """`chances` is (rows, models): of the favourable outcome, blind to the row and its group."""
    checkpoint()
    most = min(MOST_ROWS, MOST_CELLS // len(dataset.features))
    rng = np.random.default_rng(0)
    by_side = [rng.permutation(np.flatnonzero(sides == side))[:most] for side in (0, 1)]
    people = min(len(np.unique(dataset.draws[rows])) for rows in by_side)
    if people < LEAST_PEOPLE:
        return Unexplained(Estimate(), people)
    rows = np.concatenate(by_side)
    seen, first = without_protected(dataset.take(rows)), sides[rows] == 0
    chances = chances[rows].clip(LEAST_CHANCE, 1 - LEAST_CHANCE)

    by_outcome = np.column_stack([chances, _curves(logit(chances.mean(1)))])
    log_odds = _membership_log_odds(seen, by_outcome, first)
    controls = np.column_stack([by_outcome, expit(log_odds), _curves(log_odds)])
    both = np.column_stack([first, seen.labels]).astype(float)
    member, outcome = (both - controls @ np.linalg.lstsq(controls, both, rcond=1e-6)[0]).T

    overlap = member @ member
    people *= overlap / (len(rows) * first.var())
    if people < LEAST_PEOPLE - 1:  # Chance alone explains a little of who is in which group.
        return Unexplained(Estimate(), people)
    gap = float(member @ outcome / overlap)
    by_person = pd.Series(member * (outcome - gap * member)).groupby(dataset.draws[rows]).sum()
    observed = np.sum(by_person**2) * len(rows) / max(1, len(rows) - controls.shape[1])
    # A small group that happens to hold no surprise must not look certain.
    calibrated = (seen.labels - outcome).clip(LEAST_CHANCE, 1 - LEAST_CHANCE)
    expected = member**2 @ (calibrated * (1 - calibrated))
    variance = Variance(float(max(observed, expected) / overlap**2), people - 1)
    return Unexplained(variance.around(gap, comparisons), people)


def _membership_log_odds(seen: Dataset, by_outcome: Floats, first: Bools) -> Floats:
    """Squares let the groups differ in a column's spread as well as in its level."""
    design = DesignMatrix.fit(seen.amounts, seen.is_category)
    points = design(seen.amounts)
    squares = points[:, : len(design.numbers)] ** 2 / 2
    inputs = np.column_stack([points, squares, by_outcome])
    model = LogisticRegression(solver="newton-cg", tol=1e-4).fit(inputs, first)
    return model.decision_function(inputs)


def _curves(scores: Floats) -> Floats:
    """A basis for smooth functions of the scores, the constant among them."""
    if not np.ptp(scores):
        return np.ones((len(scores), 1))
    knots = int(np.clip(len(scores) ** 0.25, 2, 8))
    return SplineTransformer(knots, degree=2).fit_transform(scores[:, None])
