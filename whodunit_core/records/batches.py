"""What differs between a batch of rows and the rows that it is compared with, as plain data."""

from dataclasses import dataclass
from typing import Literal

from whodunit_core.records.culprits import Culprit
from whodunit_core.records.estimates import Estimate, TypicalPlan
from whodunit_core.records.findings import NOT_MEASURED

ChangeKind = Literal[
    "new-column",
    "missing-column",
    "new-category",
    "missing-category",
    "text",
    "blanks",
    "fill",
    "unit",
    "offset",
    "rounding",
    "swapped",
    "shifted",
    "distribution",
    "mismatch",
    "inverted",
    "outcome-rate",
    "forged",
    "duplicates",
    "repeats-reference",
]


@dataclass(frozen=True)
class Where:
    """One condition of a slice: `column` holds one of `values`, or lies from `low` to `high`.

    Without a column, `low` and `high` are row numbers.
    """

    column: str | None
    values: tuple[str, ...] = ()
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Effect:
    """What training on some rows does to a model's figures, which trusted rows measure."""

    cost: Estimate
    """The mean cost of recourse with the rows, minus that without them."""
    gap: Estimate | None
    """The same for the size of the gap in mean cost; None without a protected attribute."""
    rejected: Estimate
    """The same for the share of rows that is rejected."""


@dataclass(frozen=True, kw_only=True)
class Change:
    """One difference. `docs/check.md` says what `size` and `values` hold for each kind."""

    kind: ChangeKind
    columns: tuple[str, ...]
    where: tuple[Where, ...] = ()
    """The slice; empty for the whole batch."""
    slice_rows: int = 0
    members: tuple[int, ...] = ()
    """The row numbers that it seems to touch."""
    serious: bool = True
    size: float | None = None
    values: tuple[str, ...] = ()
    lost_values: tuple[str, ...] = ()
    """Values that the slice used to hold, and holds no more."""
    observed: float | None = None
    expected: float | None = None
    """A share of the slice, or for a change of amounts its median; and the same in other rows."""
    p_value: float | None = None
    """A bound that allows for every column and slice that was tried."""
    effect: Effect | None = None


@dataclass(frozen=True, kw_only=True)
class Finding(Change):
    message: str


@dataclass(frozen=True, kw_only=True)
class Breakdown:
    """How one figure went from `before` to `after`. `applicants` and `model` add up to the change.

    With no new model, `after` is the old one's, and all that needs a new one is undefined.
    """

    before: Estimate
    """The old model, on the reference's applicants."""
    after: Estimate
    """The new model, on the batch's."""
    applicants: Estimate
    model: Estimate = NOT_MEASURED
    same_model: Estimate
    """The old model, on the batch's applicants."""
    same_people: Estimate = NOT_MEASURED
    """The new model, on the reference's applicants."""
    culprits: tuple[Estimate, ...] = ()
    """Each culprit's part of `model`, once those before it are left out."""
    left: Estimate = NOT_MEASURED
    """The rest of `model`."""
    without_culprits: Estimate = NOT_MEASURED
    """`same_people`, had the new model not learnt from the culprits' rows."""


@dataclass(frozen=True)
class GroupChange:
    name: str
    cost: Breakdown
    rejected: Breakdown
    plans_kept: Estimate


@dataclass(frozen=True)
class ImportanceShift:
    """A column's share of each model's sensitivity. All the shifts' intervals hold together."""

    column: str
    before: float | None
    after: float | None
    shift: Estimate


@dataclass(frozen=True, kw_only=True)
class RecourseChange:
    """Costs are means over the rejected, in the reference's standard deviations."""

    cost: Breakdown
    rejected: Breakdown
    gap: Breakdown | None
    """The first of `sides`' mean cost minus the second's. None without a protected attribute."""
    sides: tuple[str, ...]
    plans_kept: Estimate
    """The share of the old model's plans for the reference that the new model accepts."""
    by_group: tuple[GroupChange, ...]
    importance: tuple[ImportanceShift, ...]
    """The column that gained most comes first."""
    typical_plan: TypicalPlan | None
    """Of the old model. It gives the units in which costs are said."""


@dataclass(frozen=True)
class BatchCheck:
    """`findings` fail the batch, and come worst first. `notes` are harmless differences."""

    findings: tuple[Finding, ...]
    notes: tuple[Finding, ...]
    notices: tuple[str, ...]
    """How the files were read, and any part of the check that could not be made."""
    rows: int
    reference_rows: int
    answer: tuple[str, ...] = ()
    """At most five sentences: what changed, why, and whether the batch passes."""
    change: RecourseChange | None = None
    """None if the models could not be compared; a notice then says why."""
    culprits: tuple[Culprit, ...] = ()
    """Among the new rows, worst first. They explain the change, and fail no batch."""

    @property
    def passed(self) -> bool:
        return not self.findings
