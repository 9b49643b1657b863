"""What differs between a batch of rows and the rows that it is compared with, as plain data."""

from dataclasses import dataclass
from typing import Literal

from whodunit_core.figures import Estimate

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


@dataclass(frozen=True)
class BatchCheck:
    """`findings` fail the batch, and come worst first. `notes` are harmless differences."""

    findings: tuple[Finding, ...]
    notes: tuple[Finding, ...]
    notices: tuple[str, ...]
    """How the files were read, and any part of the check that could not be made."""
    rows: int
    reference_rows: int

    @property
    def passed(self) -> bool:
        return not self.findings
