"""Faults in a column's own cells: their symptoms, what happened, and whether it is only drift."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import betabinom

from whodunit_core.drift.alterations import FAR_SHIFT, SERIOUS_SHIFT, best_mixture, spread_of
from whodunit_core.drift.paired import BLANK, SET_ASIDE, Field, PairedTables, is_number, numbers_in
from whodunit_core.drift.scan import FALSE_ALARMS, Region, Scan, Symptoms, excess
from whodunit_core.records.arrays import Bools, Floats
from whodunit_core.records.batches import Change, ChangeKind
from whodunit_core.runtime import side_by_side
from whodunit_core.suspicion.design import commonest
from whodunit_core.table.column_typing import FEW_VALUES

TAILS = np.array([0.0, 0.005, 0.02, 0.1, 0.25, 0.5])
SPIKES, MOST_LEVELS, NAMED_VALUES = 6, 32, 5
MOST_LOOKS = 5
"""The most times that one column is examined."""
SERIOUS_MIX = 0.35
"""The share of a category's rows that would have to change value to restore the old mix."""
MOSTLY = 0.75
SURGE = 5.0
"""A value that is this many times as common as it was counts as new."""
LEAST_CODES, LEAST_BLANKS = 0.002, 0.01
FEWEST_OLD = 30
"""A slice with fewer old rows is described beside all the old rows."""
EXPECTED_ROWS = 10
"""A value is lost if the slice should hold at least this many rows with it, and holds none."""
APART, ALIKE, SLACK = 1.95, 1.63, 0.05
"""Kolmogorov-Smirnov distances with p-values of 0.001 and 0.01, and a distance allowed on top."""
FARTHEST_SLIDE = 2
UNSEEN = -np.inf
"""Stands for any category that the reference lacks."""
WILD_FACTOR, WILD_TAIL = 10, 0.02
"""A wild amount is this many times beyond the ends that this share of the reference lies past.
Needed by `test_a_few_amounts_in_another_unit_fail_a_small_batch`."""


@dataclass(eq=False)
class Inquiry:
    """One column's search, with what has been found harmless so far."""

    name: str
    drift: float
    looks: int = 0
    skipped: tuple[str | None, ...] = ()
    """Columns, or None for the order of rows, along which it differs for a harmless reason."""
    harmless: Bools | np.bool_ = np.False_

    def scan(self, batch: PairedTables) -> Scan:
        field = batch.fields[self.name]
        field = replace(field, new=np.where(self.harmless, SET_ASIDE, field.new))
        symptoms = _symptoms(field, is_outcome=self.name == batch.config.label)
        return Scan(batch, symptoms, (self.name, *self.skipped), self.drift)


def strongest_first(
    batch: PairedTables, inquiries: Sequence[Inquiry]
) -> Iterator[tuple[Inquiry, Scan]]:
    """The caller explains each scan and sets its cells aside, so that one fault is told once."""
    scans = dict(
        zip(inquiries, side_by_side(lambda each: each.scan(batch), inquiries), strict=True)
    )
    fresh = set(inquiries)
    while scans := {each: scan for each, scan in scans.items() if scan.is_significant}:
        inquiry = max(scans, key=lambda each: scans[each].evidence)
        scan = scans.pop(inquiry)
        if inquiry in fresh:
            yield inquiry, scan
            inquiry.looks, fresh = inquiry.looks + 1, set()
        if inquiry.looks < MOST_LOOKS:
            scans[inquiry] = inquiry.scan(batch)
            fresh.add(inquiry)


def _symptoms(field: Field, is_outcome: bool) -> Symptoms:
    """Blanks, unknown words, common values and a number's tails."""
    old = np.where(_held_once(field), UNSEEN, field.old)
    sides = [old] if np.array_equal(field.new, old) else [field.new, old]  # A table may be alone.
    cells, places = np.unique(np.concatenate(sides), return_inverse=True)
    new, old = places[: len(field.new)], places[len(places) - len(old) :]
    new_counts, old_counts = (np.bincount(side, minlength=len(cells)) for side in (new, old))
    numbers, blank = is_number(cells), cells == BLANK
    symptoms = [blank]
    if field.role == "category":
        unknown = ~np.isin(cells, field.old) & ~blank
        symptoms += [unknown, unknown & (cells == cells[(new_counts * unknown).argmax()])]
        # The mix of outcomes is judged by what the other columns predict.
        for level in () if is_outcome else commonest(field.old, MOST_LEVELS):
            symptoms += [cells == level, cells != level]
    elif field.role == "period":
        symptoms += [np.isin(cells, field.distant)] if field.distant else []
    else:
        gain = excess(new_counts, len(new), old_counts, len(old))
        spikes = [
            *np.argsort(-gain)[:SPIKES],
            *np.argsort(-new_counts)[:SPIKES],
            0,
            numbers.sum() - 1,
        ]
        symptoms += [~numbers & ~blank, *(cells == cells[spike] for spike in spikes)]
        if len(usual := numbers_in(field.old)):
            lows, highs = np.quantile(usual, [TAILS, 1 - TAILS], method="nearest")
            below, above = cells < lows[:, None], (cells > highs[:, None]) & numbers
            symptoms += [*below, *above, *(below | above)[:-1]]
        else:
            symptoms.append(numbers)
    # Cells with the same symptoms share a bin. Being sorted, they come in a few runs.
    by_cell = np.array(symptoms)
    starts_run = np.append(True, np.diff(by_cell).any(axis=0))
    table, of_run = np.unique(by_cell[:, starts_run], axis=1, return_inverse=True)
    bins = np.where(np.isnan(cells), -1, of_run.ravel()[starts_run.cumsum() - 1]).astype(np.int16)
    return Symptoms(bins[new], bins[old], table)


def _held_once(field: Field) -> Bools:
    """The old rows whose category would be new without them.

    Their share is that of new values to expect in a sound batch (Good and Turing's estimate).
    """
    if field.role != "category":
        return np.zeros(len(field.old), bool)
    return ~pd.Series(field.old).duplicated(keep=False).to_numpy() & (field.old != BLANK)


def diagnose(name: str, region: Region) -> tuple[Change, Region]:
    """What happened to the column. If it moved along with others, they cannot name the slice."""
    batch = region.scan.batch
    change = Examination(batch.fields[name], region).change()
    old = region.old | (region.old.sum() < FEWEST_OLD)
    for rows in (region.new, np.isin(batch.row_numbers, change.members)):
        if rows.any() and (moved := _moved_columns(name, batch.compared, rows, old)):
            if not moved.keys().isdisjoint(region.columns):
                region = region.scan.localise(*moved)
            kind: ChangeKind = "swapped" if len(moved) == 2 else "shifted"
            return region.change(kind, tuple(moved), rows, values=tuple(moved.values())), region
    return change, region


class Examination:
    """One column's cells in a slice, but for those set aside, beside its cells in the old rows."""

    def __init__(self, field: Field, region: Region) -> None:
        scan, self._field, self._region = region.scan, field, region
        self._rows, old = region.new & (scan.symptoms.new >= 0), scan.symptoms.old >= 0
        if scan.batch.alone or (old & region.old).sum() >= FEWEST_OLD:
            old &= region.old
        self._new, self._old = field.new[self._rows], field.old[old]
        self._suspect = scan.hits[self._rows]
        self._held_once = _held_once(field)[old]

    def change(self) -> Change:
        new, old, odd = self._new, self._old, self._new[self._suspect]
        if (odd == BLANK).all():
            return self._surge("blanks", new == BLANK, old == BLANK, LEAST_BLANKS)
        if self._field.role == "category":
            return self._of_categories()
        if self._field.role == "period":
            now, then = (np.isin(cells, self._field.distant) for cells in (new, old))
            return self._surge("fill", now, then, LEAST_CODES)
        if not is_number(odd).any():
            now, then = (~is_number(cells) & (cells != BLANK) for cells in (new, old))
            return self._surge("text", now, then, LEAST_CODES)
        if not is_number(old).any():
            return self._surge("fill", is_number(new), is_number(old), LEAST_BLANKS)
        return self._of_numbers()

    def _of_categories(self) -> Change:
        new, old = self._new, self._old
        levels, places = np.unique(np.concatenate([new, old]), return_inverse=True)
        now, then = (
            np.bincount(side, minlength=len(levels)) / len(side)
            for side in np.split(places, [len(new)])
        )
        lost = (now == 0) & (then * len(new) >= EXPECTED_ROWS)
        unknown = ~np.isin(new, self._field.old) & (new != BLANK)
        mix, gainer = float((now - then).clip(0).sum()), levels[(now - then).argmax()]
        if unknown[self._suspect].all():
            found = self._surge("new-category", unknown, self._held_once, LEAST_BLANKS)
            # A value that was merely too rare for the reference is rare in the batch too.
            common = unknown & (now * min(len(new), len(old)) >= EXPECTED_ROWS)[places[: len(new)]]
            if common.any() and not found.serious:
                found = self._surge("new-category", common, np.zeros(1, bool), LEAST_BLANKS)
        elif now.max() < 1 and (usual := float(then[lost].sum())) > mix / 2:
            serious = usual >= LEAST_BLANKS
            found = self._found(
                "missing-category", False, serious=serious, observed=0.0, expected=usual
            )
        else:
            found = self._surge("fill", new == gainer, old == gainer, 10 * LEAST_BLANKS)
            if not found.serious:
                found = replace(found, kind="distribution", size=mix, serious=mix >= SERIOUS_MIX)
        return replace(found, lost_values=self._shown(levels[lost]))

    def _of_numbers(self) -> Change:
        numbers, old = is_number(self._new), numbers_in(self._old)
        new, spread = self._new[numbers], spread_of(numbers_in(self._field.old))

        def found(
            kind: ChangeKind, touched: Bools | bool, size: float | None, serious: bool
        ) -> Change:
            medians = float(np.median(self._new[numbers & touched])), float(np.median(old))
            return self._found(
                kind, touched, size=size, serious=serious, observed=medians[0], expected=medians[1]
            )

        if mixture := best_mixture(new, old, self._suspect[numbers], self._field.tick):
            alteration = mixture.alteration
            kind, size = alteration.kind, alteration.size
            if kind == "fill":
                return self._surge(kind, self._new == size, self._old == size, LEAST_CODES)
            if mixture.share >= MOSTLY:
                return found(kind, True, size, alteration.is_large(old, spread))
            if mixture.altered.any() and alteration.is_large(old, spread, partly=True):
                touched = numbers.copy()
                touched[numbers] = mixture.altered
                return found(kind, touched, size, mixture.share >= LEAST_CODES)
        shares = np.linspace(0.01, 0.99, 50)
        shift = float(np.abs(np.quantile(new, shares) - np.quantile(old, shares)).mean() / spread)
        beyond = np.abs(self._new - self._new.clip(old.min(), old.max()))
        far = numbers & (beyond > FAR_SHIFT * spread)
        if shift < SERIOUS_SHIFT and far.mean() >= LEAST_BLANKS:
            return found("distribution", far, None, True)
        return found("distribution", True, shift, shift >= SERIOUS_SHIFT)

    def _surge(self, kind: ChangeKind, now: Bools, then: Bools, least: float) -> Change:
        """Some sort of cell has become commoner: far commoner, or at the cost of many others."""
        observed, expected = float(now.mean()), float(then.mean())
        taken = (observed - expected) / max(1 - expected, 1e-9)
        coarse = kind == "fill" and (
            self._field.role == "category" or len(np.unique(self._old)) <= FEW_VALUES
        )
        serious = taken >= (0.6 if coarse else 0.25) or (
            observed >= SURGE * expected and taken >= least
        )
        values = () if kind == "blanks" else self._shown(commonest(self._new[now], NAMED_VALUES))
        return self._found(
            kind, now, serious=serious, values=values, observed=observed, expected=expected
        )

    def _found(self, kind: ChangeKind, touched: Bools | bool, **details: Any) -> Change:
        rows = self._rows.copy()
        rows[self._rows] = touched
        return self._region.change(kind, (self._field.name,), rows, **details)

    def _shown(self, cells: Floats) -> tuple[str, ...]:
        show = self._region.scan.batch.show
        return tuple(show(self._field.name, cell) for cell in cells[:NAMED_VALUES])


def wild_amounts(batch: PairedTables) -> Iterator[Change]:
    """Amounts that are too few for any rate to show them, but orders of magnitude out."""
    amounts = [field for field in batch.compared if field.role == "amount"]
    for field in amounts:
        old, positive = numbers_in(field.old[field.old > 0]), is_number(field.new) & (field.new > 0)
        if len(old) < FEWEST_OLD:
            continue
        low, middle, high = np.quantile(old, [WILD_TAIL, 0.5, 1 - WILD_TAIL])
        for sign, end in ((-1, low / WILD_FACTOR), (1, high * WILD_FACTOR)):
            wild = positive & (sign * field.new > sign * end)
            usual = np.sum(sign * old > sign * end)
            # Equal cells may be one person's, or a code, and so count once.
            hits = len(np.unique(field.new[wild]))
            chance = betabinom.sf(hits - 1, positive.sum(), usual + 0.5, len(old)) if hits else 1
            p_value = float(chance * 2 * len(amounts))
            if p_value < FALSE_ALARMS / 2 and wild.mean() >= LEAST_CODES:
                median = float(np.median(field.new[wild]))
                batch.set_aside([field.name], wild)
                yield Change(
                    kind="unit",
                    columns=(field.name,),
                    slice_rows=len(batch),
                    members=tuple(batch.row_numbers[wild].tolist()),
                    size=float(10 ** np.round(np.log10(median / middle))),
                    observed=median,
                    expected=float(middle),
                    p_value=p_value,
                )


def _moved_columns(name: str, fields: Sequence[Field], new: Bools, old: Bools) -> dict[str, str]:
    """The columns that swapped or slid along with the named one, each with its source or ""."""
    names = [field.name for field in fields]
    if name not in names:
        return {}
    now, then = [sample(f.new[new]) for f in fields], [sample(f.old[old]) for f in fields]
    own = [distance(*pair) for pair in zip(now, then, strict=True)]
    changed = [place for place, (far, noise) in enumerate(own) if far > APART * noise + SLACK]
    sources, named = {}, names.index(name)
    for place in changed:
        beside = range(max(0, place - FARTHEST_SLIDE), min(len(fields), place + FARTHEST_SLIDE + 1))
        for others in (changed, beside):
            (far, noise), source = min((distance(now[place], then[i]), i) for i in others)
            if far <= min(ALIKE * noise + SLACK, own[place][0] / 2):
                sources[place] = source
                break
    moved = []
    if sources.get(sources.get(named, -1)) == named:
        moved = sorted((named, sources[named]))
    elif len(sources) >= 2 and set(sources.values()) & set(changed):
        ends = [*sources, *sources.values()]
        moved = [place for place in changed if min(ends) <= place <= max(ends)]
    return {names[i]: names[sources[i]] if i in sources else "" for i in moved if named in moved}


def sample(cells: Floats) -> Floats:
    cells = cells[~np.isnan(cells)]
    return np.sort(cells[:: max(1, len(cells) // 2_000)])


def distance(first: Floats, second: Floats) -> tuple[float, float]:
    """The Kolmogorov-Smirnov distance between two sorted samples, and the unit of its noise."""
    if not (len(first) and len(second)):
        return 1.0, np.inf
    cells = np.concatenate([first, second])
    shares = [np.searchsorted(each, cells, side="right") / len(each) for each in (first, second)]
    return float(np.abs(shares[0] - shares[1]).max()), (1 / len(first) + 1 / len(second)) ** 0.5
