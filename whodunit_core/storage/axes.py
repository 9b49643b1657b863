"""A DataFrame's column labels and index, kept beside its cells so that it can be rebuilt."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from whodunit_core.reading.cells import Table
from whodunit_core.reading.source_types import SourceType
from whodunit_core.reading.typed_sources import read_frame

Label = str | int | float | None | tuple[str | int | float | None, ...]


@dataclass(frozen=True)
class Axes:
    """The index has a name and a type for each level. The default index has no levels."""

    labels: tuple[Label, ...]
    index_names: tuple[Label, ...]
    index_types: tuple[SourceType, ...]

    @property
    def levels(self) -> list[str]:
        return [str(position) for position in range(len(self.index_names))]


def describe(frame: pd.DataFrame) -> tuple[Axes, pd.DataFrame]:
    """The axes, and the levels of the index as text."""
    labels, index = tuple(map(_plain, frame.columns)), frame.index
    if index.names == [None] and index.equals(pd.RangeIndex(len(frame))):
        return Axes(labels, (), ()), pd.DataFrame()
    grid = read_frame(index.set_names(range(index.nlevels)).to_frame(index=False), "The index")
    axes = Axes(labels, tuple(map(_plain, index.names)), tuple(grid.types))
    texts = (pd.array(column, dtype="str") for column in grid.columns)
    return axes, pd.DataFrame(dict(zip(axes.levels, texts, strict=True)))


def rebuild(table: Table, axes: Axes, index: pd.DataFrame) -> pd.DataFrame:
    frame = pd.DataFrame({name: table.source_column(name) for name in table.cells})
    frame = frame.set_axis(pd.Index(axes.labels), axis=1)
    if not axes.levels:
        return frame.reset_index(drop=True)
    levels = [
        kind.restore(index[at]) for at, kind in zip(axes.levels, axes.index_types, strict=True)
    ]
    frame = frame.set_index(levels)
    frame.index.names = axes.index_names
    return frame


def _plain(label: Any) -> Any:
    if isinstance(label, tuple):
        return tuple(map(_plain, label))
    if pd.api.types.is_integer(label):
        return int(label)
    return label if label is None or type(label) is float else str(label)
