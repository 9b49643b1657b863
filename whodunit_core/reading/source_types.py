"""The types that cells had in a workbook, a typed file or a DataFrame, and the way back to them."""

import datetime
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from whodunit_core.arrays import Bools, Floats

CellType = Literal["text", "number", "boolean", "date", "time", "duration"]
Unit = Literal["days", "hours", "minutes", "seconds"]

SECONDS_IN: Mapping[Unit, int] = {"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}


@dataclass(frozen=True)
class SourceType:
    """What one column's cells were before they became text.

    A number is spelled with a decimal point, a boolean as True or False, a date or time in ISO
    8601, and a duration as a number of `unit`.
    """

    cell: CellType
    dtype: str = ""
    """The pandas dtype, if there was one; for a categorical, that of its levels."""
    levels: tuple[str, ...] | None = None
    """Of a categorical, in its own order."""
    ordered: bool = False
    unit: Unit = "seconds"
    number_format: str = ""
    """How a spreadsheet showed the cells."""
    others: Mapping[CellType, tuple[int, ...]] = field(default_factory=dict)
    """The rows, by `whodunit_row`, whose cells had another type: a sheet can mix them."""

    def rows_of(self, cell: CellType, rows: pd.Index) -> Bools:
        """Which of these rows held a cell of this type. A blank has the column's own."""
        if cell != self.cell:
            return np.asarray(rows.isin(self.others.get(cell, ())))
        return ~np.asarray(rows.isin([row for each in self.others.values() for row in each]))

    def restore(self, cells: pd.Series) -> pd.Series:
        """Cells, indexed by `whodunit_row`, as the values that they were. A blank is missing."""
        if self.others:
            values = pd.Series(None, cells.index, object, cells.name)
            for cell in (self.cell, *self.others):
                rows = self.rows_of(cell, cells.index)
                values[rows] = self._parse(cells[rows], cell).astype(object).to_numpy()
            return values
        if self.levels is None:
            return self._parse(cells, self.cell)
        levels = pd.Index(self.levels, dtype="str").unique()
        values = self._parse(levels.to_series(), self.cell)
        categorical = pd.Categorical.from_codes(levels.get_indexer(cells), values, self.ordered)
        return pd.Series(categorical, cells.index, name=cells.name)

    def _parse(self, cells: pd.Series, cell: CellType) -> pd.Series:
        texts = cells.where(cells != "")
        if cell == "number":
            whole = texts.dropna().str.fullmatch(r"-?\d+").all()
            values = (
                pd.to_numeric(texts, dtype_backend="numpy_nullable")
                if whole
                else texts.astype(float)
            )
            usual = values.to_numpy().dtype
        elif cell == "boolean":
            values = texts.map({"True": True, "False": False}).astype("boolean")
            usual = "bool" if texts.notna().all() else "boolean"
        elif cell == "date":
            zoned = bool(texts.str.contains(r":\d\d.*[-+Z]").any())
            values = pd.to_datetime(texts, format="ISO8601", utc=zoned)
            usual = values.dtype
        elif cell == "duration":
            values = pd.to_timedelta(texts.astype(float) * SECONDS_IN[self.unit], unit="s")
            usual = values.dtype
        elif cell == "time":
            return texts.map(datetime.time.fromisoformat, na_action="ignore")
        else:
            values, usual = texts, texts.dtype
        if self.dtype and self.dtype != "object":
            with suppress(TypeError, ValueError):  # Such as int64 for a column with blanks.
                return values.astype(self.dtype)
        return values.astype(usual)


def mixed_type(marked: Mapping[CellType, Bools]) -> SourceType:
    """Of a column whose cells have types of their own; `marked` has the rows of each."""
    rows = {cell: np.flatnonzero(mask) + 1 for cell, mask in marked.items()}
    usual = max(rows, key=lambda cell: len(rows[cell]))
    others = {cell: tuple(at.tolist()) for cell, at in rows.items() if len(at) and cell != usual}
    return SourceType(usual, others=others)


def largest_unit(seconds: Floats) -> Unit:
    """The unit in which durations are whole numbers, or else seconds."""
    known = seconds[~np.isnan(seconds)]
    return next((unit for unit, size in SECONDS_IN.items() if not (known % size).any()), "seconds")
