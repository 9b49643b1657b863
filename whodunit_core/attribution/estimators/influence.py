"""The derivative of the objective, measured with real counterfactuals, in each row's weight."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from whodunit_core.attribution.estimators import Estimator
from whodunit_core.attribution.leaves import LeafResponse
from whodunit_core.attribution.response import MirroredResponse, Response, pairs_for
from whodunit_core.attribution.row_scores import RowScores, spread_over_rows
from whodunit_core.attribution.workload import Workload
from whodunit_core.model.crossfit import CrossFit, Split, repeat_count
from whodunit_core.model.differentiable import Differentiable
from whodunit_core.model.interface import Fitted
from whodunit_core.model.learners import TreeLearner
from whodunit_core.model.trees import Trees
from whodunit_core.records.arrays import Floats
from whodunit_core.records.estimates import Convergence
from whodunit_core.recourse.cost_slopes import boundary_width
from whodunit_core.recourse.methods import find_recourse, method_of
from whodunit_core.recourse.objectives import Objective, objective_named
from whodunit_core.recourse.problem import Problem
from whodunit_core.runtime import Runner
from whodunit_core.table.dataset import Dataset

SUBSAMPLES = 4
"""Fits of trees for each seed, each without another eighth of the rows."""
LEAST_PROBES = 350
ROUGHNESS = 4
"""A refit moves the boundary of a model without gradients about this much further."""


@dataclass(frozen=True, eq=False)
class Sensitivity:
    """A row acts through the fitted model and, for NUN, directly as a neighbour to imitate."""

    value: float
    """The objective on the probes. For a gap, it and its derivatives are signed."""
    responses: Sequence[Response | MirroredResponse | LeafResponse]
    """Their mean counts."""
    direct: Floats
    """One entry for each of the split's training rows."""


@dataclass(frozen=True, eq=False)
class _Linearised:
    """The objective moves by `by_margin` for each unit of margin at `points`."""

    value: float
    points: Floats
    by_margin: Floats
    direct: Floats


def differentiate(
    split: Split,
    model: Fitted,
    probes: Dataset,
    objective: Objective,
    *,
    fixed: bool = False,
    seed: int = 0,
) -> Sensitivity | None:
    """None where the objective is undefined on the probes.

    With `fixed`, the mean stays over the probes that are rejected now. Otherwise rows join and
    leave it as the boundary moves, by a soft count.
    """
    if isinstance(model, Trees) and model.is_grown:
        return _through_the_leaves(split, model, probes, objective, fixed, seed)
    if not (figure := _linearised(split, model, probes, objective, fixed)):
        return None
    response = (
        Response.solve(split, model, figure.points, figure.by_margin)
        if isinstance(model, Differentiable)
        else MirroredResponse.solve(split, figure.points, figure.by_margin, seed)
    )
    return Sensitivity(figure.value, [response], figure.direct)


def _through_the_leaves(
    split: Split, model: Trees, probes: Dataset, objective: Objective, fixed: bool, seed: int
) -> Sensitivity | None:
    """Any refit grows other splits, so the mean is taken over several, each with its own plans."""
    value = objective.value(find_recourse(split, model, probes.values).cost, probes.sides)
    if np.isnan(value):
        return None
    train = split.train
    parts = split.rng("subsamples", seed).permutation(len(train)) % (2 * SUBSAMPLES)
    # A mean is measured about as well with the probes shared out among the fits.
    shares = 1 if objective.worst or fixed else np.clip(len(probes) // LEAST_PROBES, 1, SUBSAMPLES)
    figures, responses = [], []
    for part in range(SUBSAMPLES):
        kept, share = parts != part, probes.take(np.arange(part % shares, len(probes), shares))
        (refit,) = split.refit(kept[None], SUBSAMPLES * seed + part)
        figure = _linearised(split, refit, share, objective, fixed)
        if figure and isinstance(refit, Trees):
            fitted_on = train.values[kept], train.labels[kept]
            responses.append(LeafResponse.solve(refit, *fitted_on, figure.points, figure.by_margin))
            figures.append(figure)
    if not figures:
        return None
    return Sensitivity(value, responses, np.mean([each.direct for each in figures], axis=0))


def _linearised(
    split: Split, model: Fitted, probes: Dataset, objective: Objective, fixed: bool
) -> _Linearised | None:
    problem, method = Problem.of(split, model), method_of(split)
    recourse = method.recourse(problem, probes.values)
    if np.isnan(value := objective.value(recourse.cost, probes.sides)):
        return None
    found = recourse.found
    width = boundary_width(problem) * (1 if isinstance(model, Differentiable) else ROUGHNESS)
    slopes = method.slopes(problem, probes.values[found], recourse.values[found])

    nearness = _boundary_density(recourse.margins, width)
    typical_entry = np.average(slopes.entry_costs, weights=nearness[found] + 1e-12)
    entry_costs = np.full(len(probes), typical_entry)
    entry_costs[found] = slopes.entry_costs
    by_cost, by_rejection = objective.derivatives(recourse.cost, probes.sides, entry_costs)
    # Rejected rows without recourse are in no mean, so their crossing changes nothing.
    crossing = nearness * (found | ~recourse.rejected) * (not fixed)

    points = [np.concatenate(slopes.points), model.points(probes.values)]
    by_margin = [(by_cost[found, None] * slopes.by_margin).ravel(), -by_rejection * crossing]
    if split.config.acceptance_rate is not None:
        # The threshold is a quantile: it follows the margins of the training rows around it.
        around = _boundary_density(problem.training_margins, width)
        points.append(model.points(split.train.values))
        by_margin.append(-sum(part.sum() for part in by_margin) * around / around.sum())

    direct = np.zeros(len(split.train))
    if slopes.by_weight:
        neighbours, by_weight = slopes.by_weight
        np.add.at(direct, neighbours, by_cost[found, None] * by_weight)
    return _Linearised(value, np.concatenate(points), np.concatenate(by_margin), direct)


def _boundary_density(margins: Floats, width: float) -> Floats:
    accepted = expit(margins / width)
    return accepted * (1 - accepted) / width


def influence(fit: CrossFit, runner: Runner) -> RowScores:
    """A gap hangs on the few rows near the boundary, so its scores are pooled over more repeats."""
    count = fit.repeats if fit.config.objective_term.gap else 1
    scored = runner.map(_score_fold, fit, range(len(fit.splits)), part=1 / count)
    by_fold, signs = zip(*scored, strict=True)
    sizes = [scores * sign for scores, sign in zip(by_fold, signs, strict=True)]
    further = [split for number in range(1, count) for split in fit.splits_of_repeat(number)]
    repeats = np.full((len(further), len(fit.dataset)), np.nan, np.float32)
    for place, (scores, _) in enumerate(runner.map(_score_afresh, None, further)):
        repeats[place, further[place].training_side] = scores
    draws = sum(map(len, fit.models)) + len(further)
    convergence = Convergence("influence", "computed directly", draws, None)
    return RowScores(
        spread_over_rows(fit, sizes), convergence, gap_signs=np.array(signs), repeats=repeats
    )


def score_training_side(split: Split, sensitivities: list[Sensitivity | None]) -> Floats:
    """The mean over seeds for each of the fold's training rows, in its sample or not."""
    rows, sampled = split.training_side, split.train_places
    defined = [sensitivity for sensitivity in sensitivities if sensitivity]
    if not defined:
        return np.full(len(rows), np.nan)
    values, labels = split.dataset.values[rows], split.dataset.labels[rows]
    total = np.zeros(len(rows))
    for sensitivity in defined:
        for response in sensitivity.responses:
            total += response.influence(values, labels) / len(sensitivity.responses)
        total[sampled] += sensitivity.direct * len(sampled) / len(rows)
    return total / len(defined)


def _score_fold(fit: CrossFit, fold: int) -> tuple[Floats, int]:
    return _score(fit.splits[fold], fit.models[fold])


def _score_afresh(_shared: None, split: Split) -> tuple[Floats, int]:
    return _score(split, [split.fit()])


def _score(split: Split, models: list[Fitted]) -> tuple[Floats, int]:
    """The derivatives of the signed objective, and its sign for the first model."""
    probes, objective = split.probes(), objective_named(split.config.objective)
    sensitivities = [
        differentiate(split, model, probes, objective, seed=seed)
        for seed, model in enumerate(models)
    ]
    value = next((sensitivity.value for sensitivity in sensitivities if sensitivity), 0)
    return score_training_side(split, sensitivities), -1 if value < 0 else 1


def _seconds(work: Workload) -> float:
    fits, searches = (1, 2) if work.learner.has_gradients else (2 * pairs_for(work.rows), 3)
    if isinstance(work.learner, TreeLearner):
        fits = SUBSAMPLES
    scoring = 2 * work.rows * work.learner.margin_seconds(work.columns)
    repeats = repeat_count(work.rows, work.config.budget.seeds)
    models = work.models + (repeats - 1) * work.config.folds * work.config.objective_term.gap
    return models * (searches * work.probe_search + fits * (work.fit + scoring))


ENTRY = Estimator(score=influence, seconds=_seconds)
