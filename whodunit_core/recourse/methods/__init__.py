"""Counterfactual methods. Each module is one entry of `choices.METHODS`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from whodunit_core.arrays import Bools, Floats
from whodunit_core.choices import METHODS, Term
from whodunit_core.model.interface import Fitted
from whodunit_core.model.split import Split
from whodunit_core.recourse.cost_slopes import CostSlopes, at_the_boundary
from whodunit_core.recourse.own_generator import generated
from whodunit_core.recourse.problem import Problem
from whodunit_core.recourse.trimming import without_padding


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


@dataclass(frozen=True, eq=False)
class Method(Term):
    search: Callable[[Problem, Floats], tuple[Floats, Bools]]
    """For rejected rows: a plan for each, and where there is one."""
    slopes: Callable[[Problem, Floats, Floats], CostSlopes] = at_the_boundary
    """For rows and their plans: how each cost responds to the model."""

    def recourse(self, problem: Problem, values: Floats) -> Recourse:
        margins = problem.model.margins(values)
        changed, cost = values.copy(), np.full(len(values), np.nan)
        rejected = np.flatnonzero(margins <= 0)
        if len(rejected):
            candidates, found = self.search(problem, values[rejected])
            helped = rejected[found]
            changed[helped] = without_padding(problem, values[helped], candidates[found])
            cost[helped] = problem.space.cost(values[helped], changed[helped])
        return Recourse(margins, changed, cost)


def method_of(split: Split) -> Method:
    if split.generator:
        return Method("Your own generator", "", search=partial(generated, split.generator))
    return METHODS[split.config.method]


def find_recourse(split: Split, model: Fitted, values: Floats) -> Recourse:
    """Look for a counterfactual, by the chosen method, for each row that the model rejects."""
    return method_of(split).recourse(Problem.of(split, model), values)
