"""The `influence` estimator: the true cost's derivative in each row's weight."""

import numpy as np

from whodunit_core.arrays import Floats
from whodunit_core.attribution.estimators import Estimator
from whodunit_core.attribution.mirrored import pairs_for
from whodunit_core.attribution.scores import Scores, spread_over_rows
from whodunit_core.attribution.true_cost import Sensitivity, differentiate
from whodunit_core.attribution.workload import Workload
from whodunit_core.figures import Convergence
from whodunit_core.model.crossfit import CrossFit
from whodunit_core.runtime import Runner


def influence(fit: CrossFit, runner: Runner) -> Scores:
    by_fold, signs = zip(*runner.map(_score_fold, fit, range(len(fit.splits))), strict=True)
    sizes = [scores * sign for scores, sign in zip(by_fold, signs, strict=True)]
    draws = len(fit.splits) * fit.config.budget.seeds
    convergence = Convergence("influence", "computed directly", draws, None)
    return Scores(spread_over_rows(fit, sizes), convergence, gap_signs=np.array(signs))


def score_training_side(
    fit: CrossFit, fold: int, sensitivities: list[Sensitivity | None]
) -> Floats:
    """The mean over seeds for each of the fold's training rows, in its sample or not."""
    rows, split = fit.training_side(fold), fit.splits[fold]
    defined = [sensitivity for sensitivity in sensitivities if sensitivity]
    if not defined:
        return np.full(len(rows), np.nan)
    values, labels = fit.dataset.values[rows], fit.dataset.labels[rows]
    sampled, total = split.train_places, np.zeros(len(rows))
    for sensitivity in defined:
        total += sensitivity.response.influence(values, labels)
        total[sampled] += sensitivity.direct * len(sampled) / len(rows)
    return total / len(defined)


def _score_fold(fit: CrossFit, fold: int) -> tuple[Floats, int]:
    """The derivatives of the signed objective, and its sign for the first seed."""
    split, objective = fit.splits[fold], fit.config.traced
    sensitivities = [
        differentiate(split, model, split.probes(), objective) for model in fit.models[fold]
    ]
    value = next((sensitivity.value for sensitivity in sensitivities if sensitivity), 0)
    return score_training_side(fit, fold, sensitivities), -1 if value < 0 else 1


def _seconds(work: Workload) -> float:
    fits = 1 if work.learner.has_gradients else 2 * pairs_for(work.rows)
    scoring = 2 * work.rows * work.learner.margin_seconds(work.columns)
    return work.models * (work.probe_search + fits * (work.fit + scoring))


ENTRY = Estimator(
    "True-cost influence",
    "Works out how the objective, measured with real counterfactuals, responds to each row's "
    "weight in training.",
    score=influence,
    seconds=_seconds,
    colour="#1C84C6",
    always_shown=True,
)
