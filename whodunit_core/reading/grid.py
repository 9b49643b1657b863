"""Rows of text, from a CSV file or a sheet, gathered into columns under their header."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from statistics import median_high

import pyarrow as pa
import pyarrow.compute as pc

from whodunit_core.reading import limits
from whodunit_core.reading.cells import HeaderRow, Row
from whodunit_core.reading.source_types import SourceType
from whodunit_core.records.errors import CancelledError, InputError
from whodunit_core.records.wording import counted, quoted
from whodunit_core.runtime.threads import checkpoint

BATCH_CELLS = 50_000
SHOWN_ROWS = 10
LONGEST_CAUSE = 150
OPENING_ROWS = 100

_NUMBER = re.compile(r"\s*[-+$€£]?\d[\d.,]*%?\s*")
_NO_HEADER = "set the header row to none (--header-row none)"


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


@contextmanager
def unreadable_as(what: str, name: str) -> Iterator[None]:
    """Readers of binary formats fail on a damaged file with exceptions of every class."""
    try:
        yield
    except (CancelledError, InputError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error.__cause__, InputError):  # openpyxl wraps it in a message of its own.
            raise error.__cause__ from None
        cause = str(error)[:LONGEST_CAUSE].rstrip(".") or type(error).__name__
        advice = (
            "Choose its encoding (--encoding)."
            if "encoding" in cause or isinstance(error, UnicodeError)
            else "It may be cut short, damaged or protected by a password. Save it as CSV, or use "
            "another copy."
        )
        raise InputError(f"{name} cannot be read as {what} ({cause}). {advice}") from error


def gather(
    rows: Iterable[Row], name: str, reading: str, header_row: HeaderRow, *, lines: int | None = None
) -> Grid:
    """Find the header and collect what follows.

    `lines` is the length of a text file, which is held to the limits before its rows are read.
    """
    filled_rows = (row for row in rows if "".join(row[1]).strip())
    opening = list(islice(filled_rows, OPENING_ROWS))
    if not opening:
        raise InputError(f"{name} is empty. It needs a header, and a row for each decision.")
    line, headers, notices = _find_header(opening, header_row, name)
    rest = [row for row in opening if row[0] > (line or 0)]
    first_rows = [cells for _, cells in rest] or [headers]
    if lines is not None:
        headers = _without_padding(headers, first_rows)
    limits.check_shape(lines - rest[0][0] + 1 if lines and rest else 0, len(headers), name)

    usual_length = median_high(map(len, first_rows))
    columns, short = _collect(chain(rest, filled_rows), len(headers), usual_length, name)
    if short:
        notices.append(
            f"{counted(len(short), 'row')} had fewer cells than the header, first on line "
            f"{short[0]:,}. The missing cells at the end were read as blank."
        )
    return Grid(headers, columns, reading, tuple(notices), (), line, tuple(opening[:SHOWN_ROWS]))


def _collect(
    rows: Iterator[Row], width: int, usual_length: int, name: str
) -> tuple[list[pa.ChunkedArray], list[int]]:
    """The columns, and the lines of short rows. In batches, so that few Python strings live."""
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    row_count, short, padded = 0, [], None
    while True:
        checkpoint()
        batch: list[str] = []
        for line, cells in islice(rows, max(BATCH_CELLS // width, 200)):
            if len(cells) == width:
                batch += cells
            elif len(cells) < width:
                short.append(line)
                batch += cells + [""] * (width - len(cells))
            elif "".join(cells[width:]).strip():
                raise _too_long(line, cells, width, name)
            else:
                if len(cells) != usual_length and cells[width - 1].strip():
                    padded = padded or (line, cells)
                batch += cells[:width]
        if not batch:
            break
        row_count += len(batch) // width
        limits.check_shape(row_count, width, name)
        for position, column in enumerate(chunks):
            column.append(pa.array(batch[position::width], pa.large_string()))
    columns = [pa.chunked_array(column, pa.large_string()) for column in chunks]
    # An extra blank cell is harmless, unless it could be the last column's, pushed along.
    if padded and pc.any(pc.equal(pc.utf8_trim_whitespace(columns[-1]), "")).as_py():
        raise _too_long(*padded, width, name)
    return columns, short


def _too_long(line: int, cells: list[str], width: int, name: str) -> InputError:
    return InputError(
        f"Line {line:,} of {name} has {len(cells):,} cells, but the header names {width:,}. Put "
        "quotes round a cell that holds the separator, remove the extra cell, give its column a "
        "name, or choose another header row (--header-row)."
    )


def _without_padding(headers: list[str], rows: list[list[str]]) -> list[str]:
    """Drop nameless, empty columns at the end, so that a row that spills into one is refused."""
    width = len(headers)
    while width > 1 and not headers[width - 1].strip():
        if sum(bool("".join(row[width - 1 : width]).strip()) for row in rows) > len(rows) / 2:
            break
        width -= 1
    return headers[:width]


def _find_header(
    opening: list[Row], chosen: HeaderRow, name: str
) -> tuple[int | None, list[str], list[str]]:
    """Its line, its names and any notices. `opening` holds the first rows that are not blank."""
    rows = [cells for _, cells in opening]
    if chosen == "none":
        width = median_high(map(len, rows))
        return None, [f"column {position + 1}" for position in range(width)], []
    lines = [line for line, _ in opening]
    if chosen and chosen not in lines:
        raise InputError(
            f"Line {chosen:,} of {name} cannot be the header row: it is blank, or not among the "
            f"first {len(lines)} rows. Lines are counted from 1, blank ones included."
        )
    position = lines.index(chosen) if chosen else _header_position(rows)
    line, notices = lines[position], []
    if position:
        title = " ".join(" ".join(rows[0]).split())
        notices.append(
            f"The header is on line {line}; what stands above it ({quoted(title)}) was skipped."
        )
    if not chosen and _count_numbers(rows[position]) > len(rows[position]) / 4:
        notices.append(
            f"Line {line} was read as the header, but holds numbers. If it is a row of data, "
            f"{_NO_HEADER}."
        )
    return line, rows[position], notices


def header_advice(opening: Sequence[Row], header_line: int | None, wanted: str) -> str:
    """For a column that is missing: how to choose another header row, if that looks the cause."""
    rows = dict(opening)
    lines = [line for line, cells in opening if wanted in map(str.strip, cells)]
    if len(lines) == 1 and lines[0] != header_line:
        return (
            f"Line {lines[0]} holds that name: if it is the header, choose it as the header row "
            f"(--header-row {lines[0]})."
        )
    if header_line and header_line in rows:
        below = [cells for line, cells in opening if line > header_line]
        if _is_data(rows[header_line], below):
            return (
                f"If line {header_line} is a row of data, {_NO_HEADER}; the columns are "
                "then called 'column 1', 'column 2' and so on."
            )
    return ""


def _header_position(rows: list[list[str]]) -> int:
    """The first row that is about as full as the others. Sparser ones above it are a title."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = median_high(filled)
    full = next(i for i, count in enumerate(filled) if count >= usual or count > max(2, usual / 2))
    if full and filled[full - 1] > 1 and _count_numbers(rows[full]):
        return full - 1  # The full row is data, under a header with many blank names.
    # A title of several cells gives way to a fuller row of names. A header that only leaves its
    # first cell blank, above an index, does not.
    for fuller in range(full + 1, len(rows) - 1):
        if filled[fuller] >= usual:
            gaps = filled[fuller] - filled[full] - (not rows[full][0].strip())
            titled = gaps > 0 and not _is_data(rows[fuller], rows[fuller + 1 :])
            return fuller if titled and filled[full] < usual else full
    return full


def _is_data(row: list[str], below: list[list[str]]) -> bool:
    """Names are no numbers, and do not come again in their own columns."""
    pairs = (pair for other in below if other != row for pair in zip(row, other, strict=False))
    return bool(_count_numbers(row)) or any(cell == other for cell, other in pairs if cell.strip())


def _count_numbers(cells: list[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
