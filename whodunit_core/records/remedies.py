"""The record of the search for a less discriminatory model, and the rule that picks its winner.

The people are split in two halves. One chooses the winner, and the other, which had no say, tests
it. Each try keeps its figures on both, so tries that are made later join the same contest.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from whodunit_core.records.estimates import Estimate
from whodunit_core.records.findings import NOT_MEASURED

RemedyKind = Literal[
    "none", "leave out", "reweight", "cut-off", "fewer trees", "simpler trees", "linear", "culprit"
]
Aim = Literal["approvals", "no recourse", "cost"]
"""The gap that a search sets out to narrow."""

ACCURACY_SPARED = 0.01
"""A winner may be this much less accurate than the model as it is."""
SAME_RATE = 0.02
"""Equal scores share a verdict, so a coarse model cannot always be held to a rate."""


@dataclass(frozen=True)
class Gain:
    """Paired changes from the model as it is, on one set of rows. Above zero is better."""

    narrowing: Estimate = NOT_MEASURED
    """The fall in the size of the gap that is aimed at; for approvals, in the ratio's from 1."""
    accuracy: Estimate = NOT_MEASURED


NO_GAIN = Gain()


@dataclass(frozen=True, kw_only=True)
class Remedy:
    """The model refitted with one change, beside "none". Gaps are `group`'s, as in its standing.

    All but a "cut-off" accept as many as "none" does. Those that release 2 saved did not, and have
    no `aim`.
    """

    kind: RemedyKind
    columns: tuple[str, ...] = ()
    acceptance_rate: float | None = None
    group: str
    cost_gap: Estimate
    narrowing: Estimate
    """The paired fall in the cost gap's size, from "none"."""
    mean_cost: Estimate
    reference_cost: Estimate
    modelled_ratio: Estimate
    accuracy: Estimate
    auc: Estimate
    rejected: Estimate
    no_recourse: Estimate
    doubt: Literal["collapsed", "more stuck", "levelled down"] | None = None
    """Why a narrower gap in cost is no gain."""
    of_clones: bool = False
    """The model arrived fitted, so even "none" is its clones', and not the headline figure."""

    settings: Mapping[str, int] = field(default_factory=dict)
    """Those of the trees that were changed."""
    culprit: int | None = None
    """The position in `Summary.culprits` of the one whose rows were left out of training."""
    rule: str | None = None
    """That culprit's."""
    attribute: str = ""
    reference: str = ""
    """The group that costs are compared with: the reference group, unless that is `group`."""
    highest: str = ""
    """The group that `impact_ratio` is over: the one that the audited model accepts most."""
    impact_ratio: Estimate = NOT_MEASURED
    group_no_recourse: Estimate = NOT_MEASURED
    reference_no_recourse: Estimate = NOT_MEASURED
    harms: str | None = None
    """Another group, already behind, that is now clearly accepted less often."""
    aim: Aim | None = None
    gain: Gain = NO_GAIN
    choosing: Gain = NO_GAIN
    confirming: Gain = NO_GAIN
    on_frontier: bool = False
    """No other try at this acceptance rate has both a narrower gap and a higher accuracy."""
    is_winner: bool = False

    @property
    def key(self) -> tuple[object, ...]:
        """Equal for two runs of one try."""
        change = self.kind, frozenset(self.columns), self.acceptance_rate, self.culprit
        return self.attribute, self.group, self.aim, *change

    @property
    def is_confirmed(self) -> bool:
        return self.is_winner and self.confirming.narrowing.direction() > 0

    @property
    def is_sound(self) -> bool:
        """Whether a narrower gap of the kind that is aimed at would be a gain."""
        doubted = self.doubt == "collapsed" or (
            self.aim in ("cost", None) and self.doubt is not None
        )
        return not doubted and self.harms is None


def contests(remedies: Iterable[Remedy]) -> list[tuple[Remedy, ...]]:
    """One contest for each group that was tried for. Each starts with "none"."""
    found: dict[tuple[str, str, Aim | None], list[Remedy]] = {}
    for each in remedies:
        found.setdefault((each.attribute, each.group, each.aim), []).append(each)
    return [tuple(contest) for contest in found.values()]


def joined(*tries: Iterable[Remedy]) -> tuple[Remedy, ...]:
    """Every distinct try, in the order in which they came, with the frontier and winner marked."""
    distinct = {each.key: each for some in tries for each in some}
    return tuple(each for contest in contests(distinct.values()) for each in _judged(contest))


def _judged(contest: Sequence[Remedy]) -> list[Remedy]:
    start = contest[0]
    rivals = [
        each
        for each in contest
        if each.kind != "cut-off"
        and each.is_sound
        and each.gain.narrowing.value is not None
        and abs((each.rejected.value or 0) - (start.rejected.value or 0)) <= SAME_RATE
    ]
    frontier = [each for each in rivals if not any(_beats(o.gain, each.gain) for o in rivals)]
    eligible = [
        each
        for each in rivals
        if _values(each.choosing)[0] > 0 and _values(each.choosing)[1] >= -ACCURACY_SPARED
    ]
    winner = max(eligible, key=lambda each: _values(each.choosing), default=None)
    return [
        replace(each, on_frontier=each in frontier, is_winner=each is winner) for each in contest
    ]


def _beats(gain: Gain, other: Gain) -> bool:
    mine, theirs = _values(gain), _values(other)
    return mine != theirs and mine[0] >= theirs[0] and mine[1] >= theirs[1]


def _values(gain: Gain) -> tuple[float, float]:
    return gain.narrowing.value or 0.0, gain.accuracy.value or 0.0


@dataclass(frozen=True)
class Tried:
    """Tries that were made after an audit was saved."""

    remedies: tuple[Remedy, ...]
