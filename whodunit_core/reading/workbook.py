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

from openpyxl.reader.excel import ExcelReader

from whodunit_core.errors import InputError
from whodunit_core.reading import limits
from whodunit_core.reading.grid import OPENING_ROWS, Grid, Row, gather
from whodunit_core.reading.workbook_archive import WorkbookArchive
from whodunit_core.wording import listed, quoted

# zipfile raises RuntimeError for an encrypted part, and the XML parser a SyntaxError.
_DAMAGE = (
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
    zipfile.BadZipFile,
    zlib.error,
)


def read_workbook(data: bytes, name: str) -> Grid:
    # Its warnings are about styles and extensions, which are not read.
    warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")
    try:
        # What `openpyxl.load_workbook` does, but through an archive that measures each part.
        reader = ExcelReader(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        reader.archive = WorkbookArchive(data, name)
        reader.read()
        return _read_sheet(reader.wb, name)
    except InputError:
        raise
    except _DAMAGE as error:
        if isinstance(error.__cause__, InputError):  # openpyxl wraps it in a message of its own.
            raise error.__cause__ from None
        raise InputError(
            f"{name} is not an Excel workbook, or is damaged. Save it again as .xlsx or CSV."
        ) from error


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
