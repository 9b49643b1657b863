"""A row whose cells each repeat another row's, in columns where values seldom repeat."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from whodunit_core.arrays import Floats
from whodunit_core.runtime import checkpoint
from whodunit_core.suspicion.rows.forgery.evidence import Evidence
from whodunit_core.suspicion.rows.likeness import NO_ROW

WINDOW = 41
"""How often values repeat is judged among this many rows with the nearest values."""


class Reused(Evidence):
    name = "reused"
    title = "Borrowed values"
    help = "A value that another row has too, in a column where values seldom repeat"
    measures = ("borrowed", "fresh")
    cites = 1
    of_pairs = True

    def measure(self) -> list[Floats]:
        dataset = self.rows.dataset
        borrowed, fresh, strongest = np.zeros((3, len(dataset)))
        self._column = np.zeros(len(dataset), np.intp)
        self.cited = np.full((len(dataset), 1), NO_ROW)
        for column in np.flatnonzero(~dataset.is_category):
            checkpoint()
            cells = dataset.amounts[:, column]
            order = np.argsort(cells, kind="stable")[: np.count_nonzero(~np.isnan(cells))]
            if len(order) < 2:
                continue
            as_next = np.append(np.diff(cells[order]) == 0, False)
            repeats = as_next | np.roll(as_next, 1)
            usual = uniform_filter1d(repeats * 1.0, WINDOW).clip(1 / WINDOW, 1 - 1 / WINDOW)
            surprise = -np.log(usual) * repeats
            borrowed[order] += surprise + usual * np.log(usual)
            fresh[order] += (usual - repeats) * -np.log1p(-usual)
            stronger = surprise > np.maximum(strongest[order], np.log(2))
            other = np.where(as_next, np.roll(order, -1), np.roll(order, 1))
            at = order[stronger]
            strongest[at], self._column[at] = surprise[stronger], column
            self.cited[at, 0] = other[stronger]
        return [borrowed, fresh]

    def reason(self, row: int) -> str:
        rows, other = self.rows, self.cited[row, 0]
        if other == NO_ROW:
            return ""
        return (
            f"Its values seem to be borrowed from other rows: {rows.cell(row, self._column[row])} "
            f"is also in row {rows.number(other)}, though values near it seldom repeat."
        )
