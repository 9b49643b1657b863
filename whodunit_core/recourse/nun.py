"""Nearest unlike neighbour: the closest training row that is labelled and predicted favourable.

Under constraints a person takes only those of the neighbour's values that the rules allow, and
the model must accept the result. The nearest `CANDIDATES` neighbours are tried.
"""

import numpy as np

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.recourse.neighbours import cheapest_to_imitate, imitations
from whodunit_core.recourse.search import Lender

CANDIDATES = 256


def accepted_examples(lender: Lender) -> Ints:
    """The training rows that are labelled and predicted favourable."""
    labelled = np.flatnonzero(lender.favourable)
    return labelled[lender.accepts(lender.training_values[labelled])]


def nearest_unlike_neighbour(lender: Lender, start: Floats) -> tuple[Floats, Bools]:
    best, found = start.copy(), np.zeros(len(start), bool)
    pool = accepted_examples(lender)
    # Without constraints the nearest always serves, so the long list is made only where needed.
    for count in (1, CANDIDATES):
        waiting = np.flatnonzero(~found)
        if not len(waiting) or not len(pool):
            break
        for neighbours in cheapest_to_imitate(lender, start[waiting], pool, count).T:
            still = ~found[waiting]
            if not still.any():
                break
            rows = waiting[still]
            candidates = imitations(lender, start[rows], neighbours[still])
            accepted = lender.accepts(candidates)
            best[rows[accepted]], found[rows[accepted]] = candidates[accepted], True
    return best, found
