"""The rows that most resemble one row."""

import numpy as np
import pandas as pd

from whodunit_core.records.arrays import Floats
from whodunit_core.records.errors import InputError
from whodunit_core.table.dataset import Dataset

CHUNK_ROWS = 8_192
SPREAD_ROWS = 50_000


def nearest_rows(dataset: Dataset, row_number: int, count: int = 3) -> pd.DataFrame:
    """The `count` nearest rows of each label, nearest first: whodunit_row, label, distance.

    `label` is True for the favourable outcome. The distance is L1 in standard deviations; another
    category counts as one, and so does a blank beside a number.
    """
    is_row = dataset.row_numbers == row_number
    if not is_row.any():
        raise InputError(f"Row {row_number} is not one of the rows that the audit could use.")
    distance = _distances(dataset, dataset.values[is_row.argmax()])
    nearest = []
    for label in (False, True):
        rows = np.flatnonzero((dataset.labels == label) & ~is_row)
        if len(rows) > count:
            rows = rows[np.argpartition(distance[rows], count)[:count]]
        nearest.append(rows)
    rows = np.concatenate(nearest)
    found = pd.DataFrame(
        {
            "whodunit_row": dataset.row_numbers[rows],
            "label": dataset.labels[rows],
            "distance": distance[rows],
        }
    )
    return found.sort_values(["distance", "whodunit_row"], ignore_index=True)


def _distances(dataset: Dataset, row: Floats) -> Floats:
    sample = dataset.values[:: -(-len(dataset) // SPREAD_ROWS)]
    spread = np.ma.masked_invalid(sample).std(axis=0).filled(0.0)
    weights = 1 / np.where(dataset.is_category | (spread == 0), 1.0, spread)
    largest = np.where(dataset.is_category, 1.0, np.inf)
    distance = np.empty(len(dataset))
    for start in range(0, len(dataset), CHUNK_ROWS):
        values = dataset.values[start : start + CHUNK_ROWS]
        steps = np.minimum(np.abs(values - row), largest)
        np.copyto(steps, 0.0, where=np.isnan(steps))
        blanks = np.count_nonzero(np.isnan(values) != np.isnan(row), axis=1)
        distance[start : start + CHUNK_ROWS] = steps @ weights + blanks
    return distance
