"""Every protected group's figures and verdicts, on five questions that are kept apart.

Is it approved less often than the group with the highest rate: in the records, and by the model?
Beside the reference group: is there a difference that the columns do not explain, are more left
with no recourse, and is recourse dearer?
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from whodunit_core.fairness.cohorts import Cohort, Repeats
from whodunit_core.fairness.unexplained import unexplained_gap
from whodunit_core.records.arrays import Floats, Ints
from whodunit_core.records.estimates import Estimate
from whodunit_core.records.findings import (
    FOUR_FIFTHS,
    ColumnGap,
    GroupStanding,
    Rejections,
    Topic,
    Verdict,
)
from whodunit_core.recourse.space import Space
from whodunit_core.table.dataset import Dataset, Groups
from whodunit_core.table.groups import is_unstated
from whodunit_core.uncertainty.intervals import (
    LEAST_PEOPLE,
    SAME_RATE,
    Mean,
    Share,
    Variance,
    difference_variance,
)

FEW_PEOPLE = 30
LARGE_RATIO, LARGE_SHARE, LARGE_COST = 1.5, 0.2, 0.5
"""With fewer people, or an interval that reaches so large a gap, the rows cannot tell."""
SMALL_SHARE, MANY_PEOPLE = 0.02, 100
"""A group under this share of all people sets the highest rate only if it has so many."""
NO_GAP = Estimate(0.0, 0.0, 0.0)

MOST_COLUMNS = 6
LEAST_PART = 0.005


def count_comparisons(dataset: Dataset) -> int:
    """Those over which the 5% chance of a false alarm is shared, across all attributes.

    Any contender may come out highest, so the two questions on rates count every such pair.
    """
    count = 0
    for groups in dataset.attributes:
        people = _people(groups, dataset.draws)
        judged = int(np.sum(people >= LEAST_PEOPLE))
        rivals = min(judged, len({*_contenders(groups, people), groups.reference}))
        pairs = rivals * (rivals - 1) // 2 + rivals * (judged - rivals)
        count += 2 * max(1, pairs) + 3 * max(1, judged - 1)
    return max(1, count)


def _people(groups: Groups, draws: Ints) -> Ints:
    kinds = len(groups.names)
    return np.bincount(np.unique(draws * kinds + groups.members) % kinds, minlength=kinds)


def _contenders(groups: Groups, people: Ints) -> list[int]:
    """The groups whose rate may be the highest: chosen by size alone, and never the unstated."""
    named = np.where([is_unstated(name) for name in groups.names], 0, people)
    enough = np.clip(SMALL_SHARE * people.sum(), FEW_PEOPLE, MANY_PEOPLE)
    return np.flatnonzero(named >= enough).tolist() or [int(named.argmax())]


def cohort_of(repeats: Repeats, group: int, attribute: int = 0) -> Cohort:
    """`attribute` is a position in `Dataset.attributes`; the first is the traced one."""
    groups = repeats.rows.attributes[attribute]
    return Cohort(repeats, groups.names[group], groups.members == group)


def group_standings(
    dataset: Dataset, repeats: Repeats, space: Space, chances: Floats, attribute: int = 0
) -> tuple[GroupStanding, ...]:
    """`chances` are each row's, of the favourable outcome, by models that are blind to groups."""
    groups, comparisons = dataset.attributes[attribute], count_comparisons(dataset)
    members = [groups.members == group for group in range(len(groups.names))]
    rates = [Share.of(dataset.labels[rows], dataset.draws[rows]) for rows in members]
    cohorts = [cohort_of(repeats, group, attribute) for group in range(len(members))]
    contenders = _contenders(groups, _people(groups, dataset.draws))
    impacts = list(impact_ratios(rates, contenders, comparisons))
    modelled = list(impact_ratios([each.acceptance for each in cohorts], contenders, comparisons))
    reference, their_rate = cohorts[groups.reference], rates[groups.reference]
    their_plans = Plans(reference, space)
    # Where nearly everyone has one outcome, a few points are a large gap.
    large = min(LARGE_SHARE, dataset.labels.mean(), 1 - dataset.labels.mean())

    def standing(group: int) -> GroupStanding:
        cohort, rate = cohorts[group], rates[group]
        figures = cohort.figures()
        people: dict[Topic, float] = {"records": rate.people, "model": cohort.acceptance.people}
        beside_itself = GroupStanding(
            name=cohort.name,
            attribute=groups.columns[0],
            rows=int(members[group].sum()),
            is_reference=group == groups.reference,
            recorded_acceptance=rate.estimate(),
            recorded_ratio=SAME_RATE,
            recorded_verdict="reference",
            impact_ratio=impacts[group][0],
            impact_verdict=impacts[group][1],
            unexplained_gap=NO_GAP,
            unexplained_verdict="reference",
            evaluated_rows=figures.rows,
            modelled_acceptance=figures.acceptance,
            modelled_ratio=SAME_RATE,
            model_impact_ratio=modelled[group][0],
            model_impact_verdict=modelled[group][1],
            rejected_rows=figures.rejected_rows,
            no_recourse_rows=figures.no_recourse_rows,
            no_recourse=figures.no_recourse,
            no_recourse_gap=NO_GAP,
            no_recourse_verdict="reference",
            mean_cost=figures.mean_cost,
            cost_gap=NO_GAP,
            cost_gap_significant=False,
            cost_verdict="reference",
            cost_gap_by_column=(),
            denied_cost=cohort.denied.mean_cost,
            denied_cost_gap=NO_GAP,
            few_people=_with_few(people),
        )
        if beside_itself.is_reference:
            return beside_itself
        sides = groups.against_reference(group).sides(groups.members)
        unexplained = unexplained_gap(dataset, chances, sides, comparisons)
        stuck = cohort.no_recourse.minus(reference.no_recourse, comparisons)
        gap = cohort.gap(reference, comparisons)
        people["unexplained"] = unexplained.people
        people["no recourse"] = min(cohort.no_recourse.people, reference.no_recourse.people)
        people["cost"] = min(cohort.side.mean.people, reference.side.mean.people)
        parts: tuple[ColumnGap, ...] = ()
        if gap.value is not None:
            parts = split_gap(Plans(cohort, space), their_plans, comparisons)
        large_cost = LARGE_COST * reference.side.mean.value
        return replace(
            beside_itself,
            recorded_ratio=rate.over(their_rate, comparisons),
            recorded_verdict=_beside_reference(rate, their_rate, comparisons),
            unexplained_gap=unexplained.gap,
            unexplained_verdict=_gap_verdict(unexplained.gap, people["unexplained"], large, good=1),
            modelled_ratio=cohort.acceptance.over(reference.acceptance, comparisons),
            no_recourse_gap=stuck,
            no_recourse_verdict=_gap_verdict(stuck, people["no recourse"], LARGE_SHARE, good=-1),
            cost_gap=gap.estimate,
            cost_gap_significant=gap.significant,
            cost_verdict=_gap_verdict(gap.estimate, people["cost"], large_cost, good=-1),
            cost_gap_by_column=parts,
            denied_cost_gap=cohort.denied.gap(reference.denied, comparisons).estimate,
            few_people=_with_few(people),
        )

    return tuple(map(standing, range(len(members))))


def impact_ratios(
    rates: Sequence[Share], contenders: Sequence[int], comparisons: int
) -> Iterator[tuple[Estimate, Verdict]]:
    """Each group's rate over the highest contender's, as 29 CFR 1607.4(D) has it."""
    rivals = [rates[at] for at in contenders]
    # The model may have been evaluated on a sample, which holds fewer of each.
    least = min(FEW_PEOPLE, max(each.people for each in rivals))
    rivals = [each for each in rivals if each.people >= least]
    highest = max(rivals, key=lambda each: (each.value, each.people))
    for rate in rates:
        ratio = rate.over_highest(rivals, comparisons)
        people = min(rate.people, highest.people)
        yield ratio, "reference" if rate is highest else _ratio_verdict(ratio, people)


def compare_rejections(dataset: Dataset, repeats: Repeats) -> Rejections:
    denied, rejected = ~repeats.rows.labels, repeats.shown.rejected
    return Rejections(
        recorded_acceptance=float(dataset.labels.mean()),
        by_model=int(rejected.sum()),
        recorded=int(denied.sum()),
        by_both=int(np.sum(denied & rejected)),
        denied_cost=Cohort(repeats, "", denied).mean_cost,
    )


def _verdict(advantage: int, tells: bool) -> Verdict:
    if advantage:
        return "better" if advantage > 0 else "worse"
    return "no gap found" if tells else "too few"


def _ratio_verdict(ratio: Estimate, people: float) -> Verdict:
    tells = (
        people >= FEW_PEOPLE
        and FOUR_FIFTHS <= (ratio.value or 0) <= 1 / FOUR_FIFTHS
        and _within(ratio, 1 / LARGE_RATIO, LARGE_RATIO)
    )
    return _verdict(ratio.direction(1), tells)


def _beside_reference(rate: Share, reference: Share, comparisons: int) -> Verdict:
    ratio = rate.over(reference, comparisons)
    if ratio.value is None:  # If nobody of the reference was approved, the inverse is defined.
        return _verdict(-reference.over(rate, comparisons).direction(1), tells=False)
    return _ratio_verdict(ratio, min(rate.people, reference.people))


def _gap_verdict(gap: Estimate, people: float, large: float, *, good: int) -> Verdict:
    """`good` is the sign of a gap in the group's favour."""
    return _verdict(good * gap.direction(), people >= FEW_PEOPLE and _within(gap, -large, large))


def _with_few(people: dict[Topic, float]) -> tuple[Topic, ...]:
    return tuple(topic for topic, count in people.items() if count < FEW_PEOPLE)


def _within(figure: Estimate, least: float, most: float) -> bool:
    low, high = figure.low, figure.high
    return low is not None and high is not None and least <= low and high <= most


class Plans:
    """One cohort's plans. Arrays are (repeats, rows, features), and NaN without a plan."""

    def __init__(self, cohort: Cohort, space: Space) -> None:
        self.cohort, repeats = cohort, cohort.repeats
        rows = cohort.rows & np.isfinite(repeats.costs).any(0)
        start, self.persons = repeats.rows.values[rows], repeats.rows.persons[rows]
        ends = [each.recourse.values[rows] for each in repeats.each]
        costs = repeats.costs[:, rows, None]
        # Whatever the kind of cost, columns share it as they would cost if changed alone.
        sizes = np.array([space.sizes(start, end) for end in ends])
        alone = space.weights * (sizes > 0 if space.cost_name == "changes" else sizes)
        self.costs = costs * alone / alone.sum(-1, keepdims=True).clip(min=1e-12)
        moves = np.nan_to_num(np.array(ends) - start)
        self.changes = np.where(space.is_category, moves != 0, moves) + 0 * costs

    def by_repeat(self, values: Floats) -> Floats:
        """The mean of a column's values in each repeat, had its total cost been the usual one."""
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
    repeats = group.cohort.repeats

    def gap(mine: Floats, theirs: Floats) -> Estimate:
        first, second = Mean.of(mine, group.persons), Mean.of(theirs, reference.persons)
        variance = difference_variance(first, second) + repeats.fitting(
            first.value * group.cohort.relative_costs
            - second.value * reference.cohort.relative_costs
        )
        if len(mine) > 1:  # Which column a plan uses turns on the fit.
            by_repeat = group.by_repeat(mine) - reference.by_repeat(theirs)
            variance += Variance(float(by_repeat.var(ddof=1)), len(by_repeat) - 1)
        return variance.around(first.value - second.value, comparisons)

    feature = repeats.rows.features[column]
    changes = group.changes[..., column], reference.changes[..., column]
    return ColumnGap(
        column=feature.name,
        kind="category" if feature.is_category else "number",
        cost_gap=gap(group.costs[..., column], reference.costs[..., column]),
        change=float(np.nanmean(changes[0])),
        reference_change=float(np.nanmean(changes[1])),
        extra_change=gap(*changes),
    )
