"""Faults in whole columns and in groups of rows, with their wording."""

from dataclasses import replace

import numpy as np

from whodunit_core.attribution.scores import Scores
from whodunit_core.figures import ColumnFinding, RowGroup
from whodunit_core.model.crossfit import CrossFit
from whodunit_core.presentation import changes, faults
from whodunit_core.reading.cells import Table
from whodunit_core.suspicion.batches.rules import find_rules
from whodunit_core.suspicion.changes.comparison import odd_slices
from whodunit_core.suspicion.columns.leaks import find_leaks, find_proxies
from whodunit_core.suspicion.rows.scoring import Suspicion
from whodunit_core.table.dataset import Dataset
from whodunit_core.verification.row_groups import DISCOVERY_FOLD

MOST_ODD_SLICES = 6


def leaks_in(dataset: Dataset, seed: int) -> tuple[ColumnFinding, ...]:
    found = find_leaks(dataset, seed)
    return tuple(replace(each, message=faults.leak(each, dataset.label_name)) for each in found)


def proxies_in(dataset: Dataset, seed: int) -> tuple[ColumnFinding, ...]:
    return tuple(
        replace(each, message=faults.proxy(each, dataset.protected_columns[0]))
        for each in find_proxies(dataset, seed)
    )


def row_groups(
    table: Table, fit: CrossFit, chosen: Scores, suspicion: Suspicion
) -> tuple[RowGroup, ...]:
    """Slices with damaged cells, then the rules whose rows are suspicious or influential."""
    dataset, discovery = fit.dataset, fit.training_side(DISCOVERY_FOLD)
    influence = chosen.by_fold[DISCOVERY_FOLD, discovery].astype(np.float64)
    groups = []
    for change in odd_slices(table, dataset, fit.config)[:MOST_ODD_SLICES]:
        inside = np.isin(dataset.row_numbers, change.members)
        sliced_by = (each.column for each in change.where if each.column is not None)
        groups.append(
            RowGroup(
                rule=changes.rule(change.where),
                columns=(*change.columns, *sliced_by),
                rows=len(change.members),
                members=change.members,
                kind="suspicious",
                evidence=changes.sentence(change),
                mean_suspicion=float(suspicion.score[inside].mean()),
                total_influence=float(np.nansum(influence[inside[discovery]])),
            )
        )
    known = [np.isin(dataset.row_numbers, group.members) for group in groups]
    for group in find_rules(dataset, discovery, influence, suspicion, fit.config.seed, known):
        assert group.grounds
        groups.append(replace(group, evidence=faults.evidence(group.grounds)))
    return tuple(groups)
