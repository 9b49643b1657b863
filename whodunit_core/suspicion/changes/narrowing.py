"""From a slice with too many marked rows to the slice that holds them and little else."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import betaln

from whodunit_core.arrays import Floats, Ints
from whodunit_core.suspicion.changes.fields import Batch
from whodunit_core.suspicion.changes.marks import Counts, Marked, divergence, excess
from whodunit_core.suspicion.changes.scan import Candidate
from whodunit_core.suspicion.changes.slicers import Slice, Slicer

MOST_CONDITIONS = 3
CONDITION_PRICE = 3.0
"""In log likelihood, on top of the price of having been chosen from many."""
PRIOR_ROWS = 10
"""A level's old rate is drawn towards that of the slice around it, by the weight of these rows."""
RELATED = 0.05
"""A column depends on another that explains this share of some mark's variance."""
CLEAN_EVIDENCE, CLEAN_SHARE = 4.0, 0.1
"""Rows may be left out if they show less evidence, or this share of the damage in those kept."""


def narrow(found: Candidate, batch: Batch, slicers: Sequence[Slicer], drift: float) -> Slice:
    """Start once from the candidate, and once afresh: the fault may reach past the candidate."""
    whole = Slice.whole(batch)
    if batch.alone:
        whole = replace(whole, old=found.rows.old)
    hits, rows, _, _ = found.marked.tally(found.rows.new, found.rows.old)
    search = _Narrowing(batch, whole, found, slicers, drift, (hits + 0.5) / (rows + 1))
    ends = [search.from_slice(whole), search.from_slice(search.widened(found.rows))]
    best = max(ends, key=lambda end: search.fit(end) - search.price * len(end.where))
    return replace(best, old=~best.new) if batch.alone else best


@dataclass(frozen=True, eq=False)
class _Narrowing:
    batch: Batch
    whole: Slice
    found: Candidate
    slicers: Sequence[Slicer]
    drift: float
    damaged_rate: float

    @property
    def marked(self) -> Marked:
        return self.found.marked

    @property
    def price(self) -> float:
        return CONDITION_PRICE + float(np.log(1 + len(self.slicers)))

    @cached_property
    def _overall(self) -> float:
        counted = self.marked.old_counts & self.whole.old
        return float(((self.marked.old & counted).sum() + 0.5) / (counted.sum() + 1))

    def fit(self, part: Slice) -> float:
        hits, rows, _, _ = self.marked.tally(part.new, part.old)
        return float(_gain(hits, rows, rows * max(self._usual(part), self._overall)))

    def widened(self, part: Slice) -> Slice:
        """Without the conditions that leave damaged rows out. A run's ends are settled later."""
        for column in filter(None, part.columns):
            wider = part.without(column, self.whole)
            if not self._leaves_clean_rows(wider, part):
                part = wider
        return part

    def from_slice(self, around: Slice) -> Slice:
        for _ in range(MOST_CONDITIONS + 1):
            options = [*self._by_levels(around), *self._by_run(around)]
            parts = (
                slicer.cut(around, place, self.batch) if slicer else around.run(place, self.batch)
                for gain, slicer, place in sorted(options, key=lambda option: -option[0])
                if gain > 0
            )
            part = next((part for part in parts if self._leaves_clean_rows(around, part)), None)
            if part is None:
                break
            around = part
        return around

    def _usual(self, part: Slice) -> float:
        _, _, old_hits, old_rows = self.marked.tally(part.new, part.old)
        return (old_hits + PRIOR_ROWS * self._overall) / (old_rows + PRIOR_ROWS)

    def _by_levels(self, around: Slice) -> Iterator[tuple[float, Slicer | None, Ints]]:
        marked, usual = self.marked, self._usual(around)
        new, old = around.new & marked.new_counts, around.old & marked.old_counts
        all_hits, all_rows, _, _ = marked.tally(around.new, around.old)
        used = around.columns
        for slicer in self.slicers:
            if slicer.name in used or len(used) == MOST_CONDITIONS:
                continue
            hits, rows = _by_level(slicer.new[new], marked.new[new], slicer.size)
            old_hits, old_rows = _by_level(slicer.old[old], marked.old[old], slicer.size)
            rates = (old_hits + PRIOR_ROWS * usual) / (old_rows + PRIOR_ROWS)
            # A level's own past only excuses it: a low rate would reward its very rarity.
            expected = rows * (usual if self.batch.alone else rates.clip(min=usual))
            count = len(rows)
            if slicer.ranges:
                order, price = np.arange(count), 2 * np.log(count)
                starts, stops = np.triu_indices(count + 1, 1)
            else:
                order = np.argsort((expected - hits) / (rows - expected + 1), kind="stable")
                starts, stops = np.zeros(count, int), np.arange(1, count + 1)
                price = -betaln(stops, count - stops + 1)  # The number of such sets of levels.
            totals = np.pad(
                np.array([hits, rows, expected])[:, order].cumsum(axis=1), ((0, 0), (1, 0))
            )
            sums = totals[:, stops] - totals[:, starts]
            merits = np.where(sums[1] < all_rows, _gain(*sums) - price, -np.inf)
            best = merits.argmax()
            undivided = _gain(all_hits, all_rows, expected.sum() + usual * (all_rows - rows.sum()))
            yield (
                float(merits[best] - undivided) - self.price,
                slicer,
                order[starts[best] : stops[best]],
            )

    def _by_run(self, around: Slice) -> Iterator[tuple[float, Slicer | None, Ints]]:
        """The run with the greatest sum of log likelihood ratios, at the damaged rate."""
        rows = np.flatnonzero(around.new & self.marked.new_counts)
        hits, usual, rate = self.marked.new[rows], self._usual(around), self.damaged_rate
        if not hits.any() or rate <= usual:
            return
        start, stop = heaviest_run(np.log(np.where(hits, rate / usual, (1 - rate) / (1 - usual))))
        merit = _gain(hits[start:stop].sum(), stop - start, (stop - start) * usual)
        merit -= _gain(hits.sum(), len(hits), len(hits) * usual)
        price = 1e-6 if None in around.columns else self.price + np.log(len(rows))
        yield float(merit - price), None, np.array([rows[start], rows[stop - 1] + 1])

    def _leaves_clean_rows(self, around: Slice, part: Slice) -> bool:
        """One mark may show only part of a fault, so the rows left out are tested for all."""
        has_own_past = (around.old & ~part.old).any()
        new, old = around.new & ~part.new, around.old & ~part.old if has_own_past else around.old
        marks = self.found.marks
        counts = [marks.counts(marks.new[new]), marks.counts(marks.old[old])]
        # Where the column depends on the one that was cut, opposite changes can cancel out.
        column = next((name for name in part.columns if name not in around.columns), None)
        if slicer := self._related.get(column):
            # And a fault shows more at some of its levels, so it adds nothing to a plainer slice.
            if any(name not in self._related for name in part.columns):
                return False
            sides = ((marks.new, slicer.new, new), (marks.old, slicer.old, old))
            by_level = [marks.counts(b[rows], at[rows], slicer.size) for b, at, rows in sides]
            counts = [np.vstack(both) for both in zip(counts, by_level, strict=True)]
        (hits, rows), (old_hits, old_rows) = map(marks.tally, counts)
        evidence = excess(hits, rows, old_hits, old_rows, self.drift)
        price = np.full(evidence.shape, np.log(evidence.size))
        price[0] = 0 if len(evidence) > 1 else price[0]
        price[0, self.found.mark] = 0
        damage = _damage(hits, rows, old_hits, old_rows)
        usual = CLEAN_SHARE * _damage(*self.marked.tally(part.new, part.old))
        return not ((evidence - price > CLEAN_EVIDENCE) & (damage > usual)).any()

    @cached_property
    def _related(self) -> dict[str | None, Slicer]:
        """The slicers that the column depends on in the reference."""
        slicers = () if self.batch.alone else self.slicers
        return {slicer.name: slicer for slicer in slicers if self._depends_on(slicer)}

    def _depends_on(self, slicer: Slicer) -> bool:
        counted = self.marked.old_counts
        marks = self.found.marks
        counts = marks.counts(marks.old[counted], slicer.old[counted], slicer.size)
        hits, rows = marks.tally(counts)
        rate = hits.sum(axis=0) / rows.sum()
        between = ((hits - rows * rate) ** 2 / rows.clip(1)).sum(axis=0)
        return bool((between > (RELATED * rows.sum() + 3 * slicer.size) * rate * (1 - rate)).any())


def _damage(hits: Counts, rows: Counts, old_hits: Counts, old_rows: Counts) -> Floats:
    """Of the rows that would have had no mark, the share that has it."""
    rate, usual = hits / np.maximum(rows, 1), old_hits / np.add(old_rows, 1)
    return (rate - usual) / (1 - usual)


def heaviest_run(weights: Floats) -> tuple[int, int]:
    """The start and stop of the run with the greatest sum. Some weight must be above zero."""
    totals = np.concatenate([[0.0], weights.cumsum()])
    stop = int((totals - np.minimum.accumulate(totals)).argmax())
    return int(totals[:stop].argmin()), stop


def _by_level(levels: Ints, hits: Counts, size: int) -> tuple[Floats, Floats]:
    counts = np.array([np.bincount(levels, weights, size) for weights in (hits, None)], float)
    return counts[0, :-1], counts[1, :-1]


def _gain(hits: Counts, rows: Counts, expected: Counts) -> Floats:
    """The log likelihood ratio for a rate of the rows' own, if that is above the expected one."""
    size = np.maximum(rows, 1)
    rate, usual = hits / size, np.clip(expected / size, 1e-12, 1 - 1e-12)
    return np.where(rate > usual, rows * divergence(rate, usual), 0.0)
