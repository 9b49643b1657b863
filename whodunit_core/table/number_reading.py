"""A column's cells as numbers, with one decimal mark for the whole column."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from whodunit_core.arrays import Bools, Floats
from whodunit_core.config import DecimalMark
from whodunit_core.reading.text import Spellings
from whodunit_core.table.numbers import LARGEST, Numerals, largest_amount


@dataclass(frozen=True, eq=False)
class NumberReading:
    values: Floats
    """One for each spelling; NaN where it is no number."""
    usable: Bools
    """Which values are amounts: not NaN, infinite or a sentinel such as 3.4e38."""
    mark: DecimalMark
    doubt: str | None
    """A spelling that the other mark reads differently, if nothing in the column decides."""


def read_numbers(
    column: Spellings,
    mark: DecimalMark | None,
    table_mark: Callable[[], DecimalMark | None],
    edition: int,
) -> NumberReading:
    """Without `mark`, the column's own cells decide it, or failing that the other columns.

    The mark is for text alone: a value that was stored as a number is that number.
    """
    stored = column.stored_numbers
    numerals = Numerals.of(column.texts.filter(~stored))
    evident = numerals.evident_mark()
    doubt = None if evident else numerals.marked_example()
    if doubt and not mark:
        evident = "," if numerals.has_thousands_points() else table_mark()
    values = np.empty(len(stored))
    values[~stored] = numerals.read(mark) if mark else numerals.read_either(evident or ".")
    values[stored] = Numerals(column.texts.filter(stored)).read(".")
    largest = LARGEST if edition == 1 else largest_amount(values)
    return NumberReading(values, np.abs(values) <= largest, mark or evident or ".", doubt)
