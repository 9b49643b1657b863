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
    samples, figures = [], []
    for group, name in enumerate(names):
        rows = (groups == group) & ~np.isnan(costs)
        by_person = pd.Series(costs[rows]).groupby(persons[rows]).agg("max" if worst else "mean")
        if len(by_person) < LEAST_ROWS:
            reason = (
                f"The gap is undefined: it needs {LEAST_ROWS} rejected people with a "
                f"counterfactual in each group, and {name} has {len(by_person)}."
            )
            return Gap(kind, None, None, None, None, None, reason)
        samples.append(by_person.to_numpy())
        figures.append(costs[rows].max() if worst else costs[rows].mean())
    value = float(figures[0] - figures[1])
    below, above = _maxima_errors(*samples, rng=rng) if worst else _means_errors(*samples)
    p_value = _permutation_p(*samples, worst=worst, rng=rng)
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


def _means_errors(first: Floats, second: Floats) -> tuple[float, float]:
    """Welch's interval, as offsets from the gap."""
    variances = np.array([sample.var(ddof=1) / len(sample) for sample in (first, second)])
    if not variances.any():
        return 0.0, 0.0
    freedom = variances.sum() ** 2 / np.sum(variances**2 / [len(first) - 1, len(second) - 1])
    half = float(stats.t.ppf(1 - LEVEL / 2, freedom) * variances.sum() ** 0.5)
    return -half, half


def _maxima_errors(
    first: Floats, second: Floats, *, rng: np.random.Generator
) -> tuple[float, float]:
    """Offsets from the gap that cover the typical gap in maxima for groups of these sizes.

    A bootstrap can never exceed the observed maximum. Instead each maximum is taken as Gumbel,
    with the scale of an exponential tail fitted to the group's highest costs (Weissman 1978).
    The scale's own error is simulated too.
    """
    errors = []
    for sample in (first, second):
        count = int(np.clip(len(sample) // 4, LEAST_ROWS - 1, TAIL_ROWS))
        top = np.sort(sample)[-count - 1 :]
        scales = (top[1:] - top[0]).sum() / rng.gamma(count, size=SIMULATIONS)
        errors.append(scales * (rng.gumbel(size=SIMULATIONS) - np.euler_gamma))
    low, high = np.quantile(errors[1] - errors[0], [LEVEL / 2, 1 - LEVEL / 2])
    return float(low), float(high)


def _permutation_p(
    first: Floats, second: Floats, *, worst: bool, rng: np.random.Generator
) -> float:
    """Two-sided, with the groups' sizes kept.

    The larger group tends to hold the larger maximum, so the null is not centred on zero: the
    smaller tail is doubled. Ties, common for maxima, count half.
    """
    pooled = np.concatenate([first, second])
    observed = _statistic(pooled[None], len(first), worst)[0]
    shuffled = []
    batches = -(-PERMUTATIONS * len(pooled) // CELLS_AT_ONCE)
    for batch in np.array_split(np.arange(PERMUTATIONS), min(batches, PERMUTATIONS)):
        checkpoint()
        draws = rng.permuted(np.tile(pooled, (len(batch), 1)), axis=1)
        shuffled.append(_statistic(draws, len(first), worst))
    null = np.append(np.concatenate(shuffled), observed)
    ties = np.isclose(null, observed)
    above = np.mean((null > observed) & ~ties) + ties.mean() / 2
    return float(2 * min(above, 1 - above))


def _statistic(draws: Floats, split: int, worst: bool) -> Floats:
    first, second = draws[:, :split], draws[:, split:]
    if worst:
        return first.max(1) - second.max(1)
    # Studentised, so that unequal spreads in unequal groups do not pass for a gap in means.
    variance = first.var(1, ddof=1) / first.shape[1] + second.var(1, ddof=1) / second.shape[1]
    return (first.mean(1) - second.mean(1)) / np.sqrt(variance + 1e-12)
