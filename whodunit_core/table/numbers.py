"""Numbers as people type them: `1,234.50`, `1.234,50`, `$1,200`, `12%`, `(300)`."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whodunit_core.reading.text import Spellings, as_array, clean, matches, sample
from whodunit_core.records.arrays import Bools, Floats
from whodunit_core.records.settings import DecimalMark

LARGEST = 1e15
"""Beyond this a value is a sentinel or a slip, and whole numbers stop being exact."""
SENTINEL_RATIO = 1e6
"""In a column of such sizes, a sentinel is this many times the usual value."""
USUAL_DECIMALS = 9
MOST_DECIMALS = 106
GRID_DIGITS = 6

_CURRENCY = r"(?:US|[ACR])?\p{Sc}|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|CNY|SEK|NOK|DKK|PLN|kr\.?|zł"
_REWRITES = (
    (r"[−–]", "-"),
    (rf"^([-+(]?) ?(?:{_CURRENCY}) ?", r"\1"),
    (rf" ?(?:{_CURRENCY}|%)(\)?)$", r"\1"),
    (r"^\((.*)\)$", r"-\1"),
    (r"^([\d.,' ’]+)-$", r"-\1"),
    (r"^'|^([-+]) ", r"\1"),
)
_OTHER_MARK: dict[DecimalMark, DecimalMark] = {".": ",", ",": "."}
_FULL_WIDTH = ".*[\uff10-\uff19].*"
_SPACED_THOUSANDS = r"[-+]?\d{1,3}([ '’]\d{3})+([.,]\d+)?"


def _pattern(mark: str, thousands: str) -> str:
    whole = rf"\d+|[1-9]\d{{0,2}}([{thousands}]\d{{3}})+"
    if thousands == ",":
        whole += r"|[1-9]\d?(,\d\d)+,\d{3}"  # Lakhs and crores.
    return rf"[-+]?(({whole})([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?"


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


@dataclass(frozen=True)
class Numerals:
    """Cleaned texts without currency and percent signs, and with any minus in front."""

    texts: pa.Array

    @classmethod
    def of(cls, texts: pa.Array) -> "Numerals":
        dressed = ~matches(texts, "[-+]?[\\d.,]*|[^\\d\uff10-\uff19]*")
        if not dressed.any():
            return cls(texts)
        bare = texts.filter(dressed)
        bare = pc.if_else(matches(bare, _FULL_WIDTH), pc.utf8_normalize(bare, "NFKC"), bare)
        for pattern, replacement in _REWRITES:
            bare = pc.replace_substring_regex(bare, pattern, replacement)
        joined = pc.replace_substring_regex(bare, "[ '’]", "")
        bare = pc.if_else(matches(bare, _SPACED_THOUSANDS), joined, bare)
        return cls(pc.replace_with_mask(texts, dressed, bare))

    def read(self, mark: DecimalMark) -> Floats:
        """NaN where a text is no number with this decimal mark."""
        valid = matches(self.texts, _PATTERNS[mark])
        digits = pc.replace_substring(self.texts.filter(valid), _OTHER_MARK[mark], "")
        if mark == ",":
            digits = pc.replace_substring(digits, ",", ".")
        values = np.full(len(valid), np.nan)
        values[valid] = digits.cast(pa.float64()).to_numpy() + 0.0
        return values

    def read_either(self, mark: DecimalMark) -> Floats:
        """Prefer `mark`, but also read what is a number only with the other one."""
        values = self.read(mark)
        unread = np.isnan(values)
        if unread.any():
            values[unread] = Numerals(self.texts.filter(unread)).read(_OTHER_MARK[mark])
        return values

    def evident_mark(self) -> DecimalMark | None:
        """The mark that reads more of the texts, if one does."""
        for texts in (sample(self.texts), self.texts):
            point, comma = (int(matches(texts, _PATTERNS[mark]).sum()) for mark in ".,")
            if point != comma:
                return "." if point > comma else ","
        return None

    def likely_mark(self) -> DecimalMark | None:
        return self.evident_mark() or ("," if self.has_thousands_points() else None)

    def marked_example(self) -> str | None:
        """A number whose value hangs on the decimal mark, when neither mark is evident."""
        marked = self.texts.filter(matches(self.texts, r"[-+]?[1-9]\d{0,2}[.,]\d{3}"))
        return str(pc.min(marked).as_py()) if len(marked) else None

    def has_thousands_points(self) -> bool:
        """`1.200` beside `950`: a writer that keeps trailing zeros would have put `950.000`."""
        padded = matches(self.texts, r"[-+]?\d+\.\d\d0").any()
        return bool(padded and matches(self.texts, r"[-+]?[1-9]\d\d").any())


def read_number(text: str, mark: DecimalMark = ".") -> float:
    """One typed setting as a number, or NaN."""
    return float(Numerals.of(clean(pa.array([text], pa.large_string()))).read_either(mark)[0])


def amounts(cells: pd.Series) -> Floats:
    """Cells as numbers or NaN, before their column is typed."""
    coded = as_array(cells).dictionary_encode()
    numerals = Numerals.of(clean(coded.dictionary))
    values = numerals.read_either(numerals.evident_mark() or ".")
    return np.where(np.abs(values) <= LARGEST, values, np.nan)[coded.indices.to_numpy()]


def precision(values: Floats) -> int:
    """The decimals that finite values really have: 92.80799999999999 has three.

    Values of full precision get nine, or more where that would leave a tiny column few steps.
    """
    if not len(values):
        return 0
    spread = float(np.ptp(values)) or float(np.abs(values).max()) or 1.0
    most = min(max(USUAL_DECIMALS, GRID_DIGITS - math.floor(math.log10(spread))), MOST_DECIMALS)
    for decimals in range(most):
        scaled = values * 10.0**decimals
        values = values[np.abs(scaled - np.rint(scaled)) > 1e-14 * np.abs(scaled)]
        if not len(values):
            return decimals
    return most


@dataclass(frozen=True, eq=False)
class NumberReading:
    values: Floats
    """One for each spelling; NaN where it is no number."""
    usable: Bools
    """Which values are amounts: not NaN, infinite or a sentinel such as 3.4e38."""
    mark: DecimalMark
    ambiguous: str | None
    """A spelling that the other mark reads differently, if nothing in the column decides."""


def read_numbers(
    column: Spellings,
    mark: DecimalMark | None,
    table_mark: Callable[[Numerals], DecimalMark],
    limit: float,
) -> NumberReading:
    """Without `mark`, the column's own cells decide it, or failing that the other columns.

    The mark is for text alone: a value that was stored as a number is that number.
    """
    stored = column.stored_numbers
    numerals = Numerals.of(column.texts.filter(~stored))
    evident = numerals.evident_mark()
    ambiguous = None if evident else numerals.marked_example()
    if ambiguous and not mark:
        evident = table_mark(numerals)
    values = np.empty(len(stored))
    values[~stored] = numerals.read(mark) if mark else numerals.read_either(evident or ".")
    values[stored] = Numerals(column.texts.filter(stored)).read(".")
    sizes = np.unique(np.abs(values[np.isfinite(values)]))
    usual = min(sizes[(len(sizes) - 1) // 2], limit) if len(sizes) else 0.0
    largest = np.clip(usual * SENTINEL_RATIO, LARGEST, limit)
    return NumberReading(values, np.abs(values) <= largest, mark or evident or ".", ambiguous)
