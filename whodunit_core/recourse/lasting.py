"""Plans that outlive a retraining, and the principal reasons for a rejection.

The cheapest plan lies on the model's edge, which the next refit moves. So the chosen method
searches against a panel of the model and its refits, which gives each plan the margin it needs.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from whodunit_core.model.interface import Fitted
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.recourse.methods import Method
from whodunit_core.recourse.problem import Problem, shortened, without_padding
from whodunit_core.recourse.space import Space

LASTING = 0.9
"""The chance that a fresh refit accepts a plan."""
TRIFLE = 0.15
"""A change that makes up less of a plan's cost is dropped, if the plan can do without it."""
SIMPLICITY = 1.1
"""The plan may then cost this many times as much."""
ROUNDING = 1.05

REASONS = 4
JUST_PASSED = 40
LEAST_SHORTFALL = 1e-5


@dataclass(frozen=True, eq=False, kw_only=True)
class Panel(Fitted):
    """Accepts a row if the model does, and nearly all of its refits.

    A fresh refit falls below the k-th lowest of n with a chance of k / (n + 1).
    """

    model: Fitted
    refits: Sequence[Fitted]

    def log_odds(self, values: Floats) -> Floats:
        ranked = np.sort(margins_under(self.refits, values), axis=0)
        dissenters = max(int((1 - LASTING) * (len(ranked) + 1)) - 1, 0)
        return np.minimum(self.model.margins(values), ranked[dissenters])


def margins_under(models: Sequence[Fitted], values: Floats) -> Floats:
    """(models, rows)"""
    return np.array([model.margins(values) for model in models])


def lasting_plans(
    method: Method, problem: Problem, refits: Sequence[Fitted], start: Floats
) -> tuple[Floats, Bools]:
    """For rejected rows: plans that hold no trifle, and where there is one."""
    model = problem.model
    problem = replace(problem, model=Panel(model=model, refits=refits, examples=model.examples))
    recourse = method.recourse(problem, start)
    plans, rows = recourse.values, np.flatnonzero(recourse.found)
    while len(rows):
        simpler, worthwhile = _without_smallest_change(problem, start[rows], plans[rows])
        rows = rows[worthwhile]
        least = shortened(problem, start[rows], simpler[worthwhile])
        plans[rows] = without_padding(problem, start[rows], least)
    return plans, recourse.found


def _without_smallest_change(
    problem: Problem, start: Floats, plans: Floats
) -> tuple[Floats, Bools]:
    """Plans whose other numbers go further in its place, and where that is cheap and accepted."""
    space = problem.space
    parts, budget = space.sizes(start, plans) * space.weights, SIMPLICITY * space.cost(start, plans)
    smallest = np.where(parts > 0, parts, np.inf).argmin(1)
    rest = np.where(np.arange(start.shape[1]) == smallest[:, None], start, plans)
    left = space.cost(start, rest)
    stretch = np.divide(budget, left, out=np.ones(len(left)), where=left > 0)[:, None]
    simpler = space.move(start, np.where(space.is_category, rest, start + stretch * (rest - start)))
    fewer = np.count_nonzero(space.sizes(start, simpler), axis=1) < np.count_nonzero(parts, axis=1)
    cheap = space.cost(start, simpler) <= ROUNDING * budget
    trifle = left >= (1 - TRIFLE) * space.cost(start, plans)
    return simpler, trifle & fewer & cheap & problem.accepts(simpler)


def factors(space: Space) -> list[Ints]:
    """The features' positions, with linked ones together. A set of dummies is one already."""
    linked = [group.positions for group in space.linked]
    tied = {position for group in linked for position in group}
    alone = [np.array([position]) for position in range(len(space.scale)) if position not in tied]
    return sorted([*linked, *alone], key=min)


def principal_reasons(problem: Problem, start: Floats) -> Ints:
    """(rows, `REASONS`): places in `factors`, largest shortfall first, and then -1.

    A factor's shortfall is the margin that a person would gain with the values of the applicants
    who just passed. On a scorecard, that is those applicants' mean points less the person's own.
    """
    model, margins = problem.model, problem.training_margins
    nearest = np.lexsort((np.abs(margins), margins <= 0))[:JUST_PASSED]
    passed = problem.training_values[nearest]
    shortfalls = np.zeros((len(start), len(groups := factors(problem.space)) + REASONS))
    own = model.margins(start)
    for place, columns in enumerate(groups):
        for cells, count in zip(
            *np.unique(passed[:, columns], axis=0, return_counts=True), strict=True
        ):
            swapped = start.copy()
            swapped[:, columns] = cells
            shortfalls[:, place] += (model.margins(swapped) - own) * count / len(passed)
    order = np.argsort(-shortfalls, axis=1, kind="stable")[:, :REASONS]
    return np.where(np.take_along_axis(shortfalls, order, 1) > LEAST_SHORTFALL, order, -1)
