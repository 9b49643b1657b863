"""The figures that an audit reports. Each is plain data, and None where it is undefined.

Intervals are 95%, but those that compare groups are at `Summary.verdict_level`. Shares run from 0
to 1. Costs are in standard deviations of a column, and a change of category counts as one.
"""

import hashlib
import math
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Estimate:
    value: float | None = None
    low: float | None = None
    high: float | None = None

    def direction(self, beside: float = 0.0) -> int:
        """1 if the whole interval lies above `beside`, -1 if below, and otherwise 0."""
        if self.low is None or self.high is None:
            return 0
        return int(self.low > beside) - int(self.high < beside)

    def __neg__(self) -> "Estimate":
        ends = self.value, self.high, self.low
        return Estimate(*(None if end is None else -end for end in ends))


@dataclass(frozen=True)
class GroupFigures:
    """One protected group on held-out rows. `no_recourse` is a share of its rejected rows."""

    name: str
    rows: int
    rejected_rows: int
    no_recourse_rows: int
    acceptance: Estimate
    no_recourse: Estimate
    mean_cost: Estimate
    worst_cost: float | None

    def cost(self, *, worst: bool) -> Estimate:
        return Estimate(self.worst_cost) if worst else self.mean_cost


@dataclass(frozen=True)
class Figures:
    """A fitted model on held-out rows. `objective` is signed if it is a gap."""

    objective: Estimate
    mean_cost: Estimate
    rejected: Estimate
    no_recourse: Estimate
    f1: Estimate
    accuracy: Estimate
    auc: Estimate
    rows: int
    rejected_rows: int
    no_recourse_rows: int
    groups: tuple[GroupFigures, ...]
    """The two sides of the gap."""
    by_group: tuple[GroupFigures, ...] = ()
    """Each group of the traced attribute, if there are more than two."""


@dataclass(frozen=True)
class Gap:
    """The first group's cost minus the second's. `reason` says why a gap is undefined."""

    kind: str
    """The objective that is this gap: "mean-gap" or "worst-gap"."""
    value: float | None
    low: float | None
    high: float | None
    p_value: float | None
    significant: bool | None
    reason: str | None = None

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.value, self.low, self.high)

    @property
    def is_clear(self) -> bool:
        """Release 1 could call a gap significant though its interval held zero."""
        return bool(self.significant and self.estimate.direction())


@dataclass(frozen=True)
class Convergence:
    """Why an estimator stopped. `agreement` is Spearman between two halves of its draws."""

    estimator: str
    stopped: Literal["settled", "budget spent", "computed directly"]
    draws: int
    agreement: float | None


@dataclass(frozen=True)
class Trust:
    """Spearman between predicted and refitted objectives, over refits without random rows."""

    estimator: str
    spearman: Estimate
    refits: int


@dataclass(frozen=True)
class Survival:
    """The share of the audit's plans that a refit without a random tenth of its rows accepts."""

    group: str | None
    """None for everyone."""
    plans: int
    share: Estimate


@dataclass(frozen=True)
class Overlap:
    """Of the top `share` of rows by `estimator`, the part that Data-SHAP's top also holds."""

    estimator: str
    share: float
    overlap: float


@dataclass(frozen=True)
class Importance:
    """A column's share of the model's sensitivity."""

    column: str
    share: Estimate


@dataclass(frozen=True)
class TypicalChange:
    """One way in which `plans` plans change a column."""

    column: str
    way: Literal["up", "down", "switch"]
    plans: int
    size: float | None = None
    """For a number: the median change among those plans. Half lie between `low` and `high`."""
    low: float | None = None
    high: float | None = None
    level: str | None = None
    """For a switch: the value that is asked for most often."""
    derived: bool = False
    """The column follows from others, and nobody changes it directly."""
    unit: float | None = None
    """For a number: the change in it that costs 1. None if costs only count the changes."""


@dataclass(frozen=True)
class TypicalPlan:
    plans: int
    columns: int
    """The median number of columns that a plan changes, without derived ones."""
    changes: tuple[TypicalChange, ...]
    """The commonest first."""


@dataclass(frozen=True)
class Fingerprint:
    """Tells one model from another by its margins on fixed rows of the audited table.

    Each sum weighs all those rows at random, so it moves with any of them and discloses none.
    `str` gives a short code to print.
    """

    sums: tuple[float, ...]

    def matches(self, other: "Fingerprint") -> bool:
        """Allows for another machine's rounding, which is about 1e-7 in single precision."""
        return math.dist(self.sums, other.sums) < 1e-4

    def __str__(self) -> str:
        rounded = " ".join(str(round(1_000 * each)) for each in self.sums)
        return hashlib.sha256(rounded.encode()).hexdigest()[:12]
