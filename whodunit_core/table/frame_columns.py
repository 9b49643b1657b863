"""The table's columns as the user's own code sees them: in their DataFrame, or by `pd.read_csv`."""

import csv
import io
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from whodunit_core.reading.cells import Table
from whodunit_core.reading.text import as_array, matches, sample
from whodunit_core.records.arrays import Floats, Ints
from whodunit_core.table.schema import FrameColumn

_WHOLE = r"\s*[-+]?\d{1,18}\s*"


class FrameColumns:
    """`rows` are the positions in the table of the dataset's rows."""

    def __init__(self, table: Table, rows: Ints, order: Iterable[str]) -> None:
        self._table, self._rows = table, rows
        self.places = {name: place for place, name in enumerate(dict.fromkeys(order))}
        self._labels = labels_of(table)

    def texts(self, name: str) -> pd.Series:
        return self._table.cells[name].iloc[self._rows]

    def _stored_dtype(self, name: str) -> Any:
        """None where the file stores no type for the whole column."""
        source = self._table.types.get(name)
        if source is None or not (source.dtype or source.cell == "duration"):
            return None
        # The shortest cell is a blank, if there is one, and that turns whole numbers into floats.
        return self._typed(name, np.array([self._table.cells[name].str.len().argmin()])).dtype

    def number(self, name: str) -> FrameColumn:
        dtype = self._stored_dtype(name)
        if dtype is not None and dtype.kind == "m":
            unit = pd.Timedelta(1, self._table.types[name].unit)
            return FrameColumn(name, self._labels[name], self.places[name], dtype, unit=unit)
        if dtype is None:
            cells = as_array(self._table.cells[name])
            whole = matches(sample(cells), _WHOLE).all() and matches(cells.unique(), _WHOLE).all()
            dtype = np.dtype(np.int64 if whole else np.float64)
        elif dtype.kind not in "iuf":
            dtype = np.dtype(np.float64)
        return FrameColumn(name, self._labels[name], self.places[name], dtype)

    def category(self, name: str, values: Floats) -> FrameColumn:
        """Each of the values 0, 1, 2, … stands for the commonest cell of the rows that hold it."""
        spelling, spellings = self._table.cells[name].factorize(sort=True)
        pairs = values.astype(np.int64) * len(spellings) + spelling[self._rows]
        distinct, first, counts = np.unique(pairs, return_index=True, return_counts=True)
        level = distinct // len(spellings)
        commonest = np.lexsort((-counts, level))[np.unique(level, return_index=True)[1]]
        examples = self._rows[first[commonest]]
        if name in self._table.types:
            cells = self._typed(name, examples)
        else:
            cells = _read([["cell"], *([text] for text in spellings)])["cell"]
            cells = cells.iloc[spelling[examples]]
        texts = self._table.cells[name].iloc[examples].array
        return FrameColumn(
            name, self._labels[name], self.places[name], cells.dtype, cells.array, texts
        )

    def cells(self, name: str, same: Ints) -> np.ndarray:
        """The column's typed cells. Rows that are equal in `same` get one spelling."""
        values = np.unique(same, return_inverse=True)[1]
        typed = pd.Series(self.category(name, values.astype(float)).cells)
        return pd.Series(typed.tolist()).to_numpy()[values]

    def _typed(self, name: str, positions: Ints) -> pd.Series:
        table = self._table
        if table.typed is None:
            return table.types[name].restore(table.cells[name].iloc[positions])
        return table.source_column(name).iloc[positions]


def labels_of(table: Table) -> dict[str, Hashable]:
    """What the user's own code calls each column."""
    own = _read([table.headers]) if table.typed is None else table.typed
    return dict(zip(table.cells.columns, own.columns, strict=True))


def _read(rows: Iterable[Iterable[str]]) -> pd.DataFrame:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    return pd.read_csv(io.StringIO(text.getvalue()), skip_blank_lines=False, low_memory=False)
