"""The slice in which one of a column's marks is most in excess.

Each slice pays for the number of slices of its sort that were tried, and each mark for the number
of marks, as in a weighted Bonferroni test. So the whole batch needs less evidence than a run.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from whodunit_core.arrays import Floats, Ints
from whodunit_core.runtime import checkpoint
from whodunit_core.suspicion.changes.fields import Batch
from whodunit_core.suspicion.changes.marks import Marked, Marks, excess
from whodunit_core.suspicion.changes.slicers import Slice, Slicer

BLOCKS = 128
FEWEST_ROWS = 5
SORTS = 4
"""The whole batch, a run, a value of a column, and a slice of a slice."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """`evidence` is minus the log of a bound on the p-value, over the column's marks and slices."""

    evidence: float
    rows: Slice
    marks: Marks
    mark: int

    @cached_property
    def marked(self) -> Marked:
        return self.marks.one(self.mark)


@dataclass(frozen=True, eq=False)
class Scan:
    batch: Batch
    marks: Marks
    slicers: Sequence[Slicer]
    drift: float
    runs: bool = True

    def best(self) -> Candidate:
        whole = Slice.whole(self.batch)
        found = [] if self.batch.alone else [self._itself(whole)]
        if outer := self._within(whole, 0.0):
            first, price = outer
            found.append(first)
            if not self.batch.alone and (inner := self._within(first.rows, price)):
                found.append(inner[0])
        nothing = Candidate(-np.inf, whole, self.marks, 0)
        best = max(found, key=lambda candidate: candidate.evidence, default=nothing)
        return replace(best, evidence=best.evidence - np.log(SORTS * self.marks.table.shape[1]))

    def _itself(self, rows: Slice) -> Candidate:
        new, old = (
            self.marks.counts(self.marks.new[rows.new]),
            self.marks.counts(self.marks.old[rows.old]),
        )
        evidence, _, mark = self._top(new, old, new)
        return Candidate(evidence, rows, self.marks, mark)

    def _within(self, around: Slice, paid: float) -> tuple[Candidate, float] | None:
        """The best part of a slice, and what it paid to be chosen."""
        options = list(self._options(around)) if around.new.sum() >= 2 * FEWEST_ROWS else []
        if not options:
            return None
        evidence, price, mark, slicer, place = max(options, key=lambda each: each[0] - each[1])
        if evidence <= 0:
            return None
        if slicer is None:
            rows = around.run(place, self.batch)
        else:
            rows = slicer.cut(around, place, self.batch)
        if self.batch.alone:
            rows = replace(rows, old=~rows.new)
        return Candidate(evidence - price - paid, rows, self.marks, mark), price

    def _options(self, around: Slice) -> Iterator[tuple[float, float, int, Slicer | None, Ints]]:
        new_rows, old_rows = np.flatnonzero(around.new), np.flatnonzero(around.old)
        new_bins, old_bins = self.marks.new[new_rows], self.marks.old[old_rows]
        all_new, all_old = self.marks.counts(new_bins), self.marks.counts(old_bins)
        used = around.columns
        for slicer in self.slicers:
            checkpoint()
            if slicer.name in used:
                continue
            new = self.marks.counts(new_bins, slicer.new[new_rows], slicer.size)[:-1]
            old = self.marks.counts(old_bins, slicer.old[old_rows], slicer.size)[:-1]
            old[slicer.novel] = all_old
            evidence, level, mark = self._top(new, old, all_new)
            yield evidence, np.log(len(self.slicers) * len(new)), mark, slicer, np.array([level])
        if self.runs and None not in used and len(new_rows) >= 4 * FEWEST_ROWS:
            blocks = min(BLOCKS, len(new_rows) // FEWEST_ROWS)
            block = np.arange(len(new_rows)) * blocks // len(new_rows)
            totals = np.pad(
                self.marks.counts(new_bins, block, blocks).cumsum(axis=0), ((1, 0), (0, 0))
            )
            runs = _runs(blocks)
            new = totals[runs[:, 1]] - totals[runs[:, 0]]
            evidence, run, mark = self._top(new, all_old, all_new)
            ends = np.append(new_rows, len(self.batch))[np.searchsorted(block, runs[run])]
            yield evidence, np.log(len(runs)), mark, None, ends

    def _top(self, new: Floats, old: Floats, all_new: Floats) -> tuple[float, int, int]:
        """The greatest evidence, with its slice and mark."""
        if self.batch.alone:
            old = all_new - new
        (hits, rows), (old_hits, old_rows) = self.marks.tally(new), self.marks.tally(old)
        evidence = excess(hits, rows, old_hits, old_rows, self.drift) / self.batch.rows_a_person
        evidence *= (hits >= FEWEST_ROWS) & ((rows <= old_rows) | (not self.batch.alone))
        place, mark = np.unravel_index(evidence.argmax(), evidence.shape)
        return float(evidence[place, mark]), int(place), int(mark)


@cache
def _runs(blocks: int) -> Ints:
    """(runs, 2): starts and stops, spaced so that any run is mostly covered by one of them."""
    lengths = np.unique(np.geomspace(1, blocks - 1, 12).round().astype(int))
    starts = ({*range(0, blocks - n, max(1, n // 3)), blocks - n} for n in lengths)
    return np.array([(s, s + n) for n, each in zip(lengths, starts, strict=True) for s in each])
