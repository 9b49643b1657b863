"""Rows of one label that gather just past the boundary, where the other label is expected."""

import numpy as np
from scipy.special import expit, logit

from whodunit_core.arrays import Floats
from whodunit_core.suspicion.rows.forgery.evidence import Evidence
from whodunit_core.suspicion.rows.likeness import NO_ROW
from whodunit_core.suspicion.rows.separation import separation


class Crowd(Evidence):
    name = "crowd"
    title = "A crowd with one outcome"
    help = "How many of the rows most like it share its outcome, and how many would be expected"
    measures = ("excess", "tightness", "learnt", "past the boundary", "doubt")
    cites = 12

    def measure(self) -> list[Floats]:
        rows, matches = self.rows, self.rows.matches
        self.cited, margin = matches.rows, rows.doubt.linear_margin
        self._alike, self._expected, variance = np.zeros((3, len(rows)))
        for others in matches.rows.T:
            present = others != NO_ROW
            chance = present * expit(rows.sign * margin[others])
            self._alike += present & (rows.sign[others] == rows.sign)
            self._expected += chance
            variance += chance * (1 - chance)
        return [
            (self._alike - self._expected) / np.sqrt(1 + variance),
            separation(*matches.background_by_label.T),
            # Trees learn a crowd's label from its other members; a linear model is too stiff to.
            2 * rows.sign * (logit(rows.doubt.by_model[:, 1:].mean(axis=1)) - margin),
            -2 * rows.sign * rows.lean,
            -rows.sign * margin,
        ]

    def reason(self, row: int) -> str:
        if self.values[row, 0] < 1:
            return ""
        return (
            f"It is in a crowd: {self._alike[row]:.0f} of the {(self.cited[row] != NO_ROW).sum()} "
            f"rows most like it are {self.rows.outcome(row)} too, where a linear model expects "
            f"{self._expected[row]:.0f}."
        )
