"""95% intervals."""

import numpy as np
from scipy import stats

from whodunit_core.arrays import Floats
from whodunit_core.figures import Estimate

LEVEL = 0.05
UPPER = 1 - LEVEL / 2
Z = float(stats.norm.ppf(UPPER))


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
    error = known.std(ddof=1) / (len(known) ** 0.5 if averages else 1)
    half = stats.t.ppf(UPPER, len(known) - 1) * error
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
    """Either may come from an average, and so is rounded to whole counts."""
    if np.isnan(share):
        return Estimate()
    count = max(1, round(trials))
    low, high = stats.binomtest(round(share * count), count).proportion_ci(method="wilson")
    return Estimate(float(share), float(min(low, share)), float(max(high, share)))


def rank_correlation(first: Floats, second: Floats) -> Estimate:
    """Spearman's correlation, with Bonett and Wright's interval."""
    known = np.isfinite(first) & np.isfinite(second)
    first, second = first[known], second[known]
    if len(first) < 5 or not np.ptp(first) or not np.ptp(second):
        return Estimate()
    rho = float(stats.spearmanr(first, second).statistic)
    centre = np.arctanh(np.clip(rho, -0.999999, 0.999999))
    half = Z * ((1 + rho**2 / 2) / (len(first) - 3)) ** 0.5
    return Estimate(
        rho, min(rho, float(np.tanh(centre - half))), max(rho, float(np.tanh(centre + half)))
    )
