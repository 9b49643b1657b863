"""A workbook's table, whichever format holds its sheets."""

import datetime
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from typing import Any, NamedTuple, get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whodunit_core.errors import InputError
from whodunit_core.reading import limits
from whodunit_core.reading.cells import Row
from whodunit_core.reading.grid import Grid, gather
from whodunit_core.reading.header import OPENING_ROWS
from whodunit_core.reading.options import HeaderRow
from whodunit_core.reading.source_types import CellType, SourceType, mixed_type
from whodunit_core.reading.spelling import EXACT_WHOLE, spell_durations
from whodunit_core.wording import listed, quoted

_TYPES: tuple[CellType, ...] = get_args(CellType)
_BLANK = len(_TYPES)
_PADDED = re.compile("00{1,30}")


class Cell(NamedTuple):
    position: int
    value: Any
    number_format: str
    is_formula: bool = False


Sheet = Callable[[], Iterator[tuple[int, list[Cell]]]]
"""Gives each line's number and the cells that hold something."""


def read_sheets(sheets: Mapping[str, Sheet], name: str, header_row: HeaderRow) -> Grid:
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


def _spell(cell: Cell) -> tuple[CellType, str]:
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
