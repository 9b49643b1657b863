"""The sheets of an .xlsx workbook."""

import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.reader.excel import ExcelReader
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from whodunit_core.errors import InputError
from whodunit_core.reading.grid import Grid
from whodunit_core.reading.options import ReadOptions
from whodunit_core.reading.workbook import Cell, read_sheets
from whodunit_core.reading.workbook_archive import WorkbookArchive
from whodunit_core.runtime import checkpoint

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
# Only control characters: openpyxl has already removed what shields a literal `_x0041_`.
_ESCAPED = re.compile("_x(00[01][0-9A-Fa-f])_")


def read_xlsx(data: bytes, name: str, options: ReadOptions) -> Grid:
    # Its warnings are about styles and extensions, which are not read.
    warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")
    try:
        # What `openpyxl.load_workbook` does, but through an archive that measures each part.
        reader = ExcelReader(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        reader.archive = WorkbookArchive(data, name)
        reader.read()
        visible = [sheet for sheet in reader.wb.worksheets if sheet.sheet_state == "visible"]
        sheets = {sheet.title: partial(_lines, sheet) for sheet in visible}
        return read_sheets(sheets, name, options.header_row)
    except InputError:
        raise
    except _DAMAGE as error:
        if isinstance(error.__cause__, InputError):  # openpyxl wraps it in a message of its own.
            raise error.__cause__ from None
        raise InputError(
            f"{name} is not an Excel workbook, or is damaged. Save it again as .xlsx or CSV."
        ) from error


def _lines(sheet: Any) -> Iterator[tuple[int, list[Cell]]]:
    """Not `iter_rows`, which pads each row out to its last formatted cell, 16,384 columns away."""
    with sheet._get_source() as source:
        for line, cells in _Parser(source, sheet).parse():
            checkpoint()
            yield line, [cell for cell in cells if cell.value is not None or cell.is_formula]


class _Parser(WorkSheetParser):
    def __init__(self, source: Any, sheet: Any) -> None:
        book = sheet.parent
        formats = book._date_formats, book._timedelta_formats
        super().__init__(source, sheet._shared_strings, True, book.epoch, *formats)
        self._format_of = cache(
            lambda style: ReadOnlyCell(sheet, 1, 1, None, style_id=style or 0).number_format
        )

    def parse_cell(self, element: Any) -> Cell:
        cell = super().parse_cell(element)
        value = cell["value"]
        if isinstance(value, str):
            value = _ESCAPED.sub(lambda code: chr(int(code[1], 16)), value)
        elif value is None and element.get("t") == "str":
            value = ""  # A formula whose result is an empty text has been calculated.
        is_formula = element.find(FORMULA_TAG) is not None
        return Cell(cell["column"] - 1, value, self._format_of(cell["style_id"]), is_formula)
