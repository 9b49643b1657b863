"""Nearest unlike neighbour: the closest training row that is labelled and predicted favourable.

Under constraints a person takes only those of the neighbour's values that the rules allow, and
the model must accept the result. The nearest neighbours may then ask for too little, so after them
come the nearest of those whose values are expected to be enough.
"""

import numpy as np

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.recourse.neighbours import cheapest_to_imitate, imitations
from whodunit_core.recourse.search import Problem

SEARCHES = ((1, None), (128, None), (128, 0.0))
"""How many neighbours to try, and their least expected margin. Unconstrained, the first serves."""
AT_ONCE = 16


def accepted_examples(problem: Problem) -> Ints:
    """The training rows that are labelled and predicted favourable."""
    labelled = np.flatnonzero(problem.favourable)
    return labelled[problem.accepts(problem.training_values[labelled])]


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
