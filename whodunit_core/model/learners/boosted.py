"""scikit-learn's gradient boosting, kept small and well regularised, as a lender's would be."""

from typing import Any

from whodunit_core.model.tree_learner import TreeLearner


def _build(rows: int) -> Any:
    from sklearn.ensemble import HistGradientBoostingClassifier

    return HistGradientBoostingClassifier(
        max_iter=80,
        learning_rate=0.08,
        max_leaf_nodes=8,
        min_samples_leaf=max(2, min(20, rows // 20)),
        l2_regularization=5,
        early_stopping=False,
    )


ENTRY = TreeLearner(
    "Boosted trees",
    "Eighty small trees, each correcting those before it: what many lenders run.",
    build=_build,
    least_seconds=0.08,
    cell_seconds=1e-6,
    row_seconds=3e-6,
)
