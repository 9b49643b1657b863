"""Cells in an xlsx sheet: under the type that they came with, and never as a formula."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, time
from functools import cache
from typing import IO, Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter

from whodunit_core.reading.source_types import SECONDS_IN, CellType, SourceType
from whodunit_core.storage.frames import TEXT, arrow_column

# Shown by a spreadsheet just as it was typed: no leading or trailing zero, and few enough digits.
_PLAIN_NUMBER = r"^(?:0|-?[1-9]\d{0,10}|-?(?:0|[1-9]\d{0,6})\.\d{0,3}[1-9])?$"
_TOO_LONG = re.compile(r"-?[1-9]\d{15,}")
_PADDED = re.compile(r"0\d+")
_ZEROS = re.compile("00+")
_FIRST_DAY = datetime(1900, 3, 1)
"""Spreadsheets disagree about the days before it."""


class Formatted(NamedTuple):
    value: float | datetime | time
    number_format: str


@contextmanager
def cell_writer(file: IO[bytes]) -> Iterator[Callable[[int, int, Any], None]]:
    """Yields a function of a row, a column and a value. Rows must be written in order."""
    with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as workbook:
        page = workbook.add_worksheet()
        page.freeze_panes(1, 0)
        page.set_column(0, page.xls_colmax - 1, 12)  # A narrower column shows a date as ####.
        style = cache(lambda number_format: workbook.add_format({"num_format": number_format}))

        def write(row: int, column: int, value: Any) -> None:
            if isinstance(value, Formatted):
                page.write(row, column, value.value, style(value.number_format))
            elif not isinstance(value, str):
                page.write(row, column, value)
            elif value.startswith("<r>") and value.endswith("</r>"):
                # XlsxWriter takes such a string for its own markup and would not escape it.
                page.write_rich_string(row, column, value[0], value[1], value[2:])
            elif value:
                page.write_string(row, column, value)

        yield write


def guessed_type(column: pd.Series) -> SourceType | None:
    """Text with no type of its own is stored as numbers if each would still read as typed."""
    cells = arrow_column(column)
    if pa.types.is_primitive(cells.type):
        return None
    is_plain = pc.all(pc.match_substring_regex(cells.cast(TEXT), _PLAIN_NUMBER)).as_py()
    return SourceType("number") if is_plain else None


def values_of(column: pd.Series, source: SourceType | None) -> list[Any]:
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
        return Formatted(_unzoned(time.fromisoformat(text)), shown or "hh:mm:ss")
    if kind == "date":
        moment = _unzoned(datetime.fromisoformat(text))
        usual = "yyyy-mm-dd" if moment.time() == time() else "yyyy-mm-dd hh:mm:ss"
        return Formatted(moment, shown or usual) if moment >= _FIRST_DAY else text
    if not np.isfinite(number := float(text)) or _TOO_LONG.fullmatch(text):
        return text
    if kind == "duration":
        days = number * SECONDS_IN[source.unit] / SECONDS_IN["days"]
        return Formatted(days, shown or "[h]:mm:ss")
    if _PADDED.fullmatch(text) or (_ZEROS.fullmatch(shown) and text.isdigit()):
        return Formatted(number, "0" * len(text))
    return Formatted(number, shown) if shown and not _ZEROS.fullmatch(shown) else number


def _unzoned(moment: Any) -> Any:
    if moment.tzinfo is not None:
        raise ValueError("A sheet has no time zones.")
    return moment
