"""Wachter, Mittelstadt and Russell's counterfactual: the cheapest change that is accepted.

Each round solves the problem for the model's tangent plane and bisects against the true model.
The next round takes the tangent at that answer, and the cheapest answer is kept.
"""

import numpy as np

from whodunit_core.arrays import Bools, Floats
from whodunit_core.recourse.elastic_path import elastic_path
from whodunit_core.recourse.greedy_path import greedy_path
from whodunit_core.recourse.search import Lender, least_effort

ROUNDS = 3
TYPICAL_ROWS = 100000


def wachter(lender: Lender, start: Floats) -> tuple[Floats, Bools]:
    model = lender.model
    make_path = elastic_path if lender.space.cost_name == "l2" else greedy_path
    best, best_cost = start.copy(), np.full(len(start), np.inf)
    # Far from the boundary a row's own tangent can point the wrong way; the typical one does not.
    typical = model.slopes_at(model.encoder.encode(lender.training_values[:TYPICAL_ROWS])).mean(0)
    latest = start
    for number in range(1 if model.architecture.is_linear else ROUNDS):
        if number:
            slopes = model.slopes_at(model.encoder.encode(latest))
        else:
            slopes = np.tile(typical, (len(start), 1))
        latest, found = least_effort(lender, make_path(lender, start, slopes), start)
        cost = np.where(found, lender.space.cost(start, latest), np.inf)
        cheaper = cost < best_cost
        best[cheaper], best_cost[cheaper] = latest[cheaper], cost[cheaper]
    return best, np.isfinite(best_cost)
