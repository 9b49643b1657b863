"""A column's common values, followed through a small drift.

When every amount rises by 3%, the many rows with 1,000 become rows with 1,030. Cell by cell that
is a value which the reference lacks, in many rows, like a fill. So the reference is moved first.
"""

from dataclasses import replace
from itertools import product

import numpy as np

from whodunit_core.arrays import Floats
from whodunit_core.suspicion.changes.accounts import Alteration, spread_of
from whodunit_core.suspicion.changes.fields import Field, is_number

LEAST_ROWS = 5
"""A value is common if each side should hold it this many times."""
LEAST_LOST = 40
"""With fewer rows, the values may have been common, and then absent, by chance."""
MOST_VALUES, ANCHORS = 100, 4
GONE = 0.2
"""A value has gone if this share of its rows is left, and is found again at twice as many."""
PRECISION = 0.002


def aligned(field: Field) -> tuple[Field, Alteration] | None:
    """If most common values have gone and one slight alteration finds them, the field after it."""
    new, old = (cells[is_number(cells)] for cells in (field.new, field.old))
    if field.role != "amount" or not (len(new) and len(old)):
        return None
    (now, now_shares), (then, then_shares) = _shares(new), _shares(old)
    common = then_shares * min(len(new), len(old)) >= LEAST_ROWS
    then, then_shares = then[common][:MOST_VALUES], then_shares[common][:MOST_VALUES]
    now, now_shares = now[: 2 * MOST_VALUES], now_shares[: 2 * MOST_VALUES]
    gone = (then[:, None] == now) @ now_shares < GONE * then_shares
    # A factor leaves zero where it is.
    lost, movable = then_shares[gone].sum(), then_shares[(then != 0) | gone].sum()
    if lost < movable / 2 or lost * min(len(new), len(old)) < LEAST_LOST:
        return None
    then, then_shares = then[gone], then_shares[gone]

    def followed(alteration: Alteration) -> tuple[float, Floats]:
        """The share of the lost rows that is found again, and where each value went, or NaN."""
        wanted = alteration(then)[:, None]
        misses = np.abs(now - wanted) / (field.tick + PRECISION * np.abs(wanted))
        misses[now_shares < 2 * GONE * then_shares[:, None]] = np.inf
        found = misses.min(axis=1) < 1
        went = np.where(found, now[misses.argmin(axis=1)], np.nan)
        return then_shares[found].sum() / then_shares.sum(), went

    pairs = list(product(then[:ANCHORS], now[: 4 * ANCHORS]))
    options = [Alteration("unit", float(to / of)) for of, to in pairs if of]
    options += [Alteration("offset", float(to - of)) for of, to in pairs]
    sample = old[:: 1 + len(old) // 2_000]
    slight = [each for each in options if not each.is_large(sample, spread_of(sample))]
    best = max(slight, key=lambda each: followed(each)[0], default=None)
    if best is None or followed(best)[0] < 0.75:
        return None
    cells = field.old.copy()
    cells[is_number(cells)] = best(old)
    for value, went in zip(then, followed(best)[1], strict=True):
        cells[(field.old == value) & ~np.isnan(went)] = went
    return replace(field, old=cells), best


def _shares(cells: Floats) -> tuple[Floats, Floats]:
    """The different values and their shares, commonest first."""
    values, counts = np.unique(cells, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    return values[order], counts[order] / len(cells)
