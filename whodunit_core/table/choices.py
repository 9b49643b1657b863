"""Finds the values that a user typed among a column's own."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whodunit_core.arrays import Ints
from whodunit_core.config import DecimalMark
from whodunit_core.reading.text import key, keys
from whodunit_core.table.categories import Categories
from whodunit_core.table.column_typing import Column
from whodunit_core.table.numbers import Numerals, read_number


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
