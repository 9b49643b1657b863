"""Each row's chance of the favourable outcome, from models that never saw the row."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.tree import ExtraTreeRegressor

from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.runtime import Runner, checkpoint
from whodunit_core.suspicion.design import DesignMatrix, at_most, fit_linear, with_both_labels
from whodunit_core.table.dataset import Dataset

MODELS = ("a linear model", "a forest", "boosted trees")
FIT_ROWS = 30_000
FIT_CELLS = 1_000_000
FEWEST_FIT_ROWS = 2_000
TREES, TREE_ROWS = 40, 4_000
BOOSTED_COLUMNS = 48
"""Boosting cannot be interrupted, so it sees only the columns that the forest used most."""
PREDICT_CELLS = 400_000
LEAST_CHANCE = 1e-3


@dataclass(frozen=True, eq=False)
class Predictions:
    by_model: Floats
    """(rows, models): the chance of the favourable outcome."""
    fit_rows: int | None
    """How many rows each model was fitted on, if that was a sample of those it could use."""

    @property
    def chance(self) -> Floats:
        return self.by_model.mean(axis=1)

    @property
    def linear_margin(self) -> Floats:
        """Log odds from the one model that is too stiff to learn a row from its copies."""
        return logit(self.by_model[:, 0])


@dataclass(frozen=True, eq=False)
class _Fitting:
    values: Floats
    is_category: Bools
    labels: Bools
    folds: Ints
    fit_rows: int
    seed: int


def predict_held_out(
    dataset: Dataset, folds: Ints, seed: int, runner: Runner, part: float
) -> Predictions:
    fit_rows = min(FIT_ROWS, max(FEWEST_FIT_ROWS, FIT_CELLS // len(dataset.features)))
    job = _Fitting(*_with_codes_apart(dataset), dataset.labels, folds, fit_rows, seed)
    names, sizes = np.unique(folds, return_counts=True)
    by_model = np.empty((len(dataset), len(MODELS)))
    by_fold = runner.map(_held_out_chances, job, names.tolist(), part=part)
    for fold, chances in zip(names, by_fold, strict=True):
        by_model[folds == fold] = chances
    sampled = len(dataset) - sizes.min() > fit_rows
    return Predictions(by_model.clip(LEAST_CHANCE, 1 - LEAST_CHANCE), fit_rows if sampled else None)


def _with_codes_apart(dataset: Dataset) -> tuple[Floats, Bools]:
    """The amounts, then a category for each column with codes; and which columns are categories."""
    coded = [at for at, feature in enumerate(dataset.features) if feature.codes]
    if not coded:
        return dataset.values, dataset.is_category
    codes = np.where(np.isnan(dataset.amounts[:, coded]), dataset.values[:, coded], np.nan)
    return np.hstack([dataset.amounts, codes]), np.append(dataset.is_category, [True] * len(coded))


def _held_out_chances(job: _Fitting, fold: int) -> Floats:
    rng = np.random.default_rng([job.seed, fold])
    held_out, others = np.flatnonzero(job.folds == fold), np.flatnonzero(job.folds != fold)
    if len(np.unique(job.labels[others])) < 2:
        return np.full((len(held_out), len(MODELS)), job.labels.mean())
    training = with_both_labels(others, job.labels, job.fit_rows, rng)
    encode = DesignMatrix.fit(job.values[training], job.is_category)
    points, labels = encode(job.values[training]), job.labels[training]
    linear, forest = fit_linear(points, labels), _fit_forest(points, labels, rng)
    importance = sum(tree.feature_importances_ for tree in forest)
    telling = np.sort(np.argsort(-importance, kind="stable")[:BOOSTED_COLUMNS])
    boosted = _fit_boosted(points[:, telling], labels, int(rng.integers(2**31)))
    chances = []
    for rows in np.array_split(held_out, -(-len(held_out) * points.shape[1] // PREDICT_CELLS)):
        checkpoint()
        unseen = encode(job.values[rows])
        by_model = (
            linear.predict_proba(unseen)[:, 1],
            sum(tree.predict(unseen, check_input=False) for tree in forest) / TREES,
            boosted.predict_proba(unseen[:, telling])[:, 1],
        )
        chances.append(np.column_stack(by_model))
    return np.vstack(chances)


def _fit_forest(
    points: Floats, labels: Bools, rng: np.random.Generator
) -> list[ExtraTreeRegressor]:
    """Extremely randomised trees. scikit-learn's own forest cannot be interrupted, and resets the
    process's warning filters for each tree, which threads cannot share.
    """
    forest, state = [], np.random.RandomState(rng.integers(2**31))
    for _ in range(TREES):
        checkpoint()
        rows = at_most(np.arange(len(labels)), TREE_ROWS, rng)
        tree = ExtraTreeRegressor(min_samples_leaf=4, max_features="sqrt", random_state=state)
        forest.append(tree.fit(points[rows], labels[rows].astype(float), check_input=False))
    return forest


def _fit_boosted(points: Floats, labels: Bools, seed: int) -> HistGradientBoostingClassifier:
    """Trees grow with the table: large ones would learn a small table's wrong labels."""
    checkpoint()
    return HistGradientBoostingClassifier(
        max_iter=60,
        max_leaf_nodes=int(np.clip(np.sqrt(len(labels)) / 8, 3, 24)),
        max_features=0.5,
        max_bins=63,
        l2_regularization=5.0,
        early_stopping=False,
        random_state=seed,
    ).fit(points, labels)
