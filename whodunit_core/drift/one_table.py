"""With no reference: the slices of one table that are damaged, each judged by the other rows.

Honest differences abound there, so only a stark fault counts, in rows otherwise like the rest.
"""

import numpy as np

from whodunit_core.drift.alterations import FAR_FACTOR
from whodunit_core.drift.comparison import variance_explained
from whodunit_core.drift.diagnosis import (
    APART,
    Inquiry,
    diagnose,
    distance,
    sample,
    strongest_first,
)
from whodunit_core.drift.paired import Field, PairedTables
from whodunit_core.drift.residuals import outcome_changes
from whodunit_core.drift.scan import Region, is_ordered
from whodunit_core.drift.stack import row_numbers
from whodunit_core.reading.cells import Table
from whodunit_core.records.batches import Change
from whodunit_core.records.settings import AuditConfig
from whodunit_core.table.columns import columns_of
from whodunit_core.table.dataset import Dataset

STARK = 1.0
"""In standard deviations: how far a slice may lie from the rest before that is any evidence."""
UNLIKE = 0.25
"""A slice whose other columns are this far from the rest's is another kind of row, not a fault.
Needed by the last two tests in `test_one_table.py`."""
RARE_ELSEWHERE, COMMON_INSIDE = 0.02, 0.2
GRADES = 5
"""A number with no more values is a flag or a grade, and some slice will keep to one of them."""
SIMPLE_SLICE = 4
"""The most values and runs that it may take to name a slice."""


def odd_slices(table: Table, dataset: Dataset, config: AuditConfig) -> list[Change]:
    """Stark faults in the usable rows. The protected attribute describes no slice."""
    found = _odd_slices(table, dataset, config)
    if not found or dataset.draws.max() + 1 == len(dataset):
        return found
    # Rows that repeat make any accident look stark, so it must show in one row of each draw too.
    order = np.random.default_rng(config.seed).permutation(len(dataset))
    once = np.sort(order[np.unique(dataset.draws[order], return_index=True)[1]])
    again = {each.columns for each in _odd_slices(table, dataset.take(once), config)}
    return [each for each in found if each.columns in again]


def _odd_slices(table: Table, dataset: Dataset, config: AuditConfig) -> list[Change]:
    positions = np.searchsorted(row_numbers(table, config), dataset.row_numbers)
    batch = PairedTables((columns_of(table, config), positions), None, dataset.row_numbers, config)
    batch.axes = [axis for axis in batch.axes if axis.name not in dataset.protected_columns]
    amounts = [f.name for f in batch.checked if f.role == "amount" and f.name != config.label]
    amounts = [name for name in amounts if len(np.unique(batch.fields[name].new)) > GRADES]
    personal = {*dataset.schema.columns}.difference(source.name for source in dataset.sources)
    found = []
    for inquiry, scan in strongest_first(batch, [Inquiry(name, STARK) for name in amounts]):
        if not _varies_anyway(batch.fields[inquiry.name], scan.found):
            change, region = diagnose(inquiry.name, scan.localise(inquiry.name))
            is_kind = not personal.isdisjoint(region.columns)
            if _is_stark(change, is_kind) and _is_otherwise_usual(change, region):
                found.append(change)
                batch.set_aside(change.columns, region.new)
                continue
        inquiry.skipped += scan.found.columns
    return [*found, *outcome_changes(batch, dataset.labels.astype(int), dataset.outcome_names)]


def _is_stark(change: Change, is_kind: bool) -> bool:
    """A kind of applicant may honestly lie higher, or all have one value: no car, so no mileage."""
    if not change.serious or not 0 < sum(len(w.values) or 1 for w in change.where) <= SIMPLE_SLICE:
        return False
    if change.kind == "unit":
        least = FAR_FACTOR if len(change.members) == change.slice_rows else 2 * FAR_FACTOR
        return change.size == -1 or not 1 / least < abs(change.size or 1) < least
    if change.kind in ("fill", "blanks", "text"):
        observed, expected = change.observed or 0.0, change.expected or 0.0
        rare = expected <= RARE_ELSEWHERE and observed >= COMMON_INSIDE
        return (expected < 0.5 and not is_kind) if observed == 1 else rare
    return change.kind in ("swapped", "shifted") or (change.kind == "offset" and not is_kind)


def _is_otherwise_usual(change: Change, region: Region) -> bool:
    for field in region.scan.batch.fields.values():
        if field.name in change.columns:
            if _varies_anyway(field, region):
                return False
        elif field.name not in region.columns and field.role != "period":
            far, noise = distance(sample(field.new[region.new]), sample(field.new[region.old]))
            if far > max(UNLIKE, APART * noise):
                return False
    return True


def _varies_anyway(field: Field, region: Region) -> bool:
    """Whether the other rows, too, differ in this column along whatever makes the slice."""
    rest, fields = field.new[region.old], region.scan.batch.fields
    return any(
        is_ordered(rest)
        if name is None
        else variance_explained(rest, fields[name].new[region.old]) > UNLIKE
        for name in region.columns
    )
