"""Typed values as text that reads back as the same values."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whodunit_core.arrays import Floats
from whodunit_core.reading.source_types import SECONDS_IN, CellType, SourceType, Unit, largest_unit
from whodunit_core.runtime import checkpoint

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
    unit = largest_unit(seconds)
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
