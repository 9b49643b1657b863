"""Evidence of forgery in how a row resembles other rows."""

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import expit, logit

from whodunit_core.records.arrays import Floats
from whodunit_core.runtime import checkpoint
from whodunit_core.suspicion.forgery.evidence import Evidence
from whodunit_core.suspicion.matching import KEPT, NO_ROW, background, separation

WINDOW = 41
"""How often values repeat is judged among this many rows with the nearest values."""


class ExactCopy(Evidence):
    """A row that equals another in every feature, where chance would hardly make it so."""

    name = "exact-copy"
    title = "An exact copy"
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


class EditedCopy(Evidence):
    """A row that shares improbably many values with one other row."""

    name = "edited-copy"
    title = "An edited copy"
    measures = ("best", "second", "third", "own label", "other label", "edited", "moved", "mutual")
    cites = 2
    of_pairs = True

    def measure(self) -> list[Floats]:
        rows, matches = self.rows, self.rows.matches
        self.cited = matches.rows[:, : self.cites]
        level, best = background(matches.similarity), matches.rows[:, 0]
        similarity = (*matches.similarity[:, :3].T, *matches.best_by_label.T)
        return [
            *(separation(each, level) for each in similarity),
            np.nan_to_num(rows.copy_similarity - matches.similarity[:, 0], posinf=0.0),
            # Similarity cannot say which twin is the copy, but a forger moves it past the boundary.
            np.where(
                best == NO_ROW,
                0.0,
                3 * rows.sign * (rows.standard_margin[best] - rows.standard_margin),
            ),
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


class Reused(Evidence):
    """A row whose cells each repeat another row's, in columns where values seldom repeat."""

    name = "reused"
    title = "Borrowed values"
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


class NeighbourLabels(Evidence):
    """Rows of one label that gather just past the boundary, where the other label is expected."""

    name = "neighbours"
    title = "A crowd with one outcome"
    measures = ("excess", "tightness", "learnt", "past the boundary", "surprise")
    cites = KEPT

    def measure(self) -> list[Floats]:
        rows, matches = self.rows, self.rows.matches
        self.cited, margin = matches.rows, rows.predictions.linear_margin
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
            # Trees learn a cluster's label from its other members; a linear model is too stiff to.
            2 * rows.sign * (logit(rows.predictions.by_model[:, 1:].mean(axis=1)) - margin),
            -2 * rows.sign * rows.standard_margin,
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
