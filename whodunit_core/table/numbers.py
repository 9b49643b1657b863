"""Numbers as people type them: `1,234.50`, `1.234,50`, `$1,200`, `12%`, `(300)`."""

import math
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whodunit_core.arrays import Floats
from whodunit_core.config import DecimalMark
from whodunit_core.reading.text import clean, matches, sample

LARGEST = 1e15
"""Beyond this a value is a sentinel or a slip, and whole numbers stop being exact."""
LARGEST_EVER = 1e100
"""Squares and products of values must stay finite."""
SENTINEL_RATIO = 1e6
USUAL_DECIMALS = 9
MOST_DECIMALS = 30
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
        digits = pc.replace_substring(self.texts.filter(valid), other_mark(mark), "")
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
            values[unread] = Numerals(self.texts.filter(unread)).read(other_mark(mark))
        return values

    def evident_mark(self) -> DecimalMark | None:
        """The mark that reads more of the texts, if one does."""
        for texts in (sample(self.texts), self.texts):
            point, comma = (int(matches(texts, _PATTERNS[mark]).sum()) for mark in ".,")
            if point != comma:
                return "." if point > comma else ","
        return None

    def marked_example(self) -> str | None:
        """A number whose value hangs on the decimal mark, when neither mark is evident."""
        marked = self.texts.filter(matches(self.texts, r"[-+]?[1-9]\d{0,2}[.,]\d{3}"))
        return str(pc.min(marked).as_py()) if len(marked) else None

    def has_thousands_points(self) -> bool:
        """`1.200` beside `950`: a writer that keeps trailing zeros would have put `950.000`."""
        padded = matches(self.texts, r"[-+]?\d+\.\d\d0").any()
        return bool(padded and matches(self.texts, r"[-+]?[1-9]\d\d").any())


def largest_amount(values: Floats) -> float:
    """`LARGEST`, unless the column's usual values are themselves of about that size."""
    sizes = np.unique(np.abs(values[np.isfinite(values)]))
    usual = sizes[(len(sizes) - 1) // 2] if len(sizes) else 0.0
    return float(np.clip(min(usual, LARGEST_EVER) * SENTINEL_RATIO, LARGEST, LARGEST_EVER))


def other_mark(mark: DecimalMark) -> DecimalMark:
    return "," if mark == "." else "."


def read_number(text: str, mark: DecimalMark = ".") -> float:
    """One typed setting as a number, or NaN."""
    return float(Numerals.of(clean(pa.array([text], pa.large_string()))).read_either(mark)[0])


def show_number(value: float) -> str:
    return np.format_float_positional(value + 0.0, precision=15, fractional=False, trim="-")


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
