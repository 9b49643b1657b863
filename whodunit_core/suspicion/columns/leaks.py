"""Columns that give away the outcome, or stand in for the protected attribute.

A column tells if its held-out AUC is high. It also tells if it is filled in, blank, or away from
its usual value for much of one side and next to none of the other, as "amount recovered" is for
defaults. Its AUC may then be modest.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from sklearn.metrics import roc_auc_score

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.figures import ColumnFinding
from whodunit_core.runtime import checkpoint
from whodunit_core.suspicion.cells import commonest
from whodunit_core.suspicion.columns.pairs import best_pair
from whodunit_core.suspicion.columns.strength import held_out_auc, sample_sides
from whodunit_core.table.categories import BLANK_LEVEL
from whodunit_core.table.dataset import Dataset, Feature

LEAK_AUC = 0.97
BLANK_LEAK_AUC = 0.9
"""Lower, since a blank is seldom a cause of the outcome, and often its result."""
PAIR_LEAK_AUC = 0.98
"""Higher, since two honest columns tell more than one, and the pair was picked from many."""
PAIR_ROWS_A_SIDE = 20
PROXY_AUC = 0.8
PROXY_GROUPS, PROXY_ROWS = 6, 100
ONE_SIDED_MANY, ONE_SIDED_FEW, ONE_SIDED_ROWS = 0.4, 0.005, 100


def find_leaks(dataset: Dataset, seed: int) -> tuple[ColumnFinding, ...]:
    """Features that tell the outcome almost without fail, the strongest first.

    A pair is looked for only while no column does so alone, as any pair with that one would.
    """
    sample = sample_sides(dataset, np.arange(len(dataset)), dataset.labels, seed)
    found = _telling_columns(dataset, sample, dataset.labels, LEAK_AUC, BLANK_LEAK_AUC)
    if any(leak.strength >= LEAK_AUC for leak in found):
        return found
    return (*_telling_pair(dataset.take(sample)), *found)


def leaking_context(dataset: Dataset, seed: int) -> set[str]:
    """The columns left out of the features that tell the outcome because they are leaks.

    A category with one value that is all one outcome is not among them: that may be a bad batch.
    """
    context = replace(dataset, features=dataset.context, values=dataset.context_values)
    numbers = {column.name for column in dataset.context if not column.is_category}
    sample = sample_sides(context, np.arange(len(dataset)), dataset.labels, seed)
    return {
        leak.column
        for leak in _telling_columns(context, sample, dataset.labels, LEAK_AUC, BLANK_LEAK_AUC)
        if leak.strength >= BLANK_LEAK_AUC or leak.through == "blanks" or leak.column in numbers
    }


def find_proxies(dataset: Dataset, seed: int) -> tuple[ColumnFinding, ...]:
    """Features that tell protected groups apart, the strongest first."""
    strongest: dict[str, ColumnFinding] = {}
    found: list[ColumnFinding] = []
    for sides in _sides_to_tell_apart(dataset):
        sample = sample_sides(dataset, np.flatnonzero(sides >= 0), sides == 0, seed)
        found += _telling_columns(dataset, sample, sides == 0, PROXY_AUC, PROXY_AUC)
    for each in sorted(found, key=lambda finding: -finding.strength):
        strongest.setdefault(each.column, each)
    return tuple(each for name, each in strongest.items() if name not in dataset.protected_columns)


def _sides_to_tell_apart(dataset: Dataset) -> Iterator[Ints]:
    """The contrast, and the larger groups against the reference: pooled, one can hide."""
    yield dataset.sides
    if (groups := dataset.protected) and len(groups.names) > 2:
        sizes = np.bincount(groups.members)
        for group in np.argsort(-sizes, kind="stable")[:PROXY_GROUPS].tolist():
            if group != groups.reference and sizes[[group, groups.reference]].min() >= PROXY_ROWS:
                yield groups.against_reference(group).sides(groups.members)


def _telling_columns(
    dataset: Dataset, sample: Ints, target: Bools, least: float, least_blank: float
) -> tuple[ColumnFinding, ...]:
    if not len(sample):
        return ()
    target = target[sample]
    found: list[ColumnFinding] = []
    for feature, column in zip(dataset.features, dataset.values[sample].T, strict=True):
        checkpoint()
        blank, usual = _blanks(feature, column), np.isin(column, commonest(column, 1))
        by_blanks = 0.5 + abs(float(roc_auc_score(target, blank)) - 0.5) if blank.any() else 0.5
        by_values = held_out_auc(column, target, levels=feature.is_category)
        blanks_tell = by_blanks >= least_blank or _one_sided(blank, target)
        if blanks_tell and by_blanks >= by_values - 0.02:
            found.append(ColumnFinding(feature.name, "blanks", by_blanks))
        elif blanks_tell or by_values >= least or _one_sided(usual, target):
            found.append(ColumnFinding(feature.name, "values", by_values))
    return tuple(sorted(found, key=lambda finding: -finding.strength))


def _telling_pair(sample: Dataset) -> Iterator[ColumnFinding]:
    """Named after the later column, which is the likelier to have been recorded later."""
    if min(sample.labels.sum(), (~sample.labels).sum()) < PAIR_ROWS_A_SIDE:
        return
    pair = best_pair(sample.amounts, sample.is_category, sample.labels)
    if pair and pair[2] >= PAIR_LEAK_AUC:
        earlier, later = (sample.features[place].name for place in pair[:2])
        yield ColumnFinding(later, "values", pair[2], together_with=earlier)


def _one_sided(mark: Bools, target: Bools) -> bool:
    """Whether the mark, or its absence, is common on one side and all but unknown on the other."""
    return any(
        state[side].mean() >= ONE_SIDED_MANY and state[~side].mean() <= ONE_SIDED_FEW
        for state in (mark, ~mark)
        for side in (target, ~target)
        if np.count_nonzero(~side) >= ONE_SIDED_ROWS
    )


def _blanks(feature: Feature, column: Floats) -> Bools:
    blank = [level for level in feature.placeholders if BLANK_LEVEL in feature.levels[level]]
    return np.isnan(column) | np.isin(column, blank)
