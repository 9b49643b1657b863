"""Parquet files and DataFrames, whose values have types and are turned into text."""

import io
from collections.abc import Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from whodunit_core.errors import InputError
from whodunit_core.reading import limits
from whodunit_core.reading.grid import Grid
from whodunit_core.runtime import checkpoint
from whodunit_core.wording import quoted

BATCH_ROWS = 20_000


def read_parquet(data: bytes, name: str) -> Grid:
    try:
        metadata = pq.read_metadata(io.BytesIO(data))
        headers = _checked_headers(metadata, name)
        chunks: list[list[pa.Array]] = [[] for _ in headers]
        for batch in _batches(data, metadata, name):
            for column, values in zip(chunks, batch.columns, strict=True):
                column.append(_as_text(values))
                column[-1].validate(full=True)
    except MemoryError:  # Arrow's is an ArrowException too, but says nothing about the file.
        raise
    except (pa.ArrowException, OSError, OverflowError, UnicodeDecodeError) as error:
        raise InputError(
            f"{name} is not a Parquet file that can be read ({error}). Save it again."
        ) from error
    kept = [i for i, header in enumerate(headers) if not header.startswith("__index_level_")]
    columns = [pa.chunked_array(chunks[i], pa.large_string()) for i in kept]
    return Grid([headers[i] for i in kept], columns, "Read as Parquet.")


def read_frame(frame: pd.DataFrame, name: str) -> Grid:
    limits.check_shape(len(frame), len(frame.columns), name)
    headers = [
        " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)
        for label in frame.columns
    ]
    columns = [_series_as_text(series) for _, series in frame.items()]
    return Grid(headers, columns, "Taken from a DataFrame.")


def _checked_headers(metadata: pq.FileMetaData, name: str) -> list[str]:
    limits.check_shape(metadata.num_rows, metadata.num_columns, name)
    size = sum(chunk.total_uncompressed_size for chunk in _column_chunks(metadata))
    schema = metadata.schema.to_arrow_schema()
    for column in schema:
        if pa.types.is_nested(column.type):
            raise InputError(
                f"The column {quoted(column.name)} of {name} holds lists or records. Flatten it, "
                "or save the table without it."
            )
        if pa.types.is_fixed_size_binary(column.type):
            size += column.type.byte_width * metadata.num_rows
    limits.check_unpacked_size(size, name)
    return list(schema.names)


def _column_chunks(metadata: pq.FileMetaData) -> Iterator[pq.ColumnChunkMetaData]:
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        yield from map(group.column, range(group.num_columns))


def _batches(data: bytes, metadata: pq.FileMetaData, name: str) -> Iterator[pa.RecordBatch]:
    """Measure the text before it is spelled out: one stored string can fill any number of cells."""
    chunks = [chunk for chunk in _column_chunks(metadata) if chunk.physical_type == "BYTE_ARRAY"]
    delta = [chunk for chunk in chunks if any("DELTA" in code for code in chunk.encodings)]
    coded = {chunk.path_in_schema for chunk in chunks} - {chunk.path_in_schema for chunk in delta}
    # Delta-coded text cannot be kept as a dictionary, but no cell is longer than its chunk.
    longest_row = max((chunk.total_uncompressed_size for chunk in delta), default=1)
    batch_rows = max(1, min(BATCH_ROWS, limits.MAX_UNPACKED_BYTES // (4 * longest_row)))
    file = pq.ParquetFile(io.BytesIO(data), metadata=metadata, read_dictionary=sorted(coded))
    size = 0
    for batch in file.iter_batches(batch_rows, use_threads=False):
        checkpoint()
        size += sum(map(_spelled_out_size, batch.columns))
        limits.check_unpacked_size(size, name)
        yield batch


def _spelled_out_size(values: pa.Array) -> int:
    if pa.types.is_dictionary(values.type) and not pa.types.is_primitive(values.type.value_type):
        return int(pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0)
    return int(values.nbytes)


def _series_as_text(series: pd.Series) -> pa.ChunkedArray:
    checkpoint()
    try:
        values = pa.array(series, from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError):  # Objects of several types.
        return pa.chunked_array([_spelled_by_python(series)])
    if isinstance(values.type, pa.BaseExtensionType):  # Periods and intervals.
        return pa.chunked_array([_spelled_by_python(series)])
    chunks = values.chunks if isinstance(values, pa.ChunkedArray) else [values]
    return pa.chunked_array(map(_as_text, chunks), pa.large_string())


def _as_text(values: pa.Array) -> pa.Array:
    """Arrow writes a float with the fewest digits that read back as the same float."""
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    kind = values.type
    if pa.types.is_boolean(kind):
        values = pc.if_else(values, "True", "False")
    elif pa.types.is_floating(kind):
        values = pc.if_else(pc.is_nan(values), None, values)
    elif pa.types.is_timestamp(kind):
        text = values.cast(pa.large_string())
        values = pc.replace_substring_regex(text, r"( 00:00:00)?(\.0+)?$", "")
    elif not _arrow_spells(kind):
        return _spelled_by_python(values.to_pandas())
    return values.cast(pa.large_string()).fill_null("")


def _arrow_spells(kind: pa.DataType) -> bool:
    checks = (pa.types.is_integer, pa.types.is_decimal, pa.types.is_date, pa.types.is_null)
    return kind in (pa.string(), pa.large_string()) or any(check(kind) for check in checks)


def _spelled_by_python(series: pd.Series) -> pa.Array:
    pairs = zip(series, series.isna(), strict=True)
    return pa.array(["" if absent else str(value) for value, absent in pairs], pa.large_string())
