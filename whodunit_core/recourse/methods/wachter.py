"""Wachter, Mittelstadt and Russell's counterfactual: the cheapest change that is accepted.

Each round solves the problem for the model's tangent plane and corrects it against the true model.
The next round takes the tangent at that answer, and the cheapest answer is kept. A model
without gradients is probed instead.
"""

from dataclasses import replace

import numpy as np

from whodunit_core.arrays import Bools, Floats
from whodunit_core.recourse.cost_slopes import CostSlopes, at_the_boundary, boundary_width
from whodunit_core.recourse.elastic import elastic_change
from whodunit_core.recourse.greedy import greedy_change
from whodunit_core.recourse.methods import Method
from whodunit_core.recourse.probing import probe_for_plans
from whodunit_core.recourse.problem import Problem

ROUNDS = 3
SETTLED = 0.002
TILTS = 8
TILT_SIZE = 2.5
"""In boundary widths, shared among the inputs: about how far a refit tilts the model."""
NEAR_TIE = 1.05


def wachter(problem: Problem, start: Floats) -> tuple[Floats, Bools]:
    if not problem.model.gradients:
        return probe_for_plans(problem, start)
    model = problem.gradients
    best, best_cost = start.copy(), np.full(len(start), np.inf)
    # Far from the boundary a row's own tangent can point the wrong way; the typical one does not.
    slopes = np.tile(problem.typical_slopes, (len(start), 1))
    rows = np.arange(len(start))
    for _ in range(1 if model.architecture.is_linear else ROUNDS):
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
    if not problem.model.gradients:
        return at_the_boundary(problem, start, end)
    model, cost, rows = problem.gradients, problem.space.cost, len(start)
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


ENTRY = Method(
    "Wachter",
    "Searches for the cheapest change that the model accepts.",
    search=wachter,
    slopes=among_near_ties,
)
