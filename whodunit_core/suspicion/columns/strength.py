"""How well one column tells two sides apart, on rows that it was not fitted on.

Being held out, the AUC gives no credit to a column for merely having many values.
"""

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeRegressor

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.suspicion.cells import number_contents
from whodunit_core.table.dataset import Dataset

ROWS_A_SIDE = 2_000
FEWEST_A_SIDE = 5
SPLITS = 3


def sample_sides(dataset: Dataset, rows: Ints, target: Bools, seed: int) -> Ints:
    """Some of the rows of each side, whatever the file's order; none if a side has too few."""
    rng = np.random.default_rng(seed)
    rows = rows[np.argsort(number_contents(dataset.values)[rows], kind="stable")]
    sides = [rng.permutation(rows[target[rows] == side])[:ROWS_A_SIDE] for side in (False, True)]
    return np.concatenate(sides) if min(map(len, sides)) >= FEWEST_A_SIDE else rows[:0]


def held_out_auc(column: Floats, target: Bools, *, levels: bool) -> float:
    """By each level's rate if the column holds `levels`, and else by a small tree."""
    # Ranks, since the tree works in single precision, which merges large neighbouring values.
    ranks = np.unique(column, return_inverse=True)[1]
    split, guess = np.arange(len(target)) % SPLITS, np.empty(len(target))
    for held_out in (split == part for part in range(SPLITS)):
        predict = _by_level if levels else _by_tree
        guess[held_out] = predict(ranks[~held_out], target[~held_out], ranks[held_out])
    return float(roc_auc_score(target, guess))


def _by_level(seen: Ints, target: Bools, unseen: Ints) -> Floats:
    levels = max(seen.max(), unseen.max()) + 1
    hits = np.bincount(seen, target, levels) + target.mean()
    return (hits / (np.bincount(seen, minlength=levels) + 1))[unseen]


def _by_tree(seen: Ints, target: Bools, unseen: Ints) -> Floats:
    tree = DecisionTreeRegressor(max_leaf_nodes=12, min_samples_leaf=3, random_state=0)
    return tree.fit(seen[:, None], target).predict(unseen[:, None])
