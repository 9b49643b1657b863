"""Rows of text, from a CSV file or a sheet, gathered into columns under their header."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from statistics import median_high

import pyarrow as pa
import pyarrow.compute as pc

from whodunit_core.errors import InputError
from whodunit_core.reading import limits
from whodunit_core.runtime import checkpoint
from whodunit_core.wording import counted, quoted

Row = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""

OPENING_ROWS = 100
BATCH_CELLS = 50_000

_NUMBER = re.compile(r"\s*[-+$€£]?\d[\d.,]*%?\s*")


@dataclass(frozen=True)
class Grid:
    headers: list[str]
    columns: list[pa.ChunkedArray]
    reading: str
    notices: tuple[str, ...] = ()


Shortcut = Callable[[int, int], list[pa.ChunkedArray] | None]
"""Given the first line and the width of the body, returns it whole if it is regular."""


def gather(
    rows: Iterable[Row],
    name: str,
    reading: str,
    *,
    can_shift: bool,
    shortcut: Shortcut | None = None,
) -> Grid:
    """Find the header and collect what follows.

    Cells `can_shift` where a stray separator would push them along, which no sheet allows.
    """
    filled_rows = (row for row in rows if "".join(row[1]).strip())
    opening = list(islice(filled_rows, OPENING_ROWS))
    if not opening:
        raise InputError(f"{name} is empty. It needs a header, and a row for each decision.")
    start = _header_position([cells for _, cells in opening])
    headers, rest = opening[start][1], opening[start + 1 :]
    first_rows = [cells for _, cells in rest] or [headers]
    if can_shift:
        headers = _without_padding(headers, first_rows)
    limits.check_shape(0, len(headers), name)

    body = _Body(len(headers), median_high(map(len, first_rows)), name)
    columns = shortcut(rest[0][0], len(headers)) if shortcut and rest else None
    columns = columns or body.collect(chain(rest, filled_rows))
    return Grid(headers, columns, reading, _notices(opening[: start + 1], body))


def _notices(top: list[Row], body: "_Body") -> tuple[str, ...]:
    header_line, headers = top[-1]
    notices = []
    if len(top) > 1:
        title = " ".join(" ".join(top[0][1]).split())
        notices.append(
            f"The header is on line {header_line}; what stands above it ({quoted(title)}) "
            "was skipped."
        )
    if body.short_rows:
        notices.append(
            f"{counted(body.short_rows, 'row')} had fewer cells than the header, first on line "
            f"{body.first_short_line:,}. The missing cells at the end were read as blank."
        )
    if _count_numbers(headers) > len(headers) / 4:
        notices.append(
            f"Line {header_line} was read as the header, but holds numbers. If it is a row of "
            "data, add a line of column names above it."
        )
    return tuple(notices)


def _header_position(rows: list[list[str]]) -> int:
    """The first row that is about as full as the others. Sparser ones above it are a title."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = median_high(filled)
    full = next(i for i, count in enumerate(filled) if count >= usual or count > max(2, usual / 2))
    if full and filled[full - 1] > 1 and _count_numbers(rows[full]):
        return full - 1  # The full row is data, under a header with many blank names.
    return full


def _without_padding(headers: list[str], rows: list[list[str]]) -> list[str]:
    """Drop nameless, empty columns at the end, so that a row that spills into one is refused."""
    width = len(headers)
    while width > 1 and not headers[width - 1].strip():
        if sum(bool("".join(row[width - 1 : width]).strip()) for row in rows) > len(rows) / 2:
            break
        width -= 1
    return headers[:width]


def _count_numbers(cells: list[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)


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
            "extra cell, or give its column a name."
        )
