"""What an audit finds: refits, telling columns, groups of rows, and how each protected group fares.

A comparison between groups has its interval widened, so that all those behind an audit's verdicts
hold together 95% of the time. A verdict is "worse" or "better" exactly when its interval excludes
parity. `docs/fairness.md` has the method.
"""

from dataclasses import dataclass
from typing import Literal

from whodunit_core.records import diagnostics
from whodunit_core.records.diagnostics import Diagnostic
from whodunit_core.records.estimates import Estimate, Figures

FOUR_FIFTHS = 0.8
NOT_MEASURED = Estimate()


Verdict = Literal["reference", "worse", "better", "no gap found", "too few"]
"""The verdict "too few" means that the rows cannot tell, not that the group fares alike."""
Topic = Literal["records", "model", "unexplained", "no recourse", "cost"]
"""What a verdict is about. The first two are rates of acceptance."""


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
    doubt: Diagnostic | None = None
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
class ColumnFinding:
    """A column that gives away the outcome, or the protected attribute, with AUC `strength`."""

    column: str
    through: Literal["values", "blanks"]
    strength: float
    message: str = ""
    together_with: str | None = None
    """The other column, if it takes two."""
    further: tuple[str, ...] = ()
    """The rest, if it takes more."""
    attribute: str = ""
    """For a proxy: the protected attribute that it gives away."""
    is_feature: bool = True
    """False for a leak that the model does not see, such as a date."""

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column, *filter(None, [self.together_with]), *self.further)

    def as_leak(self, outcome: str) -> Diagnostic:
        return diagnostics.leak(
            self.column, self.through, self.strength, outcome, self.together_with, self.is_feature
        )

    def as_proxy(self, attribute: str) -> Diagnostic:
        return diagnostics.proxy(
            self.column, self.through, self.strength, attribute, self.columns[1:]
        )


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


@dataclass(frozen=True, kw_only=True)
class ColumnGap:
    """One column's part in a gap in mean cost, among rejected rows that have a plan.

    A number's change is its mean rise in the table's units. A category's is the share of rows
    whose plan switches it.
    """

    column: str
    kind: Literal["number", "category"]
    cost_gap: Estimate
    change: float
    reference_change: float
    extra_change: Estimate


@dataclass(frozen=True, kw_only=True)
class GroupStanding:
    """A ratio is this group's figure over the reference's, and a gap is this group's less theirs.

    "Recorded" figures are the table's own outcomes, on all its rows. The others are the model's, on
    the `evaluated_rows`. "Denied" ones are for rows that the table and the model both reject.
    "Impact" ratios are over the highest rate of any group that is large enough to tell. Release 2
    saved none of the fields that have a default.
    """

    name: str
    rows: int
    is_reference: bool

    recorded_acceptance: Estimate
    recorded_ratio: Estimate
    recorded_verdict: Verdict

    unexplained_gap: Estimate
    """The recorded acceptance rate, less that of the reference's rows with the same columns."""
    unexplained_verdict: Verdict

    evaluated_rows: int
    modelled_acceptance: Estimate
    modelled_ratio: Estimate
    rejected_rows: int
    no_recourse_rows: int
    no_recourse: Estimate
    mean_cost: Estimate
    cost_gap: Estimate
    cost_gap_significant: bool | None
    cost_verdict: Verdict
    cost_gap_by_column: tuple[ColumnGap, ...]
    """The columns with the largest parts, largest first."""

    denied_cost: Estimate
    denied_cost_gap: Estimate

    attribute: str = ""
    impact_ratio: Estimate = NOT_MEASURED
    impact_verdict: Verdict | None = None
    """The group with the highest rate has the verdict "reference"."""
    model_impact_ratio: Estimate = NOT_MEASURED
    model_impact_verdict: Verdict | None = None
    no_recourse_gap: Estimate = NOT_MEASURED
    no_recourse_verdict: Verdict | None = None
    few_people: tuple[Topic, ...] = ()
    """Where "too few" is for want of people. Elsewhere the interval is too wide."""


@dataclass(frozen=True, kw_only=True)
class Rejections:
    """How far the model's rejections are the recorded ones, on the rows that were evaluated."""

    recorded_acceptance: float
    """Of the whole table. A model with this `acceptance_rate` rejects as many as it does."""
    by_model: int
    recorded: int
    by_both: int
    denied_cost: Estimate
    """The mean cost of recourse of the rows that both reject."""
