"""What each number in a row should be, going by the rest of the row.

Numbers are put on some scale, and categories become marks. The inverse of their covariance then
holds every column's linear regression on all the others at once. It is fitted twice, the second
time without the rows that fitted worst, so that bad rows do not bend it towards themselves.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.suspicion.design import commonest, evenly
from whodunit_core.table.dataset import Dataset

NUMBERS_AT_ONCE, MOST_MARKS, LEVELS = 64, 192, 12
ROWS_A_PREDICTOR = 8
TRIMMED = 0.1
"""Without it, `benchmarks.detection` loses a little of "bad-cells"."""
RIDGE = 1e-3


def number_groups(dataset: Dataset) -> Iterator[Ints]:
    """The numeric columns, in runs that are short enough to be fitted together."""
    sample = dataset.amounts[evenly(len(dataset))]
    varied = np.fmax.reduce(sample) > np.fmin.reduce(sample)
    numbers = np.flatnonzero(~dataset.is_category & varied)
    size = int(np.clip(len(dataset) // ROWS_A_PREDICTOR, 2, NUMBERS_AT_ONCE))
    if len(numbers):
        yield from np.array_split(numbers, -(-len(numbers) // size))


@dataclass(frozen=True, eq=False)
class Regression:
    """Of each standardised number on the others, on which are blank, and on the categories."""

    mark_columns: Ints
    mark_levels: Floats
    """NaN marks a blank."""
    centre: Floats
    to_residuals: Floats
    noise: Floats
    """The usual size of each number's residual."""

    @classmethod
    def fit(cls, numbers: Floats, values: Floats, is_category: Bools) -> "Regression":
        """`numbers` are standardised columns of the rows whose cells are `values`."""
        marks = [(at, np.nan) for at in np.flatnonzero(np.isnan(values).any(axis=0))] + [
            (at, level)
            for at in np.flatnonzero(is_category)
            for level in commonest(values[:, at], LEVELS)
        ]
        marks = marks[: min(len(values) // ROWS_A_PREDICTOR, MOST_MARKS)]
        columns, levels = np.array([at for at, _ in marks], int), np.array([v for _, v in marks])
        points, count = _points(numbers, values, columns, levels), numbers.shape[1]
        ridge = np.where(np.arange(points.shape[1]) < count, RIDGE, 2 / len(points))
        kept = np.ones(len(points), bool)
        for _ in range(2):
            centre = points[kept].mean(axis=0)
            centred = points - centre
            precision = np.linalg.inv(centred[kept].T @ centred[kept] / kept.sum() + np.diag(ridge))
            to_residuals = precision[:, :count] / precision.diagonal()[:count]
            residuals = np.where(np.isnan(numbers), 0.0, centred @ to_residuals)
            # All rows count towards the noise: trimming must not make a rare value impossible.
            known = (~np.isnan(numbers)).sum(axis=0).clip(1)
            noise = np.maximum(1.25 * np.abs(residuals).sum(axis=0) / known, np.sqrt(RIDGE))
            worst = np.abs(residuals / noise * (noise < 0.5)).max(axis=1)
            kept = worst <= np.quantile(worst, 1 - TRIMMED)
        return cls(columns, levels, centre, to_residuals, noise)

    def residuals(self, numbers: Floats, values: Floats) -> Floats:
        """Each number less what the rest of its row points to; zero for a blank."""
        points = _points(numbers, values, self.mark_columns, self.mark_levels)
        return np.where(np.isnan(numbers), 0.0, (points - self.centre) @ self.to_residuals)


def _points(numbers: Floats, values: Floats, columns: Ints, levels: Floats) -> Floats:
    cells = values[:, columns]
    marks = np.where(np.isnan(levels), np.isnan(cells), cells == levels)
    return np.hstack([np.nan_to_num(numbers), marks])
