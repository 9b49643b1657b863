"""The three questions about groups, answered in order and kept apart.

Every sentence goes by a verdict in `Summary.by_group`, and so by the interval that is charted.
"""

from collections.abc import Sequence

from whodunit_core.disparities import FOUR_FIFTHS, GroupStanding, Verdict
from whodunit_core.figures import Estimate
from whodunit_core.presentation.fairness.answer import (
    MOST_NAMED,
    Answer,
    Question,
    either,
    named,
    points,
)
from whodunit_core.presentation.formatting import estimate, listing, number, percent, signed
from whodunit_core.result import AuditResult

JOINT_INTERVALS = (
    "Intervals for ratios and gaps are widened for the number of groups and questions: if the "
    "groups were alike, at most one audit in twenty would report any gap."
)


def answers(result: AuditResult) -> list[Answer]:
    """Empty without a protected attribute, and for an audit that was saved by release 1."""
    groups, is_decision = result.summary.by_group, result.config.outcome_kind == "decision"
    kinds = (_Rates, _Unexplained, _Cost)
    return (
        [kind(groups, reference_of(groups), is_decision).answer() for kind in kinds]
        if groups
        else []
    )


def overall(result: AuditResult) -> str:
    """The three answers in one sentence."""
    subjects = (
        "in recorded acceptance",
        "in what the columns leave unexplained",
        "in the cost of recourse",
    )
    outcomes = dict(zip(subjects, (each.outcome for each in answers(result)), strict=True))
    groups = f"the groups of {listing([f'“{name}”' for name in result.config.protected_columns])}"
    gaps, alike, small = (
        [subject for subject, outcome in outcomes.items() if outcome == wanted]
        for wanted in ("gap", "no gap found", "too few")
    )
    parts = {
        f"a gap was found {listing(gaps)}": gaps,
        f"{'none' if gaps else 'no gap'} was found {either(alike)}": alike,
        f"there are too few rows to tell of a gap {either(small)}": small,
    }
    return f"Between {groups}, {'; '.join(part for part, some in parts.items() if some)}."


def reference_of(groups: Sequence[GroupStanding]) -> GroupStanding:
    return next(group for group in groups if group.is_reference)


class _Rates(Question):
    topic, parity = "Acceptance", 1.0

    def question(self) -> str:
        if self.is_decision:
            return "Were groups approved at different rates?"
        return "Did groups have the favourable outcome at different rates?"

    def judged(self, group: GroupStanding) -> tuple[Verdict, Estimate]:
        return group.recorded_verdict, group.recorded_ratio

    def gap(self, group: GroupStanding) -> str:
        mine, theirs = (each.recorded_acceptance.value or 0 for each in (group, self.reference))
        sentence = (
            f"{named(group)} {self.approved} {'less' if mine < theirs else 'more'} often than "
            f"{self.theirs}: {percent(mine)} against {percent(theirs)}"
        )
        below = min(mine, theirs) < FOUR_FIFTHS * max(mine, theirs)
        return f"{sentence}{', and the lower rate is under four-fifths of the higher' * below}."

    def figure(self, group: GroupStanding) -> str:
        ratio = group.recorded_ratio
        if ratio.value is None or ratio.low is None or ratio.high is None:
            return f"The ratio for {named(group)} is undefined."
        line = FOUR_FIFTHS if ratio.value <= 1 else 1 / FOUR_FIFTHS
        beyond = not FOUR_FIFTHS <= ratio.value <= 1 / FOUR_FIFTHS
        place = f"{'beyond' if beyond else 'within'} the four-fifths line"
        if not ratio.direction(line):
            place += f", though it may lie {'within' if beyond else 'beyond'} it"
        return f"The rate of {named(group)} is {estimate(ratio)} times the reference's: {place}."

    def missed(self, low: float, high: float) -> str:
        return f"a rate from {number(low)} to {number(high)} times that of {self.theirs}"

    def limit(self, *, found: bool) -> str:
        if found:
            return "This does not say why: the groups may differ in what the outcome depends on."
        return "Like rates do not show that like people were treated alike."


class _Unexplained(Question):
    topic, counted = "Unexplained", "like rows"

    def question(self) -> str:
        return "Is there a difference that the columns do not explain?"

    def judged(self, group: GroupStanding) -> tuple[Verdict, Estimate]:
        return group.unexplained_verdict, group.unexplained_gap

    def gap(self, group: GroupStanding) -> str:
        gap = group.unexplained_gap.value or 0
        return (
            f"{named(group)} {self.approved} {'less' if gap < 0 else 'more'} often than rows of "
            f"{self.theirs} with the same columns, by {_size(gap)} percentage points."
        )

    def figure(self, group: GroupStanding) -> str:
        gap = estimate(group.unexplained_gap, points)
        return f"For {named(group)} the unexplained difference, in points, is {gap}."

    def missed(self, low: float, high: float) -> str:
        return f"one of up to {_size(max(-low, high))} percentage points"

    def limit(self, *, found: bool) -> str:
        if not found:
            return "This does not clear the columns: they may stand in for the group, or be unfair."
        treatment = "unequal treatment" + ("" if self.is_decision else " before the outcome")
        return (
            f"One reading is {treatment}. Others are wrong records, or a real difference that the "
            "table does not hold. The table cannot tell which."
        )


class _Cost(Question):
    topic, counted = "Dearer recourse", "rejected rows with a plan"

    def question(self) -> str:
        return "Is recourse dearer for one group?"

    def judged(self, group: GroupStanding) -> tuple[Verdict, Estimate]:
        return group.cost_verdict, group.cost_gap

    def gap(self, group: GroupStanding) -> str:
        mine, theirs = group.mean_cost.value or 0, self.reference.mean_cost.value or 0
        return (
            f"Those whom the model rejects in {named(group)} must change "
            f"{'more' if mine > theirs else 'less'} to be accepted than in {self.theirs}: a mean "
            f"cost of {number(mine)} against {number(theirs)}."
        )

    def figure(self, group: GroupStanding) -> str:
        gap = estimate(group.cost_gap, signed)
        return f"The mean cost for {named(group)} less the reference's is {gap}."

    def missed(self, low: float, high: float) -> str:
        widest, cost = max(-low, high), self.reference.mean_cost.value
        share = f" ({percent(widest / cost)} of the cost for {self.theirs})" if cost else ""
        return f"one of up to {number(widest)}{share}"

    def limit(self, *, found: bool) -> str:
        groups = [each for each in (self.reference, *self.others) if each.no_recourse_rows]
        groups.sort(key=lambda each: -(each.no_recourse.value or 0))
        shares = [f"{percent(g.no_recourse.value)} in {named(g)}" for g in groups[:MOST_NAMED]]
        stuck = f" It leaves out the rejected who have no recourse: {listing(shares)}."
        return (
            "This is about the model, and counts how far columns must move, not how hard that is "
            f"for a person.{stuck if groups else ''}"
        )


def _size(share: float) -> str:
    return points(abs(share)).removeprefix("+")
