"""What is known of a dataset's columns, and the way between its numbers and a typed DataFrame."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from whodunit_core.arrays import Bools, Floats
from whodunit_core.table.feature import Feature, Source
from whodunit_core.table.links.link import Link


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
        return tuple(source.name for _, source in self._sources)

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
            order = [position for position, _ in self._sources]
            return pd.DataFrame(values[:, order], columns=self._labels, dtype=float, copy=False)
        with np.errstate(invalid="ignore"):
            columns = [_typed(source, values[:, position]) for position, source in self._sources]
        frame = pd.DataFrame(dict(enumerate(columns)), copy=False)
        frame.columns = self._labels
        return frame

    def values(self, frame: pd.DataFrame) -> Floats:
        """The inverse of `frame`. A category that the table does not hold becomes NaN."""
        values = np.empty((len(frame), len(self.features)))
        for position, feature in enumerate(self.features):
            source = feature.sources[0]
            if source.unit is not None:
                values[:, position] = pd.to_timedelta(frame[source.label]) / source.unit
            elif source.cells is None:
                cells = pd.to_numeric(frame[source.label], errors="coerce")
                values[:, position] = _as_written(cells)
            else:
                values[:, position] = _levels(feature, frame)
        return values

    def texts(self, values: Floats) -> pd.DataFrame:
        """These rows as text, under the names in `columns`. NaN is blank."""
        columns = {}
        for position, source in self._sources:
            feature, column = self.features[position], values[:, position]
            if len(feature.sources) > 1:
                assert source.texts is not None
                levels = np.nan_to_num(column, nan=-1).astype(np.intp)
                columns[source.name] = source.texts.take(levels, allow_fill=True, fill_value="")
            else:
                columns[source.name] = pd.array([feature.show(v) for v in column], dtype="str")
        return pd.DataFrame(columns)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: j for j, feature in enumerate(self.features) for name in feature.columns}

    @cached_property
    def _sources(self) -> list[tuple[int, Source]]:
        pairs = [(j, source) for j, each in enumerate(self.features) for source in each.sources]
        return sorted(pairs, key=lambda pair: pair[1].place)

    @cached_property
    def _labels(self) -> pd.Index:
        return pd.Index([source.label for _, source in self._sources])

    @cached_property
    def _all_floats(self) -> bool:
        return all(each.cells is None and each.dtype == np.float64 for _, each in self._sources)


def _typed(source: Source, column: Floats) -> Any:
    if source.cells is not None:
        cells = source.cells.take(column.astype(np.intp))
        # A bare array of objects would be given a type afresh.
        return pd.Series(cells, dtype=object) if source.dtype == np.dtype(object) else cells
    if source.unit is not None:
        return (pd.Series(column) * source.unit).astype(source.dtype).array
    if not isinstance(source.dtype, np.dtype):
        try:
            return pd.array(column, dtype=source.dtype)
        except (TypeError, ValueError):
            return pd.array(column, dtype="Float64")
    cast = column.astype(source.dtype)
    return cast if source.dtype.kind == "f" or (cast == column).all() else column.copy()


def _as_written(numbers: pd.Series) -> Floats:
    """A float32 0.1 is the table's 0.1, not 0.10000000149."""
    if numbers.dtype in (np.float32, pd.Float32Dtype()):
        return numbers.to_numpy(np.float32, na_value=np.nan).astype(str).astype(float)
    return numbers.to_numpy(float, na_value=np.nan)


def _levels(feature: Feature, frame: pd.DataFrame) -> Floats:
    def plain(cells: Any) -> pd.Series:
        series = pd.Series(cells).reset_index(drop=True).astype(object)
        return series.where(series.notna(), np.nan)

    known = pd.DataFrame({source.name: plain(source.cells) for source in feature.sources})
    asked = pd.DataFrame({source.name: plain(frame[source.label]) for source in feature.sources})
    both = pd.concat([known, asked], ignore_index=True)
    pattern = both.groupby(list(both), dropna=False, sort=False).ngroup().to_numpy()
    patterns, first = np.unique(pattern[: len(known)], return_index=True)
    level_of = np.full(len(both), np.nan)
    level_of[patterns] = first
    return level_of[pattern[len(known) :]]
