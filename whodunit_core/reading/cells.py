"""A table exactly as it was typed."""

from dataclasses import dataclass

import pandas as pd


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
