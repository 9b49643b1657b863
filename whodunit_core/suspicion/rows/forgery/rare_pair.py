"""Two cells that are common apart and rare together. Unlike a regression, this suits categories,
and relations of any shape.
"""

from itertools import combinations

import numpy as np

from whodunit_core.arrays import Floats, Ints
from whodunit_core.runtime import checkpoint
from whodunit_core.suspicion.cells import commonest
from whodunit_core.suspicion.rows.forgery.evidence import Evidence
from whodunit_core.suspicion.rows.regression import evenly

LEVELS, RANGES = 18, 7
"""A column is cut into its `LEVELS` commonest values, or else into ranges of equal share."""
UNKNOWN = LEVELS
"""The bin of blanks, codes and rare categories, which is no evidence."""
MOST_COLUMNS, CHOOSING_ROWS = 60, 3_000
PAIRS_A_COLUMN = 2


class RarePair(Evidence):
    name = "rare-pair"
    title = "A rare pair of values"
    help = "The two cells, how many rows have such a pair, and how many would by chance"
    measures = ("rarest", "all")

    def measure(self) -> list[Floats]:
        dataset, count = self.rows.dataset, len(self.rows)
        columns = range(min(len(dataset.features), MOST_COLUMNS))
        self._bins = [_binned(dataset.amounts[:, at], dataset.is_category[at]) for at in columns]
        sample = [bins[evenly(count, CHOOSING_ROWS)] for bins in self._bins]
        counts = {(a, b): _crossed(sample[a], sample[b]) for a, b in combinations(columns, 2)}
        dependence = {pair: -(seen * _surprise(seen)).sum() for pair, seen in counts.items()}
        pairs = sorted((p for p in dependence if dependence[p] > 0), key=lambda p: -dependence[p])
        self._counts = {
            (a, b): _crossed(self._bins[a], self._bins[b])
            for a, b in pairs[: PAIRS_A_COLUMN * len(columns)]
        }
        rarest, total = np.zeros((2, count))
        self._pair = np.zeros((count, 2), np.int16)
        for (a, b), seen in self._counts.items():
            surprise = _surprise(seen)[self._bins[a], self._bins[b]]
            self._pair[surprise > rarest] = a, b
            rarest, total = np.maximum(rarest, surprise), total + surprise - surprise.mean()
        return [rarest, total]

    def reason(self, row: int) -> str:
        if self.values[row, 0] < 1:
            return ""
        a, b = self._pair[row].tolist()
        seen, first, second = self._counts[a, b], self._bins[a][row], self._bins[b][row]
        return (
            f"Values like {self.rows.cell(row, a)} and {self.rows.cell(row, b)} seldom go "
            f"together: {seen[first, second]:,} of the rows have both, where chance would give "
            f"{seen[first].sum() * seen[:, second].sum() / seen.sum():,.0f}."
        )


def _binned(cells: Floats, is_category: bool) -> Ints:
    checkpoint()
    sample = cells[evenly(len(cells))]
    common = np.sort(commonest(sample, LEVELS))
    if not len(common):
        return np.full(len(cells), UNKNOWN, np.int16)
    if is_category or len(common) < LEVELS:
        at = np.searchsorted(common, cells).clip(max=len(common) - 1)
        return np.where(common[at] == cells, at, UNKNOWN).astype(np.int16)
    # A value that is common enough to lie on two cuts, such as zero, is a bin of its own.
    cuts = np.nanquantile(sample, np.arange(RANGES) / RANGES, method="lower")
    edges = np.unique([*cuts[1:], *np.nextafter(cuts[1:][np.diff(cuts) == 0], np.inf)])
    at = np.searchsorted(edges, cells, "right")
    return np.where(np.isnan(cells), UNKNOWN, at).astype(np.int16)


def _crossed(first: Ints, second: Ints) -> Ints:
    """How many rows have each pair of bins."""
    checkpoint()
    size = UNKNOWN + 1
    seen = np.bincount(first * size + second, minlength=size**2).reshape(size, size)
    seen[UNKNOWN] = seen[:, UNKNOWN] = 0
    return seen


def _surprise(seen: Ints) -> Floats:
    """For each pair, the log of how many other rows would share it by chance, over how many do."""
    others = np.outer((seen.sum(axis=1) - 1).clip(0), (seen.sum(axis=0) - 1).clip(0))
    return np.log((others / max(seen.sum(), 1) + 1) / seen.clip(1))
