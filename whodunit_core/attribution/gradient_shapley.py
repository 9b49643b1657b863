"""The gradient Monte-Carlo Shapley estimator (Artelt and Hammer, arXiv 2406.03012).

For each of N orderings: start from random weights, and for K passes take one gradient step on
each row alone. A row is credited with the change that its step makes to a figure on probe rows.
With accuracy as the figure this is Ghorbani and Zou's gradient Data-SHAP, the baseline.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from whodunit_core.arrays import Floats
from whodunit_core.attribution.explanations import feature_importance, p_norm, trace
from whodunit_core.attribution.proxy import ACCURACY, FIGURES, MEAN
from whodunit_core.attribution.sampling import ordering_budget, sample_orderings
from whodunit_core.attribution.scores import Scores
from whodunit_core.attribution.walk import REFRESH_STEPS, Probes, Walk, step_credits
from whodunit_core.recourse.crossfit import CrossFit
from whodunit_core.recourse.split import Split
from whodunit_core.runtime import Runner

PROBES = 256
EXACT_ROWS = 3_000
"""The largest table that `scoring="auto"` scores exactly."""
FULL_BUDGET_ROWS = 10_000


def gradient_shapley(fit: CrossFit, runner: Runner) -> Scores:
    if fit.config.objective == "feature-importance":
        return trace(fit, runner, feature_importance, p_norm(1))
    return _estimate("gradient-shapley", FIGURES[fit.config.objective], fit, runner)


def data_shap(fit: CrossFit, runner: Runner) -> Scores:
    return _estimate("data-shap", ACCURACY, fit, runner)


def draw_probes(split: Split, kind: int, ordering: int) -> Probes:
    """Fresh training rows for each ordering, in equal numbers from the sides that are compared."""
    train = split.train
    sides = {MEAN: np.zeros(len(train), int), ACCURACY: train.labels}.get(kind, train.groups)
    shuffled = split.rng("kernel probes", ordering).permutation(len(train))
    each = PROBES if kind == MEAN else PROBES // 2
    rows = np.concatenate([shuffled[sides[shuffled] == side][:each] for side in (0, 1)])
    return Probes(split.encoder.encode(train.values[rows]), sides[rows], kind)


def _estimate(name: str, kind: int, fit: CrossFit, runner: Runner) -> Scores:
    config = fit.config
    scoring = config.scoring
    if scoring == "auto":
        scoring = "exact" if len(fit.dataset) <= EXACT_ROWS else "first-order"
    first_order = scoring == "first-order" and config.model == "network"
    credits = partial(_credits, kind=kind, first_order=first_order)
    scores = sample_orderings(name, credits, fit, runner, ordering_budget(fit, FULL_BUDGET_ROWS))
    notice = f"Each Monte-Carlo ordering is scored on a fresh sample of at most {PROBES} rows"
    if first_order:
        notice += f", to first order, with a gradient renewed every {REFRESH_STEPS} steps"
    notices = [f"{notice}."]
    if config.acceptance_rate is not None:
        notices.append("Monte-Carlo orderings take no account of the chosen acceptance rate.")
    return replace(scores, notices=tuple(notices))


def _credits(fit: CrossFit, fold: int, orderings: range, *, kind: int, first_order: bool) -> Floats:
    total, defined = np.zeros(len(fit.training_side(fold))), 0
    for ordering in orderings:
        walk = Walk.numbered(fit, fold, ordering)
        probes = draw_probes(fit.splits[fold], kind, ordering)
        credits = step_credits(walk, probes, first_order=first_order)
        if not np.isnan(credits[0]):
            total, defined = total + walk.by_row(credits), defined + 1
    return total * (len(orderings) / defined if defined else np.nan)
