"""Means, shares and their comparisons, where one person's rows count as one draw."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.figures import Estimate
from whodunit_core.verification.intervals import LEVEL, defined, wilson

LEAST_PEOPLE = 5


@dataclass(frozen=True)
class Variance:
    """An estimated variance, with its degrees of freedom."""

    size: float = 0.0
    freedom: float = np.inf

    def __add__(self, other: "Variance") -> "Variance":
        """For independent errors, by Satterthwaite's rule."""
        size = self.size + other.size
        noise = self.size**2 / self.freedom + other.size**2 / other.freedom
        return Variance(size, size**2 / noise if noise else np.inf)

    def around(self, value: float, comparisons: int = 1) -> Estimate:
        """Student's interval, widened to hold along with the other `comparisons`."""
        half = float(stats.t.isf(LEVEL / 2 / comparisons, self.freedom) * self.size**0.5)
        return Estimate(value, value - half, value + half)

    def p_value(self, value: float, comparisons: int = 1) -> float:
        """Below `LEVEL` exactly when `around` excludes zero."""
        if not self.size:
            return float(value == 0)
        tail = stats.t.sf(abs(value) / self.size**0.5, self.freedom)
        return float(min(1, 2 * comparisons * tail))


EXACT = Variance()


@dataclass(frozen=True)
class Mean:
    value: float
    variance: float
    people: float

    @classmethod
    def of(cls, values: Floats | Bools, persons: Ints) -> "Mean":
        """`values` is (rows,) or (rounds, rows), with NaN where a row does not count."""
        values = np.atleast_2d(values).astype(float)
        person = np.unique(persons, return_inverse=True)[1]
        totals = np.bincount(person, np.nan_to_num(values).mean(0))
        counts = np.bincount(person, np.isfinite(values).mean(0))
        rows, people = counts.sum(), float(counts.clip(max=1).sum())
        if people <= 1:
            return cls(float(totals.sum() / rows) if rows else np.nan, np.nan, people)
        mean = float(totals.sum() / rows)
        squares = np.sum((totals - mean * counts) ** 2)
        return cls(mean, float(squares * people / (people - 1) / rows**2), people)

    @property
    def is_enough(self) -> bool:
        return self.people >= LEAST_PEOPLE

    def as_cost(self, fitting: Variance = EXACT) -> Estimate:
        if not self.is_enough:
            return Estimate(defined(self.value))
        found = (Variance(self.variance, self.people - 1) + fitting).around(self.value)
        return replace(found, low=max(0.0, found.low or 0.0))


def difference_variance(first: Mean, second: Mean) -> Variance:
    """Welch's, but the smaller side is given at least the spread of the two together.

    Costs are skewed, so a small group that lacks its few dear cases looks both cheap and certain.
    """
    small, large = sorted((first, second), key=lambda mean: mean.people)
    spread = sum(each.variance * each.people**2 for each in (small, large))
    least = spread / (small.people + large.people) / small.people
    return Variance(max(small.variance, least), small.people - 1) + Variance(
        large.variance, large.people - 1
    )


def difference(
    first: Mean, second: Mean, fitting: Variance = EXACT, comparisons: int = 1
) -> Estimate:
    if not (first.is_enough and second.is_enough):
        return Estimate()
    variance = difference_variance(first, second) + fitting
    return variance.around(first.value - second.value, comparisons)


@dataclass(frozen=True)
class Share:
    """`trials` is the number of independent rows that would give the same certainty."""

    value: float
    trials: float
    people: float

    @classmethod
    def of(cls, marked: Bools, persons: Ints, fitting: Variance = EXACT) -> "Share":
        mean, rows = Mean.of(marked, persons), len(marked)
        spread = mean.value * (1 - mean.value)
        if not (spread > 0 and mean.people > 1):
            return cls(mean.value, mean.people, mean.people)
        sampling = spread / rows if mean.people == rows else max(spread / rows, mean.variance)
        return cls(mean.value, spread / (sampling + fitting.size), mean.people)

    def estimate(self) -> Estimate:
        return wilson(self.value, self.trials)

    def over(self, other: "Share", comparisons: int = 1) -> Estimate:
        """The ratio, with an interval recovered from each share's (Donner and Zou's MOVER)."""
        if min(self.people, other.people) < LEAST_PEOPLE or not other.value:
            return Estimate()
        (low, high), (other_low, other_high) = self._ends(comparisons), other._ends(comparisons)
        least = _least_ratio(self.value, low, other.value, other_high)
        most = 1 / _least_ratio(other.value, other_low, self.value, high)
        return Estimate(self.value / other.value, least, most)

    def _ends(self, comparisons: int) -> tuple[float, float]:
        """Jeffreys's interval: far out in the tails, Wilson's accuses small groups too readily."""
        hits = self.value * self.trials
        shape = (hits + 0.5, self.trials - hits + 0.5)
        low, high = stats.beta.interval(1 - LEVEL / comparisons, *shape)
        return min(float(low), self.value), max(float(high), self.value)


def _least_ratio(top: float, top_low: float, bottom: float, bottom_high: float) -> float:
    """The smaller r that solves (top − r × bottom)² = the squared errors of top and r × bottom."""
    if not top:
        return 0.0
    constant, square = top_low * (2 * top - top_low), bottom_high * (2 * bottom - bottom_high)
    return float(constant / (top * bottom + max(0, (top * bottom) ** 2 - constant * square) ** 0.5))
