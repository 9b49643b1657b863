"""Every group beside the reference, on three questions that are kept apart.

Were they approved at different rates? Is there a difference that the columns do not explain? Is
recourse dearer for one?
"""

import numpy as np

from whodunit_core.arrays import Floats
from whodunit_core.disparities import FOUR_FIFTHS, ColumnGap, GroupStanding, Rejections, Verdict
from whodunit_core.fairness.by_column import Plans, split_gap
from whodunit_core.fairness.cohort import Cohort
from whodunit_core.fairness.rounds import Rounds
from whodunit_core.fairness.unexplained import Unexplained, unexplained_gap
from whodunit_core.figures import Estimate
from whodunit_core.recourse.space import Space
from whodunit_core.table.dataset import Dataset
from whodunit_core.verification.means import LEAST_PEOPLE, Mean, Share

QUESTIONS = 3
FEW_PEOPLE = 30
LARGE_RATIO, LARGE_SHARE, LARGE_COST = 1.5, 0.2, 0.5
"""With fewer people, or an interval that reaches so large a gap, a group is too small to tell."""
SAME_RATE, NO_GAP = Estimate(1.0, 1.0, 1.0), Estimate(0.0, 0.0, 0.0)


def count_comparisons(dataset: Dataset) -> int:
    """Those over which the 5% chance of a false alarm is shared."""
    if dataset.protected is None:
        return 1
    sizes = np.bincount(dataset.protected.members)
    return QUESTIONS * max(1, int(np.sum(sizes >= LEAST_PEOPLE)) - 1)


def cohort_of(rounds: Rounds, group: int) -> Cohort:
    groups = rounds.rows.protected
    assert groups
    return Cohort(rounds, groups.names[group], groups.members == group)


def group_standings(
    dataset: Dataset, rounds: Rounds, space: Space, chances: Floats
) -> tuple[GroupStanding, ...]:
    """`chances` are each row's, of the favourable outcome, by models that are blind to groups."""
    groups, comparisons = dataset.protected, count_comparisons(dataset)
    assert groups

    def recorded(group: int) -> Share:
        rows = groups.members == group
        return Share.of(dataset.labels[rows], dataset.persons[rows])

    reference, their_rate = cohort_of(rounds, groups.reference), recorded(groups.reference)
    their_plans = Plans(reference, space)

    def standing(group: int) -> GroupStanding:
        cohort, rate = cohort_of(rounds, group), recorded(group)
        is_reference = group == groups.reference
        figures = cohort.figures()
        own = {
            "name": cohort.name,
            "rows": int(np.sum(groups.members == group)),
            "is_reference": is_reference,
            "recorded_acceptance": rate.estimate(),
            "evaluated_rows": figures.rows,
            "modelled_acceptance": figures.acceptance,
            "rejected_rows": figures.rejected_rows,
            "no_recourse_rows": figures.no_recourse_rows,
            "no_recourse": figures.no_recourse,
            "mean_cost": figures.mean_cost,
            "denied_cost": cohort.denied.mean_cost,
        }
        if is_reference:
            return GroupStanding(**own, **_AS_ITSELF)  # type: ignore[arg-type]
        sides = groups.against_reference(group).sides(groups.members)
        unexplained = unexplained_gap(dataset, chances, sides, comparisons)
        gap = cohort.mean_gap(reference, comparisons)
        parts: tuple[ColumnGap, ...] = ()
        if gap.value is not None:
            parts = split_gap(Plans(cohort, space), their_plans, comparisons)
        return GroupStanding(
            **own,  # type: ignore[arg-type]
            recorded_ratio=rate.over(their_rate, comparisons),
            recorded_verdict=_rate_verdict(rate, their_rate, comparisons),
            unexplained_gap=unexplained.gap,
            unexplained_verdict=_unexplained_verdict(unexplained, float(dataset.labels.mean())),
            modelled_ratio=cohort.acceptance.over(reference.acceptance, comparisons),
            cost_gap=gap.estimate,
            cost_gap_significant=gap.significant,
            cost_verdict=_cost_verdict(gap.estimate, cohort.side.mean, reference.side.mean),
            cost_gap_by_column=parts,
            denied_cost_gap=cohort.denied.mean_gap(reference.denied, comparisons).estimate,
        )

    return tuple(map(standing, range(len(groups.names))))


def compare_rejections(dataset: Dataset, rounds: Rounds) -> Rejections:
    denied, rejected = ~rounds.rows.labels, rounds.shown.rejected
    return Rejections(
        recorded_acceptance=float(dataset.labels.mean()),
        by_model=int(rejected.sum()),
        recorded=int(denied.sum()),
        by_both=int(np.sum(denied & rejected)),
        denied_cost=Cohort(rounds, "", denied).mean_cost,
    )


_AS_ITSELF = {
    **dict.fromkeys(("recorded_ratio", "modelled_ratio"), SAME_RATE),
    **dict.fromkeys(("unexplained_gap", "cost_gap", "denied_cost_gap"), NO_GAP),
    **dict.fromkeys(("recorded_verdict", "unexplained_verdict", "cost_verdict"), "reference"),
    "cost_gap_significant": False,
    "cost_gap_by_column": (),
}


def _verdict(advantage: int, tells: bool) -> Verdict:
    if advantage:
        return "better" if advantage > 0 else "worse"
    return "no gap found" if tells else "too few"


def _rate_verdict(rate: Share, reference: Share, comparisons: int) -> Verdict:
    ratio = rate.over(reference, comparisons)
    if ratio.value is None:  # If nobody of the reference was approved, the inverse is defined.
        return _verdict(-reference.over(rate, comparisons).direction(1), tells=False)
    tells = (
        min(rate.people, reference.people) >= FEW_PEOPLE
        and FOUR_FIFTHS <= ratio.value <= 1 / FOUR_FIFTHS
        and _within(ratio, 1 / LARGE_RATIO, LARGE_RATIO)
    )
    return _verdict(ratio.direction(1), tells)


def _unexplained_verdict(found: Unexplained, rate: float) -> Verdict:
    """Where nearly everyone has one outcome, a few points are a large gap."""
    large = min(LARGE_SHARE, rate, 1 - rate)
    tells = found.people >= FEW_PEOPLE and _within(found.gap, -large, large)
    return _verdict(found.gap.direction(), tells)


def _cost_verdict(gap: Estimate, group: Mean, reference: Mean) -> Verdict:
    large = LARGE_COST * reference.value
    tells = min(group.people, reference.people) >= FEW_PEOPLE and _within(gap, -large, large)
    return _verdict(-gap.direction(), tells)


def _within(figure: Estimate, least: float, most: float) -> bool:
    low, high = figure.low, figure.high
    return low is not None and high is not None and least <= low and high <= most
