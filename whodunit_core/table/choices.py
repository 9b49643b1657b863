"""Finds the values that a user typed among a column's own."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whodunit_core.arrays import Ints
from whodunit_core.table.categories import Categories
from whodunit_core.table.column import Column
from whodunit_core.table.numbers import Figures, read_number
from whodunit_core.table.text import key, keys


def find_levels(typed: str, column: Column, categories: Categories) -> Ints:
    """The levels that `typed` names, whatever its case, spaces or number format."""
    same = pc.equal(keys(categories.levels), pa.scalar(key(typed), pa.large_string()))
    found = np.flatnonzero(same.to_numpy(zero_copy_only=False))
    if len(found):
        return found
    mark = column.profile.decimal_mark or "."
    numbers = Figures.of(categories.levels).read_either(mark)
    return np.flatnonzero(numbers == read_number(typed, mark))
