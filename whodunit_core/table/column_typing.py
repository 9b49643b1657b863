"""One column, typed: whether it holds amounts, categories, dates, identifiers or free text."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whodunit_core.reading.limits import MAX_CATEGORY_VALUES, MAX_LEVELS
from whodunit_core.reading.source_types import SourceType
from whodunit_core.reading.text import BLANK, Spellings, matches, sample, words
from whodunit_core.records.arrays import Bools, Floats
from whodunit_core.records.column_facts import FEATURE_KINDS, NUMERIC_KINDS, ColumnProfile
from whodunit_core.records.settings import ColumnKind, DecimalMark
from whodunit_core.records.wording import counted, listed, quoted, show_number
from whodunit_core.table.categories import Categories, by_number, by_spelling
from whodunit_core.table.conventions import Conventions
from whodunit_core.table.dates import Dates, are_dates, are_serials, from_serials, read_dates
from whodunit_core.table.numbers import LARGEST, NumberReading, Numerals, precision, read_number

COMMONEST = 50
DATE_SAMPLE = 100

FEW_VALUES = 10
LAST_DIGITS = 1e-12
"""A range this small beside the numbers' size leaves four digits to compute with."""

_PADDED = r"0\d+"
"""Leading zeros, as in `00017`, mark a code."""
_ID_WORDS = {"id", "ids", "uid", "uuid", "guid", "identifier", "ssn", "iban"}
_ID_ENDINGS = {"no", "nr", "num", "number", "nummer", "#", "key", "ref", "reference", "row"}
_NUMBERED_THINGS = {
    *("applicant", "application", "account", "acct", "borrower", "case", "client", "contract"),
    *("customer", "employee", "member", "patient", "person", "policy", "record", "student", "user"),
}
_CODE_WORDS = {"code", "zip", "zipcode", "postcode", "postal", "plz"}
_TEXT_WORDS = {"name", "surname", "email", "address", "comment", "comments", "note", "notes"}
_WEIGHT = re.compile(r"(\w*?)(?:weight|wght|wgt|wt)s?(\w*?)\d*")
_OF_A_SURVEY = re.compile(
    r"(?:final|person)?(?:sampl(?:e|ing)|survey|design|analysis|replicate|raking|expansion|case|row"
    r"|record|instance|obs(?:ervation)?|freq(?:uency)?|pop(?:ulation)?|household|hh|fnl|per|pp)"
)
"""What a header has before or after the word for a weight."""


@dataclass(frozen=True, eq=False)
class Column:
    """A numeric column has `numbers`, any other `categories` (for a date, its periods)."""

    profile: ColumnProfile
    numbers: Floats | None = None
    categories: Categories | None = None
    decimals: int = 0
    days: Floats | None = None
    """For a date: days since 1970."""

    @property
    def blanks(self) -> Bools:
        if self.categories is not None:
            return self.categories.codes == BLANK
        assert self.numbers is not None
        return np.isnan(self.numbers)


def type_column(
    name: str,
    column: Spellings,
    kind: ColumnKind | None,
    numbers: Callable[[], NumberReading],
    conventions: Conventions,
) -> Column:
    """Read a column as `kind`, or as what it seems to be."""
    glimpse = sample(column.texts.filter(~column.missing))
    may_be_date = kind in (None, "date", "category")
    if may_be_date and are_dates(sample(glimpse, DATE_SAMPLE)):
        return _date_column(name, column, read_dates(column.texts), kind or "date")
    if kind in NUMERIC_KINDS or np.isfinite(Numerals.of(glimpse).read_either(".")).any():
        reading = numbers()
        header = "date" if kind == "date" else name
        if may_be_date and are_serials(header, reading.values, events=conventions.dates_events):
            return _date_column(name, column, from_serials(reading.values), kind or "date")
        may_be_weight = kind is None and conventions.finds_weights
        kind = kind or _kind_of_numbers(name, column, reading, conventions)
        if kind in NUMERIC_KINDS:
            typed = _number_column(name, column, reading, kind, conventions)
            return _as_weight(typed) if may_be_weight else typed
        exact = (column.missing | (np.abs(reading.values) <= LARGEST)).all()
        if kind == "category" and exact and not matches(column.texts, _PADDED).any():
            return _text_column(name, column, by_number(column, reading.values), kind, reading.mark)
    if kind == "date":
        return _date_column(name, column, read_dates(column.texts), kind)
    return _text_column(name, column, by_spelling(column), kind)


def stated_kind(source: SourceType, rows: int) -> ColumnKind | None:
    """The kind that a column's own type settles. Text may still spell numbers, and they an id."""
    if source.levels is not None and len(source.levels) <= max(FEW_VALUES, rows / 2):
        return "category"
    return "date" if source.cell == "date" else None


def _number_column(
    name: str, column: Spellings, reading: NumberReading, kind: ColumnKind, conventions: Conventions
) -> Column:
    found, notes = reading.usable, []
    if reading.ambiguous:
        value = show_number(read_number(reading.ambiguous, reading.mark))
        notes.append(
            f"{quoted(reading.ambiguous)} is read as {value}; if that is wrong, change the "
            "column's decimal mark."
        )
    if (unreadable := ~found & ~column.missing).any():
        examples = pc.unique(column.texts.filter(unreadable)).sort()[:3].to_pylist()
        notes.append(
            f"{counted(column.counts[unreadable].sum(), 'cell')} with no usable number "
            f"({listed(examples)}) counted as missing."
        )
    typed = "".join(sample(column.texts).to_pylist())
    if len(signs := [sign for sign in "$€£¥₹%" if sign in typed]) > 1:
        notes.append(f"It mixes the units {' and '.join(signs)}, and none was converted.")
    values = np.where(found, reading.values, np.nan)
    decimals = precision(values[found])
    if kind == "integer" and decimals:
        notes.append("Its values are rounded to whole numbers.")
        values, decimals = np.rint(values) + 0.0, 0
    distinct, value_of = np.unique(values[found], return_inverse=True)
    counts = np.bincount(value_of, column.counts[found]).astype(int)
    if len(distinct) > 1 and np.ptp(distinct) < LAST_DIGITS * abs(distinct[0]):
        notes.append("Its numbers differ only in their last digits, so scores are rough.")
        notes.append("Subtract a constant from them.")
    commonest = np.argsort(-counts, kind="stable")[:COMMONEST]
    profile = ColumnProfile(
        name,
        kind,
        distinct=len(distinct),
        missing=int(column.counts[~found].sum()),
        commonest=tuple((show_number(distinct[i]), int(counts[i])) for i in commonest),
        decimal_mark=reading.mark,
        ambiguous=reading.ambiguous is not None,
    )
    if size := _size_beyond(reading.values, conventions):
        note = (
            f"Its numbers, near {size:.0e}, are too {'large' if size > 1 else 'small'} to compute "
            "with, so it cannot be a feature. Give them in another unit."
        )
        return Column(replace(profile, note=note, out_of_range=True), values[column.codes])
    return Column(_noted(profile, " ".join(notes)), values[column.codes], decimals=decimals)


def _size_beyond(values: Floats, conventions: Conventions) -> float | None:
    """The usual size, if all but zeros are so large or small that their squares are lost."""
    sizes = np.sort(np.abs(values[np.isfinite(values) & (values != 0)]))
    if not (len(sizes) and conventions.smallest_amount):
        return None
    beyond = sizes[-1] < conventions.smallest_amount or sizes[0] > conventions.largest_amount
    return float(sizes[len(sizes) // 2]) if beyond else None


def _as_weight(column: Column) -> Column:
    """The column as a survey's weights, if it is that. A body's or a parcel's weight is not."""
    header, numbers = "".join(words(column.profile.name)), column.numbers
    assert numbers is not None
    if not (column.profile.can_be_feature and (found := _WEIGHT.fullmatch(header))):
        return column
    known, of = numbers[~np.isnan(numbers)], found[1] + found[2]
    is_weight = known.min() >= 0 and (
        bool(_OF_A_SURVEY.fullmatch(of))
        or (of in ("", "final", "person") and abs(known.mean() - 1) < 0.02)  # Normalised.
        or (of in ("final", "person") and known.std() > known.mean() / 2)  # No body varies so.
    )
    note = "Taken for a survey weight, so not a feature. Weights are not applied."
    weights = replace(column.profile, note=note, is_weight=True)
    return replace(column, profile=weights) if is_weight else column


def _text_column(
    name: str,
    column: Spellings,
    categories: Categories,
    kind: ColumnKind | None,
    mark: DecimalMark | None = None,
) -> Column:
    blanks = int(np.count_nonzero(categories.codes == BLANK))
    kind = kind or _kind_of_text(name, categories.levels, len(column.codes) - blanks)
    note = ""
    if kind != "category":
        note = "An identifier" if kind == "id" else "Names or free text"
        note += f" ({counted(len(categories.levels), 'different value')}), so not a feature."
    elif categories.merged:
        note = (
            "Spellings that differ only in case, spaces or punctuation count as one value, "
            f"such as {listed(categories.merged, 3)}."
        )
    return _categorical(name, kind, categories, note, mark)


def _date_column(name: str, column: Spellings, dates: Dates, kind: ColumnKind) -> Column:
    periods = replace(by_spelling(replace(column, texts=dates.periods())), merged=())
    note = "Dates, so not a feature." if kind == "date" else "Dates, grouped into periods."
    if dates.ambiguous:
        note += " Day and month cannot be told apart, so only the year is used."
    if unreadable := column.counts[np.isnan(dates.months) & ~column.missing].sum():
        note += f" {counted(unreadable, 'cell')} with no date counted as missing."
    return replace(_categorical(name, kind, periods, note), days=dates.sure_days[column.codes])


def _categorical(
    name: str, kind: ColumnKind, values: Categories, note: str, mark: DecimalMark | None = None
) -> Column:
    counts, common = values.counts(), values.by_count()[:COMMONEST]
    commonest = tuple(zip(values.names(common), counts[common].tolist(), strict=True))
    missing = len(values.codes) - int(counts.sum())
    profile = ColumnProfile(name, kind, len(values.levels), missing, commonest, mark)
    return Column(_noted(profile, note), categories=values)


def _noted(profile: ColumnProfile, note: str) -> ColumnProfile:
    if profile.kind in FEATURE_KINDS and not profile.can_be_feature:
        held = "The same in every row" if profile.distinct else "No value of this kind"
        note = f"{held}, so not a feature."
    return replace(profile, note=note)


def _kind_of_numbers(
    name: str, column: Spellings, reading: NumberReading, conventions: Conventions
) -> ColumnKind | None:
    """None if too many cells are no numbers to count as missing, as `3+` beside 0, 1 and 2."""
    found = ~np.isnan(reading.values)
    filled, unreadable = column.counts[found].sum(), column.counts[~found & ~column.missing].sum()
    distinct = np.unique(reading.values[found])
    allowed = 0.5 if len(distinct) > MAX_LEVELS else 0.1 if len(distinct) > FEW_VALUES else 0.01
    if not filled or unreadable > allowed * (filled + unreadable):
        return None
    if len(distinct) == 1 and column.missing.any():
        return "category"  # A tick or a blank: imputing would make it constant.
    distinct = distinct[np.isfinite(distinct)]
    if not len(distinct) or precision(reading.values[reading.usable]):
        return "number"

    header, texts = words(name) or [""], column.texts.filter(found)
    mostly_unique = len(distinct) > max(FEW_VALUES, filled / 2)
    many = mostly_unique or len(distinct) > MAX_LEVELS
    if _ID_WORDS.intersection(header) or matches(texts, _PADDED).any():
        return "id" if many else "category"
    if header[-1] in _CODE_WORDS:
        return "id" if mostly_unique or len(distinct) > MAX_CATEGORY_VALUES else "category"
    if header[-1] in _ID_ENDINGS and many and len(distinct) > filled / 5:
        return "id"
    if not mostly_unique:
        return "integer"
    if conventions.ids_in_any_format:
        named = header[-1] in _NUMBERED_THINGS
        digits = pc.replace_substring_regex(texts, r"[.,]0$|[., ]" if named else r"\.0+$", "")
        coded = _have_one_width(digits, 4 if named else 9) and not matches(digits, ".*00").all()
    else:
        coded = _have_one_width(texts, 9)
    return "id" if coded or _never_repeats(distinct, filled) else "integer"


def _kind_of_text(name: str, levels: pa.Array, filled: int) -> ColumnKind:
    header = set(words(name))
    named = bool(header & (_ID_WORDS | _TEXT_WORDS))
    most = MAX_LEVELS if named else MAX_CATEGORY_VALUES
    if len(levels) <= min(most, max(FEW_VALUES, filled / 2)):
        return "category"
    coded = matches(sample(levels), r"\S*\d\S*").mean() > 0.9
    return "id" if coded or header & _ID_WORDS else "text"


def _never_repeats(distinct: Floats, filled: int) -> bool:
    """Measurements packed this closely would often coincide; serial numbers do not.

    Drawn evenly from a range, n values repeat about n² / (2 × range) times, and any other
    distribution repeats more often.
    """
    span = distinct[-1] - distinct[0] + 1
    if len(distinct) >= 0.95 * span and len(distinct) >= 0.8 * filled:
        return True
    expected = filled + span * np.expm1(-filled / span)
    return bool(expected >= 7 and filled - len(distinct) < expected / 10)


def _have_one_width(texts: pa.Array, least_digits: int) -> bool:
    same_width = len(pc.unique(pc.utf8_length(texts))) == 1
    return same_width and bool(matches(texts, rf"\d{{{least_digits},}}").all())
