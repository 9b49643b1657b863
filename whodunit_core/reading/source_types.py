"""The typed cells of a workbook, a typed file or a DataFrame as text, and the way back."""

import datetime
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whodunit_core.records.arrays import Bools, Floats
from whodunit_core.runtime.threads import checkpoint

CellType = Literal["text", "number", "boolean", "date", "time", "duration"]
Unit = Literal["days", "hours", "minutes", "seconds"]

SECONDS_IN: Mapping[Unit, int] = {"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}

TEXT = pa.large_string()
EXACT_WHOLE = 2**53
"""Up to here, a float holds every whole number."""

# By how the name of an Arrow type begins.
_CELL_TYPES: tuple[tuple[CellType, tuple[str, ...]], ...] = (
    ("number", ("int", "uint", "float", "double", "halffloat", "decimal")),
    ("boolean", ("bool",)),
    ("date", ("date", "timestamp")),
    ("time", ("time",)),
    ("duration", ("duration",)),
    ("text", ("",)),
)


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
            # pandas 3.0 warns when it makes a duration of NaN.
            seconds = texts.astype(float).fillna(0) * SECONDS_IN[self.unit]
            values = pd.to_timedelta(seconds, unit="s").where(texts.notna())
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


def as_arrow(series: pd.Series) -> pa.ChunkedArray:
    """Objects of several types, periods and intervals become text."""
    try:
        values = pa.chunked_array(pa.array(series, from_pandas=True))
        if not isinstance(_value_type(values.type), pa.BaseExtensionType):
            return values
    except (pa.ArrowException, TypeError, OverflowError):
        pass
    return pa.chunked_array([_spelled_by_python(series)])


def spell_column(values: pa.ChunkedArray, dtype: str = "") -> tuple[pa.ChunkedArray, SourceType]:
    """The text of each cell, and what it takes to turn that back."""
    checkpoint()
    kind = _value_type(values.type)
    cell = next(cell for cell, names in _CELL_TYPES if str(kind).startswith(names))
    if cell == "duration":
        seconds = values.cast(kind).to_pandas().dt.total_seconds().to_numpy()
        texts, unit = spell_durations(seconds)
        return pa.chunked_array([texts]), SourceType(cell, dtype, unit=unit)
    texts = pa.chunked_array(map(spell, values.chunks), TEXT)
    if not pa.types.is_dictionary(values.type):
        return texts, SourceType(cell, dtype)
    levels = [level for chunk in values.chunks for level in spell(chunk.dictionary).to_pylist()]
    return texts, SourceType(cell, dtype, tuple(dict.fromkeys(levels)), values.type.ordered)


def spell(values: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(values.type):
        return spell(values.dictionary).take(values.indices).fill_null("")
    kind = values.type
    if pa.types.is_boolean(kind):
        values = pc.if_else(values, "True", "False")
    elif pa.types.is_floating(kind):
        values = _spell_floats(values)
    elif pa.types.is_timestamp(kind):
        values = pc.replace_substring_regex(values.cast(TEXT), r"( 00:00:00)?(\.0+)?$", "")
    elif not _arrow_spells(kind):
        return _spelled_by_python(values.to_pandas())
    return values.cast(TEXT).fill_null("")


def spell_durations(seconds: Floats) -> tuple[pa.Array, Unit]:
    """In the largest unit that makes them whole numbers, or else in seconds."""
    known = seconds[~np.isnan(seconds)]
    units = (unit for unit, size in SECONDS_IN.items() if not (known % size).any())
    unit: Unit = next(units, "seconds")
    return spell(pa.array(seconds / SECONDS_IN[unit])), unit


def spelled_size(values: pa.Array) -> int:
    """The bytes of `spell(values)`, without making them: one stored value can fill any column."""
    coded = (
        values.storage if isinstance(values, pa.ExtensionArray) else values
    ).dictionary_encode()
    return int(pc.sum(pc.binary_length(spell(coded.dictionary)).take(coded.indices)).as_py() or 0)


def _spell_floats(values: pa.Array) -> pa.Array:
    """Arrow writes the fewest digits that read back, but an id such as 12345678901 as 1.2…e+10."""
    texts = pc.if_else(pc.is_nan(values), None, values.cast(TEXT))
    numbers = values.to_numpy(zero_copy_only=False)
    sizes = np.abs(numbers, dtype=float)
    long = (sizes >= 1e9) & (sizes <= EXACT_WHOLE) & (numbers == np.rint(numbers))
    if not long.any():
        return texts
    return pc.replace_with_mask(texts, long, pa.array(numbers[long].astype(np.int64)).cast(TEXT))


def _value_type(kind: pa.DataType) -> pa.DataType:
    return kind.value_type if pa.types.is_dictionary(kind) else kind


def _arrow_spells(kind: pa.DataType) -> bool:
    checks = (pa.types.is_integer, pa.types.is_decimal, pa.types.is_date, pa.types.is_null)
    return kind in (pa.string(), TEXT) or any(check(kind) for check in checks)


def _spelled_by_python(series: pd.Series) -> pa.Array:
    def text(value: object) -> str:
        return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)

    pairs = zip(series, series.isna(), strict=True)
    return pa.array(["" if absent else text(value) for value, absent in pairs], TEXT)
