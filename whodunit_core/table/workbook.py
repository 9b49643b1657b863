"""Excel workbooks."""

import datetime
import io
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import openpyxl

from whodunit_core.errors import InputError
from whodunit_core.table import limits
from whodunit_core.table.grid import OPENING_ROWS, Grid, Row, gather
from whodunit_core.table.wording import listed, quoted

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, OSError, SyntaxError, TypeError)


def read_workbook(data: bytes, name: str) -> Grid:
    limits.check_archive(data, name)
    # Its warnings are about styles and extensions, which are not read.
    warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")
    try:
        _check_parts(data, name)
        book = openpyxl.load_workbook(
            io.BytesIO(data), read_only=True, data_only=True, keep_links=False
        )
        return _read_sheet(book, name)
    except InputError:
        raise
    except (*_DAMAGE, ValueError) as error:
        raise InputError(
            f"{name} is not an Excel workbook, or is damaged. Save it again as .xlsx or CSV."
        ) from error


def _check_parts(data: bytes, name: str) -> None:
    """Sheets are streamed, but these parts are held whole, at many times their size."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for part in archive.infolist():
            if part.filename.endswith("sharedStrings.xml"):
                limits.check_unpacked_size(
                    part.file_size, f"The text of {name}", limits.MAX_WORKBOOK_TEXT_BYTES
                )
            elif part.filename.endswith("styles.xml"):
                limits.check_unpacked_size(
                    part.file_size, f"The formatting of {name}", limits.MAX_WORKBOOK_STYLE_BYTES
                )


def _read_sheet(book: Any, name: str) -> Grid:
    """Read the first visible sheet that holds a table, passing over a cover or notes."""
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    sheet = next((sheet for sheet in sheets if _holds_table(sheet, name)), sheets[0])
    width = max((len(cells) for _, cells in islice(_rows(sheet, name), OPENING_ROWS)), default=0)
    padded = ((line, cells + [""] * (width - len(cells))) for line, cells in _rows(sheet, name))
    reading = f"Read as an Excel workbook, from the sheet {quoted(sheet.title)}."
    grid = gather(padded, name, reading, can_shift=False)
    others = [other.title for other in sheets if other is not sheet]
    if not others:
        return grid
    notice = (
        f"Only the sheet {quoted(sheet.title)} was read, not {listed(others)}. "
        "To audit another, move it to the front."
    )
    return replace(grid, notices=(*grid.notices, notice))


def _holds_table(sheet: Any, name: str) -> bool:
    opening = islice(_rows(sheet, name), OPENING_ROWS)
    return sum(len(cells) - cells.count("") > 1 for _, cells in opening) > limits.MIN_CLASS_ROWS


def _rows(sheet: Any, name: str) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some writers declare a wrong size, which would cut the table short.
    characters = visited = 0
    for line, values in enumerate(sheet.iter_rows(values_only=True), start=1):
        cells = ["" if value is None else _as_text(value) for value in values]
        while cells and not cells[-1]:
            cells.pop()
        # One stored string can fill any number of cells, so the archive's size is no bound.
        characters += sum(map(len, cells))
        visited += len(values)
        limits.check_unpacked_size(max(characters, visited), name)
        if line > limits.MAX_ROWS or len(cells) > limits.MAX_COLUMNS:
            limits.check_shape(line, len(cells), name)
        if cells:
            yield line, cells


def _as_text(value: object) -> str:
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return str(value)
