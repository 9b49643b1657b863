"""How each method's cost of recourse responds to the model, and to the rows it may imitate.

Every answer is linear: a cost moves by a weighted sum of the changes in the margin at a few
points, plus, for neighbours, of the changes in a few training rows' weights.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from whodunit_core.arrays import Floats, Ints
from whodunit_core.config import MethodName
from whodunit_core.recourse.neighbours import cheapest_to_imitate, imitations
from whodunit_core.recourse.search import Lender

CROSSING_BISECTIONS = 12
BOUNDARY_WIDTH = 0.22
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


def boundary_width(lender: Lender) -> float:
    """Acceptance is softened over about as far as a refit without a tenth of the rows moves it.

    That shrinks with the square root of the rows for each input, counted as if balanced.
    """
    share = lender.favourable.mean()
    rows = 4 * share * (1 - share) * len(lender.favourable)
    spread = lender.model.margins(lender.training_values).std()
    return float(BOUNDARY_WIDTH * spread * (lender.model.encoder.width / rows) ** 0.5) or 1.0


def at_the_boundary(lender: Lender, start: Floats, end: Floats) -> CostSlopes:
    """For a step that stops at the boundary: margin gained where it crosses shortens it.

    Whole numbers, categories and a count of changes have no gradient. What they cost beyond the
    least possible change is spread evenly along the step, as it is on average over many rows.
    """
    model, space = lender.model, lender.space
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


def among_neighbours(lender: Lender, start: Floats, end: Floats) -> CostSlopes:
    """For the nearest neighbour: the expected cost of the first that is present and accepted."""
    model, width = lender.model, boundary_width(lender)
    pool = np.flatnonzero(lender.favourable)
    pool = pool[model.margins(lender.training_values[pool]) > -3 * width]
    neighbours = cheapest_to_imitate(lender, start, pool, NEIGHBOURS, least_margin=-3 * width)
    offers = [imitations(lender, start, column) for column in neighbours.T]
    costs = np.stack([lender.space.cost(start, offer) for offer in offers], axis=1)
    points = np.stack([model.encoder.encode(offer) for offer in offers], axis=1)
    accepted = expit(np.stack([model.margins(offer) for offer in offers], axis=1) / width)
    available, actual = PRESENCE * accepted, lender.space.cost(start, end)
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


COST_SLOPES: dict[MethodName, Callable[[Lender, Floats, Floats], CostSlopes]] = {
    "wachter": at_the_boundary,
    "nun": among_neighbours,
    "proto": at_the_boundary,
}
