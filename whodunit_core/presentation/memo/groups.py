"""The memo's three questions about groups of people."""

from collections.abc import Sequence

from whodunit_core.disparities import FOUR_FIFTHS, GroupStanding, Verdict
from whodunit_core.presentation.fairness.questions import Answer, answers, reference_of
from whodunit_core.presentation.formatting import count, percent
from whodunit_core.presentation.memo.finding import Finding, Sureness, first_few
from whodunit_core.result import AuditResult, Summary

_BY_OUTCOME: dict[str, Sureness] = {
    "gap": "Unlikely to be chance",
    "no gap found": "Not ruled out",
    "too few": "Cannot tell",
}


def about_groups(result: AuditResult) -> tuple[list[Finding], list[Finding]]:
    """The findings about the recorded outcomes, and those about the model's cost of recourse."""
    if not (groups := result.summary.by_group):
        return [], _gap_of_two_groups(result.summary)
    rates, unexplained, cost = answers(result)
    return [
        _finding(rates, groups, [each.recorded_verdict for each in groups], _lowest_rate(groups)),
        _finding(unexplained, groups, [each.unexplained_verdict for each in groups]),
    ], [_finding(cost, groups, [each.cost_verdict for each in groups])]


def _finding(
    answer: Answer, groups: Sequence[GroupStanding], verdicts: Sequence[Verdict], more: str = ""
) -> Finding:
    """With a sentence for each of many groups, the memo would not fit its page."""
    said = answer.finding
    if len(groups) > 2 and answer.outcome == "gap":
        said = " ".join(filter(None, ["Yes.", *_in_brief(groups, verdicts, more)]))
    return Finding(answer.question, said, _BY_OUTCOME[answer.outcome], answer.limit)


def _in_brief(groups: Sequence[GroupStanding], verdicts: Sequence[Verdict], more: str) -> list[str]:
    largest_first = sorted(zip(groups, verdicts, strict=True), key=lambda pair: -pair[0].rows)
    said = [
        f"{side.capitalize()} off than “{reference_of(groups).name}”: {first_few(names, 'groups')}."
        for side in ("worse", "better")
        if (names := [group.name for group, verdict in largest_first if verdict == side])
    ]
    alike, small = verdicts.count("no gap found"), verdicts.count("too few")
    return [
        *said,
        more,
        f"No gap was found for {count(alike, 'group')}." if alike else "",
        f"There are too few rows to tell for {count(small, 'group')}." if small else "",
    ]


def _lowest_rate(groups: Sequence[GroupStanding]) -> str:
    rates = [g.recorded_acceptance.value or 0 for g in groups if g.recorded_verdict == "worse"]
    if not rates:
        return ""
    theirs = reference_of(groups).recorded_acceptance.value or 0
    line = ", under four-fifths of it" if min(rates) < FOUR_FIFTHS * theirs else ""
    return (
        f"Against a rate of {percent(theirs)}, the lowest of these is {percent(min(rates))}{line}."
    )


def _gap_of_two_groups(summary: Summary) -> list[Finding]:
    """For an audit that was saved in format 1."""
    if (gap := summary.gap) is None:
        return []
    question, sides = "Is recourse dearer for one group?", summary.baseline.groups
    if gap.value is None:
        return [Finding(question, "There are too few rows to tell.", "Cannot tell", "")]
    if not gap.significant:
        return [
            Finding(question, "No gap was found.", "Not ruled out", "One may have been missed.")
        ]
    answer = f"Yes, for “{sides[gap.value < 0].name}”."
    return [Finding(question, answer, "Unlikely to be chance", "This is about the model.")]
