"""The five questions about groups, answered in order and kept apart.

Every sentence goes by a verdict, and so by the interval that is charted.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from whodunit_core.presentation import verdicts
from whodunit_core.presentation.verdicts import RATES, TOPICS, Judgement
from whodunit_core.records.findings import Topic
from whodunit_core.records.wording import (
    Format,
    confidence,
    first_few,
    named_list,
    number,
    percent,
    points,
    signed,
)
from whodunit_core.result import AuditResult

MOST_SAID, MOST_NAMED = 2, 3


@dataclass(frozen=True)
class Question:
    title: str
    asks: str
    figure: str
    """The name of the figure that is judged, which `show` puts into words."""
    show: Format
    few: str
    """What there can be too few of."""
    limit: str


QUESTIONS: dict[Topic, Question] = {
    "records": Question(
        "Recorded rate",
        "Do the recorded rates differ?",
        "Ratio of rates",
        number,
        "people",
        "Rates alone do not show whether like people were treated alike.",
    ),
    "model": Question(
        "Model's rate",
        "Does the model accept groups at different rates?",
        "Ratio of rates",
        number,
        "people",
        "A model can do so without seeing the group, through columns that go with it.",
    ),
    "unexplained": Question(
        "Unexplained",
        "Is there a recorded difference that the columns do not explain?",
        "Points of difference",
        points,
        "like people in both groups",
        "A gap may be unequal treatment, wrong records or a missing column. A proxy can hide one.",
    ),
    "no recourse": Question(
        "No recourse",
        "Does the model leave more of one group with no recourse?",
        "Extra points",
        points,
        "rejected people",
        "It is a share of those whom the model rejects.",
    ),
    "cost": Question(
        "Cost of recourse",
        "Is recourse dearer for one group?",
        "Extra cost",
        signed,
        "people with a plan",
        "It covers only those with a plan, and counts how far columns move, not how hard it is.",
    ),
}


@dataclass(frozen=True)
class Answer:
    """`finding` needs no statistics, and `limit` is the caution."""

    topic: Topic
    question: str
    outcome: Literal["gap", "no gap found", "too few"]
    finding: str
    limit: str

    def __str__(self) -> str:
        return f"{self.finding} {self.limit}" if self.outcome == "gap" else self.finding


def answers(result: AuditResult, attribute: str | None = None) -> list[Answer]:
    """About one protected attribute, or all. Releases 1 and 2 asked fewer questions."""
    attributes = verdicts.by_attribute(result)
    chosen = [attribute] if attribute else list(attributes)
    adverse = [each for each in verdicts.adverse(result) if each.group.attribute in chosen]
    return [
        _answer(result, judged, [each for each in adverse if each.topic == topic])
        for topic in TOPICS
        if (judged := [j for name in chosen for j in verdicts.judge(attributes[name], topic)])
    ]


def verdict(judged: Judgement) -> str:
    """In a word or three, with the reason where the rows cannot tell."""
    topic = judged.topic
    if judged.verdict == "too few":
        is_small = topic in judged.group.few_people
        return f"Too few {QUESTIONS[topic].few}" if is_small else "Too uncertain to tell"
    return {
        "reference": "Highest" if topic in RATES and judged.group.impact_verdict else "Reference",
        "worse": "Pays more" if topic == "cost" else "Worse off",
        "better": "Pays less" if topic == "cost" else "Better off",
        "no gap found": "No gap found",
    }[judged.verdict]


def joint_intervals(result: AuditResult) -> str:
    return (
        f"Intervals between groups are {confidence(verdicts.level(result.summary))} ones, so that "
        "at most one audit in twenty reports any gap where there is none."
    )


def proxies(result: AuditResult, attribute: str) -> str:
    """The columns that stand in for a protected attribute, in one sentence."""
    traced = result.config.protected
    found = [each for each in result.summary.proxies if (each.attribute or traced) == attribute]
    ways = [f"{named_list(each.columns)} together" for each in found if each.together_with]
    if alone := [each.column for each in found if not each.together_with]:
        ways.insert(0, f"{first_few(alone, 'columns', joint='or')} alone")
    if not ways:
        return f"No column was found to stand in for “{attribute}”."
    return f"A model can largely tell “{attribute}” from {', and from '.join(ways)}."


def _answer(
    result: AuditResult, judged: Sequence[Judgement], adverse: Sequence[Judgement]
) -> Answer:
    topic = judged[0].topic
    alike = [each for each in judged if each.verdict == "no gap found"]
    said = [verdicts.sentence(result, each) for each in adverse[:MOST_SAID]]
    if rest := adverse[MOST_SAID:]:
        said.append(f"Also worse off: {_names(rest)}.")
    if alike:
        said.append(f"No gap was found for {_names(alike, 'or')}, though {_missed(alike)}.")
    said += _untold(judged)
    outcome: Literal["gap", "no gap found", "too few"]
    outcome = "gap" if adverse else "no gap found" if alike else "too few"
    finding = " ".join(said) or "There is no other group to compare."
    return Answer(topic, QUESTIONS[topic].asks, outcome, finding, QUESTIONS[topic].limit)


def _missed(alike: Sequence[Judgement]) -> str:
    """The widest gap that the intervals allow."""
    topic, ends = alike[0].topic, [e or 0 for j in alike for e in (j.figure.low, j.figure.high)]
    widest = max(map(abs, ends))
    if topic in RATES:
        return f"a ratio as low as {number(min(ends))} could have been missed"
    size = number(widest) if topic == "cost" else f"{percent(widest).removesuffix('%')} points"
    return f"one of up to {size} could have been missed"


def _untold(judged: Sequence[Judgement]) -> Iterator[str]:
    untold = [each for each in judged if each.verdict == "too few"]
    for reason in dict.fromkeys(map(verdict, untold)):
        yield f"{reason}: {_names([each for each in untold if verdict(each) == reason])}."


def _names(judged: Sequence[Judgement], joint: str = "and") -> str:
    return first_few((each.group.name for each in judged), "groups", MOST_NAMED, joint)
