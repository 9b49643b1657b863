"""Marks that a fault would make commoner, such as "above the reference's largest value"."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri, rel_entr

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.suspicion.cells import commonest
from whodunit_core.suspicion.changes.fields import BLANK, Field, is_number

DRIFT = 0.25
"""In standard deviations: how far a column may move before that is any evidence at all."""
TAILS = np.array([0.0, 0.005, 0.02, 0.1, 0.25, 0.5])
SPIKES = 6
MOST_LEVELS = 32

Counts = NDArray[Any] | float


@dataclass(frozen=True, eq=False)
class Marks:
    """Each row's bin, and the bins that make up each mark. Rows in the last bin do not count."""

    new: Ints
    old: Ints
    table: Bools
    """(bins, marks)."""

    @classmethod
    def of(cls, new: Ints, old: Ints, marks: list[Bools]) -> "Marks":
        """`marks` lack the last bin, for which the rows hold -1."""
        table = np.pad(np.unique(np.array(marks), axis=0).T, ((0, 1), (0, 0)))
        small = np.min_scalar_type(len(table))
        return cls((new % len(table)).astype(small), (old % len(table)).astype(small), table)

    @property
    def bins(self) -> int:
        return len(self.table)

    def counts(self, bins: Ints, levels: Ints | None = None, size: int = 1) -> Floats:
        """(levels, bins) for some rows, from each one's bin and level."""
        cells = bins if levels is None else levels.astype(np.intp) * self.bins + bins
        return np.bincount(cells, minlength=size * self.bins).reshape(size, -1).astype(float)

    def tally(self, counts: Floats) -> tuple[Floats, Floats]:
        """From (slices, bins) counts: the rows with each mark, and the rows that count."""
        return counts @ self.table.astype(float), counts[:, :-1].sum(axis=1, keepdims=True)

    def one(self, mark: int) -> "Marked":
        has, last = self.table[:, mark], self.bins - 1
        return Marked(has[self.new], self.new < last, has[self.old], self.old < last)


@dataclass(frozen=True, eq=False)
class Marked:
    """The rows with one mark, and the rows that count, in the batch and in the reference."""

    new: Bools
    new_counts: Bools
    old: Bools
    old_counts: Bools

    def tally(self, new: Bools, old: Bools) -> tuple[int, int, int, int]:
        """The arguments of `excess` for these rows."""
        parts = (self.new & new, self.new_counts & new, self.old & old, self.old_counts & old)
        hits, rows, old_hits, old_rows = map(np.count_nonzero, parts)
        return int(hits), int(rows), int(old_hits), int(old_rows)


def excess(
    hits: Counts, rows: Counts, old_hits: Counts, old_rows: Counts, drift: float = 0.0
) -> Floats:
    """The log likelihood ratio for a higher rate of hits than the old rate and `drift` allow.

    `drift` is a shift of a normal variable, in standard deviations. The chance of a ratio this
    large, if the rate is no higher, is at most about exp(-ratio).
    """
    rate, usual = hits / np.maximum(rows, 1), old_hits / np.maximum(old_rows, 1)
    usual = ndtr(ndtri(np.clip(usual, 0, 1)) + drift)
    pooled = (rate * rows + usual * old_rows) / np.maximum(np.add(rows, old_rows), 1)
    pooled = pooled.clip(1e-12, 1 - 1e-12)
    ratio = rows * divergence(rate, pooled) + old_rows * divergence(usual, pooled)
    return np.where(rate > usual, ratio, 0.0)


def divergence(rate: Floats, usual: Floats) -> Floats:
    return rel_entr(rate, usual) + rel_entr(1 - rate, 1 - usual)


def cell_marks(field: Field, *, strange_only: bool = False) -> Marks:
    """Blanks and unknown words; then, unless `strange_only`, common values and a number's tails."""
    cells, places = np.unique(np.concatenate([field.new, field.old]), return_inverse=True)
    new, old = np.split(places, [len(field.new)])
    new_counts, old_counts = (np.bincount(side, minlength=len(cells)) for side in (new, old))
    numbers, blank = is_number(cells), cells == BLANK
    unknown = (old_counts == 0) & ~blank
    marks = [blank, unknown if field.role == "category" else ~numbers & ~blank]
    if field.role == "period":
        marks = [blank]
    elif strange_only:
        marks[1] &= unknown
    elif field.role == "category":
        for level in commonest(field.old, MOST_LEVELS):
            marks += [cells == level, cells != level]
    elif numbers.any():
        gain = excess(new_counts, len(new), old_counts, len(old))
        spikes = [*np.argsort(-gain)[:SPIKES], *np.argsort(-new_counts)[:SPIKES]]
        marks += [cells == cells[spike] for spike in (*spikes, 0, numbers.sum() - 1)]
        marks += _tails(cells, field.old[is_number(field.old)])
    # Cells with the same marks share a bin. Being sorted, they come in a few runs.
    by_cell = np.array(marks)
    starts_run = np.append(True, np.diff(by_cell).any(axis=0))
    patterns, of_run = np.unique(by_cell[:, starts_run], axis=1, return_inverse=True)
    bins = np.where(np.isnan(cells), -1, of_run.ravel()[starts_run.cumsum() - 1])
    return Marks.of(bins[new], bins[old], list(patterns))


def _tails(cells: Floats, old: Floats) -> list[Bools]:
    numbers = is_number(cells)
    if not len(old):
        return [numbers]
    lows, highs = (np.quantile(old, shares, method="nearest") for shares in (TAILS, 1 - TAILS))
    below, above = cells < lows[:, None], (cells > highs[:, None]) & numbers
    return [*below, *above, *(below | above)[:-1]]
