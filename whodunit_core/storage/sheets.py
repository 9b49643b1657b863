"""Writing a table as CSV or xlsx, so that no cell is run as a formula."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import IO, Literal

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whodunit_core.errors import InputError
from whodunit_core.reading.source_types import SourceType
from whodunit_core.runtime import checkpoint, side_by_side
from whodunit_core.storage.formulas import guarded
from whodunit_core.storage.frames import TEXT, arrow_column
from whodunit_core.storage.workbook import cell_writer, guessed_type, values_of

FileFormat = Literal["csv", "xlsx"]

CELLS_A_CHUNK = 500_000
XLSX_ROWS = 1_048_575
XLSX_CELL_LENGTH = 32_767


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
        file = io.BytesIO()
        if file_format == "xlsx":
            self.write_xlsx(file)
        else:
            self.write_csv(file, exact_cells=exact_cells)
        return file.getvalue()

    def write_csv(self, file: IO[bytes], *, exact_cells: bool = False) -> None:
        """Unless `exact_cells`, text that a spreadsheet would run gets an apostrophe."""

        def fields(column: pa.Array) -> pa.Array:
            text = _as_text(column)
            if not _is_text(column):
                return text
            return _quoted(text if exact_cells else guarded(text))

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
        types = [self.types.get(name) or guessed_type(cells) for name, cells in self.frame.items()]
        with cell_writer(file) as write:
            for position, header in enumerate(self.headers):
                write(0, position, header)
            for rows in self._chunks():
                chunk = self.frame.iloc[rows]
                columns = map(values_of, (column for _, column in chunk.items()), types)
                for row, line in enumerate(zip(*columns, strict=True), rows.start + 1):
                    checkpoint()
                    for position, value in enumerate(line):
                        write(row, position, value)

    def _chunks(self) -> list[slice]:
        rows = max(1, CELLS_A_CHUNK // len(self.headers))
        return [slice(start, start + rows) for start in range(0, len(self), rows)]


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
