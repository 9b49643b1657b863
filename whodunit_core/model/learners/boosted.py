"""scikit-learn's gradient boosting, kept small and well regularised, as a lender's would be."""

from typing import Any

import numpy as np

from whodunit_core.arrays import Floats
from whodunit_core.model.tree_learner import TreeLearner

BINS = 255


def _build(rows: int) -> Any:
    from sklearn.ensemble import HistGradientBoostingClassifier

    return HistGradientBoostingClassifier(
        max_iter=80,
        max_bins=BINS,
        learning_rate=0.08,
        max_leaf_nodes=8,
        min_samples_leaf=max(2, min(20, rows // 20)),
        l2_regularization=5,
        early_stopping=False,
    )


def binned(points: Floats) -> Floats:
    """Each column with more than `BINS` values, moved to the nearest of as many quantiles.

    Given weights, scikit-learn would sort such a column once for each bin, which is most of a fit.
    Its thresholds lie halfway between these values, so a row and its binned copy share a leaf.
    """
    points, ranks = points.copy(), ((np.arange(BINS) + 0.5) / BINS * len(points)).astype(np.intp)
    for column, ordered in zip(points.T, np.sort(points.T), strict=True):
        if np.count_nonzero(np.diff(ordered)) >= BINS:
            kept = np.unique(ordered[ranks]).astype(np.float64)
            column[:] = kept[np.searchsorted((kept[:-1] + kept[1:]) / 2, column)]
    return points


ENTRY = TreeLearner(
    "Boosted trees",
    "Eighty small trees, each correcting those before it: what many lenders run.",
    build=_build,
    prepare=binned,
    least_seconds=0.08,
    cell_seconds=1e-6,
    row_seconds=3e-6,
)
