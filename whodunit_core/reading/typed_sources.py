"""Parquet files and DataFrames, whose columns have types."""

import io
from collections.abc import Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from whodunit_core.reading import limits
from whodunit_core.reading.cells import ReadOptions
from whodunit_core.reading.grid import Grid, unreadable_as
from whodunit_core.reading.source_types import (
    SourceType,
    as_arrow,
    mixed_type,
    spell_column,
    spelled_size,
)
from whodunit_core.records.errors import InputError
from whodunit_core.records.wording import quoted
from whodunit_core.runtime.threads import checkpoint

BATCH_ROWS = 20_000


def read_frame(frame: pd.DataFrame, name: str, reading: str = "Taken from a DataFrame.") -> Grid:
    limits.check_shape(len(frame), len(frame.columns), name)
    headers = [
        " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)
        for label in frame.columns
    ]
    return _grid(headers, [_spell_series(series) for _, series in frame.items()], reading)


def read_parquet(data: bytes, name: str, _options: ReadOptions) -> Grid:
    with unreadable_as("a Parquet file", name):
        file = pq.ParquetFile(io.BytesIO(data))
        _check_stated_size(file, name)
        _check_spelled_size(data, file.metadata, name)
        schema = file.schema_arrow
        from_pandas = (schema.pandas_metadata or {}).get("columns", [])
        described = {column.get("field_name"): column for column in from_pandas}
        headers, spelled = [], []
        for position, header in enumerate(schema.names):
            if not header.startswith("__index_level_"):
                values = file.reader.read_column(position)
                values.validate(full=True)
                headers.append(header)
                spelled.append(_spell_stored(values, described.get(header, {})))
    return _grid(headers, spelled, "Read as Parquet.")


def _grid(
    headers: list[str], spelled: list[tuple[pa.ChunkedArray, SourceType]], reading: str
) -> Grid:
    return Grid(headers, [cells for cells, _ in spelled], reading, (), tuple(t for _, t in spelled))


def _spell_series(series: pd.Series) -> tuple[pa.ChunkedArray, SourceType]:
    categorical = isinstance(series.dtype, pd.CategoricalDtype)
    dtype = series.cat.categories.dtype if categorical else series.dtype
    cells, source = spell_column(as_arrow(series), str(dtype))
    # Numbers among words, as `pd.read_excel` gives them.
    if source.cell == "text" and pd.api.types.infer_dtype(series).startswith("mixed"):
        filled = series.notna().to_numpy()
        numbers = series.map(pd.api.types.is_float) | series.map(pd.api.types.is_integer)
        source = mixed_type({"text": filled & ~numbers, "number": filled & numbers})
    return cells, source


def _spell_stored(
    values: pa.ChunkedArray, described: dict[str, str]
) -> tuple[pa.ChunkedArray, SourceType]:
    """`described` is what pandas noted of the column: Parquet keeps only categories of text."""
    if described.get("pandas_type") == "categorical" and not pa.types.is_dictionary(values.type):
        return _spell_series(values.to_pandas(integer_object_nulls=True).astype("category"))
    own = values.slice(0, 0).to_pandas().dtype
    if pa.types.is_dictionary(values.type):
        return spell_column(values, str(own.categories.dtype))
    nullable = described.get("numpy_type", "").startswith(("Int", "UInt", "Float", "boolean"))
    return spell_column(values, described["numpy_type"] if nullable else str(own))


def _check_stated_size(file: pq.ParquetFile, name: str) -> None:
    metadata = file.metadata
    limits.check_shape(metadata.num_rows, metadata.num_columns, name)
    size = sum(chunk.total_uncompressed_size for chunk in _column_chunks(metadata))
    for column in file.schema_arrow:
        if pa.types.is_nested(column.type):
            raise InputError(
                f"The column {quoted(column.name)} of {name} holds lists or records. Flatten it, "
                "or save the table without it."
            )
        if pa.types.is_fixed_size_binary(column.type):
            size += column.type.byte_width * metadata.num_rows
    limits.check_unpacked_size(size, name)


def _column_chunks(metadata: pq.FileMetaData) -> Iterator[pq.ColumnChunkMetaData]:
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        yield from map(group.column, range(group.num_columns))


def _check_spelled_size(data: bytes, metadata: pq.FileMetaData, name: str) -> None:
    """Measure every cell as the text that it will be kept as, a batch at a time."""
    chunks = [chunk for chunk in _column_chunks(metadata) if chunk.physical_type == "BYTE_ARRAY"]
    delta = [chunk for chunk in chunks if any("DELTA" in code for code in chunk.encodings)]
    coded = {chunk.path_in_schema for chunk in chunks} - {chunk.path_in_schema for chunk in delta}
    # Delta-coded text cannot be kept as a dictionary, but no cell is longer than its chunk.
    longest_row = max((chunk.total_uncompressed_size for chunk in delta), default=1)
    batch_rows = max(1, min(BATCH_ROWS, limits.MAX_UNPACKED_BYTES // (4 * longest_row)))
    file = pq.ParquetFile(io.BytesIO(data), metadata=metadata, read_dictionary=sorted(coded))
    size = rows = 0
    for batch in file.iter_batches(batch_rows, use_threads=False):
        checkpoint()
        size, rows = size + sum(map(spelled_size, batch.columns)), rows + len(batch)
        limits.check_unpacked_size(size, name)
        limits.check_shape(rows, batch.num_columns, name)
