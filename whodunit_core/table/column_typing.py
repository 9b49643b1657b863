"""One column, typed: what it holds and how it was read."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc

from whodunit_core.arrays import Bools, Floats
from whodunit_core.config import ColumnKind, DecimalMark
from whodunit_core.reading.text import BLANK, Spellings, is_missing_number, sample
from whodunit_core.table import kinds
from whodunit_core.table.categories import Categories, by_number, by_spelling
from whodunit_core.table.dates import Dates, are_dates, are_serials, from_serials, read_dates
from whodunit_core.table.number_reading import NumberReading
from whodunit_core.table.numbers import LARGEST, Numerals, precision, read_number, show_number
from whodunit_core.wording import counted, listed, quoted

COMMONEST = 50
NUMERIC_KINDS = ("number", "integer")
FEATURE_KINDS = (*NUMERIC_KINDS, "category")
DATE_SAMPLE = 100

_MAYBE_DATE = (None, "date", "category")


@dataclass(frozen=True)
class ColumnProfile:
    """What was understood of a column. Totals rows and the like are not counted."""

    name: str
    kind: ColumnKind
    distinct: int
    missing: int
    commonest: tuple[tuple[str, int], ...]
    """Up to 50 values with their counts, commonest first."""
    decimal_mark: DecimalMark | None = None
    """None unless the column holds numbers."""
    ambiguous: bool = False
    """The other decimal mark reads the column too, with other values."""
    note: str = ""
    """What is worth knowing about how it was read; empty for a plain column."""

    @property
    def can_be_feature(self) -> bool:
        blank_level = self.kind == "category" and self.missing > 0
        return self.kind in FEATURE_KINDS and self.distinct + blank_level > 1


@dataclass(frozen=True, eq=False)
class Column:
    """A numeric column has `numbers`, any other `categories` (for a date, its periods)."""

    profile: ColumnProfile
    numbers: Floats | None = None
    categories: Categories | None = None
    decimals: int = 0


def type_column(
    name: str,
    column: Spellings,
    kind: ColumnKind | None,
    numbers: Callable[[], NumberReading],
    edition: int,
) -> Column:
    """Read a column as `kind`, or as what it seems to be."""
    typed = _typed(name, column, kind, numbers, edition)
    if typed.profile.kind in FEATURE_KINDS and not typed.profile.can_be_feature:
        held = "The same in every row" if typed.profile.distinct else "No value of this kind"
        return replace(typed, profile=replace(typed.profile, note=f"{held}, so not a feature."))
    return typed


def _typed(
    name: str,
    column: Spellings,
    kind: ColumnKind | None,
    numbers: Callable[[], NumberReading],
    edition: int,
) -> Column:
    missing = is_missing_number(column.texts)
    glimpse = sample(column.texts.filter(~missing))
    dated = kind in _MAYBE_DATE and are_dates(sample(glimpse, DATE_SAMPLE))
    if dated:
        return _date_column(name, column, read_dates(column.texts), missing, kind or "date")
    if kind in NUMERIC_KINDS or np.isfinite(Numerals.of(glimpse).read_either(".")).any():
        reading = numbers()
        if kind in _MAYBE_DATE and are_serials("date" if kind == "date" else name, reading.values):
            return _date_column(name, column, from_serials(reading.values), missing, kind or "date")
        kind = kind or _kind_of_numbers(name, column, reading, missing, edition)
        if kind in NUMERIC_KINDS:
            return _number_column(name, column, reading, missing, kind)
        exact = (missing | (np.abs(reading.values) <= LARGEST)).all()
        if kind == "category" and exact and not kinds.are_padded(column.texts):
            return _text_column(name, column, by_number(column, reading.values), kind, reading.mark)
    if kind == "date":
        return _date_column(name, column, read_dates(column.texts), missing, kind)
    return _text_column(name, column, by_spelling(column), kind)


def _kind_of_numbers(
    name: str, column: Spellings, reading: NumberReading, missing: Bools, edition: int
) -> ColumnKind | None:
    """None if too many cells are no numbers."""
    values = reading.values
    found = ~np.isnan(values)
    filled, unreadable = (int(column.counts[part].sum()) for part in (found, ~found & ~missing))
    distinct = np.unique(values[found])
    if not kinds.reads_as_numbers(filled, unreadable, len(distinct)):
        return None
    if len(distinct) == 1 and missing.any():
        return "category"  # A tick or a blank: imputing would make it constant.
    distinct = distinct[np.isfinite(distinct)]
    if not len(distinct) or precision(values[reading.usable]):
        return "number"
    return kinds.whole_number_kind(name, column.texts.filter(found), distinct, filled, edition)


def _number_column(
    name: str,
    column: Spellings,
    reading: NumberReading,
    missing: Bools,
    kind: ColumnKind,
) -> Column:
    found = reading.usable
    values = np.where(found, reading.values, np.nan)
    notes = _number_notes(column, reading, found, missing)
    decimals = precision(values[found])
    if kind == "integer" and decimals:
        notes.append("Its values are rounded to whole numbers.")
        values, decimals = np.rint(values) + 0.0, 0
    distinct, value_of = np.unique(values[found], return_inverse=True)
    counts = np.bincount(value_of, column.counts[found]).astype(int)
    commonest = np.argsort(-counts, kind="stable")[:COMMONEST]
    profile = ColumnProfile(
        name,
        kind,
        distinct=len(distinct),
        missing=int(column.counts[~found].sum()),
        commonest=tuple((show_number(distinct[i]), int(counts[i])) for i in commonest),
        decimal_mark=reading.mark,
        ambiguous=reading.doubt is not None,
        note=" ".join(notes),
    )
    return Column(profile, numbers=values[column.codes], decimals=decimals)


def _number_notes(
    column: Spellings, reading: NumberReading, found: Bools, missing: Bools
) -> list[str]:
    notes = []
    if reading.doubt:
        value = read_number(reading.doubt, reading.mark)
        notes.append(
            f"{quoted(reading.doubt)} is read as {show_number(value)}; if that is wrong, "
            "change the column's decimal mark."
        )
    if (unreadable := ~found & ~missing).any():
        examples = pc.unique(column.texts.filter(unreadable)).sort()[:3].to_pylist()
        notes.append(
            f"{counted(column.counts[unreadable].sum(), 'cell')} with no usable number "
            f"({listed(examples)}) counted as missing."
        )
    typed = "".join(sample(column.texts).to_pylist())
    signs = [sign for sign in "$€£¥₹%" if sign in typed]
    if len(signs) > 1:
        notes.append(f"It mixes the units {' and '.join(signs)}, and none was converted.")
    return notes


def _text_column(
    name: str,
    column: Spellings,
    categories: Categories,
    kind: ColumnKind | None,
    mark: DecimalMark | None = None,
) -> Column:
    blanks = int(np.count_nonzero(categories.codes == BLANK))
    kind = kind or kinds.text_kind(name, categories.levels, len(column.codes) - blanks)
    note = ""
    if kind != "category":
        note = "An identifier" if kind == "id" else "Names or free text"
        note += f" ({counted(len(categories.levels), 'different value')}), so not a feature."
    elif categories.merged:
        note = (
            "Spellings that differ only in case, spaces or punctuation count as one value, "
            f"such as {listed(categories.merged, 3)}."
        )
    profile = replace(_profile(name, kind, categories, note), decimal_mark=mark)
    return Column(profile, categories=categories)


def _date_column(
    name: str, column: Spellings, dates: Dates, missing: Bools, kind: ColumnKind
) -> Column:
    periods = replace(by_spelling(replace(column, texts=dates.periods())), merged=())
    note = "Dates, so not a feature." if kind == "date" else "Dates, grouped into periods."
    if dates.ambiguous:
        note += " Day and month cannot be told apart, so only the year is used."
    if unreadable := column.counts[np.isnan(dates.months) & ~missing].sum():
        note += f" {counted(unreadable, 'cell')} with no date counted as missing."
    return Column(_profile(name, kind, periods, note), categories=periods)


def _profile(name: str, kind: ColumnKind, categories: Categories, note: str) -> ColumnProfile:
    counts, commonest = categories.counts(), categories.by_count()[:COMMONEST]
    return ColumnProfile(
        name,
        kind,
        distinct=len(categories.levels),
        missing=len(categories.codes) - int(counts.sum()),
        commonest=tuple(zip(categories.names(commonest), counts[commonest].tolist(), strict=True)),
        note=note,
    )
