"""What cleanlab makes of a damaged table."""

import numpy as np
from cleanlab.outlier import OutOfDistribution
from cleanlab.rank import get_label_quality_scores
from scipy.stats import rankdata
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.neighbors import NearestNeighbors

from benchmarks.cases import Case
from whodunit_core.reading.files import from_frame
from whodunit_core.records.arrays import Floats
from whodunit_core.suspicion.design import DesignMatrix
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.preparation import prepare


def dataset_of(case: Case) -> Dataset:
    return prepare(from_frame(case.frame), case.config).dataset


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


def cleanlab_checks(dataset: Dataset) -> Floats:
    """(5, rows): the ranks of its label, outlier and duplicate checks, their mean, and their worst.

    Its duplicate score rises with the distance to a row's nearest neighbour, so that stands for it.
    """
    points = DesignMatrix.fit(dataset.values, dataset.is_category)(dataset.values)
    typical = OutOfDistribution().fit_score(features=points, verbose=False)
    apart = NearestNeighbors(n_neighbors=1).fit(points).kneighbors()[0][:, 0]
    ranks = rankdata([cleanlab_doubt(dataset), -typical, -apart], axis=1)
    return np.vstack([ranks, ranks.mean(axis=0), ranks.max(axis=0)])
