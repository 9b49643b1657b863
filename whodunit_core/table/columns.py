"""A table's typed columns. Each is read once and remembered for as long as the table lives."""

import difflib
import weakref
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from whodunit_core.arrays import Bools, Floats
from whodunit_core.config import EDITION, AuditConfig, ColumnKind, DecimalMark
from whodunit_core.errors import InputError
from whodunit_core.reading.cells import RELABELLED_TO, Table
from whodunit_core.reading.header import header_advice
from whodunit_core.reading.text import SAMPLE_SIZE, Spellings, clean, spellings, unwrap_bytes
from whodunit_core.runtime import checkpoint
from whodunit_core.table.categories import Categories
from whodunit_core.table.column_typing import Column, ColumnProfile, type_column
from whodunit_core.table.kinds import stated_kind
from whodunit_core.table.number_reading import read_numbers
from whodunit_core.table.numbers import Numerals
from whodunit_core.table.strays import as_array, find_strays
from whodunit_core.wording import listed, quoted

__all__ = ["ColumnProfile", "Columns", "column_numbers", "columns_of", "describe_columns"]

_NONE: Mapping[str, Any] = MappingProxyType({})


class Columns:
    """Types columns on demand. Their arrays cover `rows`: every row that is not a stray.

    Edition 1 has release 1's rules, by which the audits that it saved are still read.
    """

    def __init__(self, table: Table, edition: int) -> None:
        self._cells, self._edition = table.cells, edition
        self._types = {} if edition == 1 else table.types
        # Not the table itself, which would then outlive its last user in `_remembered`.
        self._opening, self._header_line = table.opening, table.header_line
        self._typed: dict[tuple[str, ColumnKind | None, DecimalMark | None], Column] = {}
        self.names: list[str] = [name for name in table.cells if name != RELABELLED_TO]
        self.strays = find_strays(table.cells, table.headers)
        self.rows = np.delete(np.arange(len(table.cells)), list(self.strays))

    def get(
        self, name: str, kind: ColumnKind | None = None, mark: DecimalMark | None = None
    ) -> Column:
        if (name, kind, mark) not in self._typed:
            checkpoint()
            column = self.spellings(name)
            stated = stated_kind(self._types[name], len(self.rows)) if name in self._types else None
            self._typed[name, kind, mark] = type_column(
                name,
                column,
                kind or stated,
                lambda: read_numbers(column, mark, lambda: self._table_mark, self._edition),
                self._edition,
            )
            pa.default_memory_pool().release_unused()
        return self._typed[name, kind, mark]

    def as_set(self, name: str, config: AuditConfig) -> Column:
        """The column with the kind and decimal mark that the settings give it, if any."""
        return self.get(name, config.kinds.get(name), config.decimal_marks.get(name))

    def values(self, name: str, mark: DecimalMark | None = None) -> Categories:
        """The column's different values, whatever its kind."""
        categories = self.get(name, "category", mark).categories
        assert categories is not None
        return categories

    @property
    def relabelled_to(self) -> pd.Series | None:
        """In a corrected table, the outcome of each row whose own cell had to be left blank."""
        return self._cells[RELABELLED_TO].iloc[self.rows] if RELABELLED_TO in self._cells else None

    def check_name(self, name: str, role: str) -> None:
        if name in self.names:
            return
        folded = {known.casefold(): known for known in self.names}
        near = [folded[match] for match in difflib.get_close_matches(name.casefold(), folded)]
        hint = f"Did you mean {listed(near)}?" if near else f"It has {listed(self.names, 30)}."
        advice = header_advice(self._opening, self._header_line, name)
        raise InputError(
            f"The table has no column {quoted(name)} (named as {role}). {hint} {advice}".strip()
        )

    def spellings(self, name: str) -> Spellings:
        cells = as_array(self._cells[name])
        stored = self._stored_numbers(name, self._cells.index)[self.rows]
        column = spellings(cells.take(self.rows) if self.strays else cells, stored)
        return column if self._edition == 1 else replace(column, texts=unwrap_bytes(column.texts))

    def _stored_numbers(self, name: str, rows: pd.Index) -> Bools:
        if name not in self._types:
            return np.zeros(len(rows), dtype=bool)
        source = self._types[name]
        return source.rows_of("number", rows) | source.rows_of("duration", rows)

    @cached_property
    def _table_mark(self) -> DecimalMark | None:
        """The decimal mark on which all columns of text that show one agree."""
        spaced = self._cells.iloc[:: max(1, len(self._cells) // SAMPLE_SIZE)]
        texts = (spaced[name][~self._stored_numbers(name, spaced.index)] for name in self.names)
        marks = {Numerals.of(clean(as_array(cells))).evident_mark() for cells in texts}
        marks.discard(None)
        return marks.pop() if len(marks) == 1 else None


_remembered: weakref.WeakKeyDictionary[Table, dict[int, Columns]] = weakref.WeakKeyDictionary()


def columns_of(table: Table, edition: int = EDITION) -> Columns:
    editions = _remembered.setdefault(table, {})
    if edition not in editions:
        editions[edition] = Columns(table, edition)
    return editions[edition]


def describe_columns(
    table: Table,
    kinds: Mapping[str, ColumnKind] = _NONE,
    decimal_marks: Mapping[str, DecimalMark] = _NONE,
    edition: int = EDITION,
) -> tuple[ColumnProfile, ...]:
    """What was understood of each column, with the user's corrections applied."""
    columns = columns_of(table, edition)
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
