"""Columns on one axis, so that any column can be compared with any other.

A number is itself, each word has a place of its own above all numbers, and a blank comes last.
Cells are taken as typed: a code such as -99 is the number -99.
"""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pyarrow as pa

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.config import AuditConfig, ColumnKind
from whodunit_core.reading.text import is_missing_number, keys, words
from whodunit_core.table.categories import BLANK_LEVEL, Categories
from whodunit_core.table.columns import Columns
from whodunit_core.table.kinds import FEW_VALUES
from whodunit_core.table.numbers import show_number

FIRST_WORD = 2.0**600
BLANK = np.inf
SET_ASIDE = np.nan
"""Stands in for a cell that a finding already accounts for."""

_CALENDAR = {"year", "quarter", "month", "week", "period", "vintage", "cohort", "batch"}
_NAMING = {"application", "applied", "origination", "issue", "report", "reporting", "calendar"}
_NUMBERING = {"id", "no", "number", "name", "of"}

Role = Literal["amount", "category", "period"]


@dataclass(frozen=True, eq=False)
class Field:
    """One column's cells in the new rows and in the old. A period is expected to move on."""

    name: str
    role: Role
    new: Floats
    old: Floats
    compared: bool
    """False for a column that only describes slices."""
    tick: float = 1.0
    """The last decimal place of the new numbers."""


@dataclass
class Vocabulary:
    """The words of every column. Spellings that differ only in case are one word."""

    _places: dict[str, int] = field(default_factory=dict)
    _spellings: dict[tuple[str, float], str] = field(default_factory=dict)

    def cells(self, column: str, texts: pa.Array) -> Floats:
        folded = keys(texts).to_pylist()
        places = [self._places.setdefault(key, len(self._places)) for key in folded]
        cells = FIRST_WORD * (1.0 + np.array(places))
        for cell, text in zip(cells.tolist(), texts.to_pylist(), strict=True):
            self._spellings.setdefault((column, cell), text)
        return cells

    def show(self, column: str, cell: float) -> str:
        if cell == BLANK:
            return BLANK_LEVEL
        if cell < FIRST_WORD:
            return show_number(cell)
        return self._spellings[column, cell]


@dataclass(frozen=True, eq=False)
class Batch:
    """New rows beside old ones. A table `alone` is both, and a slice is judged by the rest."""

    fields: tuple[Field, ...]
    vocabulary: Vocabulary
    row_numbers: Ints
    old_rows: int
    alone: bool = False
    rows_a_person: float = 1.0

    def __len__(self) -> int:
        return len(self.row_numbers)


@dataclass(frozen=True, eq=False)
class Rows:
    """Some of a table's rows, by their positions in the arrays of its typed columns."""

    columns: Columns
    positions: Ints


def is_number(cells: Floats) -> Bools:
    return cells < FIRST_WORD


def read_batch(new: Rows, old: Rows, row_numbers: Ints, config: AuditConfig) -> Batch:
    """The columns that both tables have, but for identifiers and free text, of the old kinds."""
    vocabulary = Vocabulary()
    shared = (name for name in old.columns.names if name in new.columns.names)
    fields = (_field(name, new, old, config, vocabulary) for name in shared)
    return Batch(
        tuple(filter(None, fields)),
        vocabulary,
        row_numbers,
        old_rows=len(old.positions),
        alone=new is old,
        rows_a_person=_rows_a_person(new, config.person),
    )


def _field(
    name: str, new: Rows, old: Rows, config: AuditConfig, vocabulary: Vocabulary
) -> Field | None:
    mark = config.decimal_marks.get(name)
    column = old.columns.get(name, config.kinds.get(name), mark)
    kind, known = column.profile.kind, column.categories
    if kind in ("id", "text") or name == config.person:
        return None
    if known is None or known.numbers is not None:
        then, tick = _numbers(old.columns, name, config, vocabulary)
        now, tick = (then, tick) if new is old else _numbers(new.columns, name, config, vocabulary)
    else:
        then, tick = _words(name, known, vocabulary), 1.0
        now = then if new is old else _like(then, new.columns, name, kind, vocabulary)
    is_verdict = name == config.label and column.profile.distinct <= FEW_VALUES
    role: Role = "amount" if known is None and not is_verdict else "category"
    if kind == "date" or (_names_a_period(name) and name != config.label):
        role = "period"
    compared = name not in config.ignore
    then = then[old.positions]
    return Field(name, role, then if new is old else now[new.positions], then, compared, tick)


def _names_a_period(name: str) -> bool:
    """`month` and `origination_year` do; `income_per_month` does not."""
    header = set(words(name))
    return bool(header & _CALENDAR) and header <= _CALENDAR | _NAMING | _NUMBERING


def _words(name: str, categories: Categories | None, vocabulary: Vocabulary) -> Floats:
    assert categories is not None
    return np.append(vocabulary.cells(name, categories.levels), BLANK)[categories.codes]


def _like(
    known: Floats, columns: Columns, name: str, kind: ColumnKind, vocabulary: Vocabulary
) -> Floats:
    """Words, but an unknown one that is a number stays a number: it may be another column's."""
    column = columns.get(name, "date" if kind == "date" else "text")
    cells = _words(name, column.categories, vocabulary)
    strange = ~np.isin(cells, np.unique(known)) & (cells != BLANK)
    if kind == "date" or not strange.any():
        return cells
    numbers = columns.get(name, "number").numbers
    assert numbers is not None
    return np.where(strange & ~np.isnan(numbers), numbers, cells)


def _numbers(
    columns: Columns, name: str, config: AuditConfig, vocabulary: Vocabulary
) -> tuple[Floats, float]:
    """The cells, with any text among them as words, and their last decimal place."""
    mark = config.decimal_marks.get(name)
    column = columns.get(name, None, mark)
    if column.numbers is None:
        column = columns.get(name, "number", mark)
    assert column.numbers is not None
    cells, unread = column.numbers + 0.0, np.isnan(column.numbers)
    if unread.any():
        texts = columns.spellings(name)
        codes, places = np.unique(texts.codes[unread], return_inverse=True)
        odd = texts.texts.take(codes)
        cells[unread] = np.where(is_missing_number(odd), BLANK, vocabulary.cells(name, odd))[places]
    return cells, 10.0**-column.decimals


def _rows_a_person(rows: Rows, person: str | None) -> float:
    """How many rows the person of a typical row has. They are not independent evidence."""
    if person not in rows.columns.names:
        return 1.0
    people = rows.columns.get(person, "id").categories
    assert people is not None
    counts = people.counts()
    return max(1.0, float(counts @ counts / max(counts.sum(), 1)))
