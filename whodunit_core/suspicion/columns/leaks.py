"""Columns that give away the outcome, or stand in for the protected attribute.

A column's strength is the AUC of a small tree that sees that column alone, on rows that the tree
was not fitted on. Being held out, it gives no credit to a column for merely having many values.

A column also tells if it is filled in, blank, or away from its usual value for much of one side
and next to none of the other, as "amount recovered" is for defaults. Its AUC may then be modest.
"""

from dataclasses import replace
from typing import Literal

import numpy as np
from scipy.stats import rankdata
from sklearn.tree import DecisionTreeRegressor

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.figures import ColumnFinding
from whodunit_core.runtime import checkpoint
from whodunit_core.suspicion.cells import commonest, number_contents
from whodunit_core.table.categories import BLANK_LEVEL
from whodunit_core.table.dataset import Dataset, Feature

LEAK_AUC = 0.97
BLANK_LEAK_AUC = 0.9
"""Lower, since a blank is seldom a cause of the outcome, and often its result."""
PROXY_AUC = 0.8
ONE_SIDED_MANY, ONE_SIDED_FEW, ONE_SIDED_ROWS = 0.4, 0.005, 100
ROWS_A_SIDE = 2_000
FEWEST_A_SIDE = 5
SPLITS = 3

Through = Literal["values", "blanks"]


def find_leaks(dataset: Dataset, seed: int) -> tuple[ColumnFinding, ...]:
    """Features that tell the outcome almost without fail, the strongest first."""
    rows = np.arange(len(dataset))
    found = _telling_columns(dataset, rows, dataset.labels, LEAK_AUC, BLANK_LEAK_AUC, seed)
    return tuple(
        ColumnFinding(
            name,
            through,
            strength,
            f"{_subject(name, through)} gives away {dataset.label_name!r} (AUC {strength:.2f} on "
            "its own). If it was recorded after the outcome, or the outcome was worked out from "
            "it, leave it out.",
        )
        for name, through, strength in found
    )


def leaking_context(dataset: Dataset, seed: int) -> set[str]:
    """The columns left out of the features that tell the outcome because they are leaks.

    A category with one value that is all one outcome is not among them: that may be a bad batch.
    """
    context = replace(dataset, features=dataset.context, values=dataset.context_values)
    numbers = {column.name for column in dataset.context if not column.is_category}
    return {
        leak.column
        for leak in find_leaks(context, seed)
        if leak.strength >= BLANK_LEAK_AUC or leak.through == "blanks" or leak.column in numbers
    }


def find_proxies(dataset: Dataset, seed: int) -> tuple[ColumnFinding, ...]:
    """Features that tell the two protected groups apart, the strongest first."""
    rows = np.flatnonzero(dataset.sides >= 0)
    found = _telling_columns(dataset, rows, dataset.sides == 0, PROXY_AUC, PROXY_AUC, seed)
    return tuple(
        ColumnFinding(
            name,
            through,
            strength,
            f"{_subject(name, through)} stands in for {dataset.protected_columns[0]!r} (AUC "
            f"{strength:.2f} on its own), so a model can treat the groups differently without "
            "being told who is in which.",
        )
        for name, through, strength in found
        if name not in dataset.protected_columns
    )


def _subject(name: str, through: Through) -> str:
    return f"The column {name!r}" if through == "values" else f"Whether {name!r} is blank"


def _telling_columns(
    dataset: Dataset, rows: Ints, target: Bools, least: float, least_blank: float, seed: int
) -> list[tuple[str, Through, float]]:
    rng = np.random.default_rng(seed)
    rows = rows[np.argsort(number_contents(dataset.values)[rows], kind="stable")]
    sides = [rng.permutation(rows[target[rows] == side])[:ROWS_A_SIDE] for side in (False, True)]
    if min(map(len, sides)) < FEWEST_A_SIDE:
        return []
    sample = np.concatenate(sides)
    target = target[sample]
    found: list[tuple[str, Through, float]] = []
    for feature, column in zip(dataset.features, dataset.values[sample].T, strict=True):
        checkpoint()
        blank, usual = _blanks(feature, column), np.isin(column, commonest(column, 1))
        by_blanks = 0.5 + abs(_auc(blank.astype(float), target) - 0.5)
        by_values = _auc(_held_out_guess(feature, column, target), target)
        blanks_tell = by_blanks >= least_blank or _one_sided(blank, target)
        if blanks_tell and by_blanks >= by_values - 0.02:
            found.append((feature.name, "blanks", by_blanks))
        elif blanks_tell or by_values >= least or _one_sided(usual, target):
            found.append((feature.name, "values", by_values))
    return sorted(found, key=lambda finding: -finding[2])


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


def _held_out_guess(feature: Feature, column: Floats, target: Bools) -> Floats:
    split = np.arange(len(target)) % SPLITS
    guess = np.empty(len(target))
    for held_out in (split == part for part in range(SPLITS)):
        predict = _by_level if feature.is_category else _by_tree
        guess[held_out] = predict(column[~held_out], target[~held_out], column[held_out])
    return guess


def _by_level(seen: Floats, target: Bools, unseen: Floats) -> Floats:
    levels = int(max(seen.max(), unseen.max())) + 1
    hits = np.bincount(seen.astype(int), target, levels) + target.mean()
    return (hits / (np.bincount(seen.astype(int), minlength=levels) + 1))[unseen.astype(int)]


def _by_tree(seen: Floats, target: Bools, unseen: Floats) -> Floats:
    # Ranks, since the tree works in single precision, which merges large neighbouring values.
    ranks = np.unique(np.concatenate([seen, unseen]), return_inverse=True)[1][:, None]
    tree = DecisionTreeRegressor(max_leaf_nodes=12, min_samples_leaf=3, random_state=0)
    return tree.fit(ranks[: len(seen)], target).predict(ranks[len(seen) :])


def _auc(guess: Floats, target: Bools) -> float:
    return float((rankdata(guess)[target].mean() - (target.sum() + 1) / 2) / (~target).sum())
