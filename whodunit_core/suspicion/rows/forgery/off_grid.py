"""Values that fall between a column's usual ones, as arithmetic on real rows leaves them."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from whodunit_core.arrays import Floats, Ints
from whodunit_core.runtime import checkpoint
from whodunit_core.suspicion.rows.forgery.evidence import Evidence

REACH = 6
"""A value is compared with this many different values on each side of it."""
STEPS = np.array([1, 5, 10, 50, 100, 500, 1_000, 10_000])
"""The round steps that a column may keep to, in units of its last digit."""


class OffGrid(Evidence):
    name = "off-grid"
    title = "Values off the grid"
    help = "A value that few rows have, and the common values on both sides of it"
    measures = ("rarest", "rarity", "unround")

    def measure(self) -> list[Floats]:
        dataset = self.rows.dataset
        rarest, rarity, unround = np.zeros((3, len(dataset)))
        self._column = np.zeros(len(dataset), np.intp)
        self._counted: dict[int, tuple[Floats, Ints]] = {}
        for column in np.flatnonzero(~dataset.is_category).tolist():
            checkpoint()
            known = np.flatnonzero(~np.isnan(dataset.amounts[:, column]))
            if not len(known):
                continue
            values, place, counts = np.unique(
                dataset.amounts[known, column], return_inverse=True, return_counts=True
            )
            rare = _rarity(counts)[place]
            self._column[known[rare > rarest[known]]] = column
            rarest[known] = np.maximum(rarest[known], rare)
            rarity[known] += rare
            unround[known] += _unroundness(values, counts, dataset.features[column].decimals)[place]
        return [rarest, rarity, unround]

    def reason(self, row: int) -> str:
        if self.values[row, 0] < 1:
            return ""
        dataset, column = self.rows.dataset, int(self._column[row])
        cells = dataset.amounts[:, column]
        if column not in self._counted:
            self._counted[column] = np.unique(cells[~np.isnan(cells)], return_counts=True)
        values, counts = self._counted[column]
        at = int(np.searchsorted(values, cells[row]))
        sides = np.arange(max(at - REACH, 0), at), np.arange(at + 1, len(values))[:REACH]
        beside = " and ".join(
            f"{dataset.features[column].show(values[common])} in {counts[common]:,}"
            for common in (side[counts[side].argmax()] for side in sides)
        )
        rows = "this row alone" if counts[at] == 1 else f"{counts[at]:,} rows"
        return (
            f"{self.rows.cell(row, column)} is off the column's usual values: it is found in "
            f"{rows}, but {beside}."
        )


def _rarity(counts: Ints) -> Floats:
    """The log of how much commoner values are on both sides, for each value in rising order."""
    windows = sliding_window_view(np.pad(counts.astype(float), REACH), REACH)
    # The count of the value that a row in the window has, so that strays do not dilute it.
    typical = np.einsum("ij,ij->i", windows, windows) / windows.sum(axis=1).clip(1)
    beside = np.minimum(typical[: len(counts)], typical[REACH + 1 :])
    return np.log((beside + 1) / (counts + 1)).clip(0)


def _unroundness(values: Floats, counts: Ints, decimals: int) -> Floats:
    """The log of how much likelier a value's last digits are by chance than in this column."""
    digits = np.round(values * 10.0**decimals)
    roundest = sum(digits % step == 0 for step in STEPS[1:])
    by_chance = -np.diff(1 / STEPS, append=0)
    seen = np.bincount(roundest, counts * (values != 0), len(STEPS)) + 5 * by_chance
    # Damped, as any one cell of a forged row may have been copied.
    ratio = 0.5 + 0.5 * by_chance * seen.sum() / seen
    return np.log(ratio)[roundest] * (values != 0)
