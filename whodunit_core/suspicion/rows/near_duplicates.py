"""The chance that a row is another row entered again with a little noise, under either label.

Its best match must be near in every cell, and must lead its other matches by more than the table's
usual leads explain. The share of such rows is fitted, and most of the prior weight lies on none.
"""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import softmax

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.runtime import checkpoint
from whodunit_core.suspicion.cells import NEARLY_EQUAL, spreads
from whodunit_core.suspicion.rows.duplicates import Duplicates
from whodunit_core.suspicion.rows.leads import LEAD_GRID, SHIFTS, UsualLeads, twin_ratio
from whodunit_core.table.dataset import Dataset

SHARES = np.array([0.0, 0.003, 0.01, 0.03, 0.06, 0.12, 0.25, 0.5])
NO_DUPLICATES = 0.9
LEAST_SHIFT = 6.0
"""Smaller leads are the long tail of the usual ones, even between rows that are near."""


def find_near_duplicates(
    best: Ints, near: Bools, lead: Floats, labels: Bools, own_chance: Floats
) -> Duplicates:
    """`best` is each row's best match, and `near` says whether `nearly_equal` holds for it."""
    bins = UsualLeads.of(lead).bins(lead)
    real = np.where(near, _posterior(bins[near], len(best))[bins], 0.0)
    agreeing = labels == labels[best]
    linked = np.flatnonzero(agreeing & (real > 0))
    links = coo_array((np.ones(len(linked), bool), (linked, best[linked])), (len(best),) * 2)
    keeper = np.zeros(len(best), bool)
    keeper[np.unique(connected_components(links, directed=False)[1], return_index=True)[1]] = True
    chance = real * np.where(agreeing, 1.0, 1 - own_chance)
    return Duplicates(chance, best, keeper & agreeing)


def nearly_equal(dataset: Dataset, rows: Ints, others: Ints) -> Bools:
    """For each pair, whether its categories are equal and its numbers nearly so."""
    near = np.ones(len(rows), bool)
    allowed = np.where(dataset.is_category, 0, NEARLY_EQUAL * spreads(dataset.values))
    for cells, step in zip(dataset.values.T, allowed, strict=True):
        checkpoint()
        own, theirs = cells[rows[near]], cells[others[near]]
        near[near] = (np.abs(own - theirs) <= step) | (np.isnan(own) & np.isnan(theirs))
    return near


def _posterior(near_bins: Ints, rows: int) -> Floats:
    """For each bin of leads, the chance that a near match with such a lead is a duplicate."""
    shift, share, lead = np.ix_(SHIFTS[SHIFTS >= LEAST_SHIFT], SHARES, LEAD_GRID)
    duplicated = share * twin_ratio(lead, shift)
    ratio = 1 - share + duplicated
    log_fit = np.log(ratio) @ np.bincount(near_bins, minlength=len(LEAD_GRID))
    log_fit += (rows - len(near_bins)) * np.log1p(-SHARES)
    prior = np.where(SHARES == 0, NO_DUPLICATES, (1 - NO_DUPLICATES) / (len(SHARES) - 1))
    return np.tensordot(softmax(log_fit + np.log(prior)), duplicated / ratio, 2)
