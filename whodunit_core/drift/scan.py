"""A scan statistic: the slice in which some symptom is most in excess of the reference's rate.

A symptom is anything that a fault would make commoner, such as "above the reference's largest
value". One search over slices tests them all. A second, for the symptom that won, finds the slice
that holds the damaged rows and little else.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri, rel_entr
from scipy.stats import rankdata

from whodunit_core.drift.paired import PairedTables
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.batches import Change, ChangeKind
from whodunit_core.slices.beam import Slice, SliceStatistic, search
from whodunit_core.slices.conditions import Axis, Condition, Rule

FALSE_ALARMS = 0.01
"""A bound on the chance that a sound batch has any change that passes the test."""
DRIFT = 0.25
"""In standard deviations: how far a column may move before that is any evidence at all."""
MOST_AXES, BLOCKS, FEWEST_ROWS = 32, 128, 5
MOST_CONDITIONS, BEAM = 3, 4
CONDITION_PRICE = 3.0
"""In log likelihood, on top of the price of having been chosen from many."""
PRIOR_ROWS = 10
"""A slice's old rate is drawn towards the whole reference's, by the weight of these rows."""
CLEAN_EVIDENCE, CLEAN_SHARE = 4.0, 0.1
"""Rows may be left out if they show less evidence, or this share of the damage in those kept.
Needed by `test_a_fault_in_every_row_is_not_narrowed_to_where_it_shows_most`."""
RELATED = 0.05
"""A column depends on another that explains this share of some symptom's variance.
Needed by `test_inverted_outcomes_are_not_narrowed_to_where_they_were_surest`."""
CLEAR_EVIDENCE, SOME_EVIDENCE = 7.0, 2.0
"""In log likelihood. Needed by `test_order_time_and_rare_values_are_no_faults`."""

Tally = tuple[Any, Any, Any, Any]
"""The new rows with a symptom, all the new rows, and the same two counts of old rows."""


@dataclass(frozen=True, eq=False)
class Symptoms:
    new: Ints
    old: Ints
    """Each row's bin, or -1 for a row that does not count."""
    table: Bools
    """(symptoms, bins)."""


@dataclass(frozen=True, eq=False)
class Region:
    """A slice with too much of one symptom: its new rows, and the old rows that it is judged by."""

    scan: "Scan"
    rule: Rule
    new: Bools
    old: Bools

    @property
    def columns(self) -> tuple[str | None, ...]:
        """None stands for the order of rows."""
        return tuple(each.axis.name for each in self.rule)

    @property
    def rates(self) -> tuple[float, float]:
        """The symptom's share of the new rows, and of the old."""
        hits, rows, old_hits, old_rows = self.scan.tally(self.new, self.old)
        return float(hits / rows), float(old_hits / max(old_rows, 1))

    def change(
        self, kind: ChangeKind, columns: tuple[str, ...], rows: Bools, **more: Any
    ) -> Change:
        return Change(
            kind=kind,
            columns=columns,
            where=tuple(each.where for each in self.rule),
            slice_rows=int(self.new.sum()),
            members=tuple(self.scan.batch.row_numbers[rows].tolist()),
            p_value=float(np.exp(-self.scan.evidence)),
            **more,
        )

    def without(self, condition: Condition) -> "Region":
        rule = tuple(each for each in self.rule if each is not condition)
        return Region(self.scan, rule, *self.scan.batch.sides(rule))

    def is_only_sorted(self) -> bool:
        """Whether the batch as a whole has no excess: such rows were merely gathered here."""
        scan, is_run = self.scan, None in self.columns
        everyone = scan.tally(*scan.batch.sides(()))
        if is_run and is_ordered(scan.old_hits[scan.symptoms.old >= 0]):
            # The reference has such runs too, so a slight excess is only drift.
            return bool(excess(*everyone, DRIFT) < CLEAR_EVIDENCE)
        if not self.rule or excess(*everyone) >= CLEAR_EVIDENCE:
            return False
        if is_run and any(is_ordered(field.new[~self.new]) for field in scan.batch.compared):
            return True
        hits, rows, old_hits, old_rows = scan.tally(~self.new, ~self.old | self.old.all())
        lacking = excess(rows - hits, rows, old_rows - old_hits, old_rows)
        return bool(lacking >= SOME_EVIDENCE > excess(*everyone))


class Scan:
    """Tests the whole batch, each level of a column, each run of rows, and a slice of the best.

    `skipped` are columns not to slice by, with None for the order of rows. `evidence` is minus the
    log of a bound on the p-value, over all the batch's columns, symptoms and slices.
    """

    def __init__(
        self,
        batch: PairedTables,
        symptoms: Symptoms,
        skipped: Collection[str | None] = (),
        drift: float = DRIFT,
    ) -> None:
        self.batch, self.symptoms, self._drift = batch, symptoms, drift
        self._table = np.pad(np.unique(symptoms.table, axis=0), ((0, 0), (0, 1)))
        size = self._table.shape[1]
        self._strata = [
            (symptoms.new % size).astype(np.int16),
            (symptoms.old % size).astype(np.int16),
        ]
        whole = self._counts(np.ones(len(symptoms.new), bool), np.ones(len(symptoms.old), bool))
        self._whole = whole[0, :size]

        # Slices by a range or the outcome differ whenever that column is damaged.
        skipped = {*skipped, batch.config.label}
        axes = [a for a in batch.axes if a.offer == "level" and a.name not in skipped][:MOST_AXES]
        if None not in skipped and (blocks := min(BLOCKS, len(batch) // FEWEST_ROWS)) >= 4:
            block = np.arange(len(batch)) * blocks // len(batch)
            axes.append(
                batch.in_order(block, batch.row_numbers[np.searchsorted(block, range(blocks))])
            )
        statistic = self._statistic(self._evidence, self._strata[0], self._strata[1], size)
        found = search(axes, statistic, depth=1 if batch.alone else 2, width=1)
        scores = self._evidence(whole[None])[0]
        found.append(Slice((), float(scores.max()), 0.0, int(scores.argmax())))
        best = max(found, key=lambda each: each.score)
        # A column is tested by its cells and by its row, each in slices of up to three lengths.
        tests = 2 * max(1, len(batch.compared)) * 3 * len(self._table)
        self.evidence, self._symptom = best.score - float(np.log(tests)), best.test
        self.hits, self.old_hits = (self._table[best.test][side] for side in self._strata)
        self.found = self._region(best.rule)

    @property
    def is_significant(self) -> bool:
        return self.evidence > -np.log(FALSE_ALARMS)

    def tally(self, new: Bools, old: Bools) -> Tally:
        """For the symptom that won, in these rows."""
        new, old = new & (self.symptoms.new >= 0), old & (self.symptoms.old >= 0)
        return (self.hits & new).sum(), new.sum(), (self.old_hits & old).sum(), old.sum()

    def localise(self, *skipped: str) -> Region:
        """The likeliest slice to be the damaged one, of those that leave no damage out."""
        batch, usual = self.batch, self.found.old | (not self.batch.alone)
        hits, rows, old_hits, old_rows = self.tally(self.found.new, usual)
        damaged, overall = (hits + 0.5) / (rows + 1), (old_hits + 0.5) / (old_rows + 1)

        def expected(old_hits: Any, old_rows: Any) -> Any:
            # A slice's own past only excuses it: a low rate would reward its very rarity.
            return np.maximum((old_hits + PRIOR_ROWS * overall) / (old_rows + PRIOR_ROWS), overall)

        def gain(hits: Any, rows: Any, old_hits: Any, old_rows: Any) -> Any:
            rate, usual = hits / np.maximum(rows, 1), expected(old_hits, old_rows)
            return np.where(rate > usual, rows * _divergence(rate, usual), 0.0)

        def score(sums: Floats) -> Floats:
            misses, hits, _, old_misses, old_hits, _ = np.moveaxis(sums[0], -1, 0)[..., None]
            return gain(hits, hits + misses, old_hits, old_hits + old_misses)

        def with_run(around: Slice) -> Iterator[Slice]:
            """A run's ends are found to the row, by each row's log likelihood ratio."""
            new, old = batch.sides(around.rule)
            places = np.flatnonzero(new & (self.symptoms.new >= 0))
            rate = expected(*self.tally(new, old & (not batch.alone))[2:])
            if self.hits[places].any() and damaged > rate:
                odds = np.where(self.hits[places], damaged / rate, (1 - damaged) / (1 - rate))
                start, stop = heaviest_run(np.log(odds))
                order = batch.in_order(np.arange(len(batch)), batch.row_numbers)
                rule = (
                    *around.rule,
                    Condition(order, np.arange(places[start], places[stop - 1] + 1)),
                )
                yield scored(rule, around.price + np.log((1 + len(axes)) * len(places)))

        def scored(rule: Rule, price: float) -> Slice:
            new, old = batch.sides(rule)
            return Slice(rule, gain(*self.tally(new, old & (not batch.alone))) - price, price)

        axes = [
            replace(axis, offer="set") if axis.offer == "level" else axis
            for axis in batch.axes
            if axis.name not in skipped
        ]
        sides = ((self.symptoms.new, self.hits), (self.symptoms.old, self.old_hits))
        new, old = (np.where(bins >= 0, hits, 2) for bins, hits in sides)
        found = search(axes, self._statistic(score, new, old, 3), depth=MOST_CONDITIONS, width=BEAM)
        whole = scored((), 0.0)
        stems = [whole, *[each for each in found if len(each.rule) < MOST_CONDITIONS]]
        found += [whole, *(run for stem in stems for run in with_run(stem))]
        found.sort(key=lambda each: CONDITION_PRICE * len(each.rule) - each.score)
        return next(filter(self._leaves_no_damage, (self._region(each.rule) for each in found)))

    def _leaves_no_damage(self, region: Region) -> bool:
        """Whether the rows that each condition cuts off are clean, by every symptom.

        One symptom may show only part of a fault: doubled incomes pass the old maximum only where
        they were high already.
        """
        if self.batch.alone:
            return True
        related = [self._depends_on(each.axis) for each in region.rule]
        if any(related) and not all(related):
            # A fault shows more at some levels of such a column, so it adds nothing to the others.
            return False
        kept = _damage(*self.tally(region.new, region.old))
        for condition in region.rule:
            wider = region.without(condition)
            own_past = wider.old & ~region.old
            sides = wider.new & ~region.new, own_past if own_past.any() else wider.old
            counts = self._counts(*sides)
            if any(related):
                # Opposite changes at its levels could cancel out.
                counts = np.vstack([counts, self._counts(*sides, condition.axis)])
            cut_off = self._tallies(counts)
            evidence = excess(*cut_off, DRIFT) - np.log(len(counts) * len(self._table))
            evidence[0, self._symptom] += np.log(len(counts) * len(self._table))
            if ((evidence > CLEAN_EVIDENCE) & (_damage(*cut_off) > CLEAN_SHARE * kept)).any():
                return False
        return True

    def _depends_on(self, axis: Axis) -> bool:
        """Whether the reference's rate of any symptom varies along the axis."""
        if axis.name is None:
            return False
        _, _, hits, rows = self._tallies(self._counts(*self.batch.sides(()), axis))
        rate = hits.sum(axis=0) / rows.sum()
        between = ((hits - rows * rate) ** 2 / rows.clip(1)).sum(axis=0)
        return bool((between > (RELATED * rows.sum() + 3 * len(rows)) * rate * (1 - rate)).any())

    def _region(self, rule: Rule) -> Region:
        return Region(self, rule, *self.batch.sides(rule))

    def _statistic(self, score: Any, new: Ints, old: Ints, size: int) -> SliceStatistic:
        """Over the bins of the new rows, and then those of the old."""
        stratum = new if self.batch.alone else np.append(new, old + size)
        return SliceStatistic(score, stratum=stratum, strata=2 * size)

    def _counts(self, new: Bools, old: Bools, axis: Axis | None = None) -> Floats:
        """(levels of the axis, or 1; bins of the new rows, and then of the old)."""
        size, levels = self._table.shape[1], len(axis.values) + 1 if axis else 1
        cells = np.append(self._strata[0][new], size + self._strata[1][old])
        if axis:
            cells = cells + 2 * size * (axis.codes[np.append(new, old)].clip(-1) + 1)
        return np.bincount(cells, minlength=levels * 2 * size).reshape(levels, -1).astype(float)

    def _tallies(self, counts: Floats) -> Tally:
        """For every symptom, along the last axis."""
        new, old = np.split(counts, 2, axis=-1)
        old, table = self._whole - new if self.batch.alone else old, self._table.T.astype(float)
        rows, old_rows = (side[..., :-1].sum(axis=-1, keepdims=True) for side in (new, old))
        return new @ table, rows, old @ table, old_rows

    def _evidence(self, sums: Floats) -> Floats:
        hits, rows, _, old_rows = tally = self._tallies(sums[0])
        counted = (hits >= FEWEST_ROWS) & ((rows <= old_rows) | (not self.batch.alone))
        return excess(*tally, self._drift) * counted / self.batch.rows_a_person


def excess(hits: Any, rows: Any, old_hits: Any, old_rows: Any, drift: float = 0.0) -> Floats:
    """The log likelihood ratio for a higher rate of hits than the old rate and `drift` allow.

    `drift` is a shift of a normal variable, in standard deviations. The chance of a ratio this
    large, if the rate is no higher, is at most about exp(-ratio).
    """
    rate, usual = hits / np.maximum(rows, 1), old_hits / np.maximum(old_rows, 1)
    usual = ndtr(ndtri(np.clip(usual, 0, 1)) + drift)
    pooled = (rate * rows + usual * old_rows) / np.maximum(rows + old_rows, 1)
    pooled = pooled.clip(1e-12, 1 - 1e-12)
    ratio = rows * _divergence(rate, pooled) + old_rows * _divergence(usual, pooled)
    return np.where(rate > usual, ratio, 0.0)


def heaviest_run(weights: Floats) -> tuple[int, int]:
    """The start and stop of the run with the greatest sum. Some weight must be above zero."""
    totals = np.concatenate([[0.0], weights.cumsum()])
    stop = int((totals - np.minimum.accumulate(totals)).argmax())
    return int(totals[:stop].argmin()), stop


def serial_correlation(cells: Floats | Bools) -> float:
    cells = cells[~np.isnan(cells)]
    ranks = rankdata(cells) - (len(cells) + 1) / 2
    return float(ranks[1:] @ ranks[:-1] / (ranks @ ranks)) if ranks.any() else 0.0


def is_ordered(cells: Floats | Bools) -> bool:
    return serial_correlation(cells) > max(0.1, 5 / np.sqrt(len(cells) + 1))


def _divergence(rate: Floats, usual: Floats) -> Floats:
    return rel_entr(rate, usual) + rel_entr(1 - rate, 1 - usual)


def _damage(hits: Any, rows: Any, old_hits: Any, old_rows: Any) -> Floats:
    """Of the rows that would have had no symptom, the share that has it."""
    rate, usual = hits / np.maximum(rows, 1), old_hits / (old_rows + 1)
    return (rate - usual) / (1 - usual)
