"""A row that shares improbably many values with one other row."""

import numpy as np

from whodunit_core.arrays import Floats
from whodunit_core.suspicion.rows.forgery.evidence import Evidence
from whodunit_core.suspicion.rows.likeness import NO_ROW
from whodunit_core.suspicion.rows.separation import background, separation


class Twin(Evidence):
    name = "twin"
    title = "An edited copy"
    help = "The row it seems to copy, and the cells that differ"
    measures = ("best", "second", "third", "own label", "other label", "edited", "moved", "mutual")
    cites = 2
    of_pairs = True

    def measure(self) -> list[Floats]:
        rows, matches = self.rows, self.rows.matches
        self.cited = matches.rows[:, : self.cites]
        level, best = background(matches.likeness), matches.rows[:, 0]
        likeness = (*matches.likeness[:, :3].T, *matches.best_by_label.T)
        return [
            *(separation(each, level) for each in likeness),
            np.nan_to_num(rows.copy_likeness - matches.likeness[:, 0], posinf=0.0),
            # Likeness cannot say which twin is the copy, but a forger moves it past the boundary.
            np.where(best == NO_ROW, 0.0, 3 * rows.sign * (rows.lean[best] - rows.lean)),
            (best[best] == np.arange(len(rows))) * 1.0,
        ]

    def reason(self, row: int) -> str:
        rows, source = self.rows, self.cited[row, 0]
        if source == NO_ROW:
            return ""
        return (
            f"Looks like an edited copy of row {rows.number(source)} ({rows.outcome(source)}): "
            f"{rows.comparison(row, source)}"
        )
