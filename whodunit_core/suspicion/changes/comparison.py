"""The ways in: a new batch against a reference, and the slices of one table against the rest."""

from collections.abc import Iterator

import numpy as np

from whodunit_core.arrays import Ints
from whodunit_core.changes import Change
from whodunit_core.config import AuditConfig
from whodunit_core.errors import InputError
from whodunit_core.reading.cells import Table
from whodunit_core.suspicion.cells import at_most
from whodunit_core.suspicion.changes.fields import Rows, read_batch
from whodunit_core.suspicion.changes.mismatch import mismatches
from whodunit_core.suspicion.changes.outcomes import UNKNOWN, outcome_changes
from whodunit_core.suspicion.changes.search import Search
from whodunit_core.table.columns import columns_of
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.outcome import read_outcome
from whodunit_core.table.roles import check_names

REFERENCE_ROWS = 100_000
OWN_PREFIX = "whodunit_"


def compare(new: Table, reference: Table, config: AuditConfig) -> list[Change]:
    """Changes to the columns, their cells and the outcomes, faults and harmless drift alike."""
    new_columns, old_columns = (columns_of(table, config.edition) for table in (new, reference))
    check_names(old_columns, config)
    outcome = read_outcome(old_columns, config)
    if not set(new_columns.names) & set(old_columns.names):
        raise InputError(
            f"{new.name} has none of the columns of {reference.name}. Check that both are the "
            "right files, and that both have a header."
        )
    rng = np.random.default_rng(config.seed)
    old = Rows(old_columns, at_most(np.arange(len(old_columns.rows)), REFERENCE_ROWS, rng))
    rows = Rows(new_columns, np.arange(len(new_columns.rows)))
    search = Search(read_batch(rows, old, _row_numbers(new, config), config), config.label)
    found = [*_column_changes(new_columns.names, old_columns.names, config), *search.in_cells()]
    found += mismatches(search)
    if config.label in search.fields:
        labels = np.where(outcome.known, outcome.favourable, UNKNOWN)[old.positions]
        found += outcome_changes(search, labels, outcome.names)
    faults = [change for change in found if change.serious]
    named = {column for change in faults for column in change.columns}
    notes = []
    for change in found:
        if named.isdisjoint(change.columns):
            notes.append(change)
            named |= set(change.columns)
    return [*faults, *notes, *search.slight_drift(named)]


def odd_slices(table: Table, dataset: Dataset, config: AuditConfig) -> list[Change]:
    """Stark faults in the usable rows. The protected attribute describes no slice."""
    rows = Rows(
        columns_of(table, config.edition),
        np.searchsorted(_row_numbers(table, config), dataset.row_numbers),
    )
    batch = read_batch(rows, rows, dataset.row_numbers, config)
    search = Search(batch, config.label, never_by=config.protected_columns)
    found = list(search.in_cells())
    if config.label in search.fields:
        found += outcome_changes(search, dataset.labels.astype(int), dataset.outcome_names)
    return found


def _row_numbers(table: Table, config: AuditConfig) -> Ints:
    return table.cells.index.to_numpy()[columns_of(table, config.edition).rows]


def _column_changes(new: list[str], old: list[str], config: AuditConfig) -> Iterator[Change]:
    for name in old:
        if name not in new and not name.startswith(OWN_PREFIX):
            yield Change(kind="missing-column", columns=(name,), serious=name not in config.ignore)
    for name in new:
        if name not in old and not name.startswith(OWN_PREFIX):
            yield Change(kind="new-column", columns=(name,), serious=name not in config.ignore)
