"""The `influence` estimator: the true cost's derivative in each row's weight."""

import numpy as np

from whodunit_core.arrays import Floats
from whodunit_core.attribution.scores import Scores, spread_over_rows
from whodunit_core.attribution.true_cost import Sensitivity, differentiate
from whodunit_core.figures import Convergence
from whodunit_core.recourse.crossfit import CrossFit
from whodunit_core.recourse.objectives import OBJECTIVES
from whodunit_core.runtime import Runner


def influence(fit: CrossFit, runner: Runner) -> Scores:
    by_fold = runner.map(_score_fold, fit, range(len(fit.studies)))
    draws = len(fit.studies) * fit.config.budget.seeds
    convergence = Convergence("influence", "computed directly", draws, None)
    return Scores(spread_over_rows(fit, by_fold), convergence)


def score_training_side(
    fit: CrossFit, fold: int, sensitivities: list[Sensitivity | None]
) -> Floats:
    """The mean over seeds for each of the fold's training rows, in its sample or not."""
    rows, study = fit.training_side(fold), fit.studies[fold]
    defined = [sensitivity for sensitivity in sensitivities if sensitivity]
    if not defined:
        return np.full(len(rows), np.nan)
    values, labels = fit.dataset.values[rows], fit.dataset.labels[rows]
    sampled, total = np.searchsorted(rows, study.train_rows), np.zeros(len(rows))
    for sensitivity in defined:
        total += sensitivity.response.influence(values, labels)
        total[sampled] += sensitivity.direct * len(sampled) / len(rows)
    # A score is a change in the gap's size. One sign serves all seeds, or theirs could cancel.
    return total / len(defined) * (-1 if defined[0].value < 0 else 1)


def _score_fold(fit: CrossFit, fold: int) -> Floats:
    study, objective = fit.studies[fold], OBJECTIVES[fit.config.objective]
    sensitivities = [
        differentiate(study, fit.lender(fold, seed), study.probes(), objective)
        for seed in range(fit.config.budget.seeds)
    ]
    return score_training_side(fit, fold, sensitivities)
