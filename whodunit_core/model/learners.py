"""The built-in models: one learner for each entry of `choices.MODELS`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from whodunit_core.model.black_box import BlackBoxLearner, examples_among
from whodunit_core.model.boosters import read_lightgbm
from whodunit_core.model.ensemble import Ensemble
from whodunit_core.model.interface import Fitted, Learner, Training
from whodunit_core.model.trees import Trees, read_forest
from whodunit_core.records.arrays import Bools, Floats, Ints

REPEATABLE = {"num_threads": 1, "deterministic": True, "force_col_wise": True, "verbosity": -1}
"""LightGBM's settings for fits that run side by side, and give the same trees each time."""


@dataclass(frozen=True, eq=False)
class NetworkLearner(Learner):
    """PyTorch is loaded only when one is fitted."""

    hidden_layers: tuple[int, ...]

    has_gradients = True

    def fit(self, training: Training) -> list[Fitted]:
        from whodunit_core.model.differentiable import fit_networks

        return fit_networks(self.hidden_layers, training)

    def fit_seconds(self, rows: float, columns: int) -> float:
        return (0.025 + 4e-7 * rows * (20 + columns)) * (1 if self.hidden_layers else 0.3)

    def margin_seconds(self, columns: int) -> float:
        return 2e-8 * (20 + columns)


@dataclass(frozen=True, eq=False, kw_only=True)
class TreeLearner(BlackBoxLearner):
    """Like the network, it weighs both outcomes alike."""

    grow: Callable[..., Ensemble]
    """From encoded rows, their labels, the number of training rows, a seed and the `size`."""
    size: Mapping[str, int | None]
    cell_seconds: float

    def fit_rows(self, training: Training, rows: Ints, labels: Bools, seed: int) -> Trees:
        encode = training.encoder.encode
        trees = self.grow(
            encode(training.rows.values[rows]), labels[rows], len(training.rows), seed, **self.size
        )
        return Trees(trees, encode, is_balanced=True, examples=examples_among(rows, labels))

    def fit_seconds(self, rows: float, columns: int) -> float:
        return 0.02 + self.cell_seconds * rows * columns

    def margin_seconds(self, columns: int) -> float:
        return 1.5e-6


def _boosted_trees(
    points: Floats, labels: Bools, rows: int, seed: int, n_estimators: int, num_leaves: int
) -> Ensemble:
    """Kept small and well regularised, as a lender's would be."""
    import lightgbm

    settings = {
        "objective": "binary",
        "learning_rate": 0.08,
        "num_leaves": num_leaves,
        "min_data_in_leaf": max(2, min(20, rows // 20)),
        "lambda_l2": 5,
        "seed": seed,
    }
    weights = 0.5 / np.where(labels, labels.mean(), 1 - labels.mean())
    booster = lightgbm.train(
        settings | REPEATABLE, lightgbm.Dataset(points, labels, weight=weights), n_estimators
    )
    return read_lightgbm(booster.model_to_string()).ensemble


def _forest(points: Floats, labels: Bools, rows: int, seed: int, **size: int | None) -> Ensemble:
    """Large leaves keep its chances from being 0 or 1."""
    from sklearn.ensemble import RandomForestClassifier

    leaf = max(2, round(rows**0.5 / 4))
    forest = RandomForestClassifier(
        min_samples_leaf=leaf, class_weight="balanced", random_state=seed, **size
    )
    return read_forest(forest.fit(points, labels))


DEFAULT_NETWORK = NetworkLearner(hidden_layers=(32, 16))
LEARNERS: dict[str, Learner] = {
    "network": DEFAULT_NETWORK,
    "logistic": NetworkLearner(hidden_layers=()),
    "boosted": TreeLearner(
        grow=_boosted_trees, size={"n_estimators": 80, "num_leaves": 8}, cell_seconds=4e-7
    ),
    "forest": TreeLearner(
        grow=_forest, size={"n_estimators": 60, "max_depth": None}, cell_seconds=4e-6
    ),
}
