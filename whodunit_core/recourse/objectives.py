"""Objectives: one figure from the costs of the rows that have a counterfactual."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from whodunit_core.arrays import Bools, Floats, Ints

SOFTNESS = 0.25
"""The soft maximum's temperature, as a share of the costs' standard deviation."""


@dataclass(frozen=True)
class Objective:
    """The mean or worst cost, of everyone or as the first group's minus the second's.

    `costs` is NaN for a row without a counterfactual, and an undefined objective is NaN.
    """

    worst: bool
    gap: bool

    def value(self, costs: Floats, groups: Ints) -> float:
        """Signed, if it is a gap."""
        total = 0.0
        for sign, members in self._sides(groups):
            known = costs[members & ~np.isnan(costs)]
            if not len(known):
                return np.nan
            total += sign * (known.max() if self.worst else known.mean())
        return float(total)

    def derivatives(
        self, costs: Floats, groups: Ints, entry_costs: Floats
    ) -> tuple[Floats, Floats]:
        """How the value moves with each row's cost, and with its being rejected.

        A row that crosses the boundary joins or leaves the mean at its entry cost. The worst
        case, a soft maximum here, is too far from the boundary to notice.
        """
        by_cost, by_rejection = np.zeros(len(costs)), np.zeros(len(costs))
        for sign, members in self._sides(groups):
            counted = members & ~np.isnan(costs)
            known = costs[counted]
            if self.worst:
                by_cost[counted] = sign * softmax(known / (SOFTNESS * known.std() or 1.0))
            else:
                by_cost[counted] = sign / len(known)
                by_rejection[members] = sign * (entry_costs[members] - known.mean()) / len(known)
        return by_cost, by_rejection

    def _sides(self, groups: Ints) -> list[tuple[float, Bools]]:
        if self.gap:
            return [(1.0, groups == 0), (-1.0, groups == 1)]
        return [(1.0, np.ones(len(groups), bool))]


OBJECTIVES = {
    "mean-recourse": Objective(worst=False, gap=False),
    "worst-gap": Objective(worst=True, gap=True),
    "mean-gap": Objective(worst=False, gap=True),
}
