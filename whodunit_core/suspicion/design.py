"""A table as the design matrix that the models of suspicion are fitted on."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.suspicion.cells import commonest

MOST_LEVELS = 32
FARTHEST = 4.0
"""Numbers are clipped at this many standard deviations, so that no outlier decides a chance."""


@dataclass(frozen=True)
class DesignMatrix:
    """Standardised numbers, a mark for each blank, and a mark for each common level."""

    numbers: Ints
    centre: Floats
    spread: Floats
    with_blanks: Ints
    level_columns: Ints
    levels: Floats

    @classmethod
    def fit(cls, values: Floats, is_category: Bools) -> "DesignMatrix":
        numbers = np.flatnonzero(~is_category)
        known = np.ma.masked_invalid(values[:, numbers])
        spread = known.std(axis=0).filled(0.0)
        marks = [
            (column, level)
            for column in np.flatnonzero(is_category)
            for level in commonest(values[:, column], MOST_LEVELS)
        ]
        return cls(
            numbers=numbers,
            centre=known.mean(axis=0).filled(0.0),
            spread=np.where(spread > 0, spread, 1.0),
            with_blanks=np.flatnonzero(np.isnan(values).any(axis=0)),
            level_columns=np.array([column for column, _ in marks], dtype=int),
            levels=np.array([level for _, level in marks]),
        )

    @property
    def columns(self) -> Ints:
        """The column of the table behind each encoded column."""
        return np.concatenate([self.numbers, self.with_blanks, self.level_columns])

    def __call__(self, values: Floats) -> Floats:
        standard = np.nan_to_num((values[:, self.numbers] - self.centre) / self.spread)
        parts = [
            standard.clip(-FARTHEST, FARTHEST),
            np.isnan(values[:, self.with_blanks]),
            values[:, self.level_columns] == self.levels,
        ]
        return np.hstack(parts, dtype=np.float32)


def fit_linear(points: Floats, labels: Bools) -> LogisticRegression:
    return LogisticRegression(C=0.2, tol=1e-3, max_iter=300).fit(points, labels)
