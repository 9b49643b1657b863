"""How a cost of recourse responds to the model, and to the rows it may imitate.

Every answer is linear: a cost moves by a weighted sum of the changes in the margin at a few
points, plus, for neighbours, of the changes in a few training rows' weights.
"""

from dataclasses import dataclass

import numpy as np

from whodunit_core.model.differentiable import Differentiable
from whodunit_core.records.arrays import Floats, Ints
from whodunit_core.recourse.problem import Problem

CROSSING_BISECTIONS = 12
BOUNDARY_WIDTH = 0.22


@dataclass(frozen=True, eq=False)
class CostSlopes:
    """For n rows that have a counterfactual, each with k points and m training rows."""

    points: Floats
    """(n, k, inputs)"""
    by_margin: Floats
    """(n, k)"""
    entry_costs: Floats
    """(n,): what the cost would be if the row lay on the boundary."""
    by_weight: tuple[Ints, Floats] | None = None
    """(n, m) training rows, and the slope in each one's weight."""


def boundary_width(problem: Problem) -> float:
    """Acceptance is softened over about as far as a refit without a tenth of the rows moves it.

    That shrinks with the square root of the rows for each input, counted as if balanced.
    """
    share = problem.model.examples.mean()
    rows = 4 * share * (1 - share) * len(problem.model.examples)
    spread = problem.training_margins.std()
    return float(BOUNDARY_WIDTH * spread * (problem.encoder.width / rows) ** 0.5) or 1.0


def at_the_boundary(problem: Problem, start: Floats, end: Floats) -> CostSlopes:
    """For a step that stops at the boundary: margin gained where it crosses shortens it.

    Whole numbers, categories and a count of changes have no gradient. What they cost beyond the
    least possible change is spread evenly along the step, as it is on average over many rows.
    """
    model, space = problem.model, problem.space
    if not isinstance(model, Differentiable):
        return _across_the_step(problem, start, end)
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
    return CostSlopes(
        points=crossing[:, None],
        by_margin=-(avoidable / gain)[:, None],
        entry_costs=space.least_cost + avoidable * (1 - high[:, 0]),
    )


def _across_the_step(problem: Problem, start: Floats, end: Floats) -> CostSlopes:
    """Without a gradient at the boundary, the mean slope along the step stands in for it."""
    model, space = problem.model, problem.space
    before, after = model.margins(start), model.margins(end)
    avoidable, gain = space.cost(start, end) - space.least_cost, after - before
    return CostSlopes(
        points=end[:, None],
        by_margin=-(avoidable / gain)[:, None],
        entry_costs=space.least_cost + avoidable * after / gain,
    )
