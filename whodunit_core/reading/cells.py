"""A table exactly as it was typed."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from whodunit_core.reading.options import ReadOptions
from whodunit_core.reading.source_types import SourceType

RELABELLED_TO = "whodunit_relabelled_to"
"""The one column of an export that is kept when it is read again: it holds outcomes."""

Row = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""


@dataclass(frozen=True, eq=False)
class Table:
    """Every data row of a file, as text.

    `cells` has a column for each of the file's, under a name that is unique and not blank, and is
    indexed by `whodunit_row` from 1. `headers` holds those names as they were typed.
    """

    cells: pd.DataFrame
    headers: tuple[str, ...]
    name: str
    sha256: str
    reading: str
    """How the file was read, in a sentence: its format, encoding and separator."""
    notices: tuple[str, ...] = ()
    typed: pd.DataFrame | None = None
    """The DataFrame that `cells` spells out, column for column, with its own labels and types."""
    types: Mapping[str, SourceType] = field(default_factory=dict)
    """By column. Empty for a text file, whose cells have no types."""
    options: ReadOptions = field(default_factory=ReadOptions)
    header_line: int | None = None
    """None where the file has no header, or no lines."""
    opening: tuple[Row, ...] = ()
    """The file's first rows, title and header included, from which another header can be chosen.
    They are not saved with an audit."""

    def source_column(self, name: str) -> pd.Series:
        """A column under the type that it came with, by `whodunit_row`; for a text file, text."""
        if self.typed is not None:
            return self.typed.iloc[:, self.cells.columns.get_loc(name)].set_axis(self.cells.index)
        cells = self.cells[name]
        return self.types[name].restore(cells) if name in self.types else cells
