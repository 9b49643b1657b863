"""Nearest unlike neighbour: the closest training row that is labelled and predicted favourable.

Under constraints a person takes only those of the neighbour's values that the rules allow, and
the model must accept the result. The nearest neighbours may then ask for too little, so after them
come the nearest of those whose values are expected to be enough.
"""

import numpy as np
from scipy.special import expit

from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.recourse.cost_slopes import CostSlopes, boundary_width
from whodunit_core.recourse.methods import Method
from whodunit_core.recourse.neighbours import accepted_examples, cheapest_to_imitate, imitations
from whodunit_core.recourse.problem import Problem, without_padding

SEARCHES = ((1, None), (128, None), (128, 0.0))
"""How many neighbours to try, and their least expected margin. Unconstrained, the first serves."""
AT_ONCE = 16
NEIGHBOURS = 8
SHIFT = 2.0
PRESENCE = 0.9
"""Neighbours are differentiated where each is present with this chance, as after a removal."""


def nearest_unlike_neighbour(problem: Problem, start: Floats) -> tuple[Floats, Bools]:
    best, found = start.copy(), np.zeros(len(start), bool)
    pool = accepted_examples(problem)
    for count, least_margin in SEARCHES:
        waiting = np.flatnonzero(~found)
        if not len(waiting) or not len(pool):
            break
        lists = cheapest_to_imitate(problem, start[waiting], pool, count, least_margin=least_margin)
        for first in range(0, lists.shape[1], AT_ONCE):
            still = ~found[waiting]
            if not still.any():
                break
            rows, neighbours = waiting[still], lists[still, first : first + AT_ONCE]
            best[rows], found[rows] = _first_accepted(problem, start[rows], neighbours)
    return best, found


def _first_accepted(problem: Problem, start: Floats, neighbours: Ints) -> tuple[Floats, Bools]:
    count = neighbours.shape[1]
    offers = imitations(problem, start.repeat(count, axis=0), neighbours.ravel())
    accepted = problem.accepts(offers).reshape(-1, count)
    chosen = count * np.arange(len(start)) + accepted.argmax(1)
    return offers[chosen], accepted.ravel()[chosen]


def among_neighbours(problem: Problem, start: Floats, end: Floats) -> CostSlopes:
    """The expected cost of the first neighbour that is present and accepted.

    The margin also decides how many of that neighbour's values the plan can do without.
    """
    model, width, cost = problem.model, boundary_width(problem), problem.space.cost
    pool = np.flatnonzero(model.examples & (problem.training_margins > -3 * width))
    neighbours = cheapest_to_imitate(problem, start, pool, NEIGHBOURS, least_margin=-3 * width)
    offers = [imitations(problem, start, column) for column in neighbours.T]
    costs = np.stack([cost(start, without_padding(problem, start, each)) for each in offers], 1)
    accepted = expit(np.stack([model.margins(offer) for offer in offers], axis=1) / width)
    available, actual = PRESENCE * accepted, cost(start, end)
    by_chance, otherwise = np.empty_like(costs), np.maximum(costs[:, -1], actual)
    for rank in reversed(range(costs.shape[1])):
        saving = costs[:, rank] - otherwise
        by_chance[:, rank] = np.prod(1 - available[:, :rank], axis=1) * saving
        otherwise = otherwise + available[:, rank] * saving
    chosen = nearest_unlike_neighbour(problem, start)[0]
    loose, tight = (
        without_padding(problem.with_cut_off_moved(by), start, chosen)
        for by in (-SHIFT * width, SHIFT * width)
    )
    by_trimming = (cost(start, loose) - cost(start, tight)) / (2 * SHIFT * width)
    return CostSlopes(
        points=np.stack([model.points(each) for each in (*offers, loose, end)], axis=1),
        by_margin=np.column_stack(
            [by_chance * available * (1 - accepted) / width, by_trimming / 2, by_trimming / 2]
        ),
        entry_costs=actual,
        by_weight=(neighbours, by_chance * accepted),
    )


ENTRY = Method(search=nearest_unlike_neighbour, slopes=among_neighbours)
