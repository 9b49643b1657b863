"""Wachter, Mittelstadt and Russell's counterfactual: the cheapest change that is accepted.

Each round solves the problem for the model's tangent plane and bisects against the true model.
The next round takes the tangent at that answer, and the cheapest answer is kept.
"""

import numpy as np

from whodunit_core.arrays import Bools, Floats
from whodunit_core.recourse.elastic import elastic_change
from whodunit_core.recourse.greedy import greedy_change
from whodunit_core.recourse.search import Problem

ROUNDS = 3
TYPICAL_ROWS = 500


def wachter(problem: Problem, start: Floats) -> tuple[Floats, Bools]:
    model = problem.model
    best, best_cost = start.copy(), np.full(len(start), np.inf)
    # Far from the boundary a row's own tangent can point the wrong way; the typical one does not.
    typical = problem.training_values[:: len(problem.training_values) // TYPICAL_ROWS + 1]
    slopes = np.tile(model.slopes_at(model.encoder.encode(typical)).mean(0), (len(start), 1))
    for _ in range(1 if model.architecture.is_linear else ROUNDS):
        latest, found = along_tangent(problem, start, slopes)
        cost = np.where(found, problem.space.cost(start, latest), np.inf)
        cheaper = cost < best_cost
        best[cheaper], best_cost[cheaper] = latest[cheaper], cost[cheaper]
        slopes = model.slopes_at(model.encoder.encode(latest))
    return best, np.isfinite(best_cost)


def along_tangent(problem: Problem, start: Floats, slopes: Floats) -> tuple[Floats, Bools]:
    solve = elastic_change if problem.space.cost_name == "l2" else greedy_change
    return solve(problem, start, slopes)
