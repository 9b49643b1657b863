"""Changes that trade an elastic-net cost against a reward, in closed form for each column.

With d the change in standard deviations, w the column's weight and t the effort, minimise

    sparsity · w|d| + (w d)² + t · (stiffness · d² − appeal · d)

A category's change is 0 or 1, and its appeal already holds its whole reward.
"""

import numpy as np

from whodunit_core.arrays import Bools, Floats
from whodunit_core.recourse.problem import Problem, column_appeal, least_effort


def elastic_change(
    problem: Problem,
    start: Floats,
    input_appeal: Floats,
    *,
    sparsity: float = 0.0,
    stiffness: float = 0.0,
) -> tuple[Floats, Bools]:
    """The accepted change of least effort, and where there is one.

    Switching a category overshoots the boundary. So the numbers are settled again with the last
    switch and without it, and the cheapest of the three answers is kept.
    """
    space = problem.space
    appeal, levels = column_appeal(problem, start, input_appeal)
    strength, stride = np.abs(appeal), np.sign(appeal) * space.scale
    entry, squared = sparsity * space.weights, space.weights**2

    def settle(rows: Bools, switches: Bools | None = None) -> tuple[Floats, Bools]:
        origin, pull, step, level = start[rows], strength[rows], stride[rows], levels[rows]

        def candidates(efforts: Floats) -> Floats:
            effort = efforts[:, None]
            excess = np.maximum(effort * pull - entry, 0)
            numbers = origin + step * excess / (2 * (squared + effort * stiffness))
            categories = np.where(excess > squared if switches is None else switches, level, origin)
            return space.move(origin, np.where(space.is_category, categories, numbers))

        return least_effort(problem, candidates, origin)

    best, found = settle(np.ones(len(start), bool))
    switched = space.is_category & (best != start) & found[:, None]
    if (rows := switched.any(1)).any():
        readiness = np.where(switched, strength / (entry + squared), np.inf)
        not_last = np.arange(start.shape[1]) != readiness.argmin(1)[:, None]
        for switches in (switched, switched & not_last):
            other, accepted = settle(rows, switches[rows])
            cheaper = space.cost(start[rows], other) < space.cost(start[rows], best[rows])
            best[rows] = np.where((accepted & cheaper)[:, None], other, best[rows])
    return best, found
