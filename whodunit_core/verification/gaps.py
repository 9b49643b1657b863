"""A gap between two groups' costs, with an interval and a test that suit its kind."""

from typing import Literal

import numpy as np
import pandas as pd
from scipy import stats

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.figures import Estimate, Gap
from whodunit_core.runtime import checkpoint
from whodunit_core.verification.intervals import Z

LEAST_ROWS = 5
PERMUTATIONS = 2_000
CELLS_AT_ONCE = 2_000_000
LEVEL = 0.05
TAIL_ROWS = 20
SIMULATIONS = 4_000

People = Floats
"""(2, ..., people): each person's total or highest cost, and their number of rows."""


def measure_gap(
    kind: Literal["mean-gap", "worst-gap"],
    costs: Floats,
    groups: Ints,
    persons: Ints,
    names: tuple[str, ...],
    rng: np.random.Generator,
) -> Gap:
    """`costs` is NaN for a row without a counterfactual. One person's rows count as one draw."""
    worst = kind == "worst-gap"
    samples = []
    for group, name in enumerate(names):
        rows = (groups == group) & ~np.isnan(costs)
        by_person = (
            pd.Series(costs[rows]).groupby(persons[rows]).agg(["max" if worst else "sum", "size"])
        )
        if len(by_person) < LEAST_ROWS:
            reason = (
                f"The gap is undefined: it needs {LEAST_ROWS} rejected people with a "
                f"counterfactual in each group, and {name} has {len(by_person)}."
            )
            return Gap(kind, None, None, None, None, None, reason)
        samples.append(by_person.to_numpy(float).T)
    first, second = samples
    if worst:
        value = float(first[0].max() - second[0].max())
        below, above = _maxima_errors(first[0], second[0], rng)
    else:
        value = float(_mean(first)[0] - _mean(second)[0])
        below, above = _means_errors(first, second)
    p_value = _permutation_p(first, second, worst=worst, rng=rng)
    return Gap(kind, value, value + below, value + above, p_value, p_value < LEVEL)


def acceptance_ratio(accepted: Bools, groups: Ints) -> Estimate:
    """The first group's acceptance rate over the second's, with Katz's log interval."""
    rows = np.array([np.sum(groups == group) for group in (0, 1)])
    hits = np.array([np.sum(accepted[groups == group]) for group in (0, 1)])
    if rows.min() < LEAST_ROWS or not hits[1]:
        return Estimate()
    ratio = float(hits[0] / rows[0] / (hits[1] / rows[1]))
    # Half a row more in each cell keeps the interval finite for a rate of 0 or 1.
    rates = (hits + 0.5) / (rows + 1)
    reach = np.exp(Z * np.sqrt(np.sum((1 - rates) / (hits + 0.5))))
    centre = rates[0] / rates[1]
    return Estimate(ratio, float(min(ratio, centre / reach)), float(max(ratio, centre * reach)))


def _mean(people: People) -> tuple[Floats, Floats]:
    """The mean over rows, and its variance when whole people are drawn."""
    totals, counts = people
    rows, number = counts.sum(-1), counts.shape[-1]
    mean = totals.sum(-1) / rows
    squares = np.sum((totals - np.expand_dims(mean, -1) * counts) ** 2, axis=-1)
    return mean, squares * number / (number - 1) / rows**2


def _means_errors(first: People, second: People) -> tuple[float, float]:
    """Welch's interval, as offsets from the gap."""
    variances = np.array([_mean(people)[1] for people in (first, second)])
    if not variances.any():
        return 0.0, 0.0
    freedom = variances.sum() ** 2 / np.sum(
        variances**2 / [first.shape[1] - 1, second.shape[1] - 1]
    )
    half = float(stats.t.ppf(1 - LEVEL / 2, freedom) * variances.sum() ** 0.5)
    return -half, half


def _maxima_errors(first: Floats, second: Floats, rng: np.random.Generator) -> tuple[float, float]:
    """Offsets from the gap that cover the typical gap in maxima for groups of these sizes.

    A bootstrap can never exceed the observed maximum. Instead each maximum is taken as Gumbel,
    with the scale of an exponential tail fitted to the group's highest costs (Weissman 1978).
    The scale's own error is simulated too.
    """
    errors = []
    for sample in (first, second):
        count = int(np.clip(len(sample) // 4, LEAST_ROWS - 1, TAIL_ROWS))
        top = np.sort(sample)[-count - 1 :]
        # Where the highest costs are tied, the whole sample's spread stands in for the tail's.
        excess = (top[1:] - top[0]).sum() or count * sample.std()
        scales = excess / rng.gamma(count, size=SIMULATIONS)
        errors.append(scales * (rng.gumbel(size=SIMULATIONS) - np.euler_gamma))
    low, high = np.quantile(errors[1] - errors[0], [LEVEL / 2, 1 - LEVEL / 2])
    return float(low), float(high)


def _permutation_p(
    first: People, second: People, *, worst: bool, rng: np.random.Generator
) -> float:
    """Two-sided, with the groups' sizes kept.

    The larger group tends to hold the larger maximum, so the null is not centred on zero: the
    smaller tail is doubled. Ties, common for maxima, count half.
    """
    pooled, split = np.hstack([first, second]), first.shape[1]
    observed = _statistic(pooled, split, worst)
    shuffled = []
    batches = -(-PERMUTATIONS * pooled.size // CELLS_AT_ONCE)
    for batch in np.array_split(np.arange(PERMUTATIONS), min(batches, PERMUTATIONS)):
        checkpoint()
        orders = rng.permuted(np.tile(np.arange(pooled.shape[1]), (len(batch), 1)), axis=1)
        shuffled.append(_statistic(pooled.take(orders, axis=1), split, worst))
    null = np.append(np.concatenate(shuffled), observed)
    ties = np.isclose(null, observed)
    above = np.mean((null > observed) & ~ties) + ties.mean() / 2
    return float(2 * min(above, 1 - above))


def _statistic(people: People, split: int, worst: bool) -> Floats:
    first, second = people[..., :split], people[..., split:]
    if worst:
        return first[0].max(-1) - second[0].max(-1)
    # Studentised, so that unequal spreads in unequal groups do not pass for a gap in means.
    (mean, variance), (other_mean, other_variance) = _mean(first), _mean(second)
    return (mean - other_mean) / np.sqrt(variance + other_variance + 1e-12)
