"""Forged and duplicated rows in a batch, from the evidence that an audit has against each row."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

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
_OF_OUTCOMES = ("inverted", "outcome-rate")
_ALTERED = ("unit", "offset", "rounding")


def unsound_columns(changes: Sequence[Change]) -> set[str]:
    """Columns whose cells would pass for forged ones, after a fault or a drift off their grid."""
    return {
        column
        for change in changes
        if change.kind in _ALTERED or (change.serious and change.members)
        if change.kind not in (*_OF_OUTCOMES, "mismatch")
        for column in change.columns
    }


def flagged_rows(
    comparer: Comparer, stack: Stack, dataset: Dataset, changes: Sequence[Change], runner: Runner
) -> Iterator[Change]:
    """Old and new rows are scored together, so the reference shows how many flags are usual."""
    origins, config = stack.origins_of(dataset), replace(stack.config, folds=FOLDS)
    inverted = [c.members for c in changes if c.kind == "inverted" and not c.values]
    new = np.flatnonzero((origins > 0) & ~np.isin(origins, np.concatenate([(), *inverted])))
    if not len(new):
        return
    old = at_most(np.flatnonzero(origins < 0), REFERENCE_ROWS, np.random.default_rng(config.seed))
    rows = np.concatenate([old, new])
    judged = dataset.take(rows)
    suspicion = score_suspicion(judged, assign_folds(judged, FOLDS, config.seed), config, runner)
    for kind, word in SIGNS.items():
        flagged = suspicion.flag & np.array([word in each for each in suspicion.kind])
        if change := comparer.excess_of(kind, origins[rows], flagged):
            yield change
