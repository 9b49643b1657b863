"""Writing a table as CSV or xlsx, so that no cell is run as a formula."""

import codecs
import io
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime, time
from functools import cache
from typing import IO, Any, Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter

from whodunit_core.reading.source_types import SECONDS_IN, CellType, SourceType
from whodunit_core.records.errors import InputError
from whodunit_core.runtime import checkpoint, side_by_side
from whodunit_core.storage.frames import TEXT, arrow_column

FileFormat = Literal["csv", "xlsx"]

CELLS_A_CHUNK = 500_000
XLSX_ROWS = 1_048_575
XLSX_CELL_LENGTH = 32_767

_GAP = r"[ \x{A0}\x{202F}]"
_DIGITS = rf"(?:\d{{1,3}}(?:(?:[.,'’]|{_GAP})\d{{2,3}})+|\d+)(?:[.,]\d*)?|[.,]\d+"
_SIGNED_NUMBER = (
    rf"[+\-]{_GAP}?(?:\p{{Sc}}{_GAP}?)?(?:{_DIGITS})(?:[eE][+\-]?\d+)?{_GAP}?[%\p{{Sc}}]?"
)
_PHONE_NUMBER = r"\+(?:[ ()./\-]*\d){7,}"
_SIGNS_ALONE = r"[+\-]+"

_FORMULA = r"^(?:\s*[=+\-@]|[\t\r])"
# None of these can name a cell, a function or a program.
_HARMLESS = rf"^ *(?:{_SIGNED_NUMBER}|{_PHONE_NUMBER}|{_SIGNS_ALONE}) *$"
# A spreadsheet that expects semicolons or tabs starts a cell there, or at a line break, and takes
# no notice of quotes that began before it.
_FORMULA_WITHIN = r'([;\t\r\n])([ "]*[=+\-@])'

# Shown by a spreadsheet just as it was typed: no leading or trailing zero, and few enough digits.
_PLAIN_NUMBER = r"^(?:0|-?[1-9]\d{0,10}|-?(?:0|[1-9]\d{0,6})\.\d{0,3}[1-9])?$"
_TOO_LONG = re.compile(r"-?[1-9]\d{15,}")
_PADDED = re.compile(r"0\d+")
_ZEROS = re.compile("00+")
_FIRST_DAY = datetime(1900, 3, 1)
"""Spreadsheets disagree about the days before it."""


@dataclass(frozen=True, eq=False)
class Sheet:
    """A frame to export, under `headers`, which may repeat or be blank as the user's did."""

    frame: pd.DataFrame
    headers: tuple[str, ...]
    types: Mapping[str, SourceType] = field(default_factory=dict)
    """Of the columns that came from a typed file. The frame is then indexed by `whodunit_row`."""

    def __len__(self) -> int:
        return len(self.frame)

    def to_bytes(self, file_format: FileFormat = "csv", *, exact_cells: bool = False) -> bytes:
        """For a download. Excel garbles the accents of a CSV file that has no byte-order mark."""
        file = io.BytesIO()
        if file_format == "xlsx":
            self.write_xlsx(file)
            return file.getvalue()
        self.write_csv(file, exact_cells=exact_cells)
        text = file.getvalue()
        return text if exact_cells or text.isascii() else codecs.BOM_UTF8 + text

    def write_csv(self, file: IO[bytes], *, exact_cells: bool = False) -> None:
        """Unless `exact_cells`, text that a spreadsheet would run gets an apostrophe."""

        def fields(column: pa.Array) -> pa.Array:
            text = _as_text(column)
            if pa.types.is_primitive(column.type):
                return text
            return _quoted(text if exact_cells else _guarded(text))

        def lines(rows: slice) -> bytes:
            checkpoint()
            chunk = self.frame.iloc[rows]
            columns = [arrow_column(column).combine_chunks() for _, column in chunk.items()]
            joined = pc.binary_join_element_wise(*map(fields, columns), _text(","))
            return "\n".join([*joined.to_pylist(), ""]).encode()

        file.write(",".join(fields(pa.array(self.headers, TEXT)).to_pylist()).encode() + b"\n")
        file.writelines(side_by_side(lines, self._chunks()))

    def xlsx_problem(self) -> str | None:
        """Why this sheet does not fit in a workbook, if it does not."""
        if len(self) > XLSX_ROWS:
            return f"An xlsx sheet holds {XLSX_ROWS:,} rows, and this has {len(self):,}. Use CSV."
        for header, (_, column) in zip(self.headers, self.frame.items(), strict=True):
            is_text = pd.api.types.is_string_dtype(column.dtype) and column.notna().any()
            longest = max(len(header), int(column.str.len().max()) if is_text else 0)
            if longest > XLSX_CELL_LENGTH:
                return (
                    f"An xlsx cell holds {XLSX_CELL_LENGTH:,} characters, and one in the column "
                    f"{header[:80]!r} has {longest:,}. Use CSV."
                )
        return None

    def write_xlsx(self, file: IO[bytes]) -> None:
        """Text is stored as text, which a spreadsheet never runs, so it needs no apostrophe."""
        if problem := self.xlsx_problem():
            raise InputError(problem)
        types = [self.types.get(name) or _guessed_type(cells) for name, cells in self.frame.items()]
        with _cell_writer(file) as write:
            for position, header in enumerate(self.headers):
                write(0, position, header)
            for rows in self._chunks():
                chunk = self.frame.iloc[rows]
                columns = map(_values_of, (column for _, column in chunk.items()), types)
                for row, line in enumerate(zip(*columns, strict=True), rows.start + 1):
                    checkpoint()
                    for position, value in enumerate(line):
                        write(row, position, value)

    def _chunks(self) -> list[slice]:
        rows = max(1, CELLS_A_CHUNK // len(self.headers))
        return [slice(start, start + rows) for start in range(0, len(self), rows)]


def _text(value: str) -> pa.Scalar:
    return pa.scalar(value, TEXT)


def _as_text(column: pa.Array) -> pa.Array:
    if pa.types.is_boolean(column.type):
        column = pc.if_else(column, "True", "False")
    return column.cast(TEXT).fill_null("")


def _may_hold(text: pa.Array, characters: bytes) -> bool:
    """One scan of all the cells' bytes, which spares most columns a pattern for each cell."""
    cells = bytes(text.buffers()[2] or b"")
    return any(character in cells for character in characters)


def _quoted(text: pa.Array) -> pa.Array:
    """Arrow's CSV writer would quote every cell, and that of pandas is several times slower."""
    if not _may_hold(text, b'",\r\n'):
        return text
    special = pc.match_substring_regex(text, '[",\r\n]')
    doubled, quote = pc.replace_substring(text, '"', '""'), _text('"')
    return pc.if_else(special, pc.binary_join_element_wise(quote, doubled, quote, _text("")), text)


def _guarded(text: pa.Array) -> pa.Array:
    """Put an apostrophe wherever a formula could start."""
    if not _may_hold(text, b"=+-@\t\r"):
        return text
    if pc.match_substring_regex(text, _FORMULA_WITHIN).true_count:
        text = pc.replace_substring_regex(text, _FORMULA_WITHIN, r"\1'\2")
    risky = pc.match_substring_regex(text, _FORMULA)
    if not risky.true_count:
        return text
    risky = pc.and_not(risky, pc.match_substring_regex(text, _HARMLESS))
    return pc.if_else(risky, pc.binary_join_element_wise(_text("'"), text, _text("")), text)


class _Formatted(NamedTuple):
    value: float | datetime | time
    number_format: str


@contextmanager
def _cell_writer(file: IO[bytes]) -> Iterator[Callable[[int, int, Any], None]]:
    """Yields a function of a row, a column and a value. Rows must be written in order."""
    with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as workbook:
        page = workbook.add_worksheet()
        page.freeze_panes(1, 0)
        page.set_column(0, page.xls_colmax - 1, 12)  # A narrower column shows a date as ####.
        style = cache(lambda number_format: workbook.add_format({"num_format": number_format}))

        def write(row: int, column: int, value: Any) -> None:
            if isinstance(value, _Formatted):
                page.write(row, column, value.value, style(value.number_format))
            elif not isinstance(value, str):
                page.write(row, column, value)
            elif value.startswith("<r>") and value.endswith("</r>"):
                # XlsxWriter takes such a string for its own markup and would not escape it.
                page.write_rich_string(row, column, value[0], value[1], value[2:])
            elif value:
                page.write_string(row, column, value)

        yield write


def _guessed_type(column: pd.Series) -> SourceType | None:
    """Text with no type of its own is stored as numbers if each would still read as typed."""
    cells = arrow_column(column)
    if pa.types.is_primitive(cells.type):
        return None
    is_plain = pc.all(pc.match_substring_regex(cells.cast(TEXT), _PLAIN_NUMBER)).as_py()
    return SourceType("number") if is_plain else None


def _values_of(column: pd.Series, source: SourceType | None) -> list[Any]:
    """What to write for each cell. `column` is indexed by `whodunit_row` if it has a `source`."""
    cells = arrow_column(column)
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_finite(cells), cells, None)
    values = cells.to_pylist()
    if source is not None:
        for kind in {source.cell, *source.others} - {"text"}:
            for position in np.flatnonzero(source.rows_of(kind, column.index)):
                with suppress(ValueError):  # What a sheet cannot hold exactly stays text.
                    values[position] = _typed(values[position] or "", kind, source)
    return values


def _typed(text: str, kind: CellType, source: SourceType) -> Any:
    shown = source.number_format if kind == source.cell else ""
    shown = "" if shown == "General" else shown
    if kind == "boolean":
        return {"True": True, "False": False}.get(text, text)
    if kind == "time":
        return _Formatted(_unzoned(time.fromisoformat(text)), shown or "hh:mm:ss")
    if kind == "date":
        moment = _unzoned(datetime.fromisoformat(text))
        usual = "yyyy-mm-dd" if moment.time() == time() else "yyyy-mm-dd hh:mm:ss"
        return _Formatted(moment, shown or usual) if moment >= _FIRST_DAY else text
    if not np.isfinite(number := float(text)) or _TOO_LONG.fullmatch(text):
        return text
    if kind == "duration":
        days = number * SECONDS_IN[source.unit] / SECONDS_IN["days"]
        return _Formatted(days, shown or "[h]:mm:ss")
    if _PADDED.fullmatch(text) or (_ZEROS.fullmatch(shown) and text.isdigit()):
        return _Formatted(number, "0" * len(text))
    return _Formatted(number, shown) if shown and not _ZEROS.fullmatch(shown) else number


def _unzoned(moment: Any) -> Any:
    if moment.tzinfo is not None:
        raise ValueError("A sheet has no time zones.")
    return moment
