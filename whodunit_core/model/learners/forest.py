"""scikit-learn's random forest. Large leaves keep its chances from being 0 or 1."""

from typing import Any

from whodunit_core.model.tree_learner import TreeLearner


def _build(rows: int) -> Any:
    from sklearn.ensemble import RandomForestClassifier

    return RandomForestClassifier(60, min_samples_leaf=max(2, round(rows**0.5 / 4)))


ENTRY = TreeLearner(
    "Random forest",
    "The average of sixty deep trees, each grown on a resample of the rows.",
    build=_build,
    least_seconds=0.08,
    cell_seconds=4e-6,
    row_seconds=3e-6,
)
