"""A column as different values, with the spellings of each value merged."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whodunit_core.reading.limits import MAX_CATEGORY_VALUES
from whodunit_core.reading.text import BLANK, Spellings, is_blank, keys
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.wording import show_number

BLANK_LEVEL = "(blank)"


@dataclass(frozen=True, eq=False)
class Categories:
    """Values in an order that does not depend on the order of rows."""

    levels: pa.Array
    codes: Ints
    """For each row, its position in `levels`, or `BLANK`."""
    merged: tuple[str, ...] = ()
    """The spellings of one value that was typed in several ways, as an example."""
    numbers: Floats | None = None
    """The value of each level, where all are numbers."""

    def counts(self, rows: Bools | slice = slice(None)) -> Ints:
        return np.bincount(self.codes[rows] + 1, minlength=len(self.levels) + 1)[1:]

    def names(self, positions: Ints) -> list[str]:
        return list(self.levels.take(positions).to_pylist())

    def by_count(self, rows: Bools | slice = slice(None)) -> Ints:
        """The positions of the levels that occur in these rows, commonest first."""
        counts = self.counts(rows)
        return np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]


def by_number(column: Spellings, numbers: Floats) -> Categories:
    """Levels in numeric order. `numbers` has one for each spelling, so `1` and `1.0` merge."""
    found = ~np.isnan(numbers)
    distinct, level_of = np.unique(numbers[found], return_inverse=True)
    code_of = np.full(len(numbers), BLANK, dtype=np.int32)
    code_of[found] = level_of
    few = len(distinct) <= MAX_CATEGORY_VALUES
    levels = pa.array([show_number(value) for value in distinct] if few else distinct)
    return Categories(levels.cast(pa.large_string()), code_of[column.codes], numbers=distinct)


def by_spelling(column: Spellings) -> Categories:
    """Levels in alphabetical order, whatever their case, each under its commonest spelling."""
    blank = is_blank(column.texts)
    ranks = pc.rank(keys(column.texts), tiebreaker="dense").to_numpy()
    present = np.flatnonzero(~blank)
    _, level_of, sizes = np.unique(ranks[present], return_inverse=True, return_counts=True)
    code_of = np.full(len(blank), BLANK, dtype=np.int32)
    code_of[present] = level_of

    texts = column.texts.take(present)
    shown = np.empty(len(sizes), dtype=np.intp)
    shown[level_of] = np.arange(len(present))
    merged: tuple[str, ...] = ()
    if len(sizes) < len(present):
        by_name = pc.rank(texts, tiebreaker="dense").to_numpy().astype(np.intp)
        counts = np.bincount(by_name, column.counts[present])[by_name]
        shown = np.lexsort((by_name, -counts, level_of))[np.cumsum(sizes) - sizes]
        variants = np.bincount(level_of[np.unique(by_name, return_index=True)[1]])
        if variants.max() > 1:
            example = texts.filter(level_of == np.argmax(variants > 1))
            merged = tuple(sorted(set(example.to_pylist())))
    return Categories(texts.take(shown), code_of[column.codes], merged)
