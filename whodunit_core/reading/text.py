"""Cells cleaned for typing, and their different values."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whodunit_core.records.arrays import Bools, Ints

BLANK = -1
SAMPLE_SIZE = 2_000
LETTER = r"[a-z\x{80}-\x{10ffff}]"
"""Near enough, in lower case. Arrow would spend milliseconds a call compiling Unicode's class."""

_MISSING_ANYWHERE = r"|\?+|#(N/A|NV|DIV/0!|VALUE!|REF!|NUM!|NULL!|NAME\?)"
_MISSING_WORDS = r"(?i:n\.?/?a\.?|nan|nat|null|<na>|\\N|missing|\(blank\)|[-–—.]+)"
_MISSING_NUMBER = (
    r"(?i:[-+]?(inf|infinity|∞)|none|nil|unknown|not (available|applicable)|n\.?/?d\.?|k\.a\.)"
)
_INVISIBLE = "[\\x00\x1a\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
_SPACES = "[\\s\xa0\u2000-\u200a\u2028\u2029\u202f\u3000]+"
_TYPOGRAPHY = (
    ("[\u2018\u2019\u02bc]", "'"),
    ("[\u201c-\u201e]", '"'),
    ("[\u2010-\u2015\u2212]", "-"),
    (rf"({LETTER})\.$", r"\1"),
)
_BYTES = r"^b(?:'(.*)'|\"(.*)\")$"
_UNTIDY = r"^[ '=]| $|  |[^ -~]"


def as_array(cells: pd.Series) -> pa.Array:
    values = pa.array(cells, pa.large_string())
    return values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values


def matches(texts: pa.Array, pattern: str) -> Bools:
    """Which texts match the pattern from end to end."""
    found = pc.match_substring_regex(texts, f"^(?:{pattern})$")
    return np.asarray(found.to_numpy(zero_copy_only=False))


def clean(texts: pa.Array) -> pa.Array:
    """Drop stray spaces, invisible marks, and what shields a cell from a spreadsheet."""
    untidy = pc.match_substring_regex(texts, _UNTIDY)
    if not pc.any(untidy).as_py():
        return texts
    tidied = pc.replace_substring_regex(texts.filter(untidy), _INVISIBLE, "")
    tidied = pc.utf8_trim(pc.replace_substring_regex(tidied, _SPACES, " "), " ")
    tidied = pc.replace_substring_regex(tidied, r"^' ?([-=+@])", r"\1")
    tidied = pc.replace_substring_regex(tidied, r'^="([^"]*)"$', r"\1")
    return pc.replace_with_mask(texts, untidy, tidied)


def unwrap_bytes(texts: pa.Array) -> pa.Array:
    """`b'good'` is what Python prints for bytes, and so what a table made from ARFF often holds."""
    return pc.replace_substring_regex(texts, _BYTES, r"\1\2")


def keys(texts: pa.Array) -> pa.Array:
    """Equal for cleaned texts that differ only in case, typography or a closing full stop."""
    folded = pc.utf8_lower(pc.utf8_normalize(unwrap_bytes(texts), "NFKD"))
    for pattern, replacement in _TYPOGRAPHY:
        folded = pc.replace_substring_regex(folded, pattern, replacement)
    return folded


def key(text: str) -> str:
    return str(keys(clean(pa.array([text], pa.large_string())))[0].as_py())


def words(name: str) -> list[str]:
    """The words of a header: `customerID` and `customer_id` both give customer, id."""
    return re.findall(r"[^\W\d_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def is_blank(texts: pa.Array) -> Bools:
    """Missing in any column. `NA` and `None` are not: they may name a category."""
    return matches(texts, _MISSING_ANYWHERE)


def says_missing(texts: pa.Array) -> Bools:
    return matches(texts, f"{_MISSING_ANYWHERE}|{_MISSING_WORDS}")


def is_missing_number(texts: pa.Array) -> Bools:
    return matches(texts, f"{_MISSING_ANYWHERE}|{_MISSING_WORDS}|{_MISSING_NUMBER}")


def sample(texts: pa.Array, size: int = SAMPLE_SIZE) -> pa.Array:
    """Evenly spaced texts: enough to tell what kind of thing a column holds."""
    return texts.take(np.arange(0, len(texts), max(1, len(texts) // size)))


@dataclass(frozen=True, eq=False)
class Spellings:
    """A column as its different cells, cleaned, so that each is parsed only once."""

    texts: pa.Array
    counts: Ints
    codes: Ints
    """For each row, its position in `texts`."""
    stored_numbers: Bools
    """Which texts spell a value that its source stored as a number, and so have a decimal point."""

    @cached_property
    def missing(self) -> Bools:
        """Which texts say, among numbers or dates, that there is none."""
        return is_missing_number(self.texts)


def spellings(cells: pa.Array, stored_numbers: Bools) -> Spellings:
    """`stored_numbers` marks rows. In a sheet, the number 7.125 and the text 7.125 may differ."""
    encoded = cells.dictionary_encode()
    texts, codes = encoded.dictionary, encoded.indices.to_numpy()
    stored = np.full(len(texts), stored_numbers.all())
    if stored_numbers.any() and not stored_numbers.all():
        pairs, codes = np.unique(2 * codes + stored_numbers, return_inverse=True)
        texts, stored = texts.take(pairs // 2), pairs % 2 == 1
    return Spellings(clean(texts), np.bincount(codes, minlength=len(texts)), codes, stored)
