"""Why a refit's change must not be read as a gain. `presentation.caveats` words them."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class OneSided:
    """The model gives `share` of all rows one answer; without a share, nearly all in some folds."""

    accepts: bool
    share: float | None
    kind: Literal["one-sided"] = "one-sided"


@dataclass(frozen=True)
class SkillLost:
    auc_before: float
    auc_after: float
    kind: Literal["skill-lost"] = "skill-lost"


@dataclass(frozen=True)
class TooFewPlans:
    kind: Literal["too-few-plans"] = "too-few-plans"


@dataclass(frozen=True)
class HardCasesLeft:
    """The share of rejected rows with no recourse rose, and they count in no cost."""

    before: float
    after: float
    in_one_group: bool
    kind: Literal["hard-cases-left"] = "hard-cases-left"


@dataclass(frozen=True)
class LevelledDown:
    """The gap narrowed because the better-off group's mean, or highest, cost rose."""

    highest: bool
    kind: Literal["levelled-down"] = "levelled-down"


Collapse = OneSided | SkillLost | TooFewPlans
Caveat = Collapse | HardCasesLeft | LevelledDown
