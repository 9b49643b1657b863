"""A gap in mean cost, split among the columns that the plans change."""

import numpy as np

from whodunit_core.arrays import Floats
from whodunit_core.disparities import ColumnGap
from whodunit_core.fairness.cohort import Cohort
from whodunit_core.figures import Estimate
from whodunit_core.recourse.space import Space
from whodunit_core.verification.means import Mean, Variance, difference_variance

MOST_COLUMNS = 6
LEAST_PART = 0.005


class Plans:
    """One cohort's plans. Arrays are (rounds, rows, features), and NaN without a plan."""

    def __init__(self, cohort: Cohort, space: Space) -> None:
        self.cohort, rounds = cohort, cohort.rounds
        rows = cohort.rows & np.isfinite(rounds.costs).any(0)
        start, self.persons = rounds.rows.values[rows], rounds.rows.persons[rows]
        ends = [each.recourse.values[rows] for each in rounds.each]
        costs = rounds.costs[:, rows, None]
        # Whatever the kind of cost, columns share it as they would cost if changed alone.
        sizes = np.array([space.sizes(start, end) for end in ends])
        alone = space.weights * (sizes > 0 if space.cost_name == "changes" else sizes)
        self.costs = costs * alone / alone.sum(-1, keepdims=True).clip(min=1e-12)
        moves = np.nan_to_num(np.array(ends) - start)
        self.changes = np.where(space.is_category, moves != 0, moves) + 0 * costs

    def by_round(self, values: Floats) -> Floats:
        """The mean of a column's values in each round, had its total cost been the usual one."""
        totals = np.nansum(self.costs, axis=(1, 2))
        return self.cohort.side.mean.value * np.nansum(values, 1) / totals.clip(min=1e-12)


def split_gap(group: Plans, reference: Plans, comparisons: int) -> tuple[ColumnGap, ...]:
    """The parts of all columns add up to the gap. One that is the whole gap has its interval."""
    parts = np.nanmean(group.costs, (0, 1)) - np.nanmean(reference.costs, (0, 1))
    sizes = np.abs(parts)
    largest = np.argsort(-sizes, kind="stable")[:MOST_COLUMNS]
    largest = largest[sizes[largest] > LEAST_PART * sizes.sum()]
    return tuple(_part(group, reference, column, comparisons) for column in largest)


def _part(group: Plans, reference: Plans, column: int, comparisons: int) -> ColumnGap:
    rounds = group.cohort.rounds

    def gap(mine: Floats, theirs: Floats) -> Estimate:
        first, second = Mean.of(mine, group.persons), Mean.of(theirs, reference.persons)
        variance = difference_variance(first, second) + rounds.fitting(
            first.value * group.cohort.relative_costs
            - second.value * reference.cohort.relative_costs
        )
        if len(mine) > 1:  # Which column a plan uses turns on the fit.
            by_round = group.by_round(mine) - reference.by_round(theirs)
            variance += Variance(float(by_round.var(ddof=1)), len(by_round) - 1)
        return variance.around(first.value - second.value, comparisons)

    feature = rounds.rows.features[column]
    changes = group.changes[..., column], reference.changes[..., column]
    return ColumnGap(
        column=feature.name,
        kind="category" if feature.is_category else "number",
        cost_gap=gap(group.costs[..., column], reference.costs[..., column]),
        change=float(np.nanmean(changes[0])),
        reference_change=float(np.nanmean(changes[1])),
        extra_change=gap(*changes),
    )
