"""A table's typed columns. Each is read once and remembered for as long as the table lives."""

import difflib
import operator
import weakref
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import combinations

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whodunit_core.reading.cells import RELABELLED_TO, Table
from whodunit_core.reading.grid import header_advice
from whodunit_core.reading.text import (
    SAMPLE_SIZE,
    Spellings,
    as_array,
    clean,
    key,
    keys,
    spellings,
    unwrap_bytes,
)
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.column_facts import ColumnProfile
from whodunit_core.records.errors import InputError
from whodunit_core.records.settings import AuditConfig, ColumnKind, DecimalMark
from whodunit_core.records.wording import listed, quoted
from whodunit_core.runtime.threads import checkpoint
from whodunit_core.table.categories import Categories
from whodunit_core.table.column_typing import Column, stated_kind, type_column
from whodunit_core.table.conventions import Conventions, conventions_of
from whodunit_core.table.links.dummies import as_flags, find_dummies, fold, name_of, named_by
from whodunit_core.table.numbers import Numerals, read_number, read_numbers
from whodunit_core.table.strays import find_strays

REMEMBERED_SEARCHES = 16


class Columns:
    """Types columns on demand. Their arrays cover `rows`: every row that is not a stray."""

    def __init__(self, table: Table, conventions: Conventions) -> None:
        self._cells, self.conventions = table.cells, conventions
        self._types = table.types if conventions.stored_types else {}
        # Not the table itself, which would then outlive its last user in `_remembered`.
        self._opening, self._header_line = table.opening, table.header_line
        # A spreadsheet separates by semicolons where the comma is the decimal mark.
        self._usual_mark: DecimalMark = "," if table.reading.endswith("semicolons.") else "."
        self._typed: dict[tuple[str, ColumnKind | None, DecimalMark | None], Column] = {}
        self.recall = lru_cache(REMEMBERED_SEARCHES)(operator.call)
        """Calls a search once: a page asks again at each click, and most change no column."""
        self.names: list[str] = [name for name in table.cells if name != RELABELLED_TO]
        self.strays = find_strays(table.cells, table.headers, footers=conventions.finds_footers)
        self.rows = np.delete(np.arange(len(table.cells)), list(self.strays))

    def get(
        self, name: str, kind: ColumnKind | None = None, mark: DecimalMark | None = None
    ) -> Column:
        if (name, kind, mark) not in self._typed:
            checkpoint()
            column = self.spellings(name)
            stated = stated_kind(self._types[name], len(self.rows)) if name in self._types else None
            stated = "category" if self.dummies(name) else stated
            largest = self.conventions.largest_amount
            self._typed[name, kind, mark] = type_column(
                name,
                column,
                kind or stated,
                lambda: read_numbers(column, mark, self._table_mark, largest),
                self.conventions,
            )
            pa.default_memory_pool().release_unused()
        return self._typed[name, kind, mark]

    def as_set(self, name: str, config: AuditConfig | None) -> Column:
        """The column with the kind and decimal mark that the settings give it, if any."""
        if config is None:
            return self.get(name)
        return self.get(name, config.kinds.get(name), config.decimal_marks.get(name))

    def values(self, name: str, mark: DecimalMark | None = None) -> Categories:
        """The column's different values, whatever its kind."""
        categories = self.get(name, "category", mark).categories
        assert categories is not None
        return categories

    @cached_property
    def sets(self) -> dict[str, tuple[str, ...]]:
        """The categories that are spread over dummies. Each can be read like a column."""
        found = (sorted(link.columns) for link in find_dummies(self._flags(self.names)))
        return {name_of(dummies, self.names): tuple(dummies) for dummies in found}

    def dummies(self, name: str) -> tuple[str, ...]:
        """The columns that a folded category's name stands for; none for any other name."""
        if name in self._cells:
            return ()
        # Settings can make a set that the table alone does not show.
        return self.sets.get(name) or named_by(name, self._flags(self.names))

    def spread(self, names: Iterable[str]) -> tuple[str, ...]:
        """These names, with each folded category's dummies in its place."""
        return tuple(each for name in names for each in self.dummies(name) or [name])

    def _flags(self, names: Iterable[str]) -> dict[str, Floats]:
        return {name: cells for name in names if (cells := as_flags(self.get(name))) is not None}

    def stored_order(self, name: str) -> tuple[str, ...] | None:
        """The levels of an ordered categorical."""
        source = self._types.get(name)
        return source.levels if source and source.ordered else None

    @property
    def relabelled_to(self) -> pd.Series | None:
        """In a corrected table, the outcome of each row whose own cell had to be left blank."""
        return self._cells[RELABELLED_TO].iloc[self.rows] if RELABELLED_TO in self._cells else None

    def check_name(self, name: str, role: str) -> None:
        if name in self.names or self.dummies(name):
            return
        folded = {known.casefold(): known for known in self.names}
        near = [folded[match] for match in difflib.get_close_matches(name.casefold(), folded)]
        hint = f"Did you mean {listed(near)}?" if near else f"It has {listed(self.names, 30)}."
        advice = header_advice(self._opening, self._header_line, name)
        raise InputError(
            f"The table has no column {quoted(name)} (named as {role}). {hint} {advice}".strip()
        )

    def spellings(self, name: str) -> Spellings:
        if flags := self._flags(self.dummies(name)):
            category, values = fold(flags, ())
            blank = np.isnan(sum(flags.values()))
            levels = pa.array([*category.levels, ""], pa.large_string())
            cells = levels.take(np.where(blank, len(category.levels), values).astype(np.intp))
            return spellings(cells, np.zeros(len(cells), bool))
        cells = as_array(self._cells[name])
        stored = self._stored_numbers(name, self._cells.index)[self.rows]
        column = spellings(cells.take(self.rows) if self.strays else cells, stored)
        if self.conventions.printed_bytes:
            return replace(column, texts=unwrap_bytes(column.texts))
        return column

    def _stored_numbers(self, name: str, rows: pd.Index) -> Bools:
        if name not in self._types:
            return np.zeros(len(rows), dtype=bool)
        source = self._types[name]
        return source.rows_of("number", rows) | source.rows_of("duration", rows)

    def _table_mark(self, column: Numerals) -> DecimalMark:
        """The decimal mark of a column whose own cells leave it open: that of most others."""
        marks = self._shown_marks
        if self.conventions.one_decimal_mark:
            return max((self._usual_mark, ".", ","), key=marks.count)
        return "," if column.has_thousands_points() or {*marks} - {None} == {","} else "."

    @cached_property
    def _shown_marks(self) -> list[DecimalMark | None]:
        spaced = self._cells.iloc[:: max(1, len(self._cells) // SAMPLE_SIZE)]
        texts = (spaced[name][~self._stored_numbers(name, spaced.index)] for name in self.names)
        shown = Numerals.likely_mark if self.conventions.one_decimal_mark else Numerals.evident_mark
        return [shown(Numerals.of(clean(as_array(cells)))) for cells in texts]


_remembered: weakref.WeakKeyDictionary[Table, dict[Conventions, Columns]] = (
    weakref.WeakKeyDictionary()
)


def columns_of(table: Table, config: AuditConfig | None = None) -> Columns:
    conventions, readings = conventions_of(config), _remembered.setdefault(table, {})
    if conventions not in readings:
        readings[conventions] = Columns(table, conventions)
    return readings[conventions]


def describe_columns(table: Table, config: AuditConfig | None = None) -> tuple[ColumnProfile, ...]:
    """What was understood of each column, with the user's corrections applied."""
    columns = columns_of(table, config)
    return tuple(columns.as_set(name, config).profile for name in columns.names)


def id_columns(table: Table, config: AuditConfig) -> tuple[str, ...]:
    """The columns by which a person can be looked up."""
    profiles = describe_columns(table, config)
    return tuple(each.name for each in profiles if each.kind == "id" or each.name == config.person)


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


def check_names(columns: Columns, config: AuditConfig) -> None:
    single = {
        "the outcome": config.label,
        "the protected attribute": config.protected,
        "the person column": config.person,
    }
    roles = {role: name for role, name in single.items() if name is not None}
    named: dict[str, Iterable[str]] = {
        **{role: [name] for role, name in roles.items()},
        "a protected attribute": config.also_protected,
        "a source": config.sources or (),
        "the score": () if config.score is None else [config.score],
        "a column to ignore": config.ignore,
        "an immutable column": config.immutable,
        "a column with a rule": config.rules,
        "a column with an order": config.orders,
        "a column with a kind": config.kinds,
        "a column with a decimal mark": config.decimal_marks,
    }
    for role, names in named.items():
        for name in names:
            columns.check_name(name, role)
    for single_name in filter(None, (config.label, config.person, config.score)):
        if dummies := columns.dummies(single_name):
            raise InputError(
                f"{quoted(single_name)} is spread over {listed(dummies)}, and this role needs a "
                "single column."
            )
    for (role, name), (other_role, other) in combinations(roles.items(), 2):
        if name == other:
            raise InputError(
                f"{quoted(name)} cannot be both {role} and {other_role}. Choose another column "
                "for one of them."
            )


def with_dummies_named(columns: Columns, config: AuditConfig) -> AuditConfig:
    """The settings, with a folded category's dummies wherever they list columns."""
    ruled = (*config.rules, *(config.protected_columns if config.protected_is_feature else ()))
    fixed = [n for n in ruled if columns.dummies(n) and config.rule_for(n).direction == "fixed"]
    return replace(
        config,
        ignore=columns.spread(config.ignore),
        immutable=tuple(dict.fromkeys(columns.spread((*config.immutable, *fixed)))),
        allow_change=columns.spread(config.allow_change),
        drop_links=columns.spread(config.drop_links),
    )


def find_levels(typed: str, column: Column, categories: Categories) -> Ints:
    """The levels that `typed` names, whatever its case, spaces or number format."""
    wanted = pa.scalar(key(typed), pa.large_string())
    same = pc.equal(keys(categories.levels), wanted).to_numpy(zero_copy_only=False)
    mark = column.profile.decimal_mark or "."
    numbers = categories.numbers
    if numbers is None:
        numbers = Numerals.of(categories.levels).read_either(mark)
    return np.flatnonzero(same | (numbers == read_setting(typed, mark)))


def read_setting(typed: str, mark: DecimalMark | None) -> float:
    """A point is a decimal point in any file; a comma is read as the column reads it."""
    return read_number(typed, mark if mark and "," in typed else ".")
