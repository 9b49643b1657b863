"""How each protected group fares beside the reference group. `docs/fairness.md` has the method.

A comparison's interval is widened so that all those behind an audit's verdicts hold together 95% of
the time. A verdict is "worse" or "better" exactly when its interval excludes parity.
"""

from dataclasses import dataclass
from typing import Literal

from whodunit_core.figures import Estimate

Verdict = Literal["reference", "worse", "better", "no gap found", "too few"]
"""The verdict "too few" means that the group is too small to tell, not that it fares alike."""

FOUR_FIFTHS = 0.8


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


@dataclass(frozen=True, kw_only=True)
class Remedy:
    """The model refitted with one change, beside "none". Gaps are `group`'s, as in its standing."""

    kind: Literal["none", "leave out", "reweight", "cut-off"]
    columns: tuple[str, ...] = ()
    acceptance_rate: float | None = None
    group: str
    cost_gap: Estimate
    narrowing: Estimate
    """The paired fall in the gap's size, from "none"."""
    mean_cost: Estimate
    reference_cost: Estimate
    modelled_ratio: Estimate
    accuracy: Estimate
    auc: Estimate
    rejected: Estimate
    no_recourse: Estimate
    doubt: Literal["collapsed", "more stuck", "levelled down"] | None = None
    """Why a narrower gap is no gain."""
    of_clones: bool = False
    """The model arrived fitted, so even "none" is its clones', and not the headline figure."""
