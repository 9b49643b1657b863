"""Differences that a sound table shows too: from its order, from time, or from its structure."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from scipy.stats import rankdata

from whodunit_core.arrays import Bools, Floats
from whodunit_core.changes import Change
from whodunit_core.suspicion.changes.accounts import FAR_FACTOR, SERIOUS_FACTOR
from whodunit_core.suspicion.changes.fields import Field, is_number
from whodunit_core.suspicion.changes.marks import DRIFT, Marked, excess
from whodunit_core.suspicion.changes.moves import differs
from whodunit_core.suspicion.changes.slicers import Slice

CLEAR_EVIDENCE = 7.0
SOME_EVIDENCE = 2.0
FOLLOWS_TIME = 0.5
"""A column follows time if the period, or the row before, explains this share of its variance."""
UNLIKE = 0.25
"""A slice whose other columns are this far from the rest's is another kind of row, not a fault."""
RARE_ELSEWHERE, COMMON_INSIDE = 0.02, 0.2
SIMPLE_SLICE = 4
"""The most values and runs that it may take to name a slice, with no reference."""
SAMPLE = 20_000


def only_rearranged(part: Slice, marked: Marked, fields: Sequence[Field]) -> bool:
    """Whether the batch as a whole has no excess: its marked rows were merely gathered here."""
    everyone = marked.tally(np.ones_like(part.new), np.ones_like(part.old))
    if None in part.columns and _is_ordered(marked.old[marked.old_counts].astype(float)):
        # The reference has such runs too, so a slight excess of the mark is only drift.
        return bool(excess(*everyone, DRIFT) < CLEAR_EVIDENCE)
    if not part.where or excess(*everyone) >= CLEAR_EVIDENCE:
        return False
    if None in part.columns and any(_is_ordered(field.new[~part.new]) for field in fields):
        return True
    hits, rows, old_hits, old_rows = marked.tally(~part.new, ~part.old | part.old.all())
    return bool(excess(rows - hits, rows, old_rows - old_hits, old_rows) >= SOME_EVIDENCE) and bool(
        excess(*everyone) < SOME_EVIDENCE
    )


def moves_with_time(change: Change, field: Field, periods: Sequence[Field]) -> bool:
    """Whether this is an index, such as a base rate, doing what it always did."""
    if change.kind in ("blanks", "text", "swapped", "shifted"):
        return False
    if change.kind == "unit" and not 1 / SERIOUS_FACTOR < (change.size or 1) < SERIOUS_FACTOR:
        return False
    old = field.old[is_number(field.old)]
    if change.kind == "fill" and field.role == "amount" and len(old):
        value = float(change.values[0])
        if value <= 0 < old.min() or abs(value - np.median(old)) > 3 * np.ptp(old):
            return False
    dated = any(_explained(field.old, period.old) > FOLLOWS_TIME for period in periods)
    return dated or (field.role == "amount" and _serial_correlation(field.old) > FOLLOWS_TIME)


def is_structure(change: Change, part: Slice, fields: Sequence[Field]) -> bool:
    """With no reference, only a stark fault in rows that are otherwise like the rest is told."""
    if change.kind == "unit":
        least = FAR_FACTOR if len(change.members) == change.slice_rows else 2 * FAR_FACTOR
        stark = change.size == -1 or not 1 / least < abs(change.size or 1) < least
    elif change.kind in ("fill", "blanks", "text"):
        observed, expected = change.observed or 0.0, change.expected or 0.0
        stark = (expected <= RARE_ELSEWHERE and observed >= COMMON_INSIDE) or (
            observed == 1 and expected < 0.5
        )
    else:
        stark = change.kind in ("swapped", "shifted", "offset")
    simple = 0 < sum(len(each.values) or 1 for each in part.where) <= SIMPLE_SLICE
    if not (change.serious and stark and simple):
        return True
    for field in fields:
        if field.name in change.columns:
            if varies_anyway(field, part, fields):
                return True
        elif field.name not in part.columns and field.role != "period" and _unlike(field, part.new):
            return True
    return False


def measures_something(number: Field, fields: Sequence[Field]) -> bool:
    """Whether several columns vary with a number, as none would with a branch's number."""
    rows = slice(None, None, 1 + len(number.new) // 2_000)
    related = (f for f in fields if _explained(f.new[rows], number.new[rows]) > 0.05)
    return len(list(islice(related, 4))) == 4


def _unlike(field: Field, rows: Bools) -> bool:
    return differs(field.new[rows], field.new[~rows], UNLIKE)


def varies_anyway(field: Field, part: Slice, fields: Sequence[Field]) -> bool:
    """Whether the other rows, too, differ in this column along whatever makes the slice."""
    rest, names = field.new[~part.new], part.columns
    by_level = (_explained(rest, each.new[~part.new]) for each in fields if each.name in names)
    return (None in part.columns and _is_ordered(rest)) or max(by_level, default=0.0) > UNLIKE


def _is_ordered(cells: Floats) -> bool:
    return _serial_correlation(cells) > max(0.1, 5 / np.sqrt(min(len(cells), SAMPLE) + 1))


def _serial_correlation(cells: Floats) -> float:
    cells = cells[~np.isnan(cells)]
    ranks = rankdata(cells) - (len(cells) + 1) / 2
    return float(ranks[1:] @ ranks[:-1] / (ranks @ ranks)) if ranks.any() else 0.0


def _explained(cells: Floats, by: Floats) -> float:
    """The share of the variance in the cells' ranks that lies between the values of `by`."""
    known = ~np.isnan(cells)
    ranks = rankdata(cells[known]) - (known.sum() + 1) / 2
    levels = np.unique(by[known], return_inverse=True)[1]
    if not ranks.any():
        return 0.0
    between = (np.bincount(levels, ranks) ** 2 / np.bincount(levels)).sum()
    return float(between / (ranks @ ranks) - levels.max() / len(ranks))
