"""Finds the few values that lie so far out that they would set a column's unit of cost."""

import math

import numpy as np

from whodunit_core.arrays import Floats

LEAST_CELLS = 30
WILD_SHARE = 0.005
FEW = 3
LEAP = 5
"""A wild value is this many times as far from the median as the furthest tame one."""
INFLATION = 1.1


def tame_range(amounts: Floats) -> tuple[float, float] | None:
    """The range of the other values, or None if none is wild. A long tail has no such leap."""
    known = amounts[~np.isnan(amounts)]
    if len(known) < LEAST_CELLS:
        return None
    distance = np.abs(known - np.median(known))
    # Among mostly zeros, the few other values are what the column is about.
    spread_out = int(np.count_nonzero(distance))
    if spread_out < LEAST_CELLS / 2:
        return None
    most = max(math.ceil(WILD_SHARE * spread_out), min(FEW, spread_out // LEAST_CELLS))
    furthest = np.sort(np.partition(distance, -most - 1)[-most - 1 :])
    leaps = np.flatnonzero(furthest[1:] >= LEAP * furthest[:-1])
    if not len(leaps):
        return None
    tame = known[distance <= furthest[leaps[0]]]
    if not 0 < INFLATION * tame.std() <= known.std():
        return None
    return float(tame.min()), float(tame.max())
