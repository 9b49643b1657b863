"""Frames as Parquet, read back without trusting the file.

The Parquet is uncompressed, so the zip around it states its true size. What is left to fear is
encoding: a few bytes can stand for billions of values, or for one long text a million times. Both
are counted before they are spelled out.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from whodunit_core.reading.cells import Table
from whodunit_core.reading.source_types import SourceType
from whodunit_core.reading.typed_sources import read_frame
from whodunit_core.runtime import checkpoint

TEXT = pa.large_string()
ROWS_A_GROUP = 131_072

Layout = Mapping[str, tuple[pa.DataType, str]]
"""For each column, its type in the file and its dtype in memory."""

Label = str | int | float | None | tuple[str | int | float | None, ...]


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


@dataclass(frozen=True)
class Axes:
    """A DataFrame's column labels and index, kept beside its cells so that it can be rebuilt.

    The index has a name and a type for each level. The default index has no levels.
    """

    labels: tuple[Label, ...]
    index_names: tuple[Label, ...]
    index_types: tuple[SourceType, ...]

    @property
    def levels(self) -> list[str]:
        return [str(position) for position in range(len(self.index_names))]


def axes_of(frame: pd.DataFrame) -> tuple[Axes, pd.DataFrame]:
    """The axes, and the levels of the index as text."""
    labels, index = tuple(map(_plain, frame.columns)), frame.index
    if index.names == [None] and index.equals(pd.RangeIndex(len(frame))):
        return Axes(labels, (), ()), pd.DataFrame()
    grid = read_frame(index.set_names(range(index.nlevels)).to_frame(index=False), "The index")
    axes = Axes(labels, tuple(map(_plain, index.names)), tuple(grid.types))
    texts = (pd.array(column, dtype="str") for column in grid.columns)
    return axes, pd.DataFrame(dict(zip(axes.levels, texts, strict=True)))


def with_axes(table: Table, axes: Axes, index: pd.DataFrame) -> pd.DataFrame:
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
