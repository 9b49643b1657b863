"""The figures that an audit reports. Each is plain data, and None where it is undefined.

Intervals are 95%. Shares run from 0 to 1. Costs are in standard deviations of a column, and a
change of category counts as one.
"""

from dataclasses import dataclass
from typing import Literal

from whodunit_core.caveats import Caveat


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


@dataclass(frozen=True)
class Refit:
    """The model after a change to its training rows.

    `change` is the paired change in the objective's size, so below zero is cheaper or fairer.
    With a `caveat` it must not be read as a gain; a `collapsed` model always has one.
    """

    figures: Figures
    change: Estimate
    collapsed: bool
    caveat: str | None
    doubt: Caveat | None = None
    """What `caveat` puts into words. Audits saved in format 1 have the words alone."""


@dataclass(frozen=True)
class RemovalPoint:
    """`strategy` is an estimator's name, "data-shap", "random" or "same-labels".

    "same-labels" matches the labels of the chosen ranking, and "same-labels:NAME" those of a
    ranking shown beside it. Each strategy starts with a point at share 0.
    """

    strategy: str
    share: float
    refit: Refit
    beyond_control: Estimate | None = None
    """For a ranking: the objective's size here, minus its size under the ranking's control."""


@dataclass(frozen=True)
class Comparison:
    """A change to the training rows, beside the same change to random rows with their labels."""

    before: Figures
    after: Refit
    control: Refit
    beyond_control: Estimate
    """The objective's size after the change, minus its size after the control's."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Gap:
    """The first group's cost minus the second's. `reason` says why a gap is undefined."""

    kind: Literal["mean-gap", "worst-gap"]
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
class ColumnFinding:
    """A column that gives away the outcome, or the protected attribute, with AUC `strength`."""

    column: str
    through: Literal["values", "blanks"]
    strength: float
    message: str = ""
    together_with: str | None = None
    """The other column, if it takes two."""


@dataclass(frozen=True)
class GroupExcess:
    """One group has more surprising outcomes than the other. `message` gives both readings."""

    group: str
    outcome: str
    excess_rows: Estimate
    message: str


@dataclass(frozen=True)
class Grounds:
    """Why a rule was chosen, among the `rows` that were searched and meet `rule`.

    `observed` is the share of them with a surprising outcome (or with `outcome`), or that look
    forged; or their share of all influence in one direction. `expected` is what would be usual.
    """

    kind: Literal["flips", "copies", "raises", "lowers"]
    rule: str
    rows: int
    observed: float
    expected: float
    outcome: str | None = None


@dataclass(frozen=True)
class RowGroup:
    """The rows that a readable rule covers. `members` are their `whodunit_row` numbers."""

    rule: str
    columns: tuple[str, ...]
    rows: int
    members: tuple[int, ...]
    kind: Literal["suspicious", "influential"]
    evidence: str
    mean_suspicion: float
    total_influence: float | None
    check: Comparison | None = None
    grounds: Grounds | None = None
    """None for a slice with damaged cells, and in an audit that release 1 saved."""


@dataclass(frozen=True)
class DrillOutcome:
    """How many rows of one planted fault the suggested flags caught."""

    fault: str
    description: str
    planted: int
    caught: int
    flagged: int
    recall: Estimate
    precision: Estimate
    average_precision: float | None
    skipped: str | None = None
    """Why the fault could not be planted in this table."""
    flagged_before: int = 0
    """Rows that were flagged before anything was planted. No other figure here counts them."""
    cost_rise: Estimate | None = None
    """For added rows: how far they raise the mean cost of recourse of held-out genuine rows."""
