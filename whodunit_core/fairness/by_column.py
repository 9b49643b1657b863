"""A gap in mean cost, split among the columns that the plans change."""

import numpy as np

from whodunit_core.arrays import Floats
from whodunit_core.disparities import ColumnGap
from whodunit_core.fairness.cohort import Cohort
from whodunit_core.figures import Estimate
from whodunit_core.recourse.space import Space
from whodunit_core.verification.means import Mean, Variance, difference_variance

MOST_COLUMNS = 6


class Plans:
    """One cohort's plans. Arrays are (rounds, rows, features), and NaN without a plan."""

    def __init__(self, cohort: Cohort, space: Space) -> None:
        rounds = cohort.rounds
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
        self.features = rounds.rows.features


def split_gap(group: Plans, reference: Plans) -> tuple[ColumnGap, ...]:
    """The parts of all columns add up to the gap. Their intervals are plain 95% ones."""
    parts = np.nanmean(group.costs, (0, 1)) - np.nanmean(reference.costs, (0, 1))
    largest = np.argsort(-np.abs(parts), kind="stable")[:MOST_COLUMNS]
    return tuple(_column_gap(group, reference, column) for column in largest if parts[column])


def _column_gap(group: Plans, reference: Plans, column: int) -> ColumnGap:
    def gap(mine: Floats, theirs: Floats) -> Estimate:
        means = Mean.of(mine, group.persons), Mean.of(theirs, reference.persons)
        # Which column a plan uses turns on the fit, so a part varies more than the whole gap.
        with np.errstate(invalid="ignore"):
            by_round = _round_means(mine) - _round_means(theirs)
        variance = difference_variance(*means)
        if len(by_round) > 1 and np.isfinite(by_round).all():
            variance += Variance(float(by_round.var(ddof=1)), len(by_round) - 1)
        return variance.around(means[0].value - means[1].value)

    feature = group.features[column]
    changes = group.changes[..., column], reference.changes[..., column]
    return ColumnGap(
        column=feature.name,
        kind="category" if feature.is_category else "number",
        cost_gap=gap(group.costs[..., column], reference.costs[..., column]),
        change=float(np.nanmean(changes[0])),
        reference_change=float(np.nanmean(changes[1])),
        extra_change=gap(*changes),
    )


def _round_means(values: Floats) -> Floats:
    return np.nansum(values, 1) / np.isfinite(values).sum(1)
