"""The ways in: a new batch against a reference, and the slices of one table against the rest."""

from collections.abc import Iterator

import numpy as np

from whodunit_core.arrays import Bools, Ints
from whodunit_core.changes import Change, ChangeKind
from whodunit_core.config import AuditConfig
from whodunit_core.errors import InputError
from whodunit_core.reading.cells import Table
from whodunit_core.suspicion.cells import at_most
from whodunit_core.suspicion.changes.fields import Rows, read_batch
from whodunit_core.suspicion.changes.marks import Marks
from whodunit_core.suspicion.changes.mismatch import mismatches
from whodunit_core.suspicion.changes.outcomes import UNKNOWN, outcome_changes
from whodunit_core.suspicion.changes.search import Search
from whodunit_core.table.columns import columns_of
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.outcome import read_outcome
from whodunit_core.table.roles import check_names

REFERENCE_ROWS = 100_000
OWN_PREFIX = "whodunit_"
LEAST_FLAGGED = 0.005
"""Flagged rows fail a batch once they are this share of their slice more than is usual."""


class Comparer:
    """Sets a new batch beside a reference."""

    def __init__(self, new: Table, reference: Table, config: AuditConfig) -> None:
        self._config = config
        self._new, self._old = (columns_of(table, config.edition) for table in (new, reference))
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
        rows, old = Rows(self._new, np.arange(len(self._new.rows))), Rows(self._old, self._sample)
        self._search = Search(read_batch(rows, old, row_numbers(new, config), config), config.label)

    def changes(self) -> list[Change]:
        """Faults in the columns, their cells and the outcomes; then a note for each drift."""
        search, outcome = self._search, self._outcome
        found = [*self._columns(), *search.in_cells(), *search.alignments, *mismatches(search)]
        if search.label in search.fields:
            labels = np.where(outcome.known, outcome.favourable, UNKNOWN)[self._sample]
            found += outcome_changes(search, labels, outcome.names)
        told = [change for change in found if change.serious]
        named = {column for change in told for column in change.columns}
        for change in found:
            if named.isdisjoint(change.columns):
                told.append(change)
                named.update(change.columns)
        return [*told, *search.slight_drift(named)]

    def excess_of(self, kind: ChangeKind, judged: Ints, flagged: Bools) -> Change | None:
        """Whether more new rows are flagged than old ones, which were judged along with them.

        `judged` holds row numbers, which for the reference are negative.
        """
        search = self._search
        new, old = (
            np.where(np.isin(numbers, judged), np.isin(numbers, judged[flagged]), -1)
            for numbers in (search.batch.row_numbers, -self._old_numbers)
        )
        found = search.scan("", Marks.of(new, old, [np.array([False, True])]))
        if not search.passes(found):
            return None
        part = search.narrow(found)
        if search.only_rearranged(part, found.marked):
            return None
        hits, rows, old_hits, old_rows = found.marked.tally(part.new, part.old)
        observed, expected = hits / rows, old_hits / max(old_rows, 1)
        serious = observed - expected >= LEAST_FLAGGED
        change = Change(
            kind=kind, columns=(), serious=serious, observed=observed, expected=expected
        )
        return search.placed(change, found, part, part.new & found.marked.new)

    def _columns(self) -> Iterator[Change]:
        new, old = self._new.names, self._old.names
        for name in (*old, *new):
            if (name in new) != (name in old) and not name.startswith(OWN_PREFIX):
                kind: ChangeKind = "new-column" if name in new else "missing-column"
                yield Change(kind=kind, columns=(name,), serious=name not in self._config.ignore)


def odd_slices(table: Table, dataset: Dataset, config: AuditConfig) -> list[Change]:
    """Stark faults in the usable rows. The protected attribute describes no slice."""
    positions = np.searchsorted(row_numbers(table, config), dataset.row_numbers)
    rows = Rows(columns_of(table, config.edition), positions)
    batch = read_batch(rows, rows, dataset.row_numbers, config)
    search = Search(batch, config.label, never_by=config.protected_columns)
    found = list(search.in_cells())
    if config.label in search.fields:
        found += outcome_changes(search, dataset.labels.astype(int), dataset.outcome_names)
    return found


def row_numbers(table: Table, config: AuditConfig) -> Ints:
    """Those of the rows that hold data, as a totals row does not."""
    return table.cells.index.to_numpy()[columns_of(table, config.edition).rows]
