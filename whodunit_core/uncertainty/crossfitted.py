"""Sums of means over held-out rows, with intervals that hold the variance of fitting too.

Each mean is linearised: it carries every row's part in its error, under the fold's own model and
under each refit on half of the people. Sums and differences add these parts row by row, so whatever
two figures share cancels.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.estimates import Estimate
from whodunit_core.uncertainty.intervals import LEAST_PEOPLE, Variance, defined, wilson


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Each measured row's person, and the fold that held it out."""

    persons: Ints
    folds: Ints
    fold_count: int

    @cached_property
    def people(self) -> Ints:
        return np.unique(self.persons, return_inverse=True)[1]

    def mean(self, values: Floats, rows: Bools) -> "Figure":
        """`values` is (the whole fit and then each half, rows), with NaN where one has none."""
        counted = rows & ~np.isnan(values)
        if not (count := counted[0].sum()):
            return Figure(self, np.nan, np.zeros(values.shape), 0)
        value = float(values[0, counted[0]].mean())
        people = len(np.unique(self.people[counted[0]]))
        return Figure(self, value, np.where(counted, values - value, 0) / count, people)


@dataclass(frozen=True, eq=False)
class Figure:
    held_out: HeldOut
    value: float
    errors: Floats
    """(the whole fit and then each half, rows)."""
    people: int
    """In the smallest of its means."""

    def __add__(self, other: "Figure") -> "Figure":
        people = min(self.people, other.people)
        return Figure(self.held_out, self.value + other.value, self.errors + other.errors, people)

    def __truediv__(self, by: float) -> "Figure":
        return replace(self, value=self.value / by, errors=self.errors / by)

    def __sub__(self, other: "Figure") -> "Figure":
        return self + other / -1

    def __abs__(self) -> "Figure":
        return self / -1 if self.value < 0 else self

    def estimate(self, least: float = -np.inf, most: float = np.inf) -> Estimate:
        if self.people < LEAST_PEOPLE:
            return Estimate(defined(self.value))
        half = self._variance().half_width()
        value, low, high = np.clip(self.value + np.array([0, -half, half]), least, most).tolist()
        return Estimate(value, low, high)

    def as_share(self) -> Estimate:
        """Wilson's interval, for as many independent people as would be equally uncertain.

        A share that chance has pushed towards 0 or 1 also seems to vary less, so an interval of
        equal arms would miss too often.
        """
        if self.people < LEAST_PEOPLE:
            return Estimate(defined(self.value))
        # The variance was seen among the halves, whose share lies nearer to the middle.
        of_halves = float(np.clip(self.value + self.errors[1:].sum(axis=1).mean(), 0, 1))
        one_person = Variance(of_halves * (1 - of_halves)).half_width()
        half = self._variance().half_width()
        return wilson(self.value, min(self.people, (one_person / half) ** 2 if half else np.inf))

    def _variance(self) -> Variance:
        rows, count = self.held_out, self.held_out.fold_count
        freedom, by_person = self.people - 1, np.bincount(rows.people, self.errors[0])
        sampling = Variance(float(by_person @ by_person) * self.people / freedom, freedom)
        moves = self.errors[1:] - self.errors[0]
        by_fold = np.array([count * np.bincount(rows.folds, each, count) for each in moves], float)
        return sampling + _fitting(by_fold.T)


def mean_over_folds(values: Floats, comparisons: int = 1) -> Estimate:
    """For a figure of the model alone. `values` is (folds, the whole fit and then each half)."""
    if np.isnan(values).any():
        return Estimate()
    by_fold = Variance(float(values[:, 0].var(ddof=1)) / len(values), len(values) - 1)
    variance = by_fold + _fitting(values[:, 1:] - values[:, :1])
    return variance.around(float(values[:, 0].mean()), comparisons)


def _fitting(moves: Floats) -> Variance:
    """From (folds, halves). Together the folds learn from more rows than any one does."""
    spread, folds = float(moves.var(ddof=1)), len(moves)
    return Variance(spread * (folds - 1) / folds, moves.size - 1)
