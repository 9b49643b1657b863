"""Average a Monte-Carlo estimator over orderings until its ranking settles."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from whodunit_core.arrays import Floats
from whodunit_core.attribution.scores import Scores, spread_over_rows
from whodunit_core.figures import Convergence
from whodunit_core.model.crossfit import CrossFit
from whodunit_core.runtime import Runner

SETTLED = 0.95
"""Spearman between two halves of a fold's orderings, averaged over the folds."""
ORDERINGS_A_ROUND = 16

Credits = Callable[[CrossFit, int, range], Floats]
"""For a fold and some numbered orderings, each training row's total credit; NaN if undefined."""


def ordering_budget(fit: CrossFit, full_budget_rows: int) -> int:
    """The user's N, or the effort's, reduced in proportion for a table past `full_budget_rows`."""
    share = min(1.0, full_budget_rows / (len(fit.dataset) * fit.config.passes))
    return fit.config.orderings or max(2, round(fit.config.budget.orderings * share))


def sample_orderings(
    name: str, credits: Credits, fit: CrossFit, runner: Runner, budget: int
) -> Scores:
    folds = range(len(fit.splits))
    halves = [np.zeros((2, len(fit.training_side(fold)))) for fold in folds]
    drawn, agreement = 0, np.nan
    while drawn < budget and not agreement >= SETTLED:
        stop = min(drawn + ORDERINGS_A_ROUND, budget)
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
    return Scores(spread_over_rows(fit, [half.sum(0) / drawn for half in halves]), convergence)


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
