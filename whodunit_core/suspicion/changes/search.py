"""Find the strongest change, account for it, set its cells aside, and look again."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np

from whodunit_core.arrays import Bools
from whodunit_core.changes import Change
from whodunit_core.runtime import side_by_side
from whodunit_core.suspicion.changes import innocence
from whodunit_core.suspicion.changes.alignment import aligned
from whodunit_core.suspicion.changes.diagnosis import FEWEST_OLD, Diagnosis, Examination
from whodunit_core.suspicion.changes.fields import SET_ASIDE, Batch, Field, is_number
from whodunit_core.suspicion.changes.marks import DRIFT, Marked, Marks, cell_marks
from whodunit_core.suspicion.changes.moves import find_move
from whodunit_core.suspicion.changes.narrowing import narrow
from whodunit_core.suspicion.changes.scan import Candidate, Scan
from whodunit_core.suspicion.changes.slicers import Slice, Slicer, slicers_of

FALSE_ALARMS = 0.01
"""A bound on the chance that a sound batch has any change that passes the test."""
STARK = 1.0
"""Replaces `DRIFT` between a slice and the rest of its table, which often differ honestly."""
MOST_SLICERS = 32
ROUNDS = 5
"""The most times that one column is examined."""
TESTS_A_COLUMN = 2
"""Its own cells, and how they fit the rest of their rows."""


@dataclass
class _Progress:
    """How far the search of one column has come."""

    drift: float = DRIFT
    rounds: int = 0
    excused: tuple[str | None, ...] = ()
    """Columns, or None for the order of rows, along which it differs for an innocent reason."""
    drifted: Bools | np.bool_ = np.False_
    """Rows whose change was harmless."""


class Search:
    """Holds the batch's fields, with the cells that findings account for set aside."""

    def __init__(self, batch: Batch, label: str, never_by: Collection[str] = ()) -> None:
        self.batch, self.label = batch, label
        self.fields = {field.name: field for field in batch.fields}
        self.alignments = [] if batch.alone else list(self._align())
        self._slicers = [
            slicer
            for slicer in slicers_of(list(self.fields.values()), batch.alone)
            if slicer.name not in never_by and not (batch.alone and self._is_a_measure(slicer))
        ]
        self._price = float(np.log(TESTS_A_COLUMN * max(1, len(self.compared))))

    @property
    def compared(self) -> list[Field]:
        """A period is left out: it is checked only for blanks."""
        return [f for f in self.fields.values() if f.compared and f.role != "period"]

    def in_cells(self) -> Iterator[Change]:
        """Changes that show in one column's cells, without a look at the rest of their rows."""
        drift = STARK if self.batch.alone else DRIFT
        progress = {f.name: _Progress(drift) for f in self.fields.values() if self._is_searched(f)}
        scans = side_by_side(lambda name: self._scan_cells(name, progress[name]), list(progress))
        found = dict(zip(progress, scans, strict=True))
        stale: set[str] = set()
        while found := {name: each for name, each in found.items() if self.passes(each)}:
            name = max(found, key=lambda name: found[name].evidence)
            if name not in stale:
                if change := self._examine(name, found[name], progress[name]):
                    yield change
                    stale |= set(found)
                progress[name].rounds += 1
            stale.discard(name)
            del found[name]
            if progress[name].rounds < ROUNDS:
                found[name] = self._scan_cells(name, progress[name])

    def slight_drift(self, named: Collection[str]) -> Iterator[Change]:
        """The other columns that have moved at all, by less than would be any evidence."""
        for field in self.compared:
            if field.name in named:
                continue
            found = Scan(self.batch, cell_marks(field), (), drift=0.0, runs=False).best()
            if self.passes(found):
                drift = Examination.of(self.batch, field, found.rows, found.marked).diagnose()
                change = self.placed(drift.change, found, found.rows, drift.rows)
                yield replace(change, serious=False)

    def scan(
        self, name: str, marks: Marks, progress: _Progress | None = None, *, runs_only: bool = False
    ) -> Candidate:
        progress = progress or _Progress()
        # Slices by a range or the outcome differ whenever that column is damaged.
        skipped = (name, self.label, *progress.excused)
        slicers = [each for each in self._slicers if not each.ranges and each.name not in skipped]
        slicers = [] if runs_only else slicers[:MOST_SLICERS]
        runs = None not in progress.excused
        return Scan(self.batch, marks, slicers, progress.drift, runs).best()

    def passes(self, found: Candidate) -> bool:
        return found.evidence - self._price > -np.log(FALSE_ALARMS)

    def narrow(self, found: Candidate, *columns: str) -> Slice:
        others = [slicer for slicer in self._slicers if slicer.name not in columns]
        return narrow(found, self.batch, others, DRIFT)

    def only_rearranged(self, part: Slice, marked: Marked) -> bool:
        return not self.batch.alone and innocence.only_rearranged(part, marked, self.compared)

    def moves_with_time(self, change: Change) -> bool:
        periods = [field for field in self.fields.values() if field.role == "period"]
        return innocence.moves_with_time(change, self.fields[change.columns[0]], periods)

    def placed(self, change: Change, found: Candidate, part: Slice, rows: Bools) -> Change:
        """The change with its slice, its rows and its p-value."""
        return replace(
            change,
            where=part.where,
            slice_rows=int(part.new.sum()),
            members=tuple(self.batch.row_numbers[rows].tolist()),
            p_value=float(np.exp(self._price - found.evidence)),
        )

    def set_aside(self, name: str, rows: Bools) -> None:
        field = self.fields[name]
        cells = np.where(rows, SET_ASIDE, field.new)
        self.fields[name] = replace(field, new=cells, old=cells if self.batch.alone else field.old)

    def _align(self) -> Iterator[Change]:
        for field in self.compared:
            if moved := aligned(field):
                self.fields[field.name], drift = moved
                now, then = (np.median(each[is_number(each)]) for each in (field.new, field.old))
                yield Change(
                    kind=drift.kind,
                    columns=(field.name,),
                    serious=False,
                    size=drift.size,
                    observed=float(now),
                    expected=float(then),
                )

    def _is_new_kind(self, field: Field, part: Slice) -> bool:
        """Rows with a value that the reference lacks may have their own mix of any category."""
        novel = (cut.where.column for cut in part.cuts if cut.old is None and cut.where.column)
        return field.role == "category" and any(self.fields[n].role == "category" for n in novel)

    def _is_a_measure(self, slicer: Slicer) -> bool:
        field = self.fields[slicer.name]
        return field.role == "amount" and innocence.measures_something(field, self.batch.fields)

    def _is_searched(self, field: Field) -> bool:
        is_feature = field.role == "amount" and field.name != self.label
        return field.compared and (is_feature or not self.batch.alone)

    def _scan_cells(self, name: str, progress: _Progress) -> Candidate:
        field = self.fields[name]
        field = replace(field, new=np.where(progress.drifted, SET_ASIDE, field.new))
        strange_only = name == self.label and field.role == "category"
        return self.scan(name, cell_marks(field, strange_only=strange_only), progress)

    def _examine(self, name: str, found: Candidate, progress: _Progress) -> Change | None:
        field = self.fields[name]
        if self.batch.alone and innocence.varies_anyway(field, found.rows, self.batch.fields):
            progress.excused += found.rows.columns
            return None
        part = self.narrow(found, name)
        if self.only_rearranged(part, found.marked) or self._is_new_kind(field, part):
            progress.excused += found.rows.columns
            return None
        diagnosis = Examination.of(self.batch, field, part, found.marked).diagnose()
        change, rows = diagnosis.change, diagnosis.rows
        if move := self._move(name, part, rows):
            change, rows = move
            if set(change.columns) & set(part.columns):
                part = self.narrow(replace(found, rows=Slice.whole(self.batch)), *change.columns)
        change = self.placed(change, found, part, rows)
        if self.batch.alone:
            return self._if_stark(change, part, found, progress)
        if self.moves_with_time(change):
            self.set_aside(name, part.new)
            return replace(change, serious=False)
        if not change.serious:
            self._allow_for(diagnosis, part, progress)
            return change
        for column in change.columns:
            self.set_aside(column, part.new)
        if change.kind != "new-category" or change.lost_values:
            self._slicers = [
                slicer.without(rows) if slicer.name in change.columns else slicer
                for slicer in self._slicers
            ]
        return change

    def _move(self, name: str, part: Slice, touched: Bools) -> tuple[Change, Bools] | None:
        if self.fields[name].role == "period":
            return None
        old = part.old if part.old.sum() >= FEWEST_OLD else np.ones_like(part.old)
        for rows in (part.new, touched):
            if rows.any() and (move := find_move(name, self.compared, rows, old)):
                return move, rows
        return None

    def _if_stark(
        self, change: Change, part: Slice, found: Candidate, progress: _Progress
    ) -> Change | None:
        if innocence.is_structure(change, part, list(self.fields.values())):
            progress.excused += found.rows.columns
            return None
        for column in change.columns:
            self.set_aside(column, part.new)
        return change

    def _allow_for(self, drift: Diagnosis, part: Slice, progress: _Progress) -> None:
        """Keep harmless drift from hiding a fault in the same column."""
        field = self.fields[drift.change.columns[0]]
        if part.where:
            progress.drifted = progress.drifted | part.new
        elif drift.alteration:
            old = field.old.copy()
            old[is_number(old)] = drift.alteration(old[is_number(old)])
            self.fields[field.name] = replace(field, old=old)
        elif drift.change.kind != "distribution":
            progress.drifted = progress.drifted | drift.rows
        progress.drift += DRIFT
