"""Writing a table as CSV or xlsx, so that no cell is run as a formula."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, Any, Literal

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter

from whodunit_core.errors import InputError
from whodunit_core.runtime import checkpoint
from whodunit_core.storage.formulas import guarded
from whodunit_core.storage.frames import TEXT, arrow_column

FileFormat = Literal["csv", "xlsx"]

CELLS_A_CHUNK = 500_000
XLSX_ROWS = 1_048_575
XLSX_CELL_LENGTH = 32_767

# Shown by a spreadsheet just as it was typed: no leading or trailing zero, and few enough digits.
_PLAIN_NUMBER = r"^(?:0|-?[1-9]\d{0,10}|-?(?:0|[1-9]\d{0,6})\.\d{0,3}[1-9])?$"


@dataclass(frozen=True, eq=False)
class Sheet:
    """A frame to export, under `headers`, which may repeat or be blank as the user's did."""

    frame: pd.DataFrame
    headers: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.frame)

    def to_bytes(self, file_format: FileFormat = "csv", *, exact_cells: bool = False) -> bytes:
        file = io.BytesIO()
        if file_format == "xlsx":
            self.write_xlsx(file)
        else:
            self.write_csv(file, exact_cells=exact_cells)
        return file.getvalue()

    def write_csv(self, file: IO[bytes], *, exact_cells: bool = False) -> None:
        """Unless `exact_cells`, text that a spreadsheet would run gets a leading apostrophe."""

        def fields(column: pa.Array) -> pa.Array:
            text = _as_text(column)
            if not _is_text(column):
                return text
            return _quoted(text if exact_cells else guarded(text))

        file.write(",".join(fields(pa.array(self.headers, TEXT)).to_pylist()).encode() + b"\n")
        for columns in self._chunks():
            lines = pc.binary_join_element_wise(*map(fields, columns), _text(","))
            file.write("\n".join([*lines.to_pylist(), ""]).encode())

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
        numeric = [_holds_plain_numbers(arrow_column(column)) for _, column in self.frame.items()]
        with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as workbook:
            page, row = workbook.add_worksheet(), 0
            page.freeze_panes(1, 0)
            write_text = _text_writer(page)
            for position, header in enumerate(self.headers):
                write_text(0, position, header)
            for columns in self._chunks():
                cells = map(_workbook_cells, columns, numeric)
                for line in zip(*cells, strict=True):
                    checkpoint()
                    row += 1
                    for position, cell in enumerate(line):
                        (write_text if isinstance(cell, str) else page.write)(row, position, cell)

    def _chunks(self) -> Iterator[list[pa.Array]]:
        rows = max(1, CELLS_A_CHUNK // len(self.headers))
        for start in range(0, len(self), rows):
            checkpoint()
            chunk = self.frame.iloc[start : start + rows]
            yield [arrow_column(column).combine_chunks() for _, column in chunk.items()]


def _text(value: str) -> pa.Scalar:
    return pa.scalar(value, TEXT)


def _is_text(column: pa.Array | pa.ChunkedArray) -> bool:
    return not pa.types.is_primitive(column.type)


def _as_text(column: pa.Array) -> pa.Array:
    if pa.types.is_boolean(column.type):
        column = pc.if_else(column, "True", "False")
    return column.cast(TEXT).fill_null("")


def _quoted(text: pa.Array) -> pa.Array:
    """Arrow's CSV writer would quote every cell, and that of pandas is several times slower."""
    special = pc.match_substring_regex(text, '[",\r\n]')
    if not special.true_count:
        return text
    doubled, quote = pc.replace_substring(text, '"', '""'), _text('"')
    return pc.if_else(special, pc.binary_join_element_wise(quote, doubled, quote, _text("")), text)


def _holds_plain_numbers(column: pa.ChunkedArray) -> bool:
    if not _is_text(column):
        return False
    return bool(pc.all(pc.match_substring_regex(column.cast(TEXT), _PLAIN_NUMBER)).as_py())


def _workbook_cells(column: pa.Array, plain_numbers: bool) -> list[Any]:
    if plain_numbers:
        text = column.cast(TEXT)
        column = pc.if_else(pc.equal(text, ""), None, text).cast(pa.float64())
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_finite(column), column, None)
    return column.to_pylist()


def _text_writer(page: Any) -> Callable[[int, int, str], None]:
    def write(row: int, column: int, text: str) -> None:
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter takes such a string for its own markup and would not escape it.
            page.write_rich_string(row, column, text[0], text[1], text[2:])
        elif text:
            page.write_string(row, column, text)

    return write
