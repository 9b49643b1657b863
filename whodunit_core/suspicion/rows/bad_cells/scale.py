"""Residuals on a logarithmic scale, where a slip of the same factor is always the same step."""

from dataclasses import dataclass

import numpy as np

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.suspicion.rows.regression import Regression

FARTHEST = 4.0
"""In standard deviations. A number past this says no more about the rest of its row."""
SIGNED = 0.005
"""A column with a larger share of negative numbers passes smoothly through zero."""


@dataclass(frozen=True, eq=False)
class LogScale:
    """Linear up to each column's knee, and logarithmic from there."""

    knee: Floats
    skips_zero: Bools
    """Among amounts that cannot be negative, zero means "none", and is taken as a blank."""

    @classmethod
    def of(cls, cells: Floats) -> "LogScale":
        signed = (cells < 0).mean(axis=0) > SIGNED
        small, large = np.nanquantile(np.where(cells, np.abs(cells), np.nan), [0.1, 0.85], axis=0)
        return cls(np.where(signed, large, small / 4), ~signed)

    def __call__(self, cells: Floats) -> Floats:
        return np.arcsinh(np.where(self.skips_zero & (cells == 0), np.nan, cells) / self.knee)


@dataclass(frozen=True, eq=False)
class LogRegression:
    columns: Ints
    scale: LogScale
    centre: Floats
    spread: Floats
    regression: Regression

    @classmethod
    def fit(cls, values: Floats, columns: Ints, is_category: Bools) -> "LogRegression":
        scale = LogScale.of(values[:, columns])
        logs = scale(values[:, columns])
        low, centre, high = np.nanquantile(logs, [0.05, 0.5, 0.95], axis=0)
        spread = ((high - low) / 3.3).clip(1e-9)
        tame = ((logs - centre) / spread).clip(-FARTHEST, FARTHEST)
        return cls(columns, scale, centre, spread, Regression.fit(tame, values, is_category))

    @property
    def noise(self) -> Floats:
        return self.regression.noise * self.spread

    def residuals(self, values: Floats) -> Floats:
        """For each of `columns`, the log of its value over the expected one; NaN for a blank."""
        standard = (self.scale(values[:, self.columns]) - self.centre) / self.spread
        tame = standard.clip(-FARTHEST, FARTHEST)
        # One wild cell must not make the others look wrong, and is right if they are as wild.
        alone = self.regression.residuals(tame, values) + standard - tame
        together = self.regression.residuals(standard, values)
        return np.where(np.abs(together) < np.abs(alone), together, alone) * self.spread

    def expected(self, row: Floats) -> Floats:
        logs = self.scale(row[self.columns]) - self.residuals(row[None])[0]
        return np.sinh(logs) * self.scale.knee
