"""A table exactly as it was typed, and what a user may say about how its file is read."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from whodunit_core.reading.source_types import SourceType
from whodunit_core.records.errors import InputError

HeaderRow = int | Literal["none"] | None

RELABELLED_TO = "whodunit_relabelled_to"
"""The one column of an export that is kept when it is read again: it holds outcomes."""

Row = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """None leaves the choice to the reader."""

    encoding: str | None = None
    header_row: HeaderRow = None
    """The line that holds the columns' names, from 1, as an editor or a spreadsheet numbers it."""

    def __post_init__(self) -> None:
        row = self.header_row
        if row not in (None, "none") and not (type(row) is int and row >= 1):
            raise InputError(f"The header row must be a number from 1, or 'none'; got {row!r}.")
        if self.encoding is not None:
            try:
                io.TextIOWrapper(io.BytesIO(), self.encoding)
            except (LookupError, TypeError, ValueError):
                raise InputError(
                    f"There is no encoding {self.encoding!r}. Give a name such as utf-8, cp1250, "
                    "shift_jis or gb18030."
                ) from None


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
