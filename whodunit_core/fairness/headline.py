"""The audit's starting figures, with costs taken over the rounds and the contrast's gaps."""

from dataclasses import dataclass, replace

import numpy as np

from whodunit_core.fairness.cohort import Cohort
from whodunit_core.fairness.rounds import Rounds
from whodunit_core.figures import Estimate, Figures, Gap
from whodunit_core.recourse.objectives import MEAN, WORST, Objective


@dataclass(frozen=True)
class Headline:
    figures: Figures
    gap: Gap | None = None
    other_gap: Gap | None = None
    acceptance_ratio: Estimate | None = None


def headline(shown: Figures, rounds: Rounds, objective: Objective, comparisons: int) -> Headline:
    """`shown` are the figures of the first round's models."""
    rows = rounds.rows
    figures = replace(shown, mean_cost=Cohort(rounds, "", np.ones(len(rows), bool)).mean_cost)
    if objective.statistic == MEAN and not objective.gap:
        figures = replace(figures, objective=figures.mean_cost)
    if rows.protected is None:
        return Headline(figures)
    first, second = (Cohort(rounds, rows.side_names[side], rows.sides == side) for side in (0, 1))
    figures = replace(figures, groups=(first.figures(), second.figures()))
    gap, other = first.mean_gap(second, comparisons), first.worst_gap(second, comparisons)
    if objective.gap and objective.statistic == WORST:
        gap, other = other, gap
    if objective.gap and objective.statistic in (MEAN, WORST):
        figures = replace(figures, objective=gap.estimate)
    return Headline(figures, gap, other, first.acceptance.over(second.acceptance, comparisons))
