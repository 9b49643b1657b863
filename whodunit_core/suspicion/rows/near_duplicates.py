"""The chance that a row is another row entered again with a little noise, under either label.

Its best match must be near in every cell, and must stand further above its other matches than
chance explains. The best of many chance matches follows a Gumbel distribution, which is fitted to
the table. So is the share of near duplicates, and most of its prior weight lies on none.
"""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import softmax
from scipy.stats import gumbel_r

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.runtime import checkpoint
from whodunit_core.suspicion.rows.distinct import DistinctRows
from whodunit_core.suspicion.rows.duplicates import Duplicates
from whodunit_core.suspicion.rows.likeness import NO_ROW
from whodunit_core.suspicion.rows.separation import background, separation

NEARLY_EQUAL = 0.3
"""Numbers that lie within this many standard deviations may be one number and some noise."""
SHARES = np.array([0.0, 0.003, 0.01, 0.03, 0.06, 0.12, 0.25, 0.5])
NO_DUPLICATES = 0.9
SHIFTS = np.array([6.0, 9.0, 14.0, 24.0])
"""How far a duplicate's separation may typically lie above the usual one, in that one's scale."""
GRID = np.arange(0, 40, 0.5)
NARROWEST = 0.25


def find_near_duplicates(rows: DistinctRows, own_chance: Floats) -> Duplicates:
    """`own_chance` is the models' chance of each row's label; it splits a conflict's blame."""
    likeness, best, labels = rows.matches.likeness, rows.matches.rows[:, 0], rows.dataset.labels
    near = (best != NO_ROW) & _nearly_equal(rows, best)
    standard = _standardised(separation(likeness[:, 0], background(likeness)))
    bins = np.searchsorted((GRID[1:] + GRID[:-1]) / 2, standard)
    real = np.where(near, _posterior(bins[near], len(best))[bins], 0.0)
    agreeing = labels == labels[best]
    linked = np.flatnonzero(agreeing & (real > 0))
    links = coo_array((np.ones(len(linked), bool), (linked, best[linked])), (len(best),) * 2)
    keeper = np.zeros(len(best), bool)
    keeper[np.unique(connected_components(links, directed=False)[1], return_index=True)[1]] = True
    chance = real * np.where(agreeing, 1.0, 1 - own_chance)
    return Duplicates(chance, best, keeper & agreeing)


def _nearly_equal(rows: DistinctRows, others: Ints) -> Bools:
    """For each row, whether the other's categories are equal to its own, and its numbers nearly."""
    near = np.ones(len(rows), bool)
    allowed = np.where(rows.dataset.is_category, 0, NEARLY_EQUAL * rows.spread)
    for cells, step in zip(rows.dataset.amounts.T, allowed, strict=True):
        checkpoint()
        own, theirs = cells[near], cells[others[near]]
        near[near] = (np.abs(own - theirs) <= step) | (np.isnan(own) & np.isnan(theirs))
    return near


def _standardised(separations: Floats) -> Floats:
    """To a standard Gumbel distribution, by quantiles that a few duplicates do not move."""
    shares = [0.3, 0.85]
    (low, high), (first, second) = np.quantile(separations, shares), gumbel_r.ppf(shares)
    return first + (separations - low) / max((high - low) / (second - first), NARROWEST)


def _posterior(near_bins: Ints, rows: int) -> Floats:
    """For each separation in `GRID`, the chance that a near match with it is a duplicate."""
    shift, share, grid = np.ix_(SHIFTS, SHARES, GRID)
    duplicated = share * np.exp(gumbel_r.logpdf(grid, shift, 1 + shift / 4) - gumbel_r.logpdf(grid))
    ratio = 1 - share + duplicated
    log_fit = np.log(ratio) @ np.bincount(near_bins, minlength=len(GRID))
    log_fit += (rows - len(near_bins)) * np.log1p(-SHARES)
    prior = np.where(SHARES == 0, NO_DUPLICATES, (1 - NO_DUPLICATES) / (len(SHARES) - 1))
    return np.tensordot(softmax(log_fit + np.log(prior)), duplicated / ratio, 2)
