"""The counterfactual methods, and what they find for a set of rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from whodunit_core.arrays import Bools, Floats
from whodunit_core.config import MethodName
from whodunit_core.recourse.nun import nearest_unlike_neighbour
from whodunit_core.recourse.proto import prototype_guided
from whodunit_core.recourse.search import Problem
from whodunit_core.recourse.wachter import wachter

METHODS: dict[MethodName, Callable[[Problem, Floats], tuple[Floats, Bools]]] = {
    "wachter": wachter,
    "nun": nearest_unlike_neighbour,
    "proto": prototype_guided,
}


@dataclass(frozen=True, eq=False)
class Recourse:
    """One entry a row. `cost` is NaN, and `values` unchanged, without a counterfactual."""

    margins: Floats
    values: Floats
    cost: Floats

    @classmethod
    def joined(cls, parts: Sequence["Recourse"]) -> "Recourse":
        arrays = [(part.margins, part.values, part.cost) for part in parts]
        return cls(*map(np.concatenate, zip(*arrays, strict=True)))

    @property
    def rejected(self) -> Bools:
        return self.margins <= 0

    @property
    def found(self) -> Bools:
        return ~np.isnan(self.cost)


def find_recourse(problem: Problem, method: MethodName, values: Floats) -> Recourse:
    """Look for a counterfactual for each row that the model rejects."""
    margins = problem.model.margins(values)
    changed, cost = values.copy(), np.full(len(values), np.nan)
    rejected = np.flatnonzero(margins <= 0)
    if len(rejected):
        candidates, found = METHODS[method](problem, values[rejected])
        helped = rejected[found]
        changed[helped] = candidates[found]
        cost[helped] = problem.space.cost(values[helped], changed[helped])
    return Recourse(margins, changed, cost)
