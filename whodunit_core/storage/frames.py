"""Frames as Parquet, read back without trusting the file.

The Parquet is uncompressed, so the zip around it states its true size. What is left to fear is
encoding: a few bytes can stand for billions of values, or for one long text a million times. Both
are counted before they are spelled out.
"""

from collections.abc import Mapping
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from whodunit_core.runtime import checkpoint

TEXT = pa.large_string()
ROWS_A_GROUP = 131_072

Layout = Mapping[str, tuple[pa.DataType, str]]
"""For each column, its type in the file and its dtype in memory."""


def write_frame(frame: pd.DataFrame, layout: Layout, file: IO[bytes]) -> None:
    columns = {name: arrow_column(frame[name]).cast(kind) for name, (kind, _) in layout.items()}
    columns |= {name: columns[name].fill_null("") for name in layout if layout[name][0] == TEXT}
    pq.write_table(
        pa.table(columns),
        file,
        compression="none",
        row_group_size=ROWS_A_GROUP,
        write_statistics=False,
    )


def arrow_column(column: pd.Series) -> pa.ChunkedArray:
    return pa.chunked_array(pa.array(column, from_pandas=True))


class FrameReader:
    """Reads the frames of one audit, whose text may add up to `most_text_bytes`."""

    def __init__(self, most_text_bytes: int) -> None:
        self._text_left = most_text_bytes

    def read(self, data: bytes, layout: Layout, rows: int) -> pd.DataFrame:
        """Raise ValueError unless the file holds just this layout and this many rows."""
        plain = pq.ParquetFile(pa.BufferReader(data))
        if plain.schema_arrow != pa.schema({name: kind for name, (kind, _) in layout.items()}):
            raise ValueError("a table in it has the wrong columns")
        _check_chunks(plain.metadata, rows)
        texts = [at for at, (kind, _) in enumerate(layout.values()) if kind == TEXT]
        file = pq.ParquetFile(pa.BufferReader(data), metadata=plain.metadata, read_dictionary=texts)
        table = file.read(use_threads=False)
        table.validate(full=True)
        if len(table) != rows:
            raise ValueError("a table in it has lost rows")
        self._text_left -= sum(_text_bytes(table[position]) for position in texts)
        if self._text_left < 0:
            raise ValueError("its text unpacks to more than any table may hold")
        columns = {
            name: _series(table[name].cast(kind), dtype) for name, (kind, dtype) in layout.items()
        }
        return pd.DataFrame(columns, copy=False)


def _text_bytes(column: pa.ChunkedArray) -> int:
    lengths = (pc.binary_length(chunk.dictionary).take(chunk.indices) for chunk in column.chunks)
    return sum(pc.sum(each, min_count=0).as_py() for each in lengths)


def _series(column: pa.ChunkedArray, dtype: str) -> pd.Series:
    checkpoint()
    if column.null_count and dtype in ("str", "bool", "int64"):
        raise ValueError("a table in it has lost values")
    return column.to_pandas().astype(dtype)


def _check_chunks(metadata: pq.FileMetaData, rows: int) -> None:
    groups = [metadata.row_group(position) for position in range(metadata.num_row_groups)]
    sizes = [group.num_rows for group in groups]
    if sum(sizes) != rows or min(sizes, default=0) < 0 or len(groups) > rows // ROWS_A_GROUP + 1:
        raise ValueError("its tables disagree on the number of rows")
    for group in groups:
        for chunk in map(group.column, range(group.num_columns)):
            if chunk.compression != "UNCOMPRESSED" or chunk.num_values != group.num_rows:
                raise ValueError("a table in it is packed in a way that hides its size")
