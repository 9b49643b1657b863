"""Reasons to doubt an audit, and notes on how it was made. `presentation.cautions` words them.

Each holds figures and columns' names alone, so the report without personal rows can show it.
"""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class WeakModel:
    auc: float | None
    like_chance: bool
    kind: Literal["weak-model"] = "weak-model"


@dataclass(frozen=True)
class NearlyPerfect:
    auc: float
    kind: Literal["nearly-perfect"] = "nearly-perfect"


@dataclass(frozen=True)
class NoRejections:
    kind: Literal["no-rejections"] = "no-rejections"


@dataclass(frozen=True)
class ManyWithoutRecourse:
    rows: int
    rejected_rows: int
    kind: Literal["many-without-recourse"] = "many-without-recourse"


@dataclass(frozen=True)
class NothingToRank:
    because: Literal["undefined", "equal costs"]
    kind: Literal["nothing-to-rank"] = "nothing-to-rank"


@dataclass(frozen=True)
class RateMissed:
    accepted: float
    wanted: float
    kind: Literal["rate-missed"] = "rate-missed"


@dataclass(frozen=True)
class GapMayBeLearned:
    kind: Literal["gap-may-be-learned"] = "gap-may-be-learned"


@dataclass(frozen=True)
class WildCells:
    """They make the column's spread `inflation` times as wide. `row` holds the furthest."""

    column: str
    inflation: float
    row: int | None
    kind: Literal["wild-cells"] = "wild-cells"


@dataclass(frozen=True)
class Sampled:
    """`rows` of `of_rows` stood in for them all."""

    step: Literal["fitting", "differentiating", "measuring"]
    rows: int
    of_rows: int
    kind: Literal["sampled"] = "sampled"


@dataclass(frozen=True)
class RankedAnotherWay:
    """The audit ran with `estimator`, and is shown by another's scores."""

    estimator: str
    chose_flags: bool
    kind: Literal["ranked-another-way"] = "ranked-another-way"


@dataclass(frozen=True)
class Unfinished:
    kind: Literal["unfinished"] = "unfinished"


@dataclass(frozen=True)
class ModelReads:
    """The user's model takes a column that Whodunit would have kept from it."""

    column: str
    role: Literal["protected", "no measurement"]
    kind: Literal["model-reads"] = "model-reads"


@dataclass(frozen=True)
class CloneDisagrees:
    share: float
    kind: Literal["clone-disagrees"] = "clone-disagrees"


@dataclass(frozen=True)
class MayHaveSeenRows:
    clones_auc: float
    kind: Literal["may-have-seen-rows"] = "may-have-seen-rows"


@dataclass(frozen=True)
class Coded:
    column: str
    codes: tuple[float, ...]
    kind: Literal["coded"] = "coded"


@dataclass(frozen=True)
class LikelyCodes:
    column: str
    codes: tuple[float, ...]
    kind: Literal["likely-codes"] = "likely-codes"


@dataclass(frozen=True)
class Linked:
    link: Literal["dummies", "formula", "bound"]
    columns: tuple[str, ...]
    rule: str
    exceptions: int
    kind: Literal["linked"] = "linked"


@dataclass(frozen=True)
class IdleLink:
    rule: str
    kind: Literal["idle-link"] = "idle-link"


@dataclass(frozen=True)
class TellingBlanks:
    """The share of favourable outcomes among the `rows` with a blank, and among the others."""

    column: str
    rows: int
    blank_rate: float
    filled_rate: float
    kind: Literal["telling-blanks"] = "telling-blanks"


@dataclass(frozen=True)
class RangeBeyondData:
    column: str
    above: bool
    kind: Literal["range-beyond-data"] = "range-beyond-data"


@dataclass(frozen=True)
class PersonalChanges:
    """Plans may change `columns` and lower `ages`, which the user has not allowed."""

    columns: tuple[str, ...]
    ages: tuple[str, ...]
    kind: Literal["personal-changes"] = "personal-changes"


@dataclass(frozen=True)
class EveryColumnFixed:
    kind: Literal["every-column-fixed"] = "every-column-fixed"


@dataclass(frozen=True)
class NoGroups:
    """The protected attribute holds identifiers or free text."""

    column: str
    distinct: int
    kind: Literal["no-groups"] = "no-groups"


Obstacle = EveryColumnFixed | NoGroups
"""Settings under which an audit runs, but cannot answer its question."""
_ColumnDoubt = Obstacle | LikelyCodes | IdleLink | RangeBeyondData | PersonalChanges
_ColumnNote = Coded | Linked | TellingBlanks
AboutColumns = _ColumnDoubt | _ColumnNote

Doubt = (
    Unfinished
    | WeakModel
    | NearlyPerfect
    | NoRejections
    | ManyWithoutRecourse
    | NothingToRank
    | RateMissed
    | GapMayBeLearned
    | WildCells
    | _ColumnDoubt
    | ModelReads
    | CloneDisagrees
)
"""Shown as a warning."""
Note = _ColumnNote | MayHaveSeenRows | Sampled | RankedAnotherWay
"""Shown as a notice."""
Caution = Doubt | Note
