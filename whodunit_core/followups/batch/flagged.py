"""Forged and duplicated rows in a batch, from the evidence that an audit has against each row."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from whodunit_core.arrays import Bools
from whodunit_core.changes import Change, ChangeKind
from whodunit_core.followups.batch.stack import Stack
from whodunit_core.model.folds import assign_folds
from whodunit_core.runtime import Runner
from whodunit_core.suspicion.cells import at_most
from whodunit_core.suspicion.changes.comparison import Comparer
from whodunit_core.suspicion.rows.scoring import score_suspicion
from whodunit_core.table.dataset import Dataset

REFERENCE_ROWS = 10_000
FOLDS = 3
SIGNS: dict[ChangeKind, str] = {"forged": "poison", "duplicates": "duplicate"}
"""The word that the kind of a flagged row holds."""
_OFF_GRID = ("unit", "offset", "rounding")
_SUBTLE = ("offset", "distribution", "mismatch", "outcome-rate")
"""Forged rows can show as any of these too."""
MOSTLY = 0.9


def unsound_columns(changes: Sequence[Change], stack: Stack) -> set[str]:
    """Columns in which most new cells would pass for forged ones, after a fault or a drift."""
    return {
        column
        for change in changes
        if (change.kind in _OFF_GRID and not change.serious)
        or (change.serious and len(change.members) > len(stack.repeated) / 2)
        for column in change.columns
        if column != stack.config.label
    }


def flagged_rows(
    comparer: Comparer, stack: Stack, dataset: Dataset, changes: Sequence[Change], runner: Runner
) -> Iterator[Change]:
    """Old and new rows are scored together, so the reference shows how many flags are usual."""
    origins, config = stack.origins_of(dataset), replace(stack.config, folds=FOLDS)
    judged = origins > 0
    for change in changes:
        members = np.isin(origins, change.members)
        if change.serious and members.any() and not set(change.columns) <= set(config.ignore):
            judged &= ~members | _may_be_forgery(change, dataset.labels[members])
    if not judged.any():
        return
    old = at_most(np.flatnonzero(origins < 0), REFERENCE_ROWS, np.random.default_rng(config.seed))
    rows = np.concatenate([old, np.flatnonzero(judged)])
    both = dataset.take(rows)
    suspicion = score_suspicion(both, assign_folds(both, FOLDS, config.seed), config, runner)
    for kind, word in SIGNS.items():
        flagged = suspicion.flag & np.array([word in each for each in suspicion.kind])
        if found := comparer.excess_of(kind, origins[rows], flagged):
            yield found


def _may_be_forgery(change: Change, labels: Bools) -> bool:
    """Rows that are forged to move a boundary share one outcome. Damaged rows seldom do."""
    one_way = change.kind == "inverted" and bool(change.values)
    return one_way or (change.kind in _SUBTLE and max(labels.mean(), 1 - labels.mean()) > MOSTLY)
