"""The gradient Monte-Carlo Shapley estimator (Artelt and Hammer, arXiv 2406.03012).

For each of N orderings: start from random weights, and for K passes take one gradient step on
each row alone. A row is credited with the change that its step makes to a figure on probe rows.
"""

from dataclasses import replace

import numpy as np

from whodunit_core.attribution.estimators import Estimator
from whodunit_core.attribution.explanations import (
    FULL_BUDGET_ROWS,
    feature_importance,
    p_norm,
    trace,
)
from whodunit_core.attribution.row_scores import RowScores
from whodunit_core.attribution.walk import figure_for, follow, kernel_seconds
from whodunit_core.attribution.workload import Workload
from whodunit_core.model.crossfit import CrossFit
from whodunit_core.records import diagnostics
from whodunit_core.recourse.methods import find_recourse
from whodunit_core.recourse.objectives import objective_named
from whodunit_core.runtime import Runner

NAME = "gradient-shapley"
GAP_PATIENCE = 4
"""A gap is a small difference of two noisy costs, so as the chosen ranking it may walk longer."""
LEAST_AGREEMENT = 0.3


def gradient_shapley(fit: CrossFit, runner: Runner) -> RowScores:
    objective = objective_named(fit.config.objective)
    if not objective.is_cost:
        return trace(fit, runner, feature_importance, p_norm(1))
    if not objective.gap:
        return follow(NAME, figure_for(objective), fit, runner)
    patience = GAP_PATIENCE if fit.config.ranked_by == NAME else 1
    signs = np.array(runner.map(_sign_of_gap, fit, range(len(fit.splits)), part=0.05))
    scores = follow(NAME, figure_for(objective), fit, runner, patience)
    if (agreement := scores.convergence.agreement or 0) >= LEAST_AGREEMENT:
        return replace(scores, by_fold=scores.by_fold * signs[:, None], gap_signs=signs)
    notice = diagnostics.orderings_disagree(scores.convergence.draws, agreement)
    return RowScores(np.full_like(scores.by_fold, np.nan), scores.convergence, (notice,))


def _sign_of_gap(fit: CrossFit, fold: int) -> int:
    split, probes = fit.splits[fold], fit.splits[fold].probes()
    costs = find_recourse(split, fit.models[fold][0], probes.values).cost
    return -1 if objective_named(fit.config.objective).value(costs, probes.sides) < 0 else 1


def _seconds(work: Workload) -> float:
    if work.config.objective_term.is_cost:
        return kernel_seconds(work)
    return work.steps(FULL_BUDGET_ROWS) * 2e-4 * work.width


ENTRY = Estimator(score=gradient_shapley, seconds=_seconds)
