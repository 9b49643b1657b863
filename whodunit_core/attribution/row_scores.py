"""What every estimator returns, and the average over orderings that Monte-Carlo ones share."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from whodunit_core.model.crossfit import CrossFit
from whodunit_core.records.arrays import Floats
from whodunit_core.records.diagnostics import Diagnostic
from whodunit_core.records.estimates import Convergence
from whodunit_core.runtime import Runner

SETTLED = 0.95
"""Spearman between two halves of a fold's orderings, averaged over the folds."""
ORDERINGS_BETWEEN_CHECKS = 16


@dataclass(frozen=True, eq=False)
class RowScores:
    """Positive means that the row raises the objective."""

    by_fold: Floats
    """(folds, rows). NaN where the fold held the row out, or its objective was undefined."""
    convergence: Convergence
    notices: tuple[Diagnostic, ...] = ()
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


Credits = Callable[[CrossFit, int, range], Floats]
"""For a fold and some numbered orderings, each training row's total credit; NaN if undefined."""


def ordering_budget(fit: CrossFit, full_budget_rows: int) -> int:
    """The user's N, or the effort's, reduced in proportion for a table past `full_budget_rows`."""
    share = min(1.0, full_budget_rows / (len(fit.dataset) * fit.config.passes))
    return fit.config.orderings or max(2, round(fit.config.budget.orderings * share))


def sample_orderings(
    name: str, credits: Credits, fit: CrossFit, runner: Runner, budget: int
) -> RowScores:
    folds = range(len(fit.splits))
    halves = [np.zeros((2, len(fit.training_side(fold)))) for fold in folds]
    drawn, agreement = 0, np.nan
    while drawn < budget and not agreement >= SETTLED:
        stop = min(drawn + ORDERINGS_BETWEEN_CHECKS, budget)
        batches = [
            _Batch(credits, fold, range(first, stop, 2))
            for fold in folds
            for first in range(drawn, min(drawn + 2, stop))
        ]
        totals = runner.map(_run, fit, batches, part=(stop - drawn) / (budget - drawn))
        for batch, total in zip(batches, totals, strict=True):
            halves[batch.fold][batch.orderings.start % 2] += total
        drawn = stop
        agreement = pd.Series([_agreement(*half) for half in halves]).mean()
    convergence = Convergence(
        estimator=name,
        stopped="settled" if agreement >= SETTLED else "budget spent",
        draws=drawn,
        agreement=None if np.isnan(agreement) else float(agreement),
    )
    return RowScores(spread_over_rows(fit, [half.sum(0) / drawn for half in halves]), convergence)


@dataclass(frozen=True)
class _Batch:
    credits: Credits
    fold: int
    orderings: range


def _run(fit: CrossFit, batch: _Batch) -> Floats:
    return batch.credits(fit, batch.fold, batch.orderings)


def _agreement(first: Floats, second: Floats) -> float:
    # A regular sample of the rows measures this as well as all of them, and stays quick.
    step = len(first) // 20_000 + 1
    halves = pd.DataFrame({"first": first[::step], "second": second[::step]})
    return float(halves.corr("spearman").iloc[0, 1])
