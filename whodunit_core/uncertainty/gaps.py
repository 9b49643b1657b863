"""A gap between two sides' costs, with an interval and a test that suit its kind."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import stats

from whodunit_core.records.arrays import Floats, Ints
from whodunit_core.records.estimates import Estimate, Gap
from whodunit_core.runtime import checkpoint
from whodunit_core.uncertainty.intervals import (
    EXACT,
    LEAST_PEOPLE,
    LEVEL,
    Mean,
    Variance,
    difference_variance,
)

PERMUTATIONS = 1_999
CELLS_AT_ONCE = 2_000_000
TAIL_ROWS = 20
SIMULATIONS = 20_000


@dataclass(frozen=True, eq=False)
class Side:
    name: str
    costs: Floats
    """(repeats, rows), with NaN for a row without a counterfactual."""
    persons: Ints

    @cached_property
    def mean(self) -> Mean:
        return Mean.of(self.costs, self.persons)

    @cached_property
    def highest(self) -> Floats:
        """Each person's highest cost, where a row's cost is its mean over the repeats."""
        by_row = pd.DataFrame(self.costs).mean()
        return by_row.groupby(self.persons).max().dropna().to_numpy()

    @property
    def worst(self) -> float:
        return float(max(self.highest, default=np.nan))


@dataclass(frozen=True)
class GapTest:
    """The interval and p-value of a gap in one figure. They hold for that figure and no other."""

    kind: str
    """The objective that is this gap."""
    figure: Callable[[Side], float]
    inference: Callable[[float, Side, Side, Variance, int], tuple[Estimate, float]]
    """From the gap, its sides, the variance of fitting and the number of comparisons."""

    def __call__(
        self, first: Side, second: Side, fitting: Variance = EXACT, comparisons: int = 1
    ) -> Gap:
        for side in (first, second):
            if not side.mean.is_enough:
                reason = (
                    f"The gap is undefined: it needs {LEAST_PEOPLE} rejected people with a "
                    f"counterfactual in each group, and {side.name} has {int(side.mean.people)}."
                )
                return Gap(self.kind, None, None, None, None, None, reason)
        value = self.figure(first) - self.figure(second)
        found, p_value = self.inference(value, first, second, fitting, comparisons)
        return Gap(self.kind, value, found.low, found.high, p_value, p_value < LEVEL)


def _between_means(
    gap: float, first: Side, second: Side, fitting: Variance, comparisons: int
) -> tuple[Estimate, float]:
    variance = difference_variance(first.mean, second.mean) + fitting
    return variance.around(gap, comparisons), variance.p_value(gap, comparisons)


def _between_maxima(
    gap: float, first: Side, second: Side, fitting: Variance, comparisons: int
) -> tuple[Estimate, float]:
    """Significant if the interval excludes zero, and the sides' sizes alone would not give it.

    The larger side tends to hold the larger maximum, which a permutation test allows for.
    """
    rng = np.random.default_rng(0)  # Not the audit's seed, which must not decide a verdict.
    samples = first.highest, second.highest
    errors = _maximum_errors(samples[1], rng) - _maximum_errors(samples[0], rng)
    plausible = gap + errors + rng.normal(0, fitting.size**0.5, SIMULATIONS)
    tail = LEVEL / 2 / comparisons
    low, high = np.quantile(plausible, [tail, 1 - tail], method="inverted_cdf").tolist()
    beyond_zero = 2 * min(np.mean(plausible <= 0), np.mean(plausible >= 0))
    shuffled = stats.permutation_test(
        samples,
        _gap_in_maxima,
        vectorized=True,
        n_resamples=PERMUTATIONS,
        batch=max(1, CELLS_AT_ONCE // sum(map(len, samples))),
        rng=rng,
    )
    return Estimate(gap, low, high), float(min(1, comparisons * max(beyond_zero, shuffled.pvalue)))


mean_gap = GapTest("mean-gap", lambda side: side.mean.value, _between_means)
worst_gap = GapTest("worst-gap", lambda side: side.worst, _between_maxima)


def _maximum_errors(sample: Floats, rng: np.random.Generator) -> Floats:
    """Draws of how far a maximum lies from the typical one for a group of this size.

    A bootstrap can never exceed the observed maximum. Instead the maximum is taken as Gumbel,
    with the scale of an exponential tail fitted to the highest costs (Weissman 1978). The scale's
    own error is simulated too.
    """
    count = int(np.clip(len(sample) // 4, LEAST_PEOPLE - 1, TAIL_ROWS))
    top = np.sort(sample)[-count - 1 :]
    # Where the highest costs are tied, the whole sample's spread stands in for the tail's.
    excess = (top[1:] - top[0]).sum() or count * sample.std()
    scales = excess / rng.gamma(count, size=SIMULATIONS)
    return scales * (rng.gumbel(size=SIMULATIONS) - np.euler_gamma)


def _gap_in_maxima(first: Floats, second: Floats, axis: int) -> Floats:
    checkpoint()
    return first.max(axis) - second.max(axis)
