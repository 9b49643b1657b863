"""A new batch against a reference: its faults, and then a note for each harmless drift."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.stats import rankdata

from whodunit_core.drift.alterations import SERIOUS_FACTOR, realigned
from whodunit_core.drift.diagnosis import (
    MOSTLY,
    Examination,
    Inquiry,
    diagnose,
    strongest_first,
    wild_amounts,
)
from whodunit_core.drift.paired import PairedTables, numbers_in
from whodunit_core.drift.residuals import UNKNOWN, mismatches, outcome_changes
from whodunit_core.drift.scan import DRIFT, Region, Scan, Symptoms, serial_correlation
from whodunit_core.drift.stack import row_numbers
from whodunit_core.reading.cells import Table
from whodunit_core.reading.files import EXPORT_PREFIX
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.batches import Change, ChangeKind
from whodunit_core.records.errors import InputError
from whodunit_core.records.settings import AuditConfig
from whodunit_core.suspicion.design import at_most
from whodunit_core.table.columns import Columns, check_names, columns_of
from whodunit_core.table.outcome import read_outcome

REFERENCE_ROWS = 100_000
LEAST_FLAGGED = 0.005
"""Flagged rows fail a batch once they are this share of their slice more than is usual."""
FOLLOWS_TIME = 0.5
"""A column follows time if the period, or the row before, explains this share of its variance.
Needed by `test_order_time_and_rare_values_are_no_faults`."""


class BatchComparison:
    def __init__(self, new: Table, reference: Table, config: AuditConfig) -> None:
        self._new, self._old = (columns_of(table, config) for table in (new, reference))
        check_names(self._old, config)
        self._outcome = read_outcome(self._old, config)
        if set(self._new.names).isdisjoint(self._old.names):
            raise InputError(
                f"{new.name} has none of the columns of {reference.name}. Check that both are the "
                "right files, and that both have a header."
            )
        rng = np.random.default_rng(config.seed)
        self._sample = at_most(np.arange(len(self._old.rows)), REFERENCE_ROWS, rng)
        self._old_numbers = row_numbers(reference, config)[self._sample]
        self._undecided = _lacks_outcomes(self._new, config)
        sides = (self._new, np.arange(len(self._new.rows))), (self._old, self._sample)
        self._batch = PairedTables(*sides, row_numbers(new, config), config)
        if self._undecided:
            self._batch.fields.pop(config.label, None)
            self._batch.find_axes()

    def changes(self) -> list[Change]:
        """Call it once: each finding's cells are set aside."""
        batch, outcome, creeping = self._batch, self._outcome, list(self._realign())
        labels = np.where(outcome.known, outcome.favourable, UNKNOWN)[self._sample]
        found = [*self._in_header(), *self._in_cells(), *wild_amounts(batch), *creeping]
        for change in mismatches(batch):
            found.append(replace(change, serious=change.serious and not self._follows_time(change)))
        found += outcome_changes(batch, labels, outcome.names)
        told = [change for change in found if change.serious]
        named = {column for change in told for column in change.columns}
        for change in found:
            if named.isdisjoint(change.columns):
                told.append(change)
                named.update(change.columns)
        # Last, the other columns that have moved at all, by less than would be any evidence.
        for field in (field for field in batch.compared if field.name not in named):
            scan = Inquiry(field.name, drift=0.0, skipped=(None, *batch.fields)).scan(batch)
            if scan.is_significant:
                told.append(replace(Examination(field, scan.found).change(), serious=False))
        return told

    def excess_of(self, kind: ChangeKind, judged: Ints, flagged: Bools) -> Change | None:
        """Whether more new rows are flagged than old ones, which were judged along with them.

        `judged` holds row numbers, which for the reference are negative.
        """
        new, old = (
            np.where(np.isin(numbers, judged), np.isin(numbers, judged[flagged]), -1)
            for numbers in (self._batch.row_numbers, -self._old_numbers)
        )
        scan = Scan(self._batch, Symptoms(new, old, np.array([[False, True]])))
        if not scan.is_significant or (region := scan.localise()).is_only_sorted():
            return None
        for run in (each for each in region.rule if each.axis.name is None):
            # The first of some copies is not flagged, so flags thin out towards the top.
            if region.new.sum() >= MOSTLY * (wider := region.without(run)).new.sum():
                region = wider
        (observed, expected), rows = region.rates, region.new & scan.hits
        serious = observed - expected >= LEAST_FLAGGED
        return region.change(kind, (), rows, serious=serious, observed=observed, expected=expected)

    def _in_header(self) -> Iterator[Change]:
        new, old, config = self._new.names, self._old.names, self._batch.config
        harmless = (*config.ignore, config.label)
        for name in (*old, *new):
            if (name in new) != (name in old) and not name.startswith(EXPORT_PREFIX):
                kind: ChangeKind = "new-column" if name in new else "missing-column"
                yield Change(kind=kind, columns=(name,), serious=name not in harmless)

    def _realign(self) -> Iterator[Change]:
        for field in self._batch.compared:
            if moved := realigned(field):
                old, drift = moved
                self._batch.fields[field.name] = replace(field, old=old)
                now, then = (float(np.median(numbers_in(each))) for each in (field.new, field.old))
                change = Change(kind=drift.kind, columns=(field.name,), serious=False)
                yield replace(change, size=drift.size, observed=now, expected=then)
        self._batch.find_axes()

    def _in_cells(self) -> Iterator[Change]:
        batch = self._batch
        inquiries = [Inquiry(field.name, DRIFT) for field in batch.checked]
        for inquiry, scan in strongest_first(batch, inquiries):
            region = scan.localise(inquiry.name)
            if region.is_only_sorted() or self._is_new_kind_of_row(inquiry.name, region):
                inquiry.skipped += scan.found.columns
                continue
            change, region = diagnose(inquiry.name, region)
            if self._follows_time(change):
                change = replace(change, serious=False)
                batch.set_aside([inquiry.name], region.new)
            elif change.serious:
                batch.set_aside(change.columns, region.new)
            else:
                # Keep harmless drift from hiding a fault in the same column.
                inquiry.drift += DRIFT
                rows = np.isin(batch.row_numbers, change.members)
                if region.rule or (change.kind != "distribution" and not rows.all()):
                    inquiry.harmless = inquiry.harmless | (region.new if region.rule else rows)
            yield change

    def _is_new_kind_of_row(self, name: str, region: Region) -> bool:
        """Rows with a value that the reference lacks may have their own mix of any category.

        Needed by `test_a_new_branch_is_told_once_and_may_have_its_own_kinds_of_customer`.
        """
        fields, rows = self._batch.fields, len(self._batch)
        novel = (each.axis.name for each in region.rule if each.holds()[rows:].all())
        return fields[name].role == "category" and any(
            n and fields[n].role == "category" for n in novel
        )

    def _follows_time(self, change: Change) -> bool:
        """Whether this is an index, such as a base rate, doing what it always did."""
        field = self._batch.fields[change.columns[0]]
        if change.kind in ("blanks", "text", "swapped", "shifted") or field.role == "period":
            return False
        if change.kind == "unit" and not 1 / SERIOUS_FACTOR < (change.size or 1) < SERIOUS_FACTOR:
            return False
        if change.kind == "fill" and field.role == "amount" and len(old := numbers_in(field.old)):
            value = float(change.values[0])
            if value <= 0 < old.min() or abs(value - np.median(old)) > 3 * np.ptp(old):
                return False
        periods = (each for each in self._batch.fields.values() if each.role == "period")
        dated = any(variance_explained(field.old, each.old) > FOLLOWS_TIME for each in periods)
        return dated or (field.role == "amount" and serial_correlation(field.old) > FOLLOWS_TIME)


def _lacks_outcomes(columns: Columns, config: AuditConfig) -> bool:
    """Whether no row has been decided yet, which is no fault."""
    if config.label not in columns.names:
        return True
    values = columns.values(config.label, config.decimal_marks.get(config.label))
    return set(values.levels.to_pylist()) <= set(config.ignore_outcomes)


def variance_explained(cells: Floats, by: Floats) -> float:
    """The share of the variance in the cells' ranks that lies between the values of `by`."""
    known = ~np.isnan(cells)
    ranks = rankdata(cells[known]) - (known.sum() + 1) / 2
    levels = np.unique(by[known], return_inverse=True)[1]
    if not ranks.any():
        return 0.0
    between = (np.bincount(levels, ranks) ** 2 / np.bincount(levels)).sum()
    return float(between / (ranks @ ranks) - levels.max() / len(ranks))
