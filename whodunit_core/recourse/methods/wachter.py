"""Wachter, Mittelstadt and Russell's counterfactual: the cheapest change that is accepted.

Each step solves the problem for the model's tangent plane and corrects it against the true model.
The next takes the tangent at that answer, and the cheapest answer is kept. Without gradients,
trees are climbed and any other model is probed.
"""

from dataclasses import replace

import numpy as np

from whodunit_core.model.differentiable import Differentiable
from whodunit_core.records.arrays import Bools, Floats
from whodunit_core.recourse.climbing import plans_without_gradients
from whodunit_core.recourse.cost_slopes import CostSlopes, at_the_boundary, boundary_width
from whodunit_core.recourse.methods import Method
from whodunit_core.recourse.problem import Problem
from whodunit_core.recourse.tangent import elastic_change, greedy_change

ITERATIONS = 3
SETTLED = 0.002
TILTS = 8
TILT_SIZE = 2.5
"""In boundary widths, shared among the inputs: about how far a refit tilts the model."""
NEAR_TIE = 1.05
SHIFT = 12
"""In boundary widths: about as far as a refit moves the margins of trees, at the most."""


def wachter(problem: Problem, start: Floats) -> tuple[Floats, Bools]:
    model = problem.model
    if not isinstance(model, Differentiable):
        return plans_without_gradients(problem, start)
    best, best_cost = start.copy(), np.full(len(start), np.inf)
    # Far from the boundary a row's own tangent can point the wrong way; the typical one does not.
    slopes = np.tile(problem.typical_slopes, (len(start), 1))
    rows = np.arange(len(start))
    for _ in range(1 if model.architecture.is_linear else ITERATIONS):
        latest, found = along_tangent(problem, start[rows], slopes)
        cost = np.where(found, problem.space.cost(start[rows], latest), np.inf)
        cheaper, unsettled = cost < best_cost[rows], ~np.isclose(cost, best_cost[rows], SETTLED)
        best[rows[cheaper]], best_cost[rows[cheaper]] = latest[cheaper], cost[cheaper]
        rows, latest = rows[unsettled | ~found], latest[unsettled | ~found]
        if not len(rows):
            break
        slopes = model.slopes_at(model.points(latest))
    return best, np.isfinite(best_cost)


def along_tangent(problem: Problem, start: Floats, slopes: Floats) -> tuple[Floats, Bools]:
    solve = elastic_change if problem.space.cost_name == "l2" else greedy_change
    return solve(problem, start, slopes)


def among_near_ties(problem: Problem, start: Floats, end: Floats) -> CostSlopes:
    """For the cheapest change: as `at_the_boundary`, averaged over the plans that nearly tie.

    Where two columns are almost equally good value, a refit may pick either, and the slope of
    one alone predicts it badly. The rival plans are those of slightly tilted models.
    """
    model, cost, rows = problem.model, problem.space.cost, len(start)
    if not isinstance(model, Differentiable):
        return between_cut_offs(problem, start, end)
    size = TILT_SIZE * boundary_width(problem) / model.encoder.width**0.5
    tilts = np.random.default_rng(rows).normal(0, size, (TILTS // 2, model.encoder.width))
    slopes, rivals = model.slopes_at(model.encoder.encode(end)), []
    for tilt in (*tilts, *-tilts):
        plan, found = along_tangent(problem, start, slopes + tilt)
        tied = found & (cost(start, plan) <= NEAR_TIE * cost(start, end))
        rivals.append(at_the_boundary(problem, start, np.where(tied[:, None], plan, end)))
    return replace(
        rivals[0],
        points=np.hstack([rival.points for rival in rivals]),
        by_margin=np.hstack([rival.by_margin for rival in rivals]) / TILTS,
        entry_costs=np.mean([rival.entry_costs for rival in rivals], axis=0),
    )


def between_cut_offs(problem: Problem, start: Floats, end: Floats) -> CostSlopes:
    """Without gradients a cost moves in steps, as one plan is lost or a cheaper one is accepted.

    Searching again at a lower and a higher cut-off shows which plans those are, and each step.
    """
    shift = min(SHIFT * boundary_width(problem), problem.training_margins.std() / 2 or np.inf)
    lower, higher = (
        ENTRY.recourse(problem.with_cut_off_moved(by), start) for by in (-shift, shift)
    )
    cost = problem.space.cost(start, end)
    steps = np.nan_to_num(np.column_stack([cost - lower.cost, higher.cost - cost]))
    return CostSlopes(np.stack([lower.values, end], axis=1), -steps / (2 * shift), entry_costs=cost)


ENTRY = Method(search=wachter, slopes=among_near_ties)
