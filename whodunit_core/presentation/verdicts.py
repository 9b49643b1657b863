"""Every verdict on every protected group, which of them are adverse, and each in one sentence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import get_args

from whodunit_core.presentation import plans
from whodunit_core.records.choices import OBJECTIVES
from whodunit_core.records.estimates import Estimate, Figures
from whodunit_core.records.findings import FOUR_FIFTHS, GroupStanding, Topic, Verdict
from whodunit_core.records.wording import named_list, number, percent
from whodunit_core.result import AuditResult, Summary
from whodunit_core.table.groups import is_unstated
from whodunit_core.uncertainty.intervals import LEAST_PEOPLE, LEVEL

TOPICS: tuple[Topic, ...] = get_args(Topic)
RATES: tuple[Topic, ...] = ("records", "model")


@dataclass(frozen=True)
class Judgement:
    """One group beside another. `figure` is a ratio for the `RATES`, and else a difference."""

    topic: Topic
    group: GroupStanding
    beside: GroupStanding
    verdict: Verdict
    figure: Estimate

    @property
    def below_four_fifths(self) -> bool:
        ratio = self.figure.value
        return self.topic in RATES and ratio is not None and ratio < FOUR_FIFTHS

    def turned(self) -> "Judgement":
        """A group that is better off than another, as the other being worse off."""
        figure = -self.figure
        if self.topic in RATES:
            ends = self.figure.value, self.figure.high, self.figure.low
            figure = Estimate(*(1 / end if end else None for end in ends))
        return Judgement(self.topic, self.beside, self.group, "worse", figure)


def by_attribute(result: AuditResult) -> dict[str, tuple[GroupStanding, ...]]:
    """The groups of each protected attribute, the traced one first. Release 1 saved none."""
    found: dict[str, tuple[GroupStanding, ...]] = {}
    for group in (*result.summary.by_group, *result.summary.also_by_group):
        name = group.attribute or result.config.protected or ""
        found[name] = (*found.get(name, ()), replace(group, attribute=name))
    return found


def reference_of(groups: Sequence[GroupStanding]) -> GroupStanding:
    return next(group for group in groups if group.is_reference)


def level(summary: Summary) -> float:
    """Of the intervals that compare groups. Release 2 asked three questions of each group."""
    others = sum(group.rows >= LEAST_PEOPLE for group in summary.by_group) - 1
    return summary.verdict_level or 1 - LEVEL / (3 * max(1, others) if summary.by_group else 1)


def as_shown(summary: Summary, gap: Estimate) -> Estimate:
    """The traced gap as pages and reports draw it: the extra cost of `shown_sides`' first.

    It is stored as the first side less the second, and the first is by default the reference. Every
    other gap is a group's less the reference's, so that one is turned round.
    """
    return -gap if _reference_is_first(summary) else gap


def shown_sides(summary: Summary) -> list[str]:
    names = [side.name for side in summary.baseline.groups]
    return names[::-1] if _reference_is_first(summary) else names


def who_pays_more(figures: Figures, before: float | None, after: float | None) -> str:
    """A traced gap's move with no sign to misread: "from 0.28 to 0.10 against “women”"."""
    if before is None or after is None:
        return "to or from an undefined gap"
    first, then = (f"against “{figures.groups[gap < 0].name}”" for gap in (before, after))
    start, end = number(abs(before)), number(abs(after))
    return f"from {start} {'' if first == then else first + ' '}to {end} {then}"


def _reference_is_first(summary: Summary) -> bool:
    first = [side.name for side in summary.baseline.groups[:1]]
    return any(group.is_reference and group.name in first for group in summary.by_group)


def judge(groups: Sequence[GroupStanding], topic: Topic) -> list[Judgement]:
    """One for each of an attribute's groups, or none if the audit did not ask."""
    found = [(group, *_verdict(group, topic)) for group in groups]
    beside = next((group for group, verdict, _ in found if verdict == "reference"), groups[0])
    return [Judgement(topic, group, beside, said, figure) for group, said, figure in found if said]


def _verdict(group: GroupStanding, topic: Topic) -> tuple[Verdict | None, Estimate]:
    if topic == "records" and group.impact_verdict is None:  # As release 2 judged it.
        return group.recorded_verdict, group.recorded_ratio
    return {
        "records": (group.impact_verdict, group.impact_ratio),
        "model": (group.model_impact_verdict, group.model_impact_ratio),
        "unexplained": (group.unexplained_verdict, group.unexplained_gap),
        "no recourse": (group.no_recourse_verdict, group.no_recourse_gap),
        "cost": (group.cost_verdict, group.cost_gap),
    }[topic]


def _every_judgement(result: AuditResult) -> Iterator[Judgement]:
    for groups in by_attribute(result).values():
        for topic in TOPICS:
            yield from judge(groups, topic)


def adverse(result: AuditResult) -> list[Judgement]:
    """Over all protected attributes, the worst first. `group` is always the one that is worse off.

    Rates below the four-fifths line lead. The model goes before the records only if it is the
    user's own. Gaps are compared by their intervals' near ends, so no small group leads by luck.
    """
    order = ("model", *TOPICS) if result.config.has_own_model else TOPICS
    found = [
        each if each.verdict == "worse" else each.turned()
        for each in _every_judgement(result)
        # A rate above the highest is that of a group which is too small to set the mark.
        if each.verdict == "worse"
        or (each.verdict == "better" and not (each.topic in RATES and each.group.impact_verdict))
    ]

    def precedence(each: Judgement) -> tuple[bool, bool, int, float]:
        low, high = each.figure.low or 0, each.figure.high or 0
        nearness = high if each.topic in RATES else -min(abs(low), abs(high))
        is_unnamed = is_unstated(each.group.name) or is_unstated(each.beside.name)
        return is_unnamed, not each.below_four_fifths, order.index(each.topic), nearness

    return sorted(found, key=precedence)


def worst_off(result: AuditResult) -> str | None:
    """One sentence of at most three figures. None without a protected attribute."""
    if not result.summary.by_group:
        return _of_two_sides(result.summary)
    if found := adverse(result):
        return sentence(result, found[0])
    if result.summary.gap and result.summary.gap.is_clear:  # Of pooled groups, or the worst case.
        return _of_two_sides(result.summary)
    rates = [each for each in _every_judgement(result) if each.topic in RATES]
    telling = [
        each
        for each in rates
        if each.verdict != "reference"
        and each.figure.low is not None
        and each.topic not in each.group.few_people
    ]
    groups = f"groups of {named_list(by_attribute(result))}"
    if not telling:
        return f"The {groups} hold too few people to tell whether any is worse off."
    lowest = min(telling, key=lambda each: each.figure.value or 0)
    if lowest.below_four_fifths:
        return f"{_rates(result, lowest)}: below the four-fifths line, but that may be chance."
    return (
        f"None of the {groups} was found worse off in the records or by the model, though a rate "
        f"as low as {number(min(each.figure.low or 0 for each in telling))} times the highest "
        "could have been missed."
    )


def sentence(result: AuditResult, found: Judgement) -> str:
    """For a group that is worse off: in people and in the table's units."""
    group, beside, size = found.group, found.beside, amount(result, found)
    mine, theirs = _named(result, group), f"“{beside.name}”"
    if found.topic in RATES:
        line = ", and below the four-fifths line" * found.below_four_fifths
        return f"{_rates(result, found)}: {size}{line}."
    if found.topic == "unexplained":
        return (
            f"In the records, {mine} has {size} than rows of {theirs} with the same columns would."
        )
    stuck, others = percent(group.no_recourse.value), percent(beside.no_recourse.value)
    if found.topic == "no recourse":
        return (
            f"The model leaves {stuck} of those it rejects in {mine} with no recourse, against "
            f"{others} in {theirs}: {size}."
        )
    left_out = f"not counting the {stuck} and {others} who have no plan"
    if not (group.no_recourse_rows or beside.no_recourse_rows):
        left_out = "though all have a plan"
    return f"The model asks more of the rejected in {mine} than in {theirs}: {size}, {left_out}."


def amount(result: AuditResult, found: Judgement) -> str:
    """A gap as a number of the group's people, or a cost in the table's units."""
    group, beside, gap = found.group, found.beside, found.figure.value or 0
    if found.topic == "cost":
        if size := plans.in_units(abs(gap), result.summary.typical_plan):
            return f"{'' if gap > 0 else 'spared '}the equivalent of {size}"
        cost = beside.mean_cost.value
        size = percent(abs(gap) / cost) if cost else number(abs(gap))
        return f"a cost that is {size} {'higher' if gap > 0 else 'lower'}"
    if found.topic == "no recourse":
        return _about(gap * group.rejected_rows * group.rows / group.evaluated_rows, "applicant")
    if found.topic in RATES:
        gap = rate(group, found.topic) - rate(beside, found.topic)
    return _about(gap * group.rows, _outcome(result))


def rate(group: GroupStanding, topic: Topic) -> float:
    found = group.recorded_acceptance if topic == "records" else group.modelled_acceptance
    return found.value or 0.0


def _rates(result: AuditResult, found: Judgement) -> str:
    name, is_decision = _named(result, found.group), result.config.outcome_kind == "decision"
    if found.topic == "model":
        subject = f"The model {'approves' if is_decision else 'accepts'} {name}"
    else:
        verb = "was approved" if is_decision else "had the favourable outcome"
        subject = f"In the records, {name} {verb}"
    return f"{subject} {shown_ratio(found)} times as often as “{found.beside.name}”"


def shown_ratio(found: Judgement) -> str:
    """Rounding must not carry a ratio up to the line that it is below."""
    ratio = found.figure.value or 0
    return number(min(ratio, FOUR_FIFTHS - 0.01) if found.below_four_fifths else ratio)


def _of_two_sides(summary: Summary) -> str | None:
    """The traced gap in cost, which is all that release 1 judged."""
    gap, sides = summary.gap, summary.baseline.groups
    if gap is None or len(sides) != 2:
        return None
    both = named_list(side.name for side in sides)
    if gap.value is None:
        return f"The model rejects too few in {both} to compare their recourse."
    if not gap.is_clear:
        return (
            f"No gap in the model's cost of recourse was found between {both}, though one of "
            f"{number(max(abs(gap.low or 0), abs(gap.high or 0)))} could have been missed."
        )
    dearer, other = sides[::-1] if gap.value < 0 else sides
    who = "worst placed" if OBJECTIVES[gap.kind].worst else "rejected"
    return (
        f"The model asks more of the {who} in “{dearer.name}” than in “{other.name}”, by a cost "
        f"of {number(abs(gap.value))}, not counting the {percent(dearer.no_recourse.value)} and "
        f"{percent(other.no_recourse.value)} who have no plan."
    )


def _named(result: AuditResult, group: GroupStanding) -> str:
    """With its attribute, if another attribute has a group of this name."""
    names = [each.name for each in (*result.summary.by_group, *result.summary.also_by_group)]
    return f"“{group.name}”" + f" ({group.attribute})" * (names.count(group.name) > 1)


def _outcome(result: AuditResult) -> str:
    return "approval" if result.config.outcome_kind == "decision" else "favourable outcome"


def _about(count: float, noun: str) -> str:
    """To two significant digits."""
    shown = max(1, round(float(f"{abs(count):.2g}")))
    return f"about {shown:,} {'more' if count > 0 else 'fewer'} {noun}{'s' * (shown != 1)}"
