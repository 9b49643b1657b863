"""The sheets of an .xls workbook, as Excel 97 to 2003 saved them."""

import io
from collections.abc import Iterator
from functools import partial
from typing import Any

import xlrd
from openpyxl.styles.numbers import is_timedelta_format
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

from whodunit_core.reading.grid import Grid
from whodunit_core.reading.options import ReadOptions
from whodunit_core.reading.typed_sources import unreadable_as
from whodunit_core.reading.workbook import Cell, read_sheets
from whodunit_core.runtime import checkpoint


def read_xls(data: bytes, name: str, options: ReadOptions) -> Grid:
    # An .xlsx with a password is wrapped in the same container as an .xls.
    with unreadable_as("an Excel workbook without a password", name):
        book = xlrd.open_workbook(
            file_contents=data,
            logfile=io.StringIO(),
            encoding_override=options.encoding,
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
        )
        titles = zip(book.sheet_names(), book._sheet_visibility, strict=True)
        sheets = {title: partial(_lines, book, title) for title, hidden in titles if not hidden}
        return read_sheets(sheets, name, options.header_row)


def _lines(book: Any, title: str) -> Iterator[tuple[int, list[Cell]]]:
    try:
        for line, row in enumerate(book.sheet_by_name(title).get_rows(), start=1):
            checkpoint()
            yield line, [_cell(book, at, cell) for at, cell in enumerate(row) if cell.value != ""]
    finally:
        book.unload_sheet(title)


def _cell(book: Any, position: int, cell: Any) -> Cell:
    value = cell.value
    shown = book.format_map[book.xf_list[cell.xf_index].format_key].format_str or ""
    if cell.ctype == xlrd.XL_CELL_DATE:
        epoch = MAC_EPOCH if book.datemode else WINDOWS_EPOCH
        value = from_excel(value, epoch, timedelta=is_timedelta_format(shown))
    elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
        value = bool(value)
    elif cell.ctype == xlrd.XL_CELL_ERROR:
        value = xlrd.error_text_from_code[value]
    return Cell(position, value, shown)
