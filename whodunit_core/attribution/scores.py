"""What every estimator returns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from whodunit_core.arrays import Floats
from whodunit_core.figures import Convergence
from whodunit_core.model.crossfit import CrossFit


@dataclass(frozen=True, eq=False)
class Scores:
    """Positive means that the row raises the objective."""

    by_fold: Floats
    """(folds, rows). NaN where the fold held the row out, or its objective was undefined."""
    convergence: Convergence
    notices: tuple[str, ...] = ()
    gap_signs: Floats | None = None
    """The sign of the gap whose size each fold's scores explain."""
    shown_sign: float = 1.0
    """The sign of the reported gap. Only pooled scores follow it: it comes from held-out rows."""
    repeats: Floats | None = None
    """(further folds, rows), for the signed gap. They steady the pooled scores alone."""

    def pooled(self) -> pd.DataFrame:
        """Each row's mean over the folds that trained on it, its standard error, and its rank."""
        scores = self.by_fold
        if self.gap_signs is not None:
            further = scores[:0] if self.repeats is None else self.repeats
            scores = np.vstack([scores * self.gap_signs[:, None], further]) * self.shown_sign
        folds = pd.DataFrame(scores.T, dtype=float)
        mean = folds.mean(axis=1)
        rank = mean.rank(ascending=False, method="first").astype("Int64")
        return pd.DataFrame({"influence": mean, "influence_se": folds.sem(axis=1), "rank": rank})


def spread_over_rows(fit: CrossFit, training_scores: list[Floats]) -> Floats:
    """(folds, rows), from each fold's scores for its training side."""
    by_fold = np.full((len(fit.splits), len(fit.dataset)), np.nan, np.float32)
    for fold, scores in enumerate(training_scores):
        by_fold[fold, fit.training_side(fold)] = scores
    return by_fold
