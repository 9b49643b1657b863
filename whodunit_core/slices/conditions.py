"""Columns as integer codes, the conditions that they offer, and how a rule is spelt."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.batches import Where
from whodunit_core.records.wording import show_number
from whodunit_core.table.categories import BLANK_LEVEL

NO_LEVEL, EVERY_LEVEL = -1, -2
"""The codes of a row that meets none of a column's conditions, and of one that meets them all."""
NAMED_VALUES = 6

Offer = Literal["level", "set", "tail", "range", "window"]
"""One level; any set of levels; a range with one end; any range; or, where those would be too
many, ranges that are spaced so that every range is mostly covered by one of them."""
Show = Callable[[float], str]


@dataclass(frozen=True, eq=False)
class Axis:
    """A column to slice along. With no name, it is the order of the rows."""

    name: str | None
    codes: Ints
    """Each row's place in `values`."""
    values: Floats
    """Each level's cell, or the cell at which each bin starts."""
    offer: Offer
    show: Show = show_number

    @classmethod
    def of_levels(cls, name: str, cells: Floats, levels: Floats, show: Show) -> "Axis":
        """NaN may be a level."""
        return cls(
            name, pd.Index(levels).get_indexer(cells).astype(np.int32), levels, "level", show
        )

    @classmethod
    def of_bins(cls, name: str, cells: Floats, starts: Floats, offer: Offer, show: Show) -> "Axis":
        """The first bin is open below, and the last above. NaN is in none."""
        codes = np.where(np.isnan(cells), NO_LEVEL, np.searchsorted(starts[1:], cells, "right"))
        return cls(name, codes.astype(np.int32), starts, offer, show)

    def take(self, rows: Ints) -> "Axis":
        return replace(self, codes=self.codes[rows])

    @cached_property
    def spans(self) -> Ints:
        """(conditions, 2): the code at which each starts, and the one before which it stops."""
        size = len(self.values)
        if self.offer in ("level", "set") or size == 1:
            return np.column_stack([np.arange(size), np.arange(1, size + 1)])
        if self.offer == "tail":
            return np.array([span for cut in range(1, size) for span in ((0, cut), (cut, size))])
        if self.offer == "range":
            return np.delete(np.transpose(np.triu_indices(size + 1, 1)), size - 1, axis=0)
        lengths = np.unique(np.geomspace(1, size - 1, 12).round().astype(int))
        starts = {n: [*range(0, size - n, max(1, n // 3)), size - n] for n in lengths}
        return np.array([(start, start + n) for n in lengths for start in starts[n]])


@dataclass(frozen=True, eq=False)
class Condition:
    axis: Axis
    codes: Ints
    """In rising order."""

    def holds(self) -> Bools:
        meets = np.zeros(len(self.axis.values) + 2, bool)
        meets[self.codes] = meets[EVERY_LEVEL] = True
        return meets[self.axis.codes]

    @property
    def where(self) -> Where:
        axis, first, last = self.axis, self.codes[0], self.codes[-1]
        if axis.offer in ("level", "set"):
            cells = axis.values[self.codes]
            return Where(axis.name, tuple(axis.show(cell) or BLANK_LEVEL for cell in cells))
        if axis.name is None:
            return Where(None, low=int(axis.values[first]), high=int(axis.values[last]))
        ends = [None, *axis.values[1:].tolist(), None]
        return Where(axis.name, low=ends[first], high=ends[last + 1])


Rule = tuple[Condition, ...]


def covered(rule: Rule, rows: int) -> Bools:
    return np.logical_and.reduce([np.ones(rows, bool), *(each.holds() for each in rule)])


def spell(rule: Iterable[Condition | Where]) -> str:
    """The rule in words, from its conditions or from the record of them."""
    return " and ".join(
        _words(each, show_number) if isinstance(each, Where) else _words(each.where, each.axis.show)
        for each in rule
    )


def _words(where: Where, show: Show) -> str:
    if where.column is None:
        return f"row = {where.low:,.0f} to {where.high:,.0f}"
    if where.values == (BLANK_LEVEL,):
        return f"{where.column} is blank"
    low, high = (None if end is None else show(end) for end in (where.low, where.high))
    if high:
        return f"{low} ≤ {where.column} < {high}" if low else f"{where.column} < {high}"
    if low:
        return f"{where.column} ≥ {low}"
    if not where.values:
        return f"{where.column} is filled"
    more = len(where.values) - NAMED_VALUES
    values = " or ".join(where.values[:NAMED_VALUES])
    return f"{where.column} = {values}" + (f" or {more:,} more" if more > 0 else "")
