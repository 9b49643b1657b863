"""The chance that rows with equal features are one record entered twice, and no coincidence.

Among a few coarse columns, strangers are often equal. How often can be read off a row's nearest
unequal matches: the further they fall short of an exact copy, the less likely is an exact copy by
chance. The share of real duplicates is then fitted to the equal rows that chance leaves over.
"""

from dataclasses import dataclass

import numpy as np

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.suspicion.rows.likeness import KEPT, NO_ROW

FALL = 0.75
"""Chance matches grow rarer by this much in log for each unit of likeness. It would be 1 for
independent columns."""
EM_STEPS = 20
PRIOR_ROWS = 20
"""So many rows are taken to be single, or a table in which all repeat could not be coincidence."""


@dataclass(frozen=True, eq=False)
class Duplicates:
    chance: Floats
    other: Ints
    """An equal or nearly equal row of another person, or `NO_ROW`."""
    keeper: Bools
    """One row of each set that is equal in its label too. Without it the record would be lost."""


def coincidence(shortfall: Floats, log_share: Floats, rows: int) -> Floats:
    """For each distinct row, the chance that one of the table's `rows` equals it by accident."""
    by_matches = np.log(KEPT * rows / len(shortfall)) - FALL * np.nan_to_num(shortfall)
    by_shares = np.log(rows) + log_share
    return -np.expm1(-np.exp(np.maximum(by_matches, by_shares).clip(min=-50)))


def find_duplicates(
    contents: Ints, labels: Bools, persons: Ints, accident: Floats, own_chance: Floats
) -> Duplicates:
    """`own_chance` is the models' chance of each row's label; it splits a conflict's blame."""
    cell = 2 * contents + labels
    agreeing = _another_person(cell, cell, persons)
    conflicting = _another_person(cell, cell ^ 1, persons)
    other = np.where(conflicting == NO_ROW, agreeing, conflicting)
    repeated = other != NO_ROW

    # Each further equal row is a further coincidence, though a smaller one than the first.
    one_a_person = np.unique(contents * (persons.max() + 1) + persons, return_index=True)[1]
    accident = accident ** np.sqrt(np.bincount(contents[one_a_person])[contents].clip(2) - 1)

    distinct = np.unique(contents, return_index=True)[1]
    doubtful = accident[distinct[repeated[distinct]]]
    rows = len(distinct) + PRIOR_ROWS
    share = len(doubtful) / rows
    for _ in range(EM_STEPS):
        share = (share / (share + (1 - share) * doubtful)).sum() / rows
    real = repeated * share / (share + (1 - share) * accident)

    # Of two equal rows with different labels, one has the wrong label.
    chance = real * np.where(agreeing == NO_ROW, 1 - own_chance, 1.0)
    keeper = np.zeros(len(cell), bool)
    keeper[np.unique(cell, return_index=True)[1]] = True
    return Duplicates(chance, other, keeper & (conflicting == NO_ROW))


def _another_person(cell: Ints, wanted: Ints, persons: Ints) -> Ints:
    """For each row, a row in the wanted cell that belongs to someone else, or `NO_ROW`."""
    order = np.lexsort((persons, cell))
    start, end = (np.searchsorted(cell[order], wanted, side) for side in ("left", "right"))
    first, last = order[np.minimum(start, len(cell) - 1)], order[end - 1]
    found = np.where(persons[first] != persons, first, last)
    return np.where((start < end) & (persons[found] != persons), found, NO_ROW)
