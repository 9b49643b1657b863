"""How each method's cost of recourse responds to the model, and to the rows it may imitate.

Every answer is linear: a cost moves by a weighted sum of the changes in the margin at a few
points, plus, for neighbours, of the changes in a few training rows' weights.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from whodunit_core.arrays import Floats, Ints
from whodunit_core.config import MethodName
from whodunit_core.recourse.neighbours import cheapest_to_imitate, imitations
from whodunit_core.recourse.search import Problem
from whodunit_core.recourse.wachter import along_tangent

CROSSING_BISECTIONS = 12
BOUNDARY_WIDTH = 0.22
TILTS = 8
TILT_SIZE = 2.5
"""In boundary widths, shared among the inputs: about how far a refit tilts the model."""
NEAR_TIE = 1.05
NEIGHBOURS = 16
PRESENCE = 0.9
"""Neighbours are differentiated where each is present with this chance, as after a removal."""


@dataclass(frozen=True, eq=False)
class CostSlopes:
    """For n rows that have a counterfactual, each with k points and m training rows."""

    points: Floats
    """(n, k, inputs)"""
    by_margin: Floats
    """(n, k)"""
    entry_costs: Floats
    """(n,): what the cost would be if the row lay on the boundary."""
    training_rows: Ints
    by_weight: Floats
    """(n, m)"""


def boundary_width(problem: Problem) -> float:
    """Acceptance is softened over about as far as a refit without a tenth of the rows moves it.

    That shrinks with the square root of the rows for each input, counted as if balanced.
    """
    share = problem.favourable.mean()
    rows = 4 * share * (1 - share) * len(problem.favourable)
    spread = problem.model.margins(problem.training_values).std()
    return float(BOUNDARY_WIDTH * spread * (problem.model.encoder.width / rows) ** 0.5) or 1.0


def at_the_boundary(problem: Problem, start: Floats, end: Floats) -> CostSlopes:
    """For a step that stops at the boundary: margin gained where it crosses shortens it.

    Whole numbers, categories and a count of changes have no gradient. What they cost beyond the
    least possible change is spread evenly along the step, as it is on average over many rows.
    """
    model, space = problem.model, problem.space
    origin = model.encoder.encode(start)
    step = model.encoder.encode(end) - origin
    low, high = np.zeros((len(start), 1), np.float32), np.ones((len(start), 1), np.float32)
    for _ in range(CROSSING_BISECTIONS):
        middle = (low + high) / 2
        accepted = model.margins_at(origin + middle * step)[:, None] > 0
        low, high = np.where(accepted, low, middle), np.where(accepted, middle, high)
    crossing, shortfall = origin + high * step, -model.margins_at(origin)
    # The mean slope along the step bounds the price where the boundary is nearly flat.
    gain = np.maximum((model.slopes_at(crossing) * step).sum(1), shortfall / 4 + 1e-6)
    avoidable = space.cost(start, end) - space.least_cost
    none = np.empty((len(start), 0))
    return CostSlopes(
        points=crossing[:, None],
        by_margin=-(avoidable / gain)[:, None],
        entry_costs=space.least_cost + avoidable * (1 - high[:, 0]),
        training_rows=none.astype(np.intp),
        by_weight=none,
    )


def among_near_ties(problem: Problem, start: Floats, end: Floats) -> CostSlopes:
    """For the cheapest change: as `at_the_boundary`, averaged over the plans that nearly tie.

    Where two columns are almost equally good value, a refit may pick either, and the slope of
    one alone predicts it badly. The rival plans are those of slightly tilted models.
    """
    model, cost, rows = problem.model, problem.space.cost, len(start)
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


def among_neighbours(problem: Problem, start: Floats, end: Floats) -> CostSlopes:
    """For the nearest neighbour: the expected cost of the first that is present and accepted."""
    model, width = problem.model, boundary_width(problem)
    pool = np.flatnonzero(problem.favourable)
    pool = pool[model.margins(problem.training_values[pool]) > -3 * width]
    neighbours = cheapest_to_imitate(problem, start, pool, NEIGHBOURS, least_margin=-3 * width)
    offers = [imitations(problem, start, column) for column in neighbours.T]
    costs = np.stack([problem.space.cost(start, offer) for offer in offers], axis=1)
    points = np.stack([model.encoder.encode(offer) for offer in offers], axis=1)
    accepted = expit(np.stack([model.margins(offer) for offer in offers], axis=1) / width)
    available, actual = PRESENCE * accepted, problem.space.cost(start, end)
    by_chance, otherwise = np.empty_like(costs), np.maximum(costs[:, -1], actual)
    for rank in reversed(range(costs.shape[1])):
        saving = costs[:, rank] - otherwise
        by_chance[:, rank] = np.prod(1 - available[:, :rank], axis=1) * saving
        otherwise = otherwise + available[:, rank] * saving
    return CostSlopes(
        points=points,
        by_margin=by_chance * available * (1 - accepted) / width,
        entry_costs=actual,
        training_rows=neighbours,
        by_weight=by_chance * accepted,
    )


COST_SLOPES: dict[MethodName, Callable[[Problem, Floats, Floats], CostSlopes]] = {
    "wachter": among_near_ties,
    "nun": among_neighbours,
    "proto": at_the_boundary,
}
