"""A batch and its reference as pairs of columns, and the axes along which both are sliced.

All cells are put on one scale, so that any column can be compared with any other: a number is
itself, each word has a place of its own above all numbers, and a blank comes last. Cells are taken
as typed: a code such as -99 is the number -99.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
import pyarrow as pa

from whodunit_core.reading.text import is_missing_number, keys, words
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.settings import AuditConfig
from whodunit_core.records.wording import show_number
from whodunit_core.slices.conditions import EVERY_LEVEL, Axis, Rule, covered
from whodunit_core.suspicion.design import commonest
from whodunit_core.table.categories import BLANK_LEVEL, Categories
from whodunit_core.table.column_typing import FEW_VALUES
from whodunit_core.table.columns import Columns

FIRST_WORD, BLANK = 2.0**600, np.inf
SET_ASIDE = np.nan
"""Stands in for a cell that a finding already explains."""
MOST_LEVELS, RANGES = 200, 10
FEW_NUMBERS = 64
"""A column of whole numbers with no more values than this may number branches or products."""
NOVEL_SHARE, NOVEL_ROWS = 0.1, 20
"""A level is new if the reference has less than this part of its share. A rare one is not.
Needed by `test_a_new_branch_is_judged_by_the_whole_reference`."""

DISTANT_YEARS = 10
"""Time moves on, but not so far. Needed by `test_dates_lost_to_the_epoch_are_a_fill`."""

_CALENDAR = {"year", "quarter", "month", "week", "period", "vintage", "cohort", "batch"}
_NAMING = {"application", "applied", "origination", "issue", "report", "reporting", "calendar"}
_NUMBERING = {"id", "no", "number", "name", "of"}

Role = Literal["period", "category", "amount"]


@dataclass(frozen=True, eq=False)
class Field:
    """One column's cells in the new rows and in the old. A period is expected to move on."""

    name: str
    role: Role
    new: Floats
    old: Floats
    tick: float
    """The last decimal place of the new numbers."""
    distant: tuple[float, ...] = ()
    """For dates: the periods of the batch's commonest year that is far from the reference's end."""


def is_number(cells: Floats) -> Bools:
    return cells < FIRST_WORD


def numbers_in(cells: Floats) -> Floats:
    return cells[is_number(cells)]


class PairedTables:
    """The columns that both tables have, but for identifiers and free text, of the old kinds.

    With no reference the table is `alone`: it is both sides, and a slice is judged by the rest.
    """

    def __init__(
        self,
        new: tuple[Columns, Ints],
        old: tuple[Columns, Ints] | None,
        row_numbers: Ints,
        config: AuditConfig,
    ) -> None:
        """A side is a table's typed columns, and the positions of the rows to take from them."""
        self.row_numbers, self.config, self.alone = row_numbers, config, old is None
        self._new, self._old = new, old or new
        self._places: dict[str, int] = {}
        self._spellings: dict[tuple[str, float], str] = {}
        shared = (name for name in self._old[0].names if name in new[0].names)
        self.fields = {field.name: field for field in map(self._field, shared) if field}
        self.rows_a_person = _rows_a_person(new[0], config.person)
        self.axes: list[Axis] = []
        self.find_axes()

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def checked(self) -> list[Field]:
        """An ignored column only describes slices."""
        return [field for field in self.fields.values() if field.name not in self.config.ignore]

    @property
    def compared(self) -> list[Field]:
        """A period is checked only for blanks, and for a date that stands for none."""
        return [field for field in self.checked if field.role != "period"]

    def show(self, column: str, cell: float) -> str:
        if cell == BLANK:
            return BLANK_LEVEL
        return show_number(cell) if cell < FIRST_WORD else self._spellings[column, cell]

    def sides(self, rule: Rule) -> tuple[Bools, Bools]:
        """The new rows that a rule covers, and the old rows that they are compared with."""
        inside = covered(rule, len(self) + (0 if self.alone else len(self._old[1])))
        return (inside, ~inside) if self.alone else (inside[: len(self)], inside[len(self) :])

    def in_order(self, codes: Ints, starts: Ints) -> Axis:
        """The order of the new rows, in blocks that start at these row numbers."""
        old = np.full(0 if self.alone else len(self._old[1]), EVERY_LEVEL)
        return Axis(None, np.append(codes, old), starts.astype(float), "window")

    def set_aside(self, names: Iterable[str], rows: Bools) -> None:
        for field in map(self.fields.__getitem__, names):
            new = np.where(rows, SET_ASIDE, field.new)
            self.fields[field.name] = replace(field, new=new, old=new if self.alone else field.old)

    def find_axes(self) -> None:
        """Periods and categories come first, since a fault most often follows one of them."""
        by_role = sorted(
            self.fields.values(), key=lambda f: (f.role != "period", f.role == "amount")
        )
        self.axes = [axis for field in by_role for axis in self._axes(field)]

    def _axes(self, field: Field) -> Iterator[Axis]:
        """Their codes are those of the new rows, and then those of any reference."""
        cells = field.new if self.alone else np.append(field.new, field.old)
        numbers, show = np.unique(numbers_in(field.old)), partial(self.show, field.name)
        if field.role == "amount" and not self.alone and len(numbers) and BLANK in field.old:
            filled = np.where(is_number(cells), cells, np.nan)
            yield Axis.of_bins(field.name, filled, numbers[:1], "range", show)
        if field.role == "amount" and (len(numbers) > FEW_NUMBERS or (numbers % 1).any()):
            shares = np.arange(RANGES) / RANGES
            starts = np.unique(np.quantile(numbers_in(field.old), shares, method="lower"))
            if len(starts) > 1 and not self.alone:
                cells = np.where(is_number(cells), cells, np.nan)
                yield Axis.of_bins(field.name, cells, starts, "range", show)
            return
        # Among amounts, a blank or a new value is likelier a fault than a kind of row.
        usable = field.new[np.isin(field.new, numbers)] if field.role == "amount" else field.new
        levels = np.sort(commonest(usable, MOST_LEVELS))
        if len(levels) < 2:
            return
        axis = Axis.of_levels(field.name, cells, levels, show)
        if self.alone or field.role == "amount":
            yield axis
            return
        now, then = (
            np.bincount(side[side >= 0], minlength=len(levels))
            for side in np.split(axis.codes, [len(self)])
        )
        expected = now * len(field.old) / len(self)
        many = (np.minimum(now, expected) >= NOVEL_ROWS) | (field.role == "period")
        novel = many & (then < NOVEL_SHARE * expected)
        if field.role == "category" or not novel.any():
            yield axis
        if novel.any():
            # A new month or branch has no past of its own, so the whole reference stands in.
            axis = Axis.of_levels(field.name, cells, levels[novel | (field.role == "period")], show)
            axis.codes[len(self) :] = EVERY_LEVEL
            yield axis

    def _field(self, name: str) -> Field | None:
        (new, new_rows), (old, old_rows), config = self._new, self._old, self.config
        column = old.as_set(name, config)
        kind, known = column.profile.kind, column.categories
        if kind in ("id", "text") or name == config.person:
            return None
        if known is None or known.numbers is not None:
            then, tick = self._numbers(old, name)
            now, tick = (then, tick) if self.alone else self._numbers(new, name)
        else:
            then, tick = self._levels(name, known), 1.0
            now = then if self.alone else self._like(then, new, name, kind == "date")
        is_verdict = name == config.label and column.profile.distinct <= FEW_VALUES
        role: Role = "amount" if known is None and not is_verdict else "category"
        if kind == "date" or (_names_a_period(name) and name != config.label):
            role = "period"
        then = then[old_rows]
        if self.alone:
            return Field(name, role, then, then, tick)
        distant = self._distant(name, now[new_rows], then) if kind == "date" else ()
        return Field(name, role, now[new_rows], then, tick, distant)

    def _distant(self, name: str, now: Floats, then: Floats) -> tuple[float, ...]:
        """By year, since one table's periods may be months and the other's quarters."""
        cells, places = np.unique(np.append(now, then), return_inverse=True)
        spelt = (self.show(name, cell).replace(" ", "-").partition("-")[0] for cell in cells)
        years = np.array([float(year) if year.isdecimal() else np.nan for year in spelt])
        new, old = np.split(years[places], [len(now)])
        far = new[np.abs(new - np.nanmax(old, initial=0)) > DISTANT_YEARS]
        return tuple(cells[np.isin(years, commonest(far, 1))].tolist())

    def _words(self, name: str, texts: pa.Array) -> Floats:
        """Spellings that differ only in case are one word."""
        places = [
            self._places.setdefault(key, len(self._places)) for key in keys(texts).to_pylist()
        ]
        cells = FIRST_WORD * (1.0 + np.array(places))
        for cell, text in zip(cells.tolist(), texts.to_pylist(), strict=True):
            self._spellings.setdefault((name, cell), text)
        return cells

    def _levels(self, name: str, categories: Categories | None) -> Floats:
        assert categories is not None
        return np.append(self._words(name, categories.levels), BLANK)[categories.codes]

    def _like(self, known: Floats, columns: Columns, name: str, is_date: bool) -> Floats:
        """Words, but an unknown one that is a number stays a number: it may be another column's."""
        cells = self._levels(name, columns.get(name, "date" if is_date else "text").categories)
        strange = ~np.isin(cells, np.unique(known)) & (cells != BLANK)
        if is_date or not strange.any():
            return cells
        numbers = columns.get(name, "number").numbers
        assert numbers is not None
        return np.where(strange & ~np.isnan(numbers), numbers, cells)

    def _numbers(self, columns: Columns, name: str) -> tuple[Floats, float]:
        """The cells, with any text among them as words, and their last decimal place."""
        mark = self.config.decimal_marks.get(name)
        column = columns.get(name, None, mark)
        if column.numbers is None:
            column = columns.get(name, "number", mark)
        assert column.numbers is not None
        cells, unread = column.numbers + 0.0, np.isnan(column.numbers)
        if unread.any():
            texts = columns.spellings(name)
            codes, places = np.unique(texts.codes[unread], return_inverse=True)
            odd = texts.texts.take(codes)
            cells[unread] = np.where(is_missing_number(odd), BLANK, self._words(name, odd))[places]
        return cells, 10.0**-column.decimals


def _names_a_period(name: str) -> bool:
    """`month` and `origination_year` do; `income_per_month` does not."""
    header = set(words(name))
    return bool(header & _CALENDAR) and header <= _CALENDAR | _NAMING | _NUMBERING


def _rows_a_person(columns: Columns, person: str | None) -> float:
    """How many rows the person of a typical row has. They are not independent evidence."""
    if person not in columns.names:
        return 1.0
    people = columns.get(person, "id").categories
    assert people is not None
    counts = people.counts()
    return max(1.0, float(counts @ counts / max(counts.sum(), 1)))
