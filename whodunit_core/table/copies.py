"""Which rows are exact copies of one record, and so count as one draw in an interval or a test.

Equal rows need not be copies: among a few coarse columns, strangers are often equal. But then rows
that differ in just one column are common too, and their number says how many equal ones to expect.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.runtime.threads import checkpoint

BY_CHANCE = 0.2
"""Equal rows are strangers if chance would give this share of their sets, or more."""
MOST_ODDS = 3.0
"""That two rows agree in a column. Uncapped, one rare value would explain any number of copies."""
MANY_SETS = 24
"""The sizes of fewer sets may have a common factor by chance, or because they are round numbers."""
HALF = np.uint64(32)
"""Of a hash, in bits."""
STEPS = 1e6 * np.pi
"""In a column's range. Irrational, so that no round value lies on the edge between two."""


def copies_of(columns: Sequence[Floats], labels: Bools, persons: Ints) -> Ints:
    """A number for each row, equal for copies of one record."""
    hashes = sum(
        (_hashed(cells, place) for place, cells in enumerate(columns)), _hashed(labels, -1)
    )
    _, firsts, sets, sizes = np.unique(hashes, True, True, True)
    repeated = np.count_nonzero(sizes > 1)
    if not repeated or not any(
        _equal_by_chance(hashes[firsts], _hashed(cells[firsts], place)) >= BY_CHANCE * repeated
        for place, cells in enumerate(columns)
    ):
        return sets
    # Strangers' sets come in all sizes. A common factor means that the whole table was repeated.
    places = np.argsort(np.lexsort((persons, sets)))
    return places // (np.gcd.reduce(sizes) if len(sizes) >= MANY_SETS else 1)


def number_contents(values: Floats) -> Ints:
    """A number for each row that depends on its cells alone, and is equal for equal rows."""
    return np.unique(row_hashes(values), return_inverse=True)[1]


def row_hashes(values: Floats) -> NDArray[np.uint64]:
    """Equal for equal rows. The upper half, which orders them, is the same in any units."""
    rough, exact = np.zeros((2, len(values)), np.uint64)
    for column in values.T:
        checkpoint()
        cells = column - np.fmin.reduce(column)
        steps = np.rint(cells / (np.fmax.reduce(cells) or 1) * STEPS)
        rough = pd.util.hash_array(rough ^ _bits(steps))
        exact = pd.util.hash_array(exact ^ _bits(column))
    return rough >> HALF << HALF | exact >> HALF


def linked(first: Ints, second: Ints) -> Ints:
    """A number for each row, equal for rows that share either number, or are joined by such."""
    offset = first.max() + 1
    size = offset + second.max() + 1
    links = coo_array((np.ones(len(first), dtype=bool), (first, offset + second)), (size, size))
    return np.asarray(connected_components(links, directed=False)[1][first])


def _equal_by_chance(rows: NDArray[np.uint64], cells: NDArray[np.uint64]) -> float:
    """Pairs of rows that differ in this column alone, times the odds of agreeing in it."""
    alike = np.bincount(pd.factorize(rows - cells)[0])
    if not (pairs := alike @ (alike - 1) / 2):
        return 0.0
    counts = np.bincount(pd.factorize(cells)[0])
    agree = counts @ counts / len(cells) ** 2
    return float(pairs * min(agree / (1 - agree), MOST_ODDS))


def _hashed(cells: Floats | Bools, place: int) -> NDArray[np.uint64]:
    """A row's hash is the sum of its cells', so that any one of them can be taken out again."""
    return pd.util.hash_array(_bits(cells) + np.uint64(place + 1))


def _bits(cells: Floats | Bools) -> NDArray[np.uint64]:
    return pd.util.hash_array(np.where(np.isnan(cells), np.inf, cells + 0.0))
