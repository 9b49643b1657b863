"""The table in an .xlsx or .xls workbook, with the type of each cell."""

import datetime
import io
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from itertools import chain, islice
from typing import IO, Any, NamedTuple, get_args
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xlrd
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import is_timedelta_format
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from whodunit_core.reading import limits
from whodunit_core.reading.cells import HeaderRow, ReadOptions, Row
from whodunit_core.reading.grid import OPENING_ROWS, Grid, gather, unreadable_as
from whodunit_core.reading.source_types import (
    EXACT_WHOLE,
    CellType,
    SourceType,
    mixed_type,
    spell_durations,
)
from whodunit_core.records.errors import InputError
from whodunit_core.records.wording import listed, quoted
from whodunit_core.runtime.threads import checkpoint

_TYPES: tuple[CellType, ...] = get_args(CellType)
_BLANK = len(_TYPES)
_PADDED = re.compile("00{1,30}")

# Only control characters: openpyxl has already removed what shields a literal `_x0041_`.
_ESCAPED = re.compile("_x(00[01][0-9A-Fa-f])_")

XML_CHUNK_BYTES = 2**16

_ITEM_ENDS = (b"row>", b"si>")


class SheetCell(NamedTuple):
    position: int
    value: Any
    number_format: str
    is_formula: bool = False


Sheet = Callable[[], Iterator[tuple[int, list[SheetCell]]]]
"""Gives each line's number and the cells that hold something."""


def _read_sheets(sheets: Mapping[str, Sheet], name: str, header_row: HeaderRow) -> Grid:
    """Read the first sheet that holds a table, passing over a cover or notes."""
    if not sheets:
        raise InputError(f"{name} has no visible sheet. Unhide the one that holds the table.")
    title = next(chain((title for title in sheets if _holds_table(sheets[title])), sheets))
    opening = islice(_Speller(name).rows(sheets[title]), OPENING_ROWS)
    width = max((len(cells) for _, cells in opening), default=0)
    speller = _Speller(name)
    rows = speller.rows(sheets[title])
    padded = ((line, cells + [""] * (width - len(cells))) for line, cells in rows)
    reading = f"Read as an Excel workbook, from the sheet {quoted(title)}."
    grid = speller.with_types(gather(padded, name, reading, header_row))
    notices = [*grid.notices, *speller.formula_notices(grid.headers)]
    if others := [other for other in sheets if other != title]:
        notices.append(
            f"Only the sheet {quoted(title)} was read, not {listed(others)}. "
            "To audit another, move it to the front."
        )
    return replace(grid, notices=tuple(notices))


def _holds_table(sheet: Sheet) -> bool:
    opening = islice((cells for _, cells in sheet() if cells), OPENING_ROWS)
    return sum(len(cells) > 1 for cells in opening) > limits.MIN_CLASS_ROWS


class _Speller:
    """Turns a sheet's cells into text, and remembers what they were."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._types: list[tuple[int, bytearray]] = []
        self._formats: dict[tuple[int, CellType], str] = {}
        self._formulas: Counter[tuple[int, bool | None]] = Counter()

    def rows(self, sheet: Sheet) -> Iterator[Row]:
        characters = 0
        for line, cells in sheet():
            self._formulas.update(
                (cell.position, None if cell.value is None else cell.value == 0)
                for cell in cells
                if cell.is_formula
            )
            spelled = [(cell, *_spell(cell)) for cell in cells if cell.value not in (None, "")]
            if not any(text.strip() for _, _, text in spelled):
                continue
            width = max(cell.position for cell, _, _ in spelled) + 1
            # One stored string can fill any number of cells, so the file's size is no bound.
            characters += sum(len(text) for _, _, text in spelled)
            limits.check_unpacked_size(characters, self._name)
            limits.check_shape(0, width, self._name)
            texts, types = [""] * width, bytearray([_BLANK]) * width
            for cell, kind, text in spelled:
                texts[cell.position], types[cell.position] = text, _TYPES.index(kind)
                self._formats.setdefault((cell.position, kind), cell.number_format)
            self._types.append((line, types))
            yield line, texts

    def with_types(self, grid: Grid) -> Grid:
        width, blank = len(grid.headers), bytes([_BLANK])
        body = (types for line, types in self._types if line > (grid.header_line or 0))
        joined = b"".join(types[:width].ljust(width, blank) for types in body)
        codes = np.frombuffer(joined, np.uint8).reshape(-1, width)
        typed = [self._typed(at, cells, codes[:, at]) for at, cells in enumerate(grid.columns)]
        columns, types = zip(*typed, strict=True)
        return replace(grid, columns=list(columns), types=types)

    def _typed(
        self, position: int, cells: pa.ChunkedArray, codes: np.ndarray
    ) -> tuple[pa.ChunkedArray, SourceType]:
        source = mixed_type({kind: codes == code for code, kind in enumerate(_TYPES)})
        source = replace(source, number_format=self._formats.get((position, source.cell), ""))
        if source.cell != "duration":
            return cells, source
        timed = codes == _TYPES.index("duration")
        texts, unit = spell_durations(cells.filter(timed).cast(pa.float64()).to_numpy())
        return pc.replace_with_mask(cells, pa.array(timed), texts), replace(source, unit=unit)

    def formula_notices(self, headers: list[str]) -> list[str]:
        """A program that writes a formula stores no result with it, or stores 0."""
        counts = self._formulas
        blank = [name for at, name in enumerate(headers) if counts[at, None]]
        zero = [name for at, name in enumerate(headers) if counts[at, True] > 1 > counts[at, False]]
        cure = "Open the workbook in a spreadsheet program, recalculate it and save it."
        faults = (
            (blank, "hold no calculated value, and were read as blank"),
            (zero, "all hold 0, so they may never have been calculated"),
        )
        return [f"Formulas in {listed(names)} {fault}. {cure}" for names, fault in faults if names]


def _spell(cell: SheetCell) -> tuple[CellType, str]:
    value = cell.value
    if isinstance(value, str):
        return "text", value
    if isinstance(value, bool):
        return "boolean", str(value)
    if isinstance(value, int | float):
        if not (abs(value) <= EXACT_WHOLE and value == int(value)):
            return "number", str(value)
        # A format such as 00000 is how a sheet keeps the leading zeros of a code.
        digits = len(cell.number_format) if _PADDED.fullmatch(cell.number_format) else 0
        return "number", str(int(value)).zfill(digits)
    if isinstance(value, datetime.timedelta):
        return "duration", str(value.total_seconds())
    if isinstance(value, datetime.time):
        return "time", str(value)
    return "date", str(value).removesuffix(" 00:00:00")


def read_xls(data: bytes, name: str, options: ReadOptions) -> Grid:
    # An .xlsx with a password is wrapped in the same container as an .xls.
    with unreadable_as("an Excel workbook", name):
        book = xlrd.open_workbook(
            file_contents=data,
            logfile=io.StringIO(),
            encoding_override=options.encoding,
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
        )
        titles = zip(book.sheet_names(), book._sheet_visibility, strict=True)
        sheets = {title: partial(_xls_lines, book, title) for title, hidden in titles if not hidden}
        return _read_sheets(sheets, name, options.header_row)


def _xls_lines(book: Any, title: str) -> Iterator[tuple[int, list[SheetCell]]]:
    try:
        for line, row in enumerate(book.sheet_by_name(title).get_rows(), start=1):
            checkpoint()
            yield (
                line,
                [_xls_cell(book, at, cell) for at, cell in enumerate(row) if cell.value != ""],
            )
    finally:
        book.unload_sheet(title)


def _xls_cell(book: Any, position: int, cell: Any) -> SheetCell:
    value = cell.value
    shown = book.format_map[book.xf_list[cell.xf_index].format_key].format_str or ""
    if cell.ctype == xlrd.XL_CELL_DATE:
        epoch = MAC_EPOCH if book.datemode else WINDOWS_EPOCH
        value = from_excel(value, epoch, timedelta=is_timedelta_format(shown))
    elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
        value = bool(value)
    elif cell.ctype == xlrd.XL_CELL_ERROR:
        value = xlrd.error_text_from_code[value]
    return SheetCell(position, value, shown)


def read_xlsx(data: bytes, name: str, options: ReadOptions) -> Grid:
    # Its warnings are about styles and extensions, which are not read.
    warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")
    with unreadable_as("an Excel workbook", name):
        # What `openpyxl.load_workbook` does, but through an archive that measures each part.
        reader = ExcelReader(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        reader.archive = _MeasuredArchive(data, name)
        reader.read()
        visible = [sheet for sheet in reader.wb.worksheets if sheet.sheet_state == "visible"]
        sheets = {sheet.title: partial(_xlsx_lines, sheet) for sheet in visible}
        return _read_sheets(sheets, name, options.header_row)


def _xlsx_lines(sheet: Any) -> Iterator[tuple[int, list[SheetCell]]]:
    """Not `iter_rows`, which pads each row out to its last formatted cell, 16,384 columns away."""
    with sheet._get_source() as source:
        for line, cells in _SheetParser(source, sheet).parse():
            checkpoint()
            yield line, [cell for cell in cells if cell.value is not None or cell.is_formula]


class _SheetParser(WorkSheetParser):
    def __init__(self, source: Any, sheet: Any) -> None:
        book = sheet.parent
        formats = book._date_formats, book._timedelta_formats
        super().__init__(source, sheet._shared_strings, True, book.epoch, *formats)
        self._format_of = cache(
            lambda style: ReadOnlyCell(sheet, 1, 1, None, style_id=style or 0).number_format
        )

    def parse_cell(self, element: Any) -> SheetCell:
        cell = super().parse_cell(element)
        value = cell["value"]
        if isinstance(value, str):
            value = _ESCAPED.sub(lambda code: chr(int(code[1], 16)), value)
        elif value is None and element.get("t") == "str":
            value = ""  # A formula whose result is an empty text has been calculated.
        is_formula = element.find(FORMULA_TAG) is not None
        return SheetCell(cell["column"] - 1, value, self._format_of(cell["style_id"]), is_formula)


class _MeasuredArchive(ZipFile):
    """An .xlsx file, whose parts are measured before they are parsed.

    Parsed XML takes tens of times its own size. Rows and stored strings are parsed one at a time
    and let go; all else is held whole, so it is the run between two of them that must be short.
    """

    def __init__(self, data: bytes, name: str) -> None:
        super().__init__(io.BytesIO(data))
        self._name = name
        self._measured: set[ZipInfo] = set()
        limits.check_unpacked_size(
            sum(part.file_size for part in self.infolist()), name, limits.most_unpacked(len(data))
        )

    def open(self, name: str | ZipInfo, *arguments: Any, **options: Any) -> IO[bytes]:
        part = name if isinstance(name, ZipInfo) else self.getinfo(name)
        if part not in self._measured:
            self._measure(part)
            self._measured.add(part)
        return super().open(part, *arguments, **options)

    def _measure(self, part: ZipInfo) -> None:
        """Reading to the end also checks the part's stated size, through its checksum."""
        if part.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise BadZipFile("Other methods unpack without a bound.")
        if part.filename.endswith("sharedStrings.xml"):
            limits.check_unpacked_size(
                part.file_size, f"The text of {self._name}", limits.MAX_WORKBOOK_TEXT_BYTES
            )
        size = tags = 0
        with super().open(part) as file:
            while chunk := file.read(XML_CHUNK_BYTES):
                checkpoint()
                if any(end in chunk for end in _ITEM_ENDS):
                    size = tags = 0
                    continue
                size, tags = size + len(chunk), tags + chunk.count(b"<")
                if size > limits.MAX_WORKBOOK_RUN_BYTES or tags > limits.MAX_WORKBOOK_RUN_TAGS:
                    raise InputError(
                        f"One row of {self._name}, or its formatting, unpacks to more than "
                        f"{limits.megabytes(limits.MAX_WORKBOOK_RUN_BYTES)} or "
                        f"{limits.MAX_WORKBOOK_RUN_TAGS:,} XML tags, the limit. Save the table "
                        "as CSV."
                    )
