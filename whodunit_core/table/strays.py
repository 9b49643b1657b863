"""Rows that are no decision: totals, units, a repeated header, a note under the table."""

import numpy as np
import pandas as pd

from whodunit_core.reading.text import as_array, clean, is_missing_number, matches
from whodunit_core.records.arrays import Floats
from whodunit_core.table.footers import FEWEST_ROWS, find_footer
from whodunit_core.table.numbers import Numerals, amounts

TOTALS = "a totals row"
REPEATED_HEADER = "a repeat of the header"
UNITS = "a row of units"
NOTE = "a note under the table"
FOOTER = "a summary of the rows above"

LAST_ROWS = 10
GLIMPSE_ROWS = 200

_WORD = r"((grand|sub)[- ]?)?(totals?|totaal|totale|sum|summe|gesamt\w*|average|mean)"
_TOTAL = rf"(?i)\s*{_WORD}[\s:]*"
_CAPTION = rf"(?i)\s*({_WORD}([\s:].*)?|.+ total\s*)"


def find_strays(cells: pd.DataFrame, headers: tuple[str, ...], *, footers: bool) -> dict[int, str]:
    """The position of each stray row, and what it is."""
    strays = {0: UNITS} if _opens_with_units(cells) else {}
    strays |= dict.fromkeys(_repeated_headers(cells, headers), REPEATED_HEADER)
    strays |= dict.fromkeys(_subtotals(cells), TOTALS)
    for position in range(len(cells) - 1, max(len(cells) - LAST_ROWS, 1) - 1, -1):
        found = strays.get(position) or _closing_row(cells, position)
        if not found:
            break
        strays[position] = found
    if footers:
        strays = dict.fromkeys(find_footer(cells, strays), FOOTER) | strays
    return dict(sorted(strays.items()))


def _opens_with_units(cells: pd.DataFrame) -> bool:
    """A first row with no number, and with words above two columns that hold only numbers."""
    if len(cells) <= FEWEST_ROWS:
        return False
    first = clean(as_array(cells.iloc[0]))
    if np.isfinite(Numerals.of(first).read_either(".")).any():
        return False
    numeric = 0
    for position in np.flatnonzero(~is_missing_number(first)):
        below = clean(as_array(cells.iloc[1:GLIMPSE_ROWS, position]))
        values = Numerals.of(below.filter(~is_missing_number(below))).read_either(".")
        numeric += len(values) >= FEWEST_ROWS and bool(np.isfinite(values).all())
        if numeric == 2:
            return True
    return False


def _repeated_headers(cells: pd.DataFrame, headers: tuple[str, ...]) -> list[int]:
    positions = np.arange(len(cells))
    for column, header in zip(cells.columns, headers, strict=True):
        same = cells[column].iloc[positions].str.strip(" \ufeff") == header.strip()
        positions = positions[same.to_numpy()]
        if not len(positions):
            break
    return list(positions.tolist())


def _subtotals(cells: pd.DataFrame) -> list[int]:
    """Rows that open with a word for a total, and are blank where no other row is."""
    named = matches(as_array(cells.iloc[:, 0]), _CAPTION)
    if not named.any():
        return []
    blanks = ((column.str.strip() == "").to_numpy() for _, column in cells.items())
    if any(np.array_equal(blank, named) for blank in blanks):
        return list(np.flatnonzero(named).tolist())
    return []


def _closing_row(cells: pd.DataFrame, position: int) -> str | None:
    row = cells.iloc[position]
    filled = row[row.str.strip() != ""]
    if filled.empty:
        return None
    first = as_array(filled.iloc[:1])
    # In a full row, "Total Energies" is a customer.
    if matches(first, _TOTAL if len(filled) == len(row) else _CAPTION)[0]:
        # In a column where "Total" is a category, other rows say so too.
        earlier = as_array(cells[filled.index[0]].iloc[: max(position - 2, 0)])
        if not matches(earlier, _TOTAL).any():
            return TOTALS
    if len(filled) == 1 and len(row) > 2 and _is_prose(filled.iloc[0]):
        return NOTE if filled.index[0] == row.index[0] else None
    return TOTALS if _adds_up(cells, position, filled) else None


def _is_prose(text: str) -> bool:
    return len(text.split()) > 1 and any(map(str.isalpha, text))


def _adds_up(cells: pd.DataFrame, position: int, filled: pd.Series) -> bool:
    """Whether a row with no caption holds the sums of two columns, or of the one it fills."""
    if position < FEWEST_ROWS:
        return False
    numeric = [name for name, cell in filled.items() if any(map(str.isdigit, cell))]
    sums = 0
    for name in numeric:
        upto = cells[name].iloc[: position + 1]
        glimpse = _known(upto.iloc[-GLIMPSE_ROWS:])
        if len(glimpse) > 2 and glimpse[-1] > glimpse[:-1].max() > 0:
            values = _known(upto)
            sums += bool(np.isclose(values[-1], values[:-1].sum(), rtol=1e-4))
        if sums >= min(2, len(filled)):
            return True
    return False


def _known(cells: pd.Series) -> Floats:
    values = amounts(cells)
    return values[~np.isnan(values)]
