"""One input of a model, and the table's columns that it stands for."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class Source:
    """One of the table's columns, with the label and type that the user's own code sees."""

    name: str
    label: Hashable
    place: int
    """Its order among the model's columns."""
    dtype: Any
    cells: pd.api.extensions.ExtensionArray | None = None
    """The typed cell that each of the feature's values 0, 1, 2, … stands for. None for a number."""
    texts: pd.api.extensions.ExtensionArray | None = None
    """The same cells as text."""
    unit: pd.Timedelta | None = None
    """For a column of durations, what the number 1 stands for."""


@dataclass(frozen=True)
class Feature:
    """A category, whose values are positions in `levels`, or a number in the user's units.

    `decimals` is a number's precision; 0 means whole numbers. `placeholders` are the levels that
    stand for a blank or for pooled rare values: a row may leave one, but never move to it.
    """

    name: str
    levels: tuple[str, ...] = ()
    decimals: int = 0
    placeholders: tuple[int, ...] = ()
    codes: tuple[float, ...] = ()
    """A number's values that stand for a state, such as -9 for "no file", and not an amount."""
    has_blanks: bool = False
    """Whether a blank number is a state that the built-in models see."""
    tame: tuple[float, float] | None = None
    """The range of a number's amounts without its few wild ones, if it has any."""
    is_switch: bool = False
    """A number with two values, such as 0 and 1, whose change costs what a category's does."""
    flags: tuple[tuple[bool, ...], ...] = ()
    """For a category that the table spreads over dummies: which of `columns` each level sets."""
    fixed: bool = False
    """An id, date, text or constant, which a model asked for and no person can change. Unless it
    is a category or a number as well, its values are ranks among its different cells."""
    sources: tuple[Source, ...] = field(default=(), compare=False, repr=False)

    @property
    def is_category(self) -> bool:
        return bool(self.levels)

    @property
    def columns(self) -> tuple[str, ...]:
        """The table's columns: one, or several for a set of dummies."""
        return tuple(source.name for source in self.sources) or (self.name,)

    @property
    def width(self) -> int:
        """Its inputs to a built-in model: one for each level, or an amount and each state."""
        return len(self.levels) or 1 + len(self.codes) + self.has_blanks

    def show(self, value: float) -> str:
        """The value as the user would type it; a missing number is blank."""
        if np.isnan(value):
            return ""
        if self.is_category:
            return self.levels[int(value)]
        if self.sources and (texts := self.sources[0].texts) is not None:
            return str(texts[int(value)])
        return np.format_float_positional(value + 0.0, trim="-")
