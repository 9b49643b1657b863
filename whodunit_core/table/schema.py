"""A model's inputs, and the way between their numbers and the user's own typed DataFrame."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from whodunit_core.records.arrays import Bools, Floats
from whodunit_core.table.links.link import Link


@dataclass(frozen=True, eq=False)
class FrameColumn:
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
    """An id, date, text, weight or constant, which a model asked for and no person can change.
    Unless it is a category or a number as well, its values are ranks among its different cells."""
    places: tuple[float | None, ...] = ()
    """For an ordered category: where each level lies, in units of cost. None for a code."""
    only_rises: bool = False
    """An age, for which the user gave no rule."""
    is_weight: bool = False
    not_given: tuple[int, ...] = ()
    """Levels such as `Unknown`, to which no plan moves."""
    frame_columns: tuple[FrameColumn, ...] = field(default=(), compare=False, repr=False)

    @property
    def is_category(self) -> bool:
        return bool(self.levels)

    @property
    def columns(self) -> tuple[str, ...]:
        """The table's columns: one, or several for a set of dummies."""
        return tuple(held.name for held in self.frame_columns) or (self.name,)

    @property
    def place(self) -> int:
        """Its order among the model's columns."""
        return min((held.place for held in self.frame_columns), default=0)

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
        if self.frame_columns and (texts := self.frame_columns[0].texts) is not None:
            return str(texts[int(value)])
        return np.format_float_positional(value + 0.0, trim="-")


@dataclass(frozen=True, eq=False)
class Schema:
    """`values` are always (rows, features). A set of dummies is one feature and several columns."""

    features: tuple[Feature, ...]
    links: tuple[Link, ...] = ()

    @cached_property
    def is_category(self) -> Bools:
        return np.array([feature.is_category for feature in self.features], bool)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.features)

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the table's columns that the features stand for, in a model's order."""
        return tuple(held.name for _, held in self._in_order)

    @cached_property
    def derived(self) -> set[str]:
        """The columns that a formula works out from others."""
        return {link.columns[0] for link in self.links if link.kind == "formula"}

    @cached_property
    def codes(self) -> list[tuple[int, float]]:
        """Each code, after its feature's position."""
        return [(j, code) for j, feature in enumerate(self.features) for code in feature.codes]

    def coded(self, values: Floats) -> Bools:
        """Which cells hold a code."""
        coded = np.zeros(values.shape, bool)
        for position, code in self.codes:
            coded[..., position] |= values[..., position] == code
        return coded

    def amounts(self, values: Floats) -> Floats:
        """The values with each code as NaN, like a blank. Without codes, the same array."""
        return np.where(self.coded(values), np.nan, values) if self.codes else values

    def breaks(self, values: Floats) -> Bools:
        """(rows, links): which rows break each link. A blank or a code breaks no formula."""
        amounts = dict(zip(self.names, self.amounts(values).T, strict=True))
        broken = np.empty((len(values), len(self.links)), bool)
        for place, link in enumerate(self.links):
            if link.kind == "dummies":
                feature = self.features[self.position_of(link.columns[0])]
                broken[:, place] = np.isin(amounts[feature.name], feature.placeholders)
            else:
                broken[:, place] = link.broken(amounts)
        return broken

    def position_of(self, column: str) -> int:
        """The feature that one of the table's columns belongs to."""
        return self._positions[column]

    def frame(self, values: Floats) -> pd.DataFrame:
        """These rows as the user's own DataFrame holds them, or as `pd.read_csv` would read them.

        A column of whole numbers becomes one of floats if any of these values has a fraction.
        """
        if self._all_floats:
            order = [position for position, _ in self._in_order]
            return pd.DataFrame(values[:, order], columns=self._labels, dtype=float, copy=False)
        with np.errstate(invalid="ignore"):
            columns = [_typed(held, values[:, position]) for position, held in self._in_order]
        frame = pd.DataFrame(dict(enumerate(columns)), copy=False)
        frame.columns = self._labels
        return frame

    def values(self, frame: pd.DataFrame) -> Floats:
        """The inverse of `frame`. A category that the table does not hold becomes NaN."""
        values = np.empty((len(frame), len(self.features)))
        for position, feature in enumerate(self.features):
            held = feature.frame_columns[0]
            if held.unit is not None:
                values[:, position] = pd.to_timedelta(frame[held.label]) / held.unit
            elif held.cells is None:
                cells = pd.to_numeric(frame[held.label], errors="coerce")
                values[:, position] = _as_written(cells)
            else:
                values[:, position] = _levels(feature, frame)
        return values

    def texts(self, values: Floats) -> pd.DataFrame:
        """These rows as text, under the names in `columns`. NaN is blank."""
        columns = {}
        for position, held in self._in_order:
            feature, column = self.features[position], values[:, position]
            if len(feature.frame_columns) > 1:
                assert held.texts is not None
                levels = np.nan_to_num(column, nan=-1).astype(np.intp)
                columns[held.name] = held.texts.take(levels, allow_fill=True, fill_value="")
            else:
                columns[held.name] = pd.array([feature.show(v) for v in column], dtype="str")
        return pd.DataFrame(columns)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: j for j, feature in enumerate(self.features) for name in feature.columns}

    @cached_property
    def _in_order(self) -> list[tuple[int, FrameColumn]]:
        pairs = [(j, held) for j, each in enumerate(self.features) for held in each.frame_columns]
        return sorted(pairs, key=lambda pair: pair[1].place)

    @cached_property
    def _labels(self) -> pd.Index:
        return pd.Index([held.label for _, held in self._in_order])

    @cached_property
    def _all_floats(self) -> bool:
        return all(each.cells is None and each.dtype == np.float64 for _, each in self._in_order)


def _typed(held: FrameColumn, column: Floats) -> Any:
    if held.cells is not None:
        cells = held.cells.take(column.astype(np.intp))
        # A bare array of objects would be given a type afresh.
        return pd.Series(cells, dtype=object) if held.dtype == np.dtype(object) else cells
    if held.unit is not None:
        return (pd.Series(column) * held.unit).astype(held.dtype).array
    if not isinstance(held.dtype, np.dtype):
        try:
            return pd.array(column, dtype=held.dtype)
        except (TypeError, ValueError):
            return pd.array(column, dtype="Float64")
    cast = column.astype(held.dtype)
    return cast if held.dtype.kind == "f" or (cast == column).all() else column.copy()


def _as_written(numbers: pd.Series) -> Floats:
    """A float32 0.1 is the table's 0.1, not 0.10000000149."""
    if numbers.dtype in (np.float32, pd.Float32Dtype()):
        return numbers.to_numpy(np.float32, na_value=np.nan).astype(str).astype(float)
    return numbers.to_numpy(float, na_value=np.nan)


def _levels(feature: Feature, frame: pd.DataFrame) -> list[float]:
    """For each row, the first level whose cells it has."""

    def rows(columns: Iterable[Any]) -> list[tuple[Any, ...]]:
        plain = (pd.Series(cells).astype(object) for cells in columns)
        return list(zip(*(cells.where(cells.notna(), None) for cells in plain), strict=True))

    known = enumerate(rows(column.cells for column in feature.frame_columns))
    level_of = {cells: float(level) for level, cells in reversed(list(known))}
    asked = rows(frame[column.label] for column in feature.frame_columns)
    return [level_of.get(cells, np.nan) for cells in asked]
