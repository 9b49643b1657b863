"""The gradient Monte-Carlo Shapley estimator (Artelt and Hammer, arXiv 2406.03012).

For each of N orderings: start from random weights, and for K passes take one gradient step on
each row alone. A row is credited with the change that its step makes to a figure on probe rows.
"""

from whodunit_core.attribution.estimators import Estimator
from whodunit_core.attribution.explanations import (
    FULL_BUDGET_ROWS,
    feature_importance,
    p_norm,
    trace,
)
from whodunit_core.attribution.monte_carlo import follow, kernel_seconds
from whodunit_core.attribution.proxy import figure_for
from whodunit_core.attribution.scores import Scores
from whodunit_core.attribution.workload import Workload
from whodunit_core.model.crossfit import CrossFit
from whodunit_core.runtime import Runner


def gradient_shapley(fit: CrossFit, runner: Runner) -> Scores:
    if fit.config.traced.is_cost:
        return follow("gradient-shapley", figure_for(fit.config.traced), fit, runner)
    return trace(fit, runner, feature_importance, p_norm(1))


def _seconds(work: Workload) -> float:
    if work.config.traced.is_cost:
        return kernel_seconds(work)
    return work.steps(FULL_BUDGET_ROWS) * 2e-4 * work.width


ENTRY = Estimator(
    "Gradient Monte-Carlo",
    "Trains on one row at a time, in many random orders, and credits each row with the change "
    "that its step makes. The model's margin stands in for the cost of recourse.",
    score=gradient_shapley,
    seconds=_seconds,
    colour="#009E73",
    always_shown=True,
)
