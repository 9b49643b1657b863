"""A file, plain or compressed, or a DataFrame as a `Table` of text."""

import bz2
import gzip
import hashlib
import io
import json
import lzma
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePosixPath
from pkgutil import resolve_name
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whodunit_core.reading import limits
from whodunit_core.reading.cells import RELABELLED_TO, HeaderRow, ReadOptions, Table
from whodunit_core.reading.grid import Grid, unreadable_as
from whodunit_core.reading.text import clean
from whodunit_core.reading.typed_sources import read_frame
from whodunit_core.records.errors import InputError
from whodunit_core.records.wording import counted, listed, quoted
from whodunit_core.runtime.threads import checkpoint

CHUNK_BYTES = 2**20
EXPORT_PREFIX = "whodunit_"
TABLE_SUFFIXES = (
    *(".csv", ".tsv", ".data", ".dat", ".xlsx", ".xls", ".parquet"),
    *(".dta", ".sav", ".sas7bdat", ".xpt", ".arff"),
)

_READERS = {
    rb"PK\x03\x04": "excel:read_xlsx",
    rb"\xd0\xcf\x11\xe0": "excel:read_xls",
    rb"PAR1\x15": "typed_sources:read_parquet",
    rb"<stata_dta>|[f-s][\x00-\x02]\x01": "statistical:read_stata",
    rb"\$FL[23]": "statistical:read_spss",
    rb"\x00{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB": "statistical:read_sas",
    rb"(?i)(?:\xef\xbb\xbf)?(?:\s*+%.*+)*+\s*+@relation\s": "statistical:read_arff",
    rb"": "delimited:read_delimited",
}
"""By how a file begins. Only the reader that is needed is imported, with its library."""


_STREAMS: dict[str, tuple[bytes, Callable[[IO[bytes]], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh\d1AY&SY", bz2.open),
    "xz": (rb"\xfd7zXZ\x00", lzma.open),
    "Zstandard": (rb"\x28\xb5\x2f\xfd", lambda file: pa.CompressedInputStream(file, "zstd")),
}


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
    content, origin = _unpack(data, name)
    reader = next(each for start, each in _READERS.items() if re.match(start, content))
    grid = resolve_name(f"{__package__}.{reader}")(content, name, options)
    if header_row is not None and not grid.opening:
        raise InputError(f"{name} stores its columns' names, so it has no header row to choose.")
    table = _as_table(grid, name, hashlib.sha256(data).hexdigest())
    _check_cell_lengths(table)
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


def _check_cell_lengths(table: Table) -> None:
    """Of a file with types. A text file's are checked as it is parsed."""
    for column in (column for column, source in table.types.items() if source.cell == "text"):
        lengths = table.cells[column].str.len()
        if lengths.max() > limits.MAX_CELL_CHARACTERS:
            raise InputError(
                f"Row {lengths.idxmax():,} of {table.name} has a cell in {quoted(column)} of more "
                f"than {limits.MAX_CELL_CHARACTERS:,} characters, the limit. Leave that column out."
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


def _unpack(data: bytes, name: str) -> tuple[bytes, str]:
    """The file inside, and a sentence on where it came from. Any other file is returned as is."""
    with unreadable_as("a compressed file or a workbook", name):
        for method, (signature, opener) in _STREAMS.items():
            if re.match(signature, data):
                return _inflate(opener(io.BytesIO(data)), data, name), f"Unpacked from {method}. "
        if data.startswith(b"PK\x03\x04"):
            with ZipFile(io.BytesIO(data)) as archive:
                if member := _table_in(archive, name):
                    origin = f"Unpacked from the zip file's {quoted(member)}. "
                    return _inflate(archive.open(member), data, name), origin
    return data, ""


def _table_in(archive: ZipFile, name: str) -> str | None:
    """The one table among an archive's files; None for a workbook, which is a zip file too."""
    members = archive.namelist()
    if "[Content_Types].xml" in members:
        return None
    if "mimetype" in members:
        raise InputError(f"{name} is an OpenDocument file. Save it as .xlsx or CSV.")
    visible = [
        member
        for member in members
        if not member.endswith("/") and not PurePosixPath(member).name.startswith(".")
    ]
    tables = [member for member in visible if member.lower().endswith(TABLE_SUFFIXES)] or visible
    if len(tables) != 1:
        held = f"several files: {listed(tables)}" if tables else "no file"
        raise InputError(f"{name} holds {held}. Unpack it, and choose the table to audit.")
    if archive.getinfo(tables[0]).compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise InputError(f"{name} is packed in a way that hides its size. Unpack it first.")
    return tables[0]


def _inflate(file: IO[bytes], packed: bytes, name: str) -> bytes:
    """In chunks, because the size that an archive states may be false."""
    unpacked = io.BytesIO()
    with file:
        while chunk := file.read(CHUNK_BYTES):
            checkpoint()
            unpacked.write(chunk)
            limits.check_unpacked_size(unpacked.tell(), name, limits.most_unpacked(len(packed)))
    return unpacked.getvalue()
