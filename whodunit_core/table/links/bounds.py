"""Pairs of columns of which one never exceeds the other, and often comes close."""

from collections.abc import Mapping

import numpy as np

from whodunit_core.arrays import Floats
from whodunit_core.table.links.link import Link

EXCEPTIONS = 0.01
LEAST_VALUES = 5
LEAST_CLOSE = 15
"""Rows near the bound. With none beyond it, a smooth tail would seldom hold so many."""
CLOSE_SHARE = 0.03
CLOSE = 0.15
"""Near the bound is within this share of the usual distance from it."""
CLIFF = 15
"""There must be this many rows just inside the bound for each row outside it."""
BY_CHANCE = 0.05
"""The share of rows that must break the bound if the two columns are paired at random."""


def find_bounds(amounts: Mapping[str, Floats]) -> list[Link]:
    """A bound that follows from two others is left out."""
    names = [name for name, cells in amounts.items() if len(np.unique(cells)) >= LEAST_VALUES]
    columns = np.array([amounts[name] for name in names])
    pairs = []
    for name, lower in zip(names, columns, strict=True):
        beyond, within = (lower > columns).sum(1), (lower < columns).sum(1)
        for upper in np.flatnonzero((beyond <= EXCEPTIONS * len(lower)) & (within >= LEAST_CLOSE)):
            if _is_tight(lower, columns[upper]):
                pairs.append((name, names[upper]))
    above = {name: {upper for lower, upper in pairs if lower == name} for name in names}
    return [
        Link.between("bound", lower, upper)
        for lower, upper in pairs
        if not any(upper in above[middle] for middle in above[lower])
    ]


def _is_tight(lower: Floats, upper: Floats) -> bool:
    # Two zeros say nothing: a column of mostly zeros is below every column of counts.
    telling = ~np.isnan(lower + upper) & (lower != 0)
    lower, upper = lower[telling], upper[telling]
    if (lower < upper).sum() < LEAST_CLOSE:
        return False
    # Sizes come close in proportion, and any two small ones do: the larger half must as well.
    room = (upper - lower) / (np.maximum(upper, lower) if lower.min() > 0 else 1)
    room /= np.median(room[room > 0])
    close = np.sum((room >= 0) & (room <= CLOSE))
    enough = max(LEAST_CLOSE, CLOSE_SHARE * len(room), CLIFF * np.sum(room < 0))
    large_and_near = np.sum((lower > np.median(lower)) & (room >= 0) & (room <= 2 * CLOSE))
    by_chance = np.searchsorted(np.sort(upper), lower).mean() / len(upper)
    return bool(close >= enough and large_and_near >= enough / 2 and by_chance >= BY_CHANCE)
