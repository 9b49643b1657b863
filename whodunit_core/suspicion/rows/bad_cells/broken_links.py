"""Rows that break a link which the rest of the table keeps, and the cell that is to blame.

Any of a formula's columns could be the wrong one. The blame goes to the cell whose repair keeps
the most links; then to one that is an outlier anyway, or that the repair makes more ordinary; and,
with nothing to choose between them, to the derived column.
"""

from collections.abc import Mapping

import numpy as np

from whodunit_core.arrays import Floats, Ints
from whodunit_core.runtime import checkpoint
from whodunit_core.suspicion.rows.bad_cells.record import MULTIPLIERS, SWAP, BadCell
from whodunit_core.suspicion.rows.regression import chunks, evenly
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.links.link import Link

CHANCES = {"formula": 0.95, "dummies": 0.95, "bound": 0.7}
"""That a break is a mistake. A bound that nearly always holds may have honest exceptions."""
MOST_BREAKS = 0.1
"""A link that a larger share of the rows break is itself what is wrong."""
SAME_FACTOR = 0.02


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
            expected = {schema.position_of(link.columns[0]): np.nan}
            found |= dict.fromkeys(
                rows.tolist(), BadCell(CHANCES[link.kind], expected, "", str(link))
            )
        else:
            found |= _blamed(dataset, link, rows, outliers)
    return found


def _blamed(
    dataset: Dataset, link: Link, rows: Ints, outliers: Mapping[int, BadCell]
) -> dict[int, BadCell]:
    schema, values, sample = (
        dataset.schema,
        dataset.values[rows],
        dataset.amounts[evenly(len(dataset))],
    )
    columns = [schema.position_of(name) for name in link.columns]
    known = [outliers.get(row) for row in rows.tolist()]
    solved, merit = np.empty((2, len(columns), len(rows)))
    for place, column in enumerate(columns):
        repaired = values.copy()
        solved[place] = repaired[:, column] = _solved(dataset, link, values, column)
        low, centre, high = np.nanquantile(sample[:, column], [0.1, 0.5, 0.9])
        gain = np.abs(values[:, column] - centre) - np.abs(solved[place] - centre)
        merit[place] = np.tanh(gain / ((high - low) or 1.0)) + 0.5 * (place == 0)
        merit[place] += [2 * bool(each and column in each.expected) for each in known]
        merit[place] -= 5 * schema.breaks(repaired).sum(axis=1)
    found = {}
    for at, place in enumerate(np.nan_to_num(merit, nan=-np.inf).argmax(axis=0)):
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
    if link.kind == "formula":
        for factor, slip in MULTIPLIERS:
            if abs(row[column] * factor - value) < SAME_FACTOR * abs(value):
                return {column: value}, slip
        names = dict(zip(columns, link.columns, strict=True))
        for other in set(columns) - {column}:
            swapped = {column: row[other], other: row[column]}
            if not link.broken({name: swapped.get(at, row[at]) for at, name in names.items()}):
                return swapped, SWAP
    return {column: value}, ""
