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
    fixed: bool = False
    """An id, date, text or constant, which a model asked for and no person can change. Unless it
    is a category or a number as well, its values are ranks among its different cells."""
    sources: tuple[Source, ...] = field(default=(), compare=False, repr=False)

    @property
    def is_category(self) -> bool:
        return bool(self.levels)

    def show(self, value: float) -> str:
        """The value as the user would type it; a missing number is blank."""
        if np.isnan(value):
            return ""
        if self.is_category:
            return self.levels[int(value)]
        if self.sources and (texts := self.sources[0].texts) is not None:
            return str(texts[int(value)])
        return np.format_float_positional(value + 0.0, trim="-")
