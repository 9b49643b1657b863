"""Van Looveren and Klaise's counterfactual, guided by a prototype.

It minimises an elastic-net cost, less the margin gained, plus the squared distance to a
prototype: the mean of the nearest accepted training rows. The last two terms are scaled up until
the model accepts. Where the rules put the prototype out of reach, the pull is dropped. Without
gradients the best-fitting plane gives the direction, and where that fails the cheapest change does.
"""

import numpy as np

from whodunit_core.model.differentiable import Differentiable
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.recourse.climbing import plans_without_gradients
from whodunit_core.recourse.methods import Method
from whodunit_core.recourse.neighbours import accepted_examples, cheapest_to_imitate
from whodunit_core.recourse.problem import Problem
from whodunit_core.recourse.tangent import elastic_change

PROTOTYPE_ROWS = 10
PULL = 0.5
SPARSITY = 1.0


def prototype_guided(problem: Problem, start: Floats) -> tuple[Floats, Bools]:
    best, found = start.copy(), np.zeros(len(start), bool)
    pool = accepted_examples(problem)
    if len(pool):
        members = cheapest_to_imitate(problem, start, pool, PROTOTYPE_ROWS)
        best, found = pulled_towards(problem, start, prototypes_of(problem, members), PULL)
    if not found.all():
        rest = start[~found]
        origin = problem.encoder.encode(rest)
        best[~found], found[~found] = pulled_towards(problem, rest, origin, pull=0.0)
    if not (found.all() or isinstance(problem.model, Differentiable)):
        best[~found], found[~found] = plans_without_gradients(problem, start[~found])
    return best, found


def prototypes_of(problem: Problem, members: Ints) -> Floats:
    """The encoded mean of each row of training rows."""
    encode = problem.encoder.encode
    return np.mean([encode(problem.training_values[rows]) for rows in members.T], axis=0)


def pulled_towards(
    problem: Problem, start: Floats, prototypes: Floats, pull: float
) -> tuple[Floats, Bools]:
    encoder = problem.encoder
    origin = encoder.encode(start)
    # Half the squared distance between one-hot vectors, so that a whole switch counts as 1.
    one_hot = np.repeat(encoder.is_category, np.diff(encoder.offsets))
    attraction = np.where(one_hot, prototypes, 2 * (prototypes - origin))
    appeal = problem.slopes_at(origin) + pull * attraction
    return elastic_change(problem, start, appeal, sparsity=SPARSITY, stiffness=pull)


ENTRY = Method(search=prototype_guided)
