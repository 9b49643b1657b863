"""The model's figures for any set of the evaluated rows, and comparisons between two sets."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from whodunit_core.arrays import Bools, Floats
from whodunit_core.fairness.rounds import Rounds
from whodunit_core.figures import Estimate, Gap, GroupFigures
from whodunit_core.verification.gaps import Side, mean_gap, worst_gap
from whodunit_core.verification.means import Share


@dataclass(frozen=True, eq=False)
class Cohort:
    """Every figure about a group or a side comes from here, so that no quantity has two."""

    rounds: Rounds
    name: str
    rows: Bools

    @cached_property
    def side(self) -> Side:
        return self.rounds.side(self.name, self.rows)

    @cached_property
    def relative_costs(self) -> Floats:
        return self.rounds.relative_costs(self.rows)

    @property
    def cost_by_model(self) -> Floats:
        return self.side.mean.value * self.relative_costs

    @property
    def mean_cost(self) -> Estimate:
        mean = self.side.mean
        levelled = replace(mean, value=float(np.maximum(0, mean.value + self.rounds.level)))
        return levelled.as_cost(self.rounds.fitting(self.cost_by_model))

    @property
    def worst_cost(self) -> float:
        return float(max(self.side.highest, default=np.nan))

    @cached_property
    def acceptance(self) -> Share:
        fitting = self.rounds.fitting(self.rounds.acceptance(self.rows))
        return Share.of(~self.rounds.shown.rejected[self.rows], self.side.persons, fitting)

    @property
    def denied(self) -> "Cohort":
        return Cohort(self.rounds, self.name, self.rows & ~self.rounds.rows.labels)

    def figures(self) -> GroupFigures:
        shown, persons = self.rounds.shown, self.rounds.rows.persons
        rejected = self.rows & shown.rejected
        stuck = ~shown.found[rejected]
        return GroupFigures(
            name=self.name,
            rows=int(self.rows.sum()),
            rejected_rows=len(stuck),
            no_recourse_rows=int(stuck.sum()),
            acceptance=self.acceptance.estimate(),
            no_recourse=Share.of(stuck, persons[rejected]).estimate(),
            mean_cost=self.mean_cost,
            worst_cost=None if np.isnan(self.worst_cost) else self.worst_cost,
        )

    def mean_gap(self, other: "Cohort", comparisons: int) -> Gap:
        fitting = self.rounds.fitting(self.cost_by_model - other.cost_by_model)
        return mean_gap(self.side, other.side, fitting, comparisons)

    def worst_gap(self, other: "Cohort", comparisons: int) -> Gap:
        """A model is taken to move the highest cost in proportion to the mean."""
        mine, theirs = (each.worst_cost * each.relative_costs for each in (self, other))
        return worst_gap(self.side, other.side, self.rounds.fitting(mine - theirs), comparisons)
