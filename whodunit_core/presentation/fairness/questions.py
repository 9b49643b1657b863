"""The three questions about groups, answered in order and kept apart.

Every sentence goes by a verdict in `Summary.by_group`, and so by the interval that is charted.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from whodunit_core.disparities import FOUR_FIFTHS, GroupStanding, Verdict
from whodunit_core.figures import Estimate
from whodunit_core.presentation.formatting import estimate, listing, number, percent, signed
from whodunit_core.result import AuditResult

MOST_NAMED = 4
JOINT_INTERVALS = (
    "Intervals for ratios and gaps are widened for the number of groups and questions: if the "
    "groups were alike, at most one audit in twenty would report any gap."
)


@dataclass(frozen=True)
class Answer:
    """`finding` needs no statistics. `evidence` has the intervals, and `limit` the caution."""

    topic: str
    question: str
    outcome: Literal["gap", "no gap found", "too few"]
    finding: str
    evidence: str
    limit: str

    def __str__(self) -> str:
        return " ".join(filter(None, (self.question, self.finding, self.evidence, self.limit)))


def answers(result: AuditResult) -> list[Answer]:
    """Empty without a protected attribute, and for an audit that was saved by release 1."""
    groups, is_decision = result.summary.by_group, result.config.outcome_kind == "decision"
    kinds = (_Rates, _Unexplained, _Cost)
    return [kind(groups, is_decision).answer() for kind in kinds] if groups else []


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
        f"{'none' if gaps else 'no gap'} was found {_either(alike)}": alike,
        f"there are too few rows to tell of a gap {_either(small)}": small,
    }
    return f"Between {groups}, {'; '.join(part for part, some in parts.items() if some)}."


def reference_of(groups: Sequence[GroupStanding]) -> GroupStanding:
    return next(group for group in groups if group.is_reference)


def named(group: GroupStanding) -> str:
    return f"“{group.name}”"


def points(share: float | None) -> str:
    """A difference between two rates, in percentage points."""
    text = percent(share).removesuffix("%")
    return f"+{text}" if share and text[0].isdigit() else text


class _Question(ABC):
    topic: str
    parity = 0.0
    counted = "rows"

    def __init__(self, groups: Sequence[GroupStanding], is_decision: bool) -> None:
        self.reference = reference_of(groups)
        self.others = [group for group in groups if not group.is_reference]
        self.is_decision, self.theirs = is_decision, named(self.reference)
        self.approved = "was approved" if is_decision else "had the favourable outcome"

    @abstractmethod
    def question(self) -> str: ...

    @abstractmethod
    def judged(self, group: GroupStanding) -> tuple[Verdict, Estimate]: ...

    @abstractmethod
    def gap(self, group: GroupStanding) -> str:
        """In plain words, for a group that is worse or better off."""

    @abstractmethod
    def figure(self, group: GroupStanding) -> str: ...

    @abstractmethod
    def missed(self, low: float, high: float) -> str:
        """The widest gap that the intervals allow."""

    @abstractmethod
    def limit(self, *, found: bool) -> str: ...

    def answer(self) -> Answer:
        differ = self._with("worse") + self._with("better")
        alike, small = self._with("no gap found"), self._with("too few")
        said = ["Yes." if differ else "", *map(self.gap, differ[:MOST_NAMED])]
        if len(differ) > MOST_NAMED:
            said.append(f"A gap was also found for {_names(differ[MOST_NAMED:])}.")
        if alike:
            ends = [self.judged(group)[1] for group in alike]
            low = min(each.low for each in ends if each.low is not None)
            high = max(each.high for each in ends if each.high is not None)
            said.append(
                f"No gap was found between {self.theirs} and {_names(alike, _either)}, though "
                f"{self.missed(low, high)} could have been missed."
            )
        if small:
            said.append(f"There are too few {self.counted} to tell for {_names(small)}.")
        defined = [g for g in (*differ, *alike, *small) if self.judged(g)[1].value is not None]
        shown = differ[:MOST_NAMED] if len(defined) > MOST_NAMED else defined
        return Answer(
            topic=self.topic,
            question=self.question(),
            outcome="gap" if differ else "no gap found" if alike else "too few",
            finding=" ".join(filter(None, said)),
            evidence=" ".join(map(self.figure, shown)),
            limit=self.limit(found=bool(differ)),
        )

    def _with(self, verdict: Verdict) -> list[GroupStanding]:
        """The widest gap first."""
        groups = [group for group in self.others if self.judged(group)[0] == verdict]
        return sorted(groups, key=lambda g: -abs((self.judged(g)[1].value or 0) - self.parity))


class _Rates(_Question):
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


class _Unexplained(_Question):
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


class _Cost(_Question):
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


def _names(groups: Sequence[GroupStanding], joint: Callable[[list[str]], str] = listing) -> str:
    names = [named(group) for group in groups]
    if len(names) > MOST_NAMED + 1:
        names[MOST_NAMED:] = [f"{len(names) - MOST_NAMED} other groups"]
    return joint(names)


def _either(items: Sequence[str]) -> str:
    return " or ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _size(share: float) -> str:
    return points(abs(share)).removeprefix("+")
