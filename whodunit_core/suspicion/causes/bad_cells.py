"""The chance that one of a row's cells is wrong: it is an outlier, it is misspelt, or it breaks
a link that the rest of the table keeps.

Any of a formula's columns could be the wrong one. The blame goes to the cell whose repair keeps
the most links; then to one that is an outlier anyway, or that the repair makes more ordinary; and,
with nothing to choose between them, to the derived column.
"""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from whodunit_core.records.arrays import Floats, Ints
from whodunit_core.runtime import checkpoint
from whodunit_core.suspicion.causes.cause import Cause, Reason, SuspectKind
from whodunit_core.suspicion.design import chunks, evenly
from whodunit_core.suspicion.misspellings import find_misspellings
from whodunit_core.suspicion.outliers import DECIMAL_POINT, POWERS, SWAP, BadCell, find_outliers
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.links.link import Link

CHANCES = {"formula": 0.95, "dummies": 0.95, "bound": 0.7}
"""That a break is a mistake. A bound that nearly always holds may have honest exceptions:
`benchmarks.restraint`'s tables have some."""
MOST_BREAKS = 0.1
"""A link that a larger share of the rows break is itself what is wrong (`test_bad_cells.py`)."""
SAME_FACTOR = 0.02


class BadCells(Cause):
    kinds = (SuspectKind("bad cell", "bad cells", "One value may be wrong", "#009E73", "x"),)

    def score(self) -> Floats:
        dataset = self.inquiry.dataset
        outliers = find_outliers(dataset)
        self._cells = find_misspellings(dataset) | outliers | find_breaks(dataset, outliers)
        chance = np.zeros(len(dataset))
        chance[list(self._cells)] = [cell.chance for cell in self._cells.values()]
        return chance

    def reasons(self, rows: Ints) -> Iterator[Reason]:
        return map(self._reason, rows)

    def remark(self, row: int) -> Reason | None:
        return self._reason(row) if row in self._cells else None

    def _reason(self, row: int) -> Reason:
        found, distinct = self._cells[row], self.inquiry.distinct
        features = distinct.dataset.features
        by_name = {
            features[at].name: features[at].show(round(float(value), features[at].decimals))
            for at, value in found.expected.items()
        }
        cells = " and ".join(distinct.cell(distinct.place[row], at) for at in found.expected)
        expected = " and ".join(by_name.values())
        if found.link:
            text = f"The row breaks the link {found.link}, with {cells}."
            text += f" It would keep it with {expected}." if expected else ""
        elif features[min(found.expected)].is_category:
            text = f"{cells} is rare, and may be a misspelling of {expected}."
        elif found.slip:
            text = f"The rest of the row does not fit {cells}, but would fit {expected}."
        else:
            text = f"{cells} is far from the rest of the row, which points to about {expected}."
        return Reason(f"{text} It may be {found.slip}." if found.slip else text, expected=by_name)


def find_breaks(dataset: Dataset, outliers: Mapping[int, BadCell]) -> dict[int, BadCell]:
    """By the row's position."""
    schema, found = dataset.schema, dict[int, BadCell]()
    if not schema.links:
        return found
    broken = np.vstack([schema.breaks(dataset.values[some]) for some in chunks(len(dataset))])
    for link, breaks in zip(schema.links, broken.T, strict=True):
        checkpoint()
        rows = np.array([row for row in np.flatnonzero(breaks).tolist() if row not in found], int)
        if not len(rows) or breaks.mean() > MOST_BREAKS:
            continue
        if link.kind == "dummies":
            at = schema.position_of(link.columns[0])
            dummies = dataset.features[at].frame_columns
            blank = np.any([pd.isna(each.cells) for each in dummies], axis=0)
            rows = rows[~blank[dataset.values[rows, at].astype(int)]]
            cell = BadCell(CHANCES[link.kind], {at: np.nan}, "", str(link))
            found |= dict.fromkeys(rows.tolist(), cell)
        else:
            found |= _blamed(dataset, link, rows, outliers)
    return found


def _blamed(
    dataset: Dataset, link: Link, rows: Ints, outliers: Mapping[int, BadCell]
) -> dict[int, BadCell]:
    schema, values = dataset.schema, dataset.values[rows]
    sample = dataset.amounts[evenly(len(dataset))]
    columns = [schema.position_of(name) for name in link.columns]
    known = [outliers.get(row) for row in rows.tolist()]
    solved, blame = np.empty((2, len(columns), len(rows)))
    for place, column in enumerate(columns):
        repaired = values.copy()
        solved[place] = repaired[:, column] = _solved(dataset, link, values, column)
        low, centre, high = np.nanquantile(sample[:, column], [0.1, 0.5, 0.9])
        gain = np.abs(values[:, column] - centre) - np.abs(solved[place] - centre)
        blame[place] = np.tanh(gain / ((high - low) or 1.0)) + 0.5 * (place == 0)
        blame[place] += [2 * bool(each and column in each.expected) for each in known]
        blame[place] -= 5 * schema.breaks(repaired).sum(axis=1)
    found = {}
    for at, place in enumerate(np.nan_to_num(blame, nan=-np.inf).argmax(axis=0)):
        column, value, outlier = columns[place], solved[place, at], known[at]
        if outlier and outlier.slip and _mends(dataset, values[at], outlier):
            expected, slip = outlier.expected, outlier.slip
        else:
            expected, slip = _explained(link, values[at], columns, column, value)
        chance = max(CHANCES[link.kind], outlier.chance if outlier else 0.0)
        found[int(rows[at])] = BadCell(chance, expected, slip, str(link))
    return found


def _solved(dataset: Dataset, link: Link, values: Floats, column: int) -> Floats:
    """The column's value that closes the link's gap, from Thiele's interpolation through three
    others. That is exact where the column is named once.
    """
    if link.threshold and dataset.features[column].name != link.columns[0]:
        return np.full(len(values), np.nan)
    amounts = dict(zip(dataset.schema.names, dataset.schema.amounts(values).T, strict=True))
    x = values[:, column] + (np.abs(values[:, column]) + 1) * np.array([[0.0], [0.37], [1.3]])
    gap = [link.gap(amounts | {dataset.features[column].name: each}) for each in x]
    with np.errstate(all="ignore"):
        first, second = ((gap[at] - gap[0]) / (x[at] - x[0]) for at in (1, 2))
        root = x[0] - gap[0] / (first - gap[1] * (second - first) / (gap[2] - gap[1]))
    return np.where(np.isfinite(root), root.round(dataset.features[column].decimals), np.nan)


def _mends(dataset: Dataset, row: Floats, repair: BadCell) -> bool:
    repaired = row.copy()
    repaired[list(repair.expected)] = list(repair.expected.values())
    return not dataset.schema.breaks(repaired[None]).any()


def _explained(
    link: Link, row: Floats, columns: list[int], column: int, value: float
) -> tuple[dict[int, float], str]:
    """The repair, and the common slip that it undoes, if any."""
    if link.kind == "formula" and not link.threshold:
        if (np.abs(row[column] * POWERS - value) < SAME_FACTOR * abs(value)).any():
            return {column: value}, DECIMAL_POINT
        names = dict(zip(columns, link.columns, strict=True))
        for other in set(columns) - {column}:
            swapped = {column: row[other], other: row[column]}
            if not link.broken({name: swapped.get(at, row[at]) for at, name in names.items()}):
                return swapped, SWAP
    return {column: value}, ""
