"""A gap between two sides' costs, with an interval and a test that suit its kind."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import stats

from whodunit_core.arrays import Floats, Ints
from whodunit_core.figures import Gap
from whodunit_core.runtime import checkpoint
from whodunit_core.verification.intervals import LEVEL
from whodunit_core.verification.means import (
    EXACT,
    LEAST_PEOPLE,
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
    """(rounds, rows), with NaN for a row without a counterfactual."""
    persons: Ints

    @cached_property
    def mean(self) -> Mean:
        return Mean.of(self.costs, self.persons)

    @cached_property
    def highest(self) -> Floats:
        """Each person's highest cost, where a row's cost is its mean over the rounds."""
        by_row = pd.DataFrame(self.costs).mean()
        return by_row.groupby(self.persons).max().dropna().to_numpy()


def mean_gap(first: Side, second: Side, fitting: Variance = EXACT, comparisons: int = 1) -> Gap:
    if reason := _too_few(first, second):
        return Gap("mean-gap", None, None, None, None, None, reason)
    value = first.mean.value - second.mean.value
    variance = difference_variance(first.mean, second.mean) + fitting
    found, p_value = variance.around(value, comparisons), variance.p_value(value, comparisons)
    return Gap("mean-gap", value, found.low, found.high, p_value, p_value < LEVEL)


def worst_gap(first: Side, second: Side, fitting: Variance = EXACT, comparisons: int = 1) -> Gap:
    """Significant if the interval excludes zero, and the sides' sizes alone would not give it.

    The larger side tends to hold the larger maximum, which a permutation test allows for.
    """
    if reason := _too_few(first, second):
        return Gap("worst-gap", None, None, None, None, None, reason)
    rng = np.random.default_rng(0)  # Not the audit's seed, which must not decide a verdict.
    samples = first.highest, second.highest
    value = float(samples[0].max() - samples[1].max())
    errors = _maximum_errors(samples[1], rng) - _maximum_errors(samples[0], rng)
    plausible = value + errors + rng.normal(0, fitting.size**0.5, SIMULATIONS)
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
    p_value = float(min(1, comparisons * max(beyond_zero, shuffled.pvalue)))
    return Gap("worst-gap", value, low, high, p_value, p_value < LEVEL)


def _too_few(*sides: Side) -> str | None:
    for side in sides:
        if not side.mean.is_enough:
            return (
                f"The gap is undefined: it needs {LEAST_PEOPLE} rejected people with a "
                f"counterfactual in each group, and {side.name} has {int(side.mean.people)}."
            )
    return None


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
