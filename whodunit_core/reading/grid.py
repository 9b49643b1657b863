"""Rows of text, from a CSV file or a sheet, gathered into columns under their header."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from statistics import median_high

import pyarrow as pa
import pyarrow.compute as pc

from whodunit_core.errors import InputError
from whodunit_core.reading import limits
from whodunit_core.reading.cells import Row
from whodunit_core.reading.header import OPENING_ROWS, find_header
from whodunit_core.reading.options import HeaderRow
from whodunit_core.reading.source_types import SourceType
from whodunit_core.runtime import checkpoint
from whodunit_core.wording import counted

BATCH_CELLS = 50_000
SHOWN_ROWS = 10


@dataclass(frozen=True)
class Grid:
    """What every format's reader returns. The fields are those of a `Table`."""

    headers: list[str]
    columns: list[pa.ChunkedArray]
    reading: str
    notices: tuple[str, ...] = ()
    types: tuple[SourceType, ...] = ()
    header_line: int | None = None
    opening: tuple[Row, ...] = ()


def gather(
    rows: Iterable[Row], name: str, reading: str, header_row: HeaderRow, *, lines: int | None = None
) -> Grid:
    """Find the header and collect what follows.

    `lines` is the length of a text file, which is held to the limits before its rows are read.
    """
    filled_rows: Iterator[Row] = (row for row in rows if "".join(row[1]).strip())
    opening = list(islice(filled_rows, OPENING_ROWS))
    if not opening:
        raise InputError(f"{name} is empty. It needs a header, and a row for each decision.")
    header = find_header(opening, header_row, name)
    rest = [row for row in opening if row[0] > (header.line or 0)]
    headers, first_rows = header.names, [cells for _, cells in rest] or [header.names]
    if lines is not None:
        headers = _without_padding(headers, first_rows)
    limits.check_shape(lines - rest[0][0] + 1 if lines and rest else 0, len(headers), name)

    body = _Body(len(headers), median_high(map(len, first_rows)), name)
    columns = body.collect(chain(rest, filled_rows))
    notices = (*header.notices, *body.notices())
    return Grid(headers, columns, reading, notices, (), header.line, tuple(opening[:SHOWN_ROWS]))


def _without_padding(headers: list[str], rows: list[list[str]]) -> list[str]:
    """Drop nameless, empty columns at the end, so that a row that spills into one is refused."""
    width = len(headers)
    while width > 1 and not headers[width - 1].strip():
        if sum(bool("".join(row[width - 1 : width]).strip()) for row in rows) > len(rows) / 2:
            break
        width -= 1
    return headers[:width]


class _Body:
    """Packs rows into Arrow arrays a batch at a time, so that few Python strings are alive."""

    def __init__(self, width: int, usual_length: int, name: str) -> None:
        self.width, self.usual_length, self.name = width, usual_length, name
        self.padded: Row | None = None
        self.short_rows = self.first_short_line = 0

    def collect(self, rows: Iterable[Row]) -> list[pa.ChunkedArray]:
        chunks: list[list[pa.Array]] = [[] for _ in range(self.width)]
        row_count = 0
        for cells in self._batches(rows):
            checkpoint()
            row_count += len(cells) // self.width
            limits.check_shape(row_count, self.width, self.name)
            for position, column in enumerate(chunks):
                column.append(pa.array(cells[position :: self.width], pa.large_string()))
        columns = [pa.chunked_array(column, pa.large_string()) for column in chunks]
        # An extra blank cell is harmless, unless it could be the last column's, pushed along.
        if self.padded and pc.any(pc.equal(pc.utf8_trim_whitespace(columns[-1]), "")).as_py():
            raise self._too_long(*self.padded)
        return columns

    def notices(self) -> list[str]:
        if not self.short_rows:
            return []
        return [
            f"{counted(self.short_rows, 'row')} had fewer cells than the header, first on line "
            f"{self.first_short_line:,}. The missing cells at the end were read as blank."
        ]

    def _batches(self, rows: Iterable[Row]) -> Iterator[list[str]]:
        batch: list[str] = []
        size = max(BATCH_CELLS, 200 * self.width)
        for line, cells in rows:
            batch += cells if len(cells) == self.width else self._fitted(line, cells)
            if len(batch) >= size:
                yield batch
                batch = []
        yield batch

    def _fitted(self, line: int, cells: list[str]) -> list[str]:
        if len(cells) < self.width:
            self.short_rows += 1
            self.first_short_line = self.first_short_line or line
            return cells + [""] * (self.width - len(cells))
        if "".join(cells[self.width :]).strip():
            raise self._too_long(line, cells)
        if len(cells) != self.usual_length and cells[self.width - 1].strip():
            self.padded = self.padded or (line, cells)
        return cells[: self.width]

    def _too_long(self, line: int, cells: list[str]) -> InputError:
        return InputError(
            f"Line {line:,} of {self.name} has {len(cells):,} cells, but the header names "
            f"{self.width:,}. Put quotes round a cell that holds the separator, remove the "
            "extra cell, give its column a name, or choose another header row (--header-row)."
        )
