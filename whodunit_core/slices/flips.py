"""Whether the outcomes in a slice of the table were flipped, or the slice merely differs.

An additive model gives each row log odds m from its columns. If a slice merely differs, its rows
have log odds (slope × m + shift): the other columns still tell who gets which outcome. If some of
its outcomes were flipped, they are surprising even where the other columns leave no doubt. The
Bayes factor between the two hypotheses is the evidence against the slice. One person's rows in it,
or one set of copies, count as one row.

The shifts of a column's other values say how large a shift is ordinary. So one batch that departs
from nine batches that agree stands out, and one occupation among many that all differ does not.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import expit, log_softmax, logsumexp
from sklearn.linear_model import LogisticRegression

from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.runtime import checkpoint
from whodunit_core.suspicion.design import DesignMatrix, fit_linear
from whodunit_core.table.dataset import Dataset

SPLITS = 3
MARGINS = np.linspace(-5, 5, 41)
SHIFTS = np.linspace(-4, 4, 33)
SLOPES = np.array([0.7, 1.0, 1.4])
FEATURE_SPREADS, CONTEXT_SPREADS = np.array([0.1, 0.25, 0.5, 1.0, 2.0]), np.array([0.1, 0.25, 0.5])
"""How far apart the shifts of one column's values may lie: less if it is not meant to predict."""
EFFECTIVE_ROWS = 400
"""A slice counts for no more rows than this: past it, the model's own error would decide."""
USUAL_SPREAD = 1.0
"""The spread for a slice that has no siblings to be compared with."""


@dataclass(frozen=True)
class Flips:
    """The shares of favourable outcomes recorded as unfavourable, and of the reverse."""

    down: float
    up: float

    def recorded(self, true: Floats) -> Floats:
        """From the chance of a favourable outcome to that of its being recorded so."""
        return self.up + (1 - self.up - self.down) * true

    def log_ratio(self, margin: Floats, labels: Bools) -> Floats:
        """For each row, how much likelier its label is with these flips than without."""
        true = expit(margin.clip(MARGINS[0], MARGINS[-1]))
        recorded = self.recorded(true)
        return np.log(np.where(labels, recorded / true, (1 - recorded) / (1 - true)))


FLIPS = tuple(
    Flips(rate * down, rate * up)
    for rate, (down, up) in product((0.25, 0.5, 0.75, 0.97), ((1, 0), (0, 1), (1, 1)))
)


def expected_margins(dataset: Dataset, draws: Ints) -> tuple[Floats, Floats]:
    """Each row's held-out log odds, and each feature's part in them. Needs `SPLITS` of a label."""
    encode = DesignMatrix.fit(dataset.values, dataset.is_category)
    points, labels = encode(dataset.values), dataset.labels
    by_feature = encode.columns[:, None] == np.arange(len(dataset.features))
    _, firsts, draw = np.unique(draws, return_index=True, return_inverse=True)
    split = np.argsort(np.lexsort((firsts, labels[firsts])))[draw] % SPLITS
    parts = np.empty(dataset.values.shape)
    for held_out in (split == part for part in range(SPLITS)):
        checkpoint()
        weights = fit_linear(points[~held_out], labels[~held_out]).coef_.T * by_feature
        parts[held_out] = (points[held_out] - points.mean(axis=0)) @ weights
    total = parts.sum(axis=1, keepdims=True)
    scale = LogisticRegression().fit(total, labels)
    return scale.decision_function(total), parts * scale.coef_[0]


def weigh_slice(margin: Floats, labels: Bools, draws: Ints | None = None) -> tuple[float, Flips]:
    """The log Bayes factor for flips among these rows, and the flips that fit best."""
    draws = np.arange(len(labels)) if draws is None else draws
    fit = _log_fit(margin, labels, draws, np.zeros(len(labels), int))
    return _bayes_factors(fit, log_softmax(-((SHIFTS / USUAL_SPREAD) ** 2) / 2)[None])[0]


def weigh_siblings(
    margin: Floats, labels: Bools, draws: Ints, slices: Ints, spreads: Floats
) -> list[tuple[float, Flips]]:
    """As `weigh_slice`, for each of the slices 0, 1, ... into which one column cuts the rows."""
    fit = _log_fit(margin, labels, draws, slices)
    distance = (SHIFTS - SHIFTS[:, None]) / spreads[:, None, None]
    families = log_softmax(-(distance**2) / 2, axis=2).reshape(-1, len(SHIFTS))
    support = logsumexp(fit[:, None, 0] + families, axis=2)
    by_siblings = log_softmax(support.sum(axis=0) - support, axis=1)
    return _bayes_factors(fit, logsumexp(by_siblings[:, :, None] + families, axis=1))


def _bayes_factors(fit: Floats, shift_prior: Floats) -> list[tuple[float, Flips]]:
    hypotheses = logsumexp(fit + shift_prior[:, None], axis=2)
    factors = logsumexp(hypotheses[:, 1:], axis=1) - np.log(len(FLIPS)) - hypotheses[:, 0]
    best = hypotheses[:, 1:].argmax(axis=1)
    return [(float(factor), FLIPS[flips]) for factor, flips in zip(factors, best, strict=True)]


def _log_fit(margin: Floats, labels: Bools, draws: Ints, slices: Ints) -> Floats:
    """(slices, no flips and then each of `FLIPS`, shifts): the log likelihood."""
    bins = np.searchsorted((MARGINS[1:] + MARGINS[:-1]) / 2, margin)
    counts = np.zeros((slices.max() + 1, 2, len(MARGINS)))
    _, draw, sizes = np.unique(draws * len(counts) + slices, False, True, True)
    np.add.at(counts, (slices, labels.astype(int), bins), 1 / sizes[draw])
    counts *= np.minimum(1, EFFECTIVE_ROWS / counts.sum(axis=(1, 2), keepdims=True).clip(1))
    true = expit(SLOPES[:, None, None] * MARGINS + SHIFTS[:, None])
    recorded = np.array([true, *(flips.recorded(true) for flips in FLIPS)])
    log_chances = np.stack([np.log1p(-recorded), np.log(recorded)], axis=-2)
    return logsumexp(np.tensordot(counts, log_chances, ((1, 2), (3, 4))), axis=2)
