"""A table inside gzip, bzip2, xz, Zstandard or zip."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import pyarrow as pa

from whodunit_core.errors import InputError
from whodunit_core.reading import limits
from whodunit_core.runtime import checkpoint
from whodunit_core.wording import listed, quoted

CHUNK_BYTES = 2**20
TABLE_SUFFIXES = (
    *(".csv", ".tsv", ".data", ".dat", ".xlsx", ".xls", ".parquet"),
    *(".dta", ".sav", ".sas7bdat", ".xpt", ".arff"),
)

_STREAMS: dict[str, tuple[bytes, Callable[[IO[bytes]], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh\d1AY&SY", bz2.open),
    "xz": (rb"\xfd7zXZ\x00", lzma.open),
    "Zstandard": (rb"\x28\xb5\x2f\xfd", lambda file: pa.CompressedInputStream(file, "zstd")),
}
# zipfile raises RuntimeError for an encrypted member.
_DAMAGE = (BadZipFile, EOFError, OSError, RuntimeError, ValueError, lzma.LZMAError, zlib.error)


def unpack(data: bytes, name: str) -> tuple[bytes, str]:
    """The file inside, and a sentence on where it came from. Any other file is returned as is."""
    try:
        for method, (signature, opener) in _STREAMS.items():
            if re.match(signature, data):
                return _read(opener(io.BytesIO(data)), data, name), f"Unpacked from {method}. "
        if data.startswith(b"PK\x03\x04"):
            with ZipFile(io.BytesIO(data)) as archive:
                if member := _table_in(archive, name):
                    origin = f"Unpacked from the zip file's {quoted(member)}. "
                    return _read(archive.open(member), data, name), origin
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{name} is cut short, damaged or protected by a password. Use another copy, or "
            "unpack it first."
        ) from error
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


def _read(file: IO[bytes], packed: bytes, name: str) -> bytes:
    """In chunks, because the size that an archive states may be false."""
    unpacked = io.BytesIO()
    with file:
        while chunk := file.read(CHUNK_BYTES):
            checkpoint()
            unpacked.write(chunk)
            limits.check_unpacked_size(unpacked.tell(), name, limits.most_unpacked(len(packed)))
    return unpacked.getvalue()
