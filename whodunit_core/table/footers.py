"""Rows under a table that hold statistics of the rows above, whatever they are called.

A real row can equal a maximum or a median, so equal numbers are not enough. A footer also has a
row that no row above matches as well, and a cell that looks like nothing else in its column.
"""

from collections.abc import Callable, Collection
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from whodunit_core.reading.text import as_array, clean, matches
from whodunit_core.records.arrays import Bools, Floats
from whodunit_core.table.numbers import amounts, precision

LONGEST_FOOTER = 30
GLIMPSE_ROWS = 1_000
FEWEST_ROWS = 10

_STATISTICS: tuple[Callable[[Floats], Any], ...] = (
    *(len, np.sum, np.mean, np.min, np.max, np.std, np.var),
    *(partial(spread, ddof=1) for spread in (np.std, np.var)),
    *(partial(np.quantile, q=share) for share in (0.25, 0.5, 0.75)),
)


def find_footer(cells: pd.DataFrame, strays: Collection[int]) -> range:
    """The footer's positions. `strays`, such as subtotals, are no part of any statistic."""
    end = len(cells)
    top = max(end - LONGEST_FOOTER, end // 2)
    if top < FEWEST_ROWS:
        return range(0)
    glimpse = cells.iloc[max(top - GLIMPSE_ROWS, 0) :]
    strange = np.column_stack([_strange(column, end - top) for _, column in glimpse.items()])
    if not strange.any():
        return range(0)
    read = {name: amounts(column) for name, column in glimpse.items()}
    names = [name for name, values in read.items() if np.isfinite(values).mean() > 0.5]
    numbers = np.array([read[name][top - end :] for name in names]).reshape(-1, end - top).T
    blank = (cells.iloc[top:].map(str.strip) == "").to_numpy()
    odd = np.asarray(strange.any(axis=1))
    captions = odd & (strange | blank).all(axis=1) & np.isnan(numbers).all(axis=1)

    @cache
    def whole(column: int) -> Floats:
        values = amounts(cells[names[column]])
        values[[position for position in strays if position < top]] = np.nan
        return values

    def is_footer(rows: range) -> bool:
        twins = cache(partial(_twins, numbers, whole, top + rows[0]))

        def stands_out(row: int) -> bool:
            return bool(captions[row] or (odd[row] and twins(row) is not None))

        return (
            (stands_out(rows[0]) or twins(rows[0]) == 0)
            and all(odd[row] or twins(row) is not None for row in rows)
            and any(map(stands_out, rows))
            and any(twins(row) == 0 for row in rows)
        )

    for cut in range(np.flatnonzero(odd)[-1] + 1):
        if is_footer(range(cut, end - top)):
            return range(top + cut, end)
    return range(0)


def _strange(column: pd.Series, last: int) -> Bools:
    """Which of the last cells have a form that none above has: a fraction among whole numbers, a
    blank, or a word that is not repeated. Among names, where most are new, none is strange."""
    forms = pc.replace_substring_regex(clean(as_array(column)), r"-?\d+", "0").dictionary_encode()
    codes = forms.indices.to_numpy()
    above = np.bincount(codes[:-last], minlength=len(forms.dictionary))
    new = (above == 0) & ((np.bincount(codes) == 1) | matches(forms.dictionary, r"[0.,%]*"))
    return np.asarray(new[codes[-last:]] & (np.count_nonzero(above == 1) <= 1))


def _twins(numbers: Floats, whole: Callable[[int], Floats], cut: int, row: int) -> int | None:
    """If a row's numbers are one statistic of the rows above `cut`, to the digits that it shows:
    how many of those rows hold the same numbers. Otherwise None."""
    filled = np.flatnonzero(~np.isnan(numbers[row])).tolist()
    if len(filled) < 2:
        return None
    fitting, same = list(_STATISTICS), np.ones(cut, bool)
    for column in filled:
        above, value = whole(column)[:cut], numbers[row, column]
        known = above[~np.isnan(above)]
        last_digit = 10.0 ** -precision(np.array([value]))
        near = partial(np.isclose, value, rtol=1e-6, atol=0.501 * last_digit)
        fitting = [each for each in fitting if len(known) > 1 and near(each(known))]
        if not fitting:
            return None
        same &= near(above)
    return int(same.sum())
