"""The derivative of the objective, measured with real counterfactuals, in each row's weight."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from whodunit_core.arrays import Floats
from whodunit_core.attribution.mirrored import MirroredResponse
from whodunit_core.attribution.response import Response
from whodunit_core.model.interface import Fitted
from whodunit_core.model.split import Split
from whodunit_core.recourse.cost_slopes import boundary_width
from whodunit_core.recourse.methods import method_of
from whodunit_core.recourse.objectives import Objective
from whodunit_core.recourse.problem import Problem
from whodunit_core.table.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Sensitivity:
    """A row acts through the fitted model and, for NUN, directly as a neighbour to imitate."""

    value: float
    """The objective on the probes. For a gap, it and its derivatives are signed."""
    response: Response | MirroredResponse
    direct: Floats
    """One entry for each of the split's training rows."""


def differentiate(
    split: Split, model: Fitted, probes: Dataset, objective: Objective, *, fixed: bool = False
) -> Sensitivity | None:
    """None where the objective is undefined on the probes.

    With `fixed`, the mean stays over the probes that are rejected now. Otherwise rows join and
    leave it as the boundary moves, by a soft count.
    """
    problem, method = Problem.of(split, model), method_of(split)
    recourse = method.recourse(problem, probes.values)
    if np.isnan(value := objective.value(recourse.cost, probes.sides)):
        return None
    found, width = recourse.found, boundary_width(problem)
    slopes = method.slopes(problem, probes.values[found], recourse.values[found])

    nearness = _boundary_density(recourse.margins, width)
    typical_entry = np.average(slopes.entry_costs, weights=nearness[found] + 1e-12)
    entry_costs = np.full(len(probes), typical_entry)
    entry_costs[found] = slopes.entry_costs
    by_cost, by_rejection = objective.derivatives(recourse.cost, probes.sides, entry_costs)
    # Rejected rows without recourse are in no mean, so their crossing changes nothing.
    crossing = nearness * (found | ~recourse.rejected) * (not fixed)

    points = [np.concatenate(slopes.points), model.points(probes.values)]
    by_margin = [(by_cost[found, None] * slopes.by_margin).ravel(), -by_rejection * crossing]
    if split.config.acceptance_rate is not None:
        # The threshold is a quantile: it follows the margins of the training rows around it.
        around = _boundary_density(problem.training_margins, width)
        points.append(model.points(split.train.values))
        by_margin.append(-sum(part.sum() for part in by_margin) * around / around.sum())

    direct = np.zeros(len(split.train))
    np.add.at(direct, slopes.training_rows, by_cost[found, None] * slopes.by_weight)
    solve = Response.solve if model.gradients else MirroredResponse.solve
    return Sensitivity(
        value, solve(split, model, np.concatenate(points), np.concatenate(by_margin)), direct
    )


def _boundary_density(margins: Floats, width: float) -> Floats:
    accepted = expit(margins / width)
    return accepted * (1 - accepted) / width
