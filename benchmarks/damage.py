"""Damaged tables, and the two rivals that score them: suspicion and cleanlab."""

from dataclasses import replace

import numpy as np
from cleanlab.rank import get_label_quality_scores
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from benchmarks.cases import Case
from whodunit_core.arrays import Floats
from whodunit_core.reading.files import from_frame
from whodunit_core.suspicion.cells import spreads
from whodunit_core.suspicion.design import DesignMatrix
from whodunit_core.suspicion.drill.faults import Damage
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.preparation import prepare


def dataset_of(case: Case) -> Dataset:
    return prepare(from_frame(case.frame), case.config).dataset


def with_noise(damage: Damage, size: float, rng: np.random.Generator) -> Damage:
    """Add `size` standard deviations of noise to every number of the planted rows."""
    dataset, planted = damage.dataset, damage.planted
    values, spread = dataset.values.copy(), spreads(dataset.values)
    for column in np.flatnonzero(~dataset.is_category):
        cells = dataset.values[:, column]
        noisy = rng.normal(cells[planted], size * spread[column])
        noisy = noisy.round(dataset.features[column].decimals)
        values[planted, column] = noisy.clip(np.nanmin(cells), np.nanmax(cells))
    return Damage(replace(dataset, values=values), planted)


def cleanlab_doubt(dataset: Dataset) -> Floats:
    """One less cleanlab's label quality, from a held-out linear model and forest."""
    points = DesignMatrix.fit(dataset.values, dataset.is_category)(dataset.values)
    labels, folds = dataset.labels.astype(int), StratifiedKFold(5, shuffle=True, random_state=0)
    models = (
        LogisticRegression(max_iter=1000),
        RandomForestClassifier(min_samples_leaf=3, random_state=0),
    )
    chances = sum(
        cross_val_predict(m, points, labels, cv=folds, method="predict_proba") for m in models
    )
    return 1 - get_label_quality_scores(labels, chances / len(models))
