"""Rules that tell measurements from codes, identifiers and free text."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whodunit_core.arrays import Floats
from whodunit_core.config import ColumnKind
from whodunit_core.reading.limits import MAX_CATEGORY_VALUES, MAX_LEVELS
from whodunit_core.reading.source_types import SourceType
from whodunit_core.reading.text import matches, sample, words

FEW_VALUES = 10

_ID_WORDS = {"id", "ids", "uid", "uuid", "guid", "identifier", "ssn", "iban"}
_ID_ENDINGS = {"no", "nr", "num", "number", "nummer", "#", "key", "ref", "reference", "row"}
_NUMBERED_THINGS = {
    *("applicant", "application", "account", "acct", "borrower", "case", "client", "contract"),
    *("customer", "employee", "member", "patient", "person", "policy", "record", "student", "user"),
}
_CODE_WORDS = {"code", "zip", "zipcode", "postcode", "postal", "plz"}
_TEXT_WORDS = {"name", "surname", "email", "address", "comment", "comments", "note", "notes"}


def reads_as_numbers(numbers: int, unreadable: int, distinct: int) -> bool:
    """Whether to read the few cells that are no numbers as missing: `3+` beside 0, 1, 2 is not."""
    allowed = 0.5 if distinct > MAX_LEVELS else 0.1 if distinct > FEW_VALUES else 0.01
    return numbers > 0 and unreadable <= allowed * (numbers + unreadable)


def whole_number_kind(
    name: str, texts: pa.Array, distinct: Floats, filled: int, edition: int
) -> ColumnKind:
    """`texts` are the column's whole numbers as typed, and `distinct` their sorted values."""
    header = words(name)
    mostly_unique = len(distinct) > max(FEW_VALUES, filled / 2)
    many = mostly_unique or len(distinct) > MAX_LEVELS
    if _ID_WORDS.intersection(header) or are_padded(texts):
        return "id" if many else "category"
    if header and header[-1] in _CODE_WORDS:
        return "id" if mostly_unique or len(distinct) > MAX_CATEGORY_VALUES else "category"
    if header and header[-1] in _ID_ENDINGS and many and len(distinct) > filled / 5:
        return "id"
    if not mostly_unique:
        return "integer"
    if edition == 1:
        coded = _have_one_width(texts, 9)
    else:
        named = bool(_NUMBERED_THINGS.intersection(header[-1:]))
        digits = pc.replace_substring_regex(texts, r"[.,]0$|[., ]" if named else r"\.0+$", "")
        coded = _have_one_width(digits, 4 if named else 9) and not matches(digits, ".*00").all()
    return "id" if coded or _never_repeats(distinct, filled) else "integer"


def stated_kind(source: SourceType, rows: int) -> ColumnKind | None:
    """The kind that a column's own type settles. Text may still spell numbers, and they an id."""
    if source.levels is not None and len(source.levels) <= max(FEW_VALUES, rows / 2):
        return "category"
    return "date" if source.cell == "date" else None


def are_padded(texts: pa.Array) -> bool:
    """Leading zeros, as in `00017`, mark a code."""
    return bool(matches(texts, r"0\d+").any())


def text_kind(name: str, levels: pa.Array, filled: int) -> ColumnKind:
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
