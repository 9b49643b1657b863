"""Which fold holds each row out.

Rows with the same features, and rows of one person, form a unit that is never split: otherwise a
model would be tested on a row that it has seen. Units are ordered by a seeded hash of their
content, so shuffling the file or changing a column's unit moves no row to another fold.
"""

import numpy as np
from numpy.typing import NDArray

from whodunit_core.records.arrays import Bools, Ints
from whodunit_core.records.diagnostics import Diagnostic, leaky_folds
from whodunit_core.table.copies import HALF, linked, row_hashes
from whodunit_core.table.dataset import Dataset

Hashes = NDArray[np.uint64]

MIN_UNITS_A_FOLD = 10


def assign_folds(dataset: Dataset, folds: int, seed: int) -> Ints:
    """The fold of each row, with about the same number of each label in every fold."""
    content = _row_hashes(dataset)
    units, _ = _units(dataset, content, folds)
    content = content if dataset.has_old_folds else content >> HALF
    salted = _mix(_mix(content + dataset.labels) ^ _mix(np.array([seed], dtype=np.uint64)))
    lots = np.zeros(units.max() + 1, dtype=np.uint64)
    np.add.at(lots, units, salted)
    return _fold_of_units(_label_counts(units, dataset.labels), lots, folds)[units]


def fold_notice(dataset: Dataset, folds: int) -> Diagnostic | None:
    """What could not be kept within one fold, if anything."""
    return _units(dataset, _row_hashes(dataset), folds)[1]


def _units(dataset: Dataset, content: Hashes, folds: int) -> tuple[Ints, Diagnostic | None]:
    """The widest units that still leave enough to split."""
    copies = np.unique(content, return_inverse=True)[1]
    persons = np.unique(dataset.persons, return_inverse=True)[1]
    has_persons = bool(persons.max() + 1 < len(dataset))
    has_copies = copies.max() + 1 < len(dataset)
    both = linked(copies, persons) if has_persons else copies
    if not (has_persons or has_copies) or _can_split(both, dataset.labels, folds):
        return both, None
    if has_persons and _can_split(persons, dataset.labels, folds):
        return persons, leaky_folds(copies_split=True, people_split=False, has_people=True)
    if has_persons and (not has_copies or _can_split(copies, dataset.labels, folds)):
        return copies, leaky_folds(copies_split=False, people_split=True, has_people=True)
    notice = leaky_folds(copies_split=True, people_split=has_persons, has_people=has_persons)
    return np.arange(len(dataset)), notice


def _label_counts(units: Ints, labels: Bools) -> Ints:
    """(units, 2): each unit's unfavourable and favourable rows."""
    return np.bincount(2 * units + labels, minlength=2 * (units.max() + 1)).reshape(-1, 2)


def _can_split(units: Ints, labels: Bools, folds: int) -> bool:
    """Whether every fold can have both labels, with no unit holding most of the table."""
    counts = _label_counts(units, labels)
    enough = min(MIN_UNITS_A_FOLD * folds, len(labels) / 2)
    return bool(
        len(counts) >= enough
        and np.count_nonzero(counts, axis=0).min() >= min(folds, counts.sum(axis=0).min())
        and counts.sum(axis=1).max() <= len(labels) / 2
    )


def _fold_of_units(counts: Ints, lots: Hashes, folds: int) -> Ints:
    """The fold of each unit. Those with the rarer label go first, so that every fold gets some."""
    rare = int(counts.sum(axis=0).argmin())
    has_rare = counts[:, rare] > 0
    fold_of = np.empty(len(counts), dtype=np.intp)
    for label, units in ((rare, has_rare), (1 - rare, ~has_rare)):
        placed = ~units if label != rare else np.zeros_like(units)
        loads = np.bincount(fold_of[placed], counts[placed, label], minlength=folds).astype(int)
        order = np.flatnonzero(units)
        order = order[np.lexsort((lots[order], -counts[order, label]))]
        fold_of[order] = _fill(counts[order, label], loads)
    return fold_of


def _fill(sizes: Ints, loads: Ints) -> Ints:
    """Give each unit, largest first, to the emptiest fold; units of one size go in one step."""
    folds = len(loads)
    chosen = [np.empty(0, dtype=np.intp)]
    for size, count in zip(*np.unique(-sizes, return_counts=True), strict=True):
        # The load that each fold would have before its first, second, ... unit of this size.
        slots = loads[:, None] - size * np.arange(count)
        taken = np.argsort(slots, axis=None, kind="stable")[:count] // count
        loads = loads - size * np.bincount(taken, minlength=folds)
        chosen.append(taken)
    return np.concatenate(chosen)


def _row_hashes(dataset: Dataset) -> Hashes:
    if not dataset.has_old_folds:
        return row_hashes(dataset.values)
    hashes = np.zeros(len(dataset), dtype=np.uint64)
    for column in dataset.values.T:
        canonical = np.where(np.isnan(column), np.inf, column + 0.0).astype(np.float64)
        hashes = _mix(hashes ^ canonical.view(np.uint64))
    return hashes


def _mix(values: Hashes) -> Hashes:
    """SplitMix64: every input bit moves every output bit."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))
