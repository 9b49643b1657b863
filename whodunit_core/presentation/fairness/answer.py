"""What the three questions about groups share: an answer is put together from verdicts."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from whodunit_core.disparities import GroupStanding, Verdict
from whodunit_core.figures import Estimate
from whodunit_core.presentation.formatting import listing, percent

MOST_NAMED = 4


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


class Question(ABC):
    topic: str
    parity = 0.0
    counted = "rows"

    def __init__(
        self, groups: Sequence[GroupStanding], reference: GroupStanding, is_decision: bool
    ) -> None:
        self.reference = reference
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
                f"No gap was found between {self.theirs} and {_names(alike, either)}, though "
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


def named(group: GroupStanding) -> str:
    return f"“{group.name}”"


def points(share: float | None) -> str:
    """A difference between two rates, in percentage points."""
    text = percent(share).removesuffix("%")
    return f"+{text}" if share and text[0].isdigit() else text


def _names(groups: Sequence[GroupStanding], joint: Callable[[list[str]], str] = listing) -> str:
    names = [named(group) for group in groups]
    if len(names) > MOST_NAMED + 1:
        names[MOST_NAMED:] = [f"{len(names) - MOST_NAMED} other groups"]
    return joint(names)


def either(items: Sequence[str]) -> str:
    return " or ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
