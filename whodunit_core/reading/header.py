"""Which row holds the names of the columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_high

from whodunit_core.errors import InputError
from whodunit_core.reading.cells import Row
from whodunit_core.reading.options import HeaderRow
from whodunit_core.wording import quoted

OPENING_ROWS = 100

_NUMBER = re.compile(r"\s*[-+$€£]?\d[\d.,]*%?\s*")
_NO_HEADER = "set the header row to none (--header-row none)"


@dataclass(frozen=True)
class Header:
    line: int | None
    names: list[str]
    notices: tuple[str, ...] = ()


def find_header(opening: list[Row], chosen: HeaderRow, name: str) -> Header:
    """`opening` holds the first rows that are not blank."""
    rows = [cells for _, cells in opening]
    if chosen == "none":
        width = median_high(map(len, rows))
        return Header(None, [f"column {position + 1}" for position in range(width)])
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
    return Header(line, rows[position], tuple(notices))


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
