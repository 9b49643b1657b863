"""A file or a DataFrame as a `Table` of text."""

import hashlib
import json
import re
from dataclasses import replace
from pkgutil import resolve_name

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whodunit_core.errors import InputError
from whodunit_core.reading import limits
from whodunit_core.reading.cells import RELABELLED_TO, Table
from whodunit_core.reading.compressed import TABLE_SUFFIXES, unpack
from whodunit_core.reading.grid import Grid
from whodunit_core.reading.options import HeaderRow, ReadOptions
from whodunit_core.reading.text import clean
from whodunit_core.reading.typed_sources import read_frame
from whodunit_core.wording import counted, listed, quoted

EXPORT_PREFIX = "whodunit_"
FILE_SUFFIXES = (*TABLE_SUFFIXES, ".txt", ".gz", ".bz2", ".xz", ".zst", ".zip")
"""The usual endings of the files that are read, for a file picker."""

_READERS = {
    rb"PK\x03\x04": "xlsx:read_xlsx",
    rb"\xd0\xcf\x11\xe0": "xls:read_xls",
    rb"PAR1\x15": "typed_sources:read_parquet",
    rb"<stata_dta>|[f-s][\x00-\x02]\x01": "statistical:read_stata",
    rb"\$FL[23]": "statistical:read_spss",
    rb"\x00{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB": "statistical:read_sas",
    rb"(?i)(?:\xef\xbb\xbf)?(?:\s*+%.*+)*+\s*+@relation\s": "statistical:read_arff",
    rb"": "delimited:read_delimited",
}
"""By how a file begins. Only the reader that is needed is imported, with its library."""


def read_table(
    data: bytes, name: str, *, encoding: str | None = None, header_row: HeaderRow = None
) -> Table:
    """Read a file's table. The content tells its format; `name` is for messages.

    `encoding` overrules the one that is detected. `header_row` is the line that holds the columns'
    names, counted from 1, or "none".
    """
    if not isinstance(data, bytes | bytearray):
        raise InputError(f"read_table takes a file's bytes; got {type(data).__name__}.")
    options = ReadOptions(encoding=encoding, header_row=header_row)
    limits.check_file_size(len(data), name)
    content, origin = unpack(data, name)
    reader = next(each for start, each in _READERS.items() if re.match(start, content))
    grid = resolve_name(f"{__package__}.{reader}")(content, name, options)
    if header_row is not None and not grid.opening:
        raise InputError(f"{name} stores its columns' names, so it has no header row to choose.")
    table = _as_table(grid, name, hashlib.sha256(data).hexdigest())
    return replace(table, reading=origin + table.reading, options=options)


def from_frame(frame: pd.DataFrame, name: str = "table") -> Table:
    """Take a DataFrame's columns. Its index is ignored: `whodunit_row` counts positions from 1."""
    grid = read_frame(frame, name)
    return _as_table(grid, name, _content_hash(grid), frame)


def table_of(data: pd.DataFrame | Table) -> Table:
    return data if isinstance(data, Table) else from_frame(data)


def _as_table(grid: Grid, name: str, sha256: str, frame: pd.DataFrame | None = None) -> Table:
    if not grid.columns or not len(grid.columns[0]):
        raise InputError(f"{name} has a header but no rows. It needs a row for each decision.")
    cleaned = clean(pa.array(grid.headers, pa.large_string())).to_pylist()
    exported = [
        header for header in cleaned if header.startswith(EXPORT_PREFIX) and header != RELABELLED_TO
    ]
    kept = [
        position
        for position, (header, cells) in enumerate(zip(cleaned, grid.columns, strict=True))
        if header not in exported and (header or _holds_text(cells))
    ]
    if len(kept) < 2:
        raise InputError(
            f"{name} has {counted(len(kept), 'column')}, but needs an outcome and a feature. "
            "Separate its cells by commas, semicolons, tabs or spaces."
        )
    names, notices = _unique_names([cleaned[position] for position in kept])
    if exported:
        notices.append(f"The columns of an earlier audit were dropped: {listed(exported)}.")
    columns = {
        column: pd.array(grid.columns[position], dtype="str")
        for column, position in zip(names, kept, strict=True)
    }
    types = {column: grid.types[at] for column, at in zip(names, kept, strict=True) if grid.types}
    notices += [
        f"{quoted(column)} holds durations, which are read as numbers of {source.unit}."
        for column, source in types.items()
        if source.cell == "duration"
    ]
    index = pd.RangeIndex(1, len(grid.columns[0]) + 1, name="whodunit_row")
    return Table(
        cells=pd.DataFrame(columns, index=index, copy=False),
        headers=tuple(grid.headers[position] for position in kept),
        name=name,
        sha256=sha256,
        reading=grid.reading,
        notices=(*grid.notices, *notices),
        typed=None if frame is None else frame.iloc[:, kept],
        types=types,
        header_line=grid.header_line,
        opening=grid.opening,
    )


def _holds_text(cells: pa.ChunkedArray) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, r"\S")).as_py())


def _unique_names(headers: list[str]) -> tuple[list[str], list[str]]:
    """Name each column, and say which ones could not keep their header."""
    names: list[str] = []
    notices = []
    taken, used = set(headers), set()
    for position, header in enumerate(headers, start=1):
        name = header
        if not header or header in used:
            name = stem = header or f"column {position}"
            copy = 1
            while name in taken:
                copy += 1
                name = f"{stem} ({copy})"
            fault = f"repeats the header {quoted(header)}" if header else "has no header"
            notices.append(f"Column {position} {fault}, and is called {quoted(name)} here.")
        names.append(name)
        taken.add(name)
        used.add(name)
    return names, notices


def _content_hash(grid: Grid) -> str:
    digest = hashlib.sha256(json.dumps(grid.headers).encode())
    for column in grid.columns:
        cells = column.combine_chunks()
        if len(cells):
            digest.update(pc.binary_length(cells).to_numpy().astype(np.dtype("<i8")).tobytes())
            whole = pa.LargeListArray.from_arrays([0, len(cells)], cells)
            digest.update(pc.binary_join(whole, pa.scalar("", cells.type))[0].as_buffer())
    return digest.hexdigest()
