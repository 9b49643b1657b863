"""The measures of all evidence, put in terms that mean the same in any table.

A forger works under one label, so the rows with the other label show what is normal here. Each
measure is given three ways: as it is; as its *standing* among the other label's rows; and by its
*excess*, which is how far the rows that stand highest in it have this row's label more often than
their cells explain. An honest table has odd rows too, but under both labels.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.suspicion.rows.regression import evenly

Rows = slice | Ints

HIGHEST = 0.08
"""The share of rows that count as standing highest in a measure."""
EFFECTIVE_ROWS = 1_500
"""An excess counts for no more rows than this: past it, the linear model's own error would show."""


@dataclass(frozen=True, eq=False)
class Inputs:
    measures: Floats
    """(rows, measures)."""
    labels: Bools
    centre: Floats
    scale: Floats
    excess: Floats
    """(2, measures): for the rows of each label."""

    @classmethod
    def of(cls, measures: Floats, labels: Bools, margin: Floats) -> "Inputs":
        """`margin` holds each row's held-out log odds of the favourable label."""
        some = evenly(len(labels))
        seen, sides, chance = measures[some], labels[some], expit(margin[some])
        centre, scale, excess = np.zeros((3, 2, measures.shape[1]), np.float32)
        highest = seen > np.quantile(seen, 1 - HIGHEST, axis=0)
        tempering = min(1.0, np.sqrt(EFFECTIVE_ROWS / len(seen)))
        surplus = (sides - chance) @ highest / np.sqrt(2 + (chance * (1 - chance)) @ highest)
        for label in (0, 1):
            others = seen[sides != label] if (sides != label).any() else seen
            low, centre[label], high = np.quantile(others, [0.05, 0.5, 0.95], axis=0)
            scale[label] = (high - low) / 3 + 0.2
            excess[label] = np.arcsinh((2 * label - 1) * tempering * surplus / 2)
        return cls(measures, labels, centre, scale, excess)

    def standing(self, rows: Rows) -> Floats:
        return self._standing(self.measures[rows], self.labels[rows].astype(np.intp))

    def at(self, rows: Rows, without: Bools | None = None) -> Floats:
        """(rows, 3 × measures + 2). The measures in `without` are put at their usual values."""
        measures, side = self.measures[rows], self.labels[rows].astype(np.intp)
        if without is not None:
            measures = np.where(without, self.centre[side], measures)
        share = np.log([1 - self.labels.mean(), self.labels.mean()])
        parts = [np.arcsinh(measures / 2), self._standing(measures, side), self.excess[side]]
        return np.column_stack([*parts, side, share[side]]).astype(np.float32)

    def _standing(self, measures: Floats, side: Ints) -> Floats:
        return np.arcsinh((measures - self.centre[side]) / self.scale[side])
