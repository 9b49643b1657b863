"""A row that equals another in every feature, where chance would hardly make it so."""

import numpy as np

from whodunit_core.arrays import Floats
from whodunit_core.suspicion.rows.forgery.evidence import Evidence
from whodunit_core.suspicion.rows.likeness import NO_ROW


class ExactCopy(Evidence):
    name = "exact-copy"
    title = "An exact copy"
    help = "The row with the other outcome that it equals, or how many rows repeat it"
    measures = ("any", "other label", "own label")
    cites = 1
    of_pairs = True

    def measure(self) -> list[Floats]:
        rows = self.rows
        self.cited = rows.opposite[:, None]
        surprise = -np.log(rows.accident.clip(1e-4))
        conflicting, repeated = rows.opposite != NO_ROW, rows.people > 1
        return [
            surprise * (conflicting | repeated),
            surprise * conflicting,
            surprise * np.log2(rows.people),
        ]

    def reason(self, row: int) -> str:
        rows, other = self.rows, self.rows.opposite[row]
        if other != NO_ROW:
            return (
                f"Equals row {rows.number(other)} in every feature, but that row's outcome is "
                f"{rows.outcome(other)}."
            )
        if rows.people[row] > 1:
            return f"It is one of {rows.people[row]} equal rows, from row {rows.number(row)} on."
        return ""
