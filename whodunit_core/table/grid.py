"""Rows of text, from a CSV file or a sheet, gathered into columns under their header."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from statistics import median_high

import pyarrow as pa

from whodunit_core.errors import InputError
from whodunit_core.runtime import checkpoint
from whodunit_core.table import limits
from whodunit_core.table.wording import counted, quoted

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


def gather(rows: Iterable[Row], name: str, reading: str, *, lines: int = 0) -> Grid:
    """Find the header and collect what follows. `lines`, if known, lets a limit refuse early."""
    filled_rows = (row for row in rows if "".join(row[1]).strip())
    opening = list(islice(filled_rows, OPENING_ROWS))
    if not opening:
        raise InputError(f"{name} is empty. It needs a header, and a row for each decision.")
    start = _header_position([cells for _, cells in opening])
    header_line, headers = opening[start]
    limits.check_shape(lines - header_line, len(headers), name)

    body = _Body(len(headers), name)
    columns = body.collect(chain(opening[start + 1 :], filled_rows))
    notices = []
    if start:
        title = " ".join(" ".join(opening[0][1]).split())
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
    return Grid(headers, columns, reading, tuple(notices))


def _header_position(rows: list[list[str]]) -> int:
    """The first row that is about as full as the others. Sparser ones above it are a title."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = median_high(filled)
    full = next(i for i, count in enumerate(filled) if count >= usual or count > max(2, usual / 2))
    if full and filled[full - 1] > 1 and _count_numbers(rows[full]):
        return full - 1  # The full row is data, under a header with many blank names.
    return full


def _count_numbers(cells: list[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)


class _Body:
    """Packs rows into Arrow arrays a batch at a time, so that few Python strings are alive."""

    def __init__(self, width: int, name: str) -> None:
        self.width, self.name = width, name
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
        return [pa.chunked_array(column, pa.large_string()) for column in chunks]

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
            raise InputError(
                f"Line {line:,} of {self.name} has {len(cells):,} cells, but the header has "
                f"{self.width:,}. Put quotes round a cell that holds the separator, remove the "
                "extra cell, or give its column a name."
            )
        return cells[: self.width]
