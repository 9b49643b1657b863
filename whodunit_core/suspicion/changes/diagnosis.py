"""What happened to one column in one slice, and whether it is more than drift."""

from dataclasses import dataclass, replace

import numpy as np

from whodunit_core.arrays import Bools, Floats
from whodunit_core.changes import Change, ChangeKind
from whodunit_core.suspicion.cells import commonest
from whodunit_core.suspicion.changes.accounts import (
    FAR_SHIFT,
    SERIOUS_SHIFT,
    Alteration,
    best_account,
    spread_of,
)
from whodunit_core.suspicion.changes.fields import BLANK, Batch, Field, is_number
from whodunit_core.suspicion.changes.marks import Marked
from whodunit_core.suspicion.changes.slicers import Slice
from whodunit_core.table.kinds import FEW_VALUES

SERIOUS_MIX = 0.35
"""The share of a category's rows that would have to change value to restore the old mix."""
MOSTLY = 0.75
SURGE = 5.0
"""A value that is this many times as common as it was counts as new."""
LEAST_CODES, LEAST_BLANKS = 0.002, 0.01
CREEP = 0.15
NAMED_VALUES = 5
FEWEST_OLD = 30
"""A slice with fewer old rows is described beside all the old rows."""
EXPECTED_ROWS = 10
"""A value is lost if the slice should hold at least this many rows with it, and holds none."""


@dataclass(frozen=True, eq=False)
class Diagnosis:
    change: Change
    rows: Bools
    """The rows of the batch that the change seems to touch."""
    alteration: Alteration | None = None


@dataclass(frozen=True, eq=False)
class Examination:
    """One column's cells in a slice, but for those set aside, and its cells in the old rows."""

    batch: Batch
    field: Field
    rows: Bools
    new: Floats
    old: Floats
    marked: Bools

    @classmethod
    def of(cls, batch: Batch, field: Field, part: Slice, marked: Marked) -> "Examination":
        rows, old = part.new & marked.new_counts, field.old[part.old & marked.old_counts]
        if len(old) < FEWEST_OLD:
            old = field.old[marked.old_counts & (~part.new if batch.alone else True)]
        return cls(batch, field, rows, field.new[rows], old, marked.new[rows])

    def diagnose(self) -> Diagnosis:
        odd = self.new[self.marked]
        if (odd == BLANK).all():
            return self._surge("blanks", self.new == BLANK, self.old == BLANK, LEAST_BLANKS)
        if self.field.role == "category":
            return self._of_categories(odd)
        if not is_number(odd).any():
            now, then = (~is_number(cells) & (cells != BLANK) for cells in (self.new, self.old))
            return self._surge("text", now, then, LEAST_CODES)
        if not is_number(self.old).any():
            return self._surge("fill", is_number(self.new), is_number(self.old), LEAST_BLANKS)
        return self._of_numbers()

    def _of_categories(self, odd: Floats) -> Diagnosis:
        levels, places = np.unique(np.concatenate([self.new, self.old]), return_inverse=True)
        now, then = (
            np.bincount(side, minlength=len(levels)) / len(side)
            for side in np.split(places, [len(self.new)])
        )
        lost = levels[(now == 0) & (then * len(self.new) >= EXPECTED_ROWS)]
        unknown = ~np.isin(self.new, self.field.old) & (self.new != BLANK)
        mix, gainer = float((now - then).clip(0).sum()), levels[(now - then).argmax()]
        if np.isin(odd, self.new[unknown]).all():
            found = self._surge("new-category", unknown, np.zeros(1, bool), LEAST_BLANKS)
        elif len(lost) and now.max() < 1 and then[np.isin(levels, lost)].sum() > mix / 2:
            usual = float(np.isin(self.old, lost).mean())
            found = self._found("missing-category", False, observed=0.0, expected=usual)
            found = _with(found, serious=usual >= LEAST_BLANKS)
        else:
            found = self._surge("fill", self.new == gainer, self.old == gainer, 10 * LEAST_BLANKS)
            if not found.change.serious:
                found = _with(found, kind="distribution", size=mix, serious=mix >= SERIOUS_MIX)
        return _with(found, lost_values=self._shown(lost))

    def _of_numbers(self) -> Diagnosis:
        numbers, old = is_number(self.new), self.old[is_number(self.old)]
        new = self.new[numbers]
        account = best_account(new, old, self.marked[numbers], self.field.tick)
        if account and account.alteration.kind == "fill":
            value = account.alteration.size
            # A common value that has merely crept, as 390 does to 413, is no new one.
            crept = (np.abs(self.old - value) <= CREEP * abs(value)) & ~np.isin(self.old, self.new)
            former = [value, *commonest(self.old[crept], 1)]
            return self._surge("fill", self.new == value, np.isin(self.old, former), LEAST_CODES)
        spread = spread_of(self.field.old[is_number(self.field.old)])
        medians = {"observed": float(np.median(new)), "expected": float(np.median(old))}
        if account and account.share >= MOSTLY:
            kind, size = account.alteration.kind, account.alteration.size
            serious = account.alteration.is_large(old, spread)
            found = self._found(kind, True, size=size, serious=serious, **medians)
            return replace(found, alteration=account.alteration)
        if account and account.altered.any():
            touched = numbers.copy()
            touched[numbers] = account.altered
            kind, size = account.alteration.kind, account.alteration.size
            if account.alteration.is_large(old, spread, partly=True):
                medians["observed"] = float(np.median(self.new[touched]))
                serious = account.share >= LEAST_CODES
                return self._found(kind, touched, size=size, serious=serious, **medians)
        shares = np.linspace(0.01, 0.99, 50)
        shift = float(np.abs(np.quantile(new, shares) - np.quantile(old, shares)).mean() / spread)
        far = numbers & (
            np.abs(self.new - self.new.clip(old.min(), old.max())) > FAR_SHIFT * spread
        )
        if shift < SERIOUS_SHIFT and far.mean() >= LEAST_BLANKS:
            medians["observed"] = float(np.median(self.new[far]))
            return self._found("distribution", far, size=None, **medians)
        serious = shift >= SERIOUS_SHIFT
        return self._found("distribution", True, size=shift, serious=serious, **medians)

    def _surge(self, kind: ChangeKind, now: Bools, then: Bools, least: float) -> Diagnosis:
        """Some sort of cell has become commoner: far commoner, or at the cost of many others."""
        observed, expected = float(now.mean()), float(then.mean())
        taken = (observed - expected) / max(1 - expected, 1e-9)
        coarse = kind == "fill" and (
            self.field.role == "category" or len(np.unique(self.old)) <= FEW_VALUES
        )
        serious = taken >= (0.6 if coarse else 0.25) or (
            observed >= SURGE * expected and taken >= least
        )
        values = () if kind == "blanks" else self._shown(commonest(self.new[now], NAMED_VALUES))
        shares = {"observed": observed, "expected": expected}
        return self._found(kind, now, serious=serious, values=values, **shares)

    def _found(self, kind: ChangeKind, touched: Bools | bool, **details: object) -> Diagnosis:
        rows = self.rows.copy()
        rows[self.rows] = touched
        return _with(Diagnosis(Change(kind=kind, columns=(self.field.name,)), rows), **details)

    def _shown(self, cells: Floats) -> tuple[str, ...]:
        show = self.batch.vocabulary.show
        return tuple(show(self.field.name, cell) for cell in cells[:NAMED_VALUES])


def _with(found: Diagnosis, **details: object) -> Diagnosis:
    return replace(found, change=replace(found.change, **details))  # type: ignore[arg-type]
