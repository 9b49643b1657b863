"""Intervals for means, shares, ratios and correlations. One person's rows are one draw.

Each is at 95%, or widened so that as many as `comparisons` hold together 95% of the time.
"""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np
from scipy import special, stats

from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.estimates import Estimate

LEVEL = 0.05

LEAST_PEOPLE = 5
SAME_RATE = Estimate(1.0, 1.0, 1.0)


def defined(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def around(
    value: float,
    by_fold: Floats,
    *,
    averages: bool = True,
    least: float = -np.inf,
    most: float = np.inf,
) -> Estimate:
    """A Student interval for a pooled `value`, from its spread over the folds.

    A maximum does not `average` out: it varies as much over all folds as over one.
    """
    known = by_fold[np.isfinite(by_fold)]
    if np.isnan(value) or len(known) < 2:
        return Estimate(defined(value))
    variance = Variance(float(known.var(ddof=1)) / (len(known) if averages else 1), len(known) - 1)
    half = variance.half_width()
    return Estimate(float(value), float(max(value - half, least)), float(min(value + half, most)))


def share_around(value: float, by_fold: Floats, rows: int) -> Estimate:
    """As `around`, but no narrower than Wilson's interval: folds that agree are not certainty."""
    spread = around(value, by_fold, least=0, most=1)
    if spread.low is None or spread.high is None or not rows:
        return spread
    least = wilson(value, rows)
    return Estimate(
        spread.value, min(spread.low, least.low or 0), max(spread.high, least.high or 0)
    )


def wilson(share: float, trials: float) -> Estimate:
    """Either may come from an average, so neither `trials` nor the hits need be whole."""
    if np.isnan(share):
        return Estimate()
    count = max(1, trials)
    hits, z = share * count, special.ndtri(1 - LEVEL / 2)
    half = z * (z**2 / 4 + hits * (count - hits) / count) ** 0.5
    low, high = ((hits + z**2 / 2 + way * half) / (count + z**2) for way in (-1, 1))
    low, high = low if hits else 0, high if hits < count else 1
    return Estimate(float(share), float(min(low, share)), float(max(high, share)))


def rank_correlation(first: Floats, second: Floats) -> Estimate:
    """Spearman's correlation, with Bonett and Wright's interval."""
    known = np.isfinite(first) & np.isfinite(second)
    first, second = first[known], second[known]
    if len(first) < 5 or not np.ptp(first) or not np.ptp(second):
        return Estimate()
    rho = float(stats.spearmanr(first, second).statistic)
    centre = np.arctanh(np.clip(rho, -0.999999, 0.999999))
    half = Variance((1 + rho**2 / 2) / (len(first) - 3)).half_width()
    return Estimate(
        rho, min(rho, float(np.tanh(centre - half))), max(rho, float(np.tanh(centre + half)))
    )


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

    def half_width(self, comparisons: int = 1) -> float:
        """Of Student's interval, widened to hold along with the other `comparisons`."""
        return float(-special.stdtrit(self.freedom, LEVEL / 2 / comparisons) * self.size**0.5)

    def around(self, value: float, comparisons: int = 1) -> Estimate:
        half = self.half_width(comparisons)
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
        """`values` is (rows,) or (repeats, rows), with NaN where a row does not count."""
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

    def over_highest(self, rivals: Sequence["Share"], comparisons: int = 1) -> Estimate:
        """The ratio to the highest of the `rivals`, among which this share may be.

        The one that came out highest may have been lucky. But the true ratio to the highest is the
        least of the true ratios to each, so it lies between the least of their intervals' ends.
        """
        ratios = [
            SAME_RATE if each is self else self.over(each, comparisons)
            for each in rivals
            if each.value
        ]
        ends = [astuple(each) for each in ratios if each.value is not None]
        return Estimate(*map(min, zip(*ends, strict=True)))

    def minus(self, other: "Share", comparisons: int = 1) -> Estimate:
        """The difference, with an interval recovered likewise (Newcombe 1998)."""
        if min(self.people, other.people) < LEAST_PEOPLE:
            return Estimate()
        (low, high), (other_low, other_high) = self._ends(comparisons), other._ends(comparisons)
        gap = self.value - other.value
        below = math.hypot(self.value - low, other_high - other.value)
        above = math.hypot(high - self.value, other.value - other_low)
        return Estimate(gap, gap - below, gap + above)

    def _ends(self, comparisons: int) -> tuple[float, float]:
        """Jeffreys's interval: far out in the tails, Wilson's accuses small groups too readily."""
        hits = self.value * self.trials
        tail = LEVEL / 2 / comparisons
        low, high = special.betaincinv(hits + 0.5, self.trials - hits + 0.5, [tail, 1 - tail])
        return min(float(low), self.value), max(float(high), self.value)


def _least_ratio(top: float, top_low: float, bottom: float, bottom_high: float) -> float:
    """The smaller r that solves (top − r × bottom)² = the squared errors of top and r × bottom."""
    if not top:
        return 0.0
    constant, square = top_low * (2 * top - top_low), bottom_high * (2 * bottom - bottom_high)
    return float(constant / (top * bottom + max(0, (top * bottom) ** 2 - constant * square) ** 0.5))
