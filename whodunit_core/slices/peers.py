"""What similar applicants were told elsewhere, and whether some rows' outcomes depart from it.

Every model is shrunken or wrong somewhere, so the residuals of a branch with weak applicants are
off zero though it decides like any other. The test therefore residualises membership on the
applicants' columns too (Robinson 1988), which leaves only the product of two errors.

Each row weighs one over the size of its draw. By Hölder's inequality the tail bounds then hold
however closely the rows of one person, or a set of copies, agree.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit, log_ndtr
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.runtime import checkpoint, side_by_side
from whodunit_core.suspicion.design import (
    DesignMatrix,
    at_most,
    in_chunks,
    normal_scores,
    with_both_labels,
)
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.schema import Feature

FOLDS = 3
MOST_ROWS = 10_000
"""That one model is fitted on, and that each side of a test holds."""
FEWEST_DRAWS = 8
LEAST_DOUBT = 0.02
"""No outcome is taken to be less likely than this: no model's extreme chances can be trusted."""
MODEL_ERROR = 0.05
"""In log odds: how far an innocent source's outcomes may lie from the model's, however many."""
UNSEEN = 0.1
"""Applicants who are visibly weaker are weaker in ways that the model misses too. This share of the
visible difference is allowed for; without it, `benchmarks.culprits` blames on `knock_outs`."""


@dataclass(frozen=True, eq=False)
class Applicants:
    """All that a decision may rest on, but for the sources.

    That includes the protected groups: a bias that all branches share is not one branch's doing.
    """

    columns: dict[Feature, Floats]
    protected: tuple[Feature, ...]
    labels: Bools
    weights: Floats
    folds: Ints
    seed: int

    @classmethod
    def of(cls, dataset: Dataset, seed: int) -> "Applicants":
        unseen = {*(source.name for source in dataset.sources), *dataset.protected_columns}
        columns = {
            feature: cells
            for feature, cells in zip(dataset.features, dataset.values.T, strict=True)
            if not feature.fixed and unseen.isdisjoint((feature.name, *feature.columns))
        }
        groups = {
            Feature(
                " and ".join(each.columns),
                tuple(name.removeprefix(f"{each.columns[0]} = ") for name in each.names),
            ): each.members.astype(float)
            for each in dataset.attributes
        }
        draws = dataset.draws
        folds = np.random.default_rng(seed).permutation(draws.max() + 1)[draws] % FOLDS
        weights = 1 / np.bincount(draws)[draws]
        return cls(columns | groups, tuple(groups), dataset.labels, weights, folds, seed)

    def can_teach(self, rows: Bools) -> bool:
        """Whether every fold leaves enough of both outcomes among `rows` to fit a model."""
        counts = np.bincount(2 * self.folds + self.labels, self.weights * rows, 2 * FOLDS)
        by_fold = counts.reshape(FOLDS, 2)
        return bool(self.columns) and (by_fold.sum(axis=0) - by_fold).min() >= FEWEST_DRAWS

    def points(self, rows: Ints) -> Floats:
        return self._design(self._ranked[rows])

    def controls(self, rows: Ints) -> Floats:
        """Squares let a source's applicants differ in a column's spread as well as its level."""
        points = self.points(rows)
        return np.hstack([points, points[:, : len(self._design.numbers)] ** 2])

    def scores(self, teachers: Bools) -> Floats:
        """(rows, 2): log odds by a linear model and by trees, of `teachers` in the other folds."""
        rng, scores = np.random.default_rng(self.seed), np.empty((len(self.labels), 2))
        for held_out in (self.folds == fold for fold in range(FOLDS)):
            rows = np.flatnonzero(teachers & ~held_out)
            taught = with_both_labels(rows, self.labels, MOST_ROWS, rng)
            scores[held_out] = self._predict(taught, np.flatnonzero(held_out))
        return scores

    def _predict(self, taught: Ints, asked: Ints) -> Floats:
        checkpoint()
        points, labels, weights = self.points(taught), self.labels[taught], self.weights[taught]
        linear = LogisticRegression(C=0.5, tol=1e-3, max_iter=300).fit(points, labels, weights)
        trees = HistGradientBoostingClassifier(
            learning_rate=0.2, max_iter=40, max_depth=5, l2_regularization=5, early_stopping=False
        )

        def with_linear(points: Floats) -> Floats:
            return np.column_stack([linear.decision_function(points), points])

        def predict(part: slice) -> Floats:
            inputs = with_linear(self.points(asked[part]))
            return np.column_stack([inputs[:, 0], trees.decision_function(inputs)])

        trees.fit(with_linear(points), labels)
        return in_chunks(predict, len(asked)) if len(asked) else np.empty((0, 2))

    @cached_property
    def _ranked(self) -> Floats:
        ranked = np.column_stack(list(self.columns.values()))
        numbers = [at for at, feature in enumerate(self.columns) if not feature.is_category]
        for at, scores in zip(
            numbers, side_by_side(lambda at: _scores(ranked[:, at].copy()), numbers), strict=True
        ):
            ranked[:, at] = scores
        return ranked

    @cached_property
    def _design(self) -> DesignMatrix:
        return DesignMatrix.fit(self._ranked, np.array([each.is_category for each in self.columns]))


@dataclass(frozen=True, eq=False)
class Peers:
    """Each row's expected outcome, going by the decisions in `rows`."""

    applicants: Applicants
    rows: Bools
    margins: Floats

    @classmethod
    def of(cls, applicants: Applicants, scores: Floats, rows: Bools) -> "Peers":
        """Blends the models' `scores`, and calibrates them on `rows`."""
        inputs = np.hstack([scores, _hinges(scores.mean(axis=1))])
        blend = LogisticRegression(solver="newton-cholesky")
        blend.fit(inputs[rows], applicants.labels[rows], applicants.weights[rows])
        return cls(applicants, rows, blend.decision_function(inputs))

    @cached_property
    def chances(self) -> Floats:
        return expit(self.margins)

    @cached_property
    def doubted(self) -> Floats:
        return self.chances.clip(LEAST_DOUBT, 1 - LEAST_DOUBT)

    @cached_property
    def residuals(self) -> Floats:
        return self.applicants.weights * (self.applicants.labels - self.chances)

    @cached_property
    def variances(self) -> Floats:
        return self.applicants.weights * self.doubted * (1 - self.doubted)

    def surprise(self, inside: Bools, among: Bools, signs: Floats) -> float:
        """Minus the log of the one-sided p-value that `inside` departs from the rest of `among`.

        The score is the residuals' sum, each with its sign. Its tail is the saddlepoint's: the
        normal's is far too thin for a few rows with a rare outcome.
        """
        weights, rng = self.applicants.weights, np.random.default_rng(self.applicants.seed)
        sides = [np.flatnonzero(self.rows & among & side) for side in (inside, ~inside)]
        if min(weights[side].sum() for side in sides) < FEWEST_DRAWS:
            return 0.0
        rows = np.concatenate([at_most(side, MOST_ROWS, rng) for side in sides])
        margins, variances = self.margins[rows], self.variances[rows]
        controls = np.column_stack(
            [self.applicants.controls(rows), _hinges(margins), margins, signs[rows], rows * 0 + 1]
        )
        member, weighted = inside[rows] * signs[rows], controls.T * variances
        member -= controls @ np.linalg.lstsq(weighted @ controls, weighted @ member, 1e-9)[0]
        score, chances = member @ self.residuals[rows], self.doubted[rows]
        visible = np.cov(inside[rows] * signs[rows], chances, aweights=weights[rows])[0, 1]
        score -= np.clip(UNSEEN * visible * weights[rows].sum(), min(0, score), max(0, score))

        def log_bound(tilt: float) -> float:
            moments = np.logaddexp(np.log1p(-chances), np.log(chances) + tilt * member)
            return float(weights[rows] @ (moments - tilt * member * chances) - tilt * score)

        rate = -minimize_scalar(log_bound, bounds=(-20, 20), method="bounded").fun
        rate /= 1 + MODEL_ERROR**2 * (variances @ member**2)
        return float(-log_ndtr(-np.sqrt(2 * max(rate, 0))))


def _scores(cells: Floats) -> Floats:
    return normal_scores(cells, np.sort(cells[~np.isnan(cells)]))


def _hinges(margins: Floats) -> Floats:
    """With the margins themselves, a basis for bent functions of them."""
    return np.maximum(margins[:, None] - np.quantile(margins, [0.1, 0.3, 0.5, 0.7, 0.9]), 0)
