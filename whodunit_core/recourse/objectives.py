"""Objectives: the figure that is traced, and how it moves with each person's cost."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.choices import OBJECTIVES
from whodunit_core.uncertainty.gaps import GapTest, Side, mean_gap, worst_gap

SOFTNESS = 0.25
"""The soft maximum's temperature, as a share of the costs' standard deviation."""


@dataclass(frozen=True)
class Statistic:
    """One figure from some people's costs."""

    value: Callable[[Floats], float]
    by_cost: Callable[[Floats], Floats]
    """How it moves with each of the costs."""
    by_entry: Callable[[Floats, Floats], Floats]
    """For the costs and some further ones: how it moves as each of those joins them."""
    test: GapTest | None = None
    """Of a gap in it between two groups. Without one, it can make no gap objective."""

    def __post_init__(self) -> None:
        skewed = Side("", np.arange(1.0, 10)[None] ** 3, np.arange(9))
        if self.test and not np.isclose(self.test.figure(skewed), self.value(skewed.costs[0])):
            raise ValueError(f"The test of {self.test.kind} is that of another statistic.")


def _soft_maximum(costs: Floats) -> Floats:
    weights = np.exp((costs - costs.max()) / (SOFTNESS * costs.std() or 1.0))
    return weights / weights.sum()


MEAN = Statistic(
    value=np.mean,
    by_cost=lambda costs: np.full(len(costs), 1 / len(costs)),
    by_entry=lambda costs, entering: (entering - costs.mean()) / len(costs),
    test=mean_gap,
)
# The worst case is too far from the boundary to notice who crosses it.
WORST = Statistic(
    np.max, _soft_maximum, lambda _costs, entering: np.zeros(len(entering)), worst_gap
)
STATISTICS = {"mean": MEAN, "maximum": WORST}


@dataclass(frozen=True, eq=False)
class Objective:
    """A statistic of everyone's cost, or the first group's minus the second's.

    `costs` is NaN for a row without a counterfactual, and an undefined objective is NaN.
    """

    statistic: Statistic | None
    """None for the one objective that is not about costs: the shift in feature importance."""
    gap: bool

    def __post_init__(self) -> None:
        if self.gap and not self.test:
            raise ValueError("A gap needs a statistic that has a test of significance of its own.")

    @property
    def test(self) -> GapTest | None:
        """Of its significance, if it is a gap."""
        return self.statistic.test if self.gap and self.statistic else None

    @property
    def is_cost(self) -> bool:
        return self.statistic is not None

    @property
    def worst(self) -> bool:
        """A maximum does not average out over more rows."""
        return self.statistic == WORST

    def value(self, costs: Floats, groups: Ints) -> float:
        """Signed, if it is a gap."""
        assert self.statistic
        total = 0.0
        for sign, members in self._sides(groups):
            known = costs[members & ~np.isnan(costs)]
            if not len(known):
                return np.nan
            total += sign * self.statistic.value(known)
        return float(total)

    def derivatives(
        self, costs: Floats, groups: Ints, entry_costs: Floats
    ) -> tuple[Floats, Floats]:
        """How the value moves with each row's cost, and with its being rejected.

        A row that crosses the boundary joins or leaves the others at its entry cost.
        """
        assert self.statistic
        by_cost, by_rejection = np.zeros(len(costs)), np.zeros(len(costs))
        for sign, members in self._sides(groups):
            counted = members & ~np.isnan(costs)
            known = costs[counted]
            by_cost[counted] = sign * self.statistic.by_cost(known)
            by_rejection[members] = sign * self.statistic.by_entry(known, entry_costs[members])
        return by_cost, by_rejection

    def _sides(self, groups: Ints) -> list[tuple[float, Bools]]:
        if self.gap:
            return [(1.0, groups == 0), (-1.0, groups == 1)]
        return [(1.0, np.ones(len(groups), bool))]


def objective_named(name: str) -> Objective:
    term = OBJECTIVES[name]
    return Objective(STATISTICS[term.statistic] if term.statistic else None, term.gap)
