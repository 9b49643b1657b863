"""A table's typed columns. Each is read once and remembered for as long as the table lives."""

import difflib
import weakref
from collections.abc import Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np
import pyarrow as pa

from whodunit_core.arrays import Floats
from whodunit_core.config import ColumnKind, DecimalMark
from whodunit_core.errors import InputError
from whodunit_core.reading.cells import Table
from whodunit_core.reading.text import SAMPLE_SIZE, Spellings, clean, spellings
from whodunit_core.runtime import checkpoint
from whodunit_core.table.categories import Categories
from whodunit_core.table.column_typing import Column, ColumnProfile, read_numbers, type_column
from whodunit_core.table.numbers import Numerals
from whodunit_core.table.strays import as_array, find_strays
from whodunit_core.wording import listed, quoted

__all__ = ["ColumnProfile", "Columns", "column_numbers", "columns_of", "describe_columns"]

_NONE: Mapping[str, Any] = MappingProxyType({})


class Columns:
    """Types columns on demand. Their arrays cover `rows`: every row that is not a stray."""

    def __init__(self, table: Table) -> None:
        self._cells = table.cells
        self._typed: dict[tuple[str, ColumnKind | None, DecimalMark | None], Column] = {}
        self.names: list[str] = list(table.cells.columns)
        self.strays = find_strays(table.cells, table.headers)
        self.rows = np.delete(np.arange(len(table.cells)), list(self.strays))

    def get(
        self, name: str, kind: ColumnKind | None = None, mark: DecimalMark | None = None
    ) -> Column:
        if (name, kind, mark) not in self._typed:
            checkpoint()
            column = self._spellings(name)
            self._typed[name, kind, mark] = type_column(
                name, column, kind, lambda: read_numbers(column, mark, lambda: self._table_mark)
            )
            pa.default_memory_pool().release_unused()
        return self._typed[name, kind, mark]

    def values(self, name: str, mark: DecimalMark | None = None) -> Categories:
        """The column's different values, whatever its kind."""
        categories = self.get(name, "category", mark).categories
        assert categories is not None
        return categories

    def check_name(self, name: str, role: str) -> None:
        if name in self.names:
            return
        folded = {known.casefold(): known for known in self.names}
        near = [folded[match] for match in difflib.get_close_matches(name.casefold(), folded)]
        hint = f"Did you mean {listed(near)}?" if near else f"It has {listed(self.names, 30)}."
        raise InputError(f"The table has no column {quoted(name)} (named as {role}). {hint}")

    def _spellings(self, name: str) -> Spellings:
        cells = as_array(self._cells[name])
        return spellings(cells.take(self.rows) if self.strays else cells)

    @cached_property
    def _table_mark(self) -> DecimalMark | None:
        """The decimal mark on which all columns that show one agree."""
        spaced = self._cells.iloc[:: max(1, len(self._cells) // SAMPLE_SIZE)]
        marks = {Numerals.of(clean(as_array(cells))).evident_mark() for _, cells in spaced.items()}
        marks.discard(None)
        return marks.pop() if len(marks) == 1 else None


_remembered: weakref.WeakKeyDictionary[Table, Columns] = weakref.WeakKeyDictionary()


def columns_of(table: Table) -> Columns:
    if table not in _remembered:
        _remembered[table] = Columns(table)
    return _remembered[table]


def describe_columns(
    table: Table,
    kinds: Mapping[str, ColumnKind] = _NONE,
    decimal_marks: Mapping[str, DecimalMark] = _NONE,
) -> tuple[ColumnProfile, ...]:
    """What was understood of each column, with the user's corrections applied."""
    columns = columns_of(table)
    return tuple(
        columns.get(name, kinds.get(name), decimal_marks.get(name)).profile
        for name in columns.names
    )


def column_numbers(table: Table, name: str, decimal_mark: DecimalMark | None = None) -> Floats:
    """A number for each row of the table; NaN where there is none, and in a totals row."""
    columns = columns_of(table)
    columns.check_name(name, "a column of numbers")
    numbers = columns.get(name, None, decimal_mark).numbers
    if numbers is None:
        numbers = columns.get(name, "number", decimal_mark).numbers
    values = np.full(len(table.cells), np.nan)
    values[columns.rows] = numbers
    return values
