"""What an audit returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import pandas as pd

from whodunit_core.cautions import Caution
from whodunit_core.config import AuditConfig
from whodunit_core.disparities import GroupStanding, Rejections, Remedy
from whodunit_core.errors import InputError
from whodunit_core.figures import (
    ColumnFinding,
    Comparison,
    Convergence,
    Estimate,
    Figures,
    Gap,
    GroupExcess,
    Importance,
    Overlap,
    RemovalPoint,
    RowGroup,
    Trust,
)
from whodunit_core.model.own import NOTHING_OWN, Generator, Own, adopt, naming
from whodunit_core.reading.cells import Table
from whodunit_core.recourse.typical import TypicalPlan
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.inferred import ColumnCodes, ColumnLink
from whodunit_core.table.preparation import prepare

POINTERS = ("cell", "expected", "cited")
"""The columns of `AuditResult.rows` that say where to look."""


@dataclass(frozen=True, kw_only=True)
class Summary:
    """The findings. Those from `removal` on are empty until, and unless, they are verified."""

    usable_rows: int
    features: tuple[str, ...]
    outcome_names: tuple[str, str]
    """The unfavourable and the favourable outcome."""
    warnings: tuple[str, ...]
    """Reasons to doubt the result, such as a leak or a model that is too weak."""
    notices: tuple[str, ...]
    """How the table was read, and wherever a sample stood in for it."""
    baseline: Figures
    gap: Gap | None
    """The objective if it is a gap, else the gap in means; None without a protected attribute."""
    other_gap: Gap | None
    acceptance_ratio: Estimate | None
    """The first group's acceptance rate over the second's."""
    importance: tuple[Importance, ...]
    convergence: tuple[Convergence, ...]
    leaks: tuple[ColumnFinding, ...]
    proxies: tuple[ColumnFinding, ...]
    group_excess: GroupExcess | None
    groups: tuple[RowGroup, ...]
    versions: Mapping[str, str]
    codes: tuple[ColumnCodes, ...] = ()
    links: tuple[ColumnLink, ...] = ()
    typical_plan: TypicalPlan | None = None
    by_group: tuple[GroupStanding, ...] = ()
    """Every protected group beside the reference. `gap` is between the objective's two sides."""
    rejections: Rejections | None = None
    model_arrived_fitted: bool = False
    cautions: tuple[Caution, ...] = ()
    """The records behind those warnings and notices that quote no cell."""

    removal: tuple[RemovalPoint, ...] = ()
    trust: tuple[Trust, ...] = ()
    overlap: tuple[Overlap, ...] = ()
    without_flagged: Comparison | None = None
    remedies: tuple[Remedy, ...] = ()


@dataclass(frozen=True, kw_only=True, eq=False)
class AuditResult:
    """Scores for every input row, and the findings.

    `rows` and each frame of `scores` are indexed like `table.cells`, by `whodunit_row`.

    rows
        `suspicion` (NaN for an unusable row), `flag`, `kind` ("" for no suspect), `reason`,
        `label` and `accepted` (nullable booleans: the recorded outcome is favourable; the model
        that held the row out accepts it), and `group` ("" for none). For a bad cell, `cell` is its
        column and `expected` its likely value. `cited` lists the rows that the reason rests on.
    scores
        For each estimator that ran, and "data-shap": `influence`, `influence_se` and `rank`.
    counterfactuals
        `whodunit_row`, `whodunit_found` and `whodunit_cost` for each rejected row that was
        evaluated, then its counterfactual, as text, under the features' names.
    """

    table: Table
    config: AuditConfig
    rows: pd.DataFrame
    scores: Mapping[str, pd.DataFrame]
    counterfactuals: pd.DataFrame
    summary: Summary
    prepared: Dataset | None = field(default=None, repr=False)
    """Spares `dataset` its work when the audit has just run."""
    own: Own = field(default=NOTHING_OWN, repr=False)
    """The user's model and generator, which are never saved."""

    @cached_property
    def dataset(self) -> Dataset:
        if self.prepared is not None:
            return self.prepared
        return prepare(self.table, self.config).dataset

    @property
    def influence(self) -> pd.DataFrame:
        """The scores of the chosen estimator."""
        return self.scores[self.config.ranked_by]

    def with_model(self, model: Any = None, *, generator: Generator | None = None) -> Self:
        """A saved audit with its model or generator again, for `what_if` and `trace_person`."""
        if naming(self.config, model, generator) != self.config:
            raise InputError("This audit was not made with a model or generator of your own.")
        own = adopt(model, generator, self.dataset, self.config)
        return replace(self, prepared=self.dataset, own=own)

    def review_queue(self, estimator: str | None = None) -> pd.Index:
        """The suspects' row numbers, those with the largest influence of either sign first."""
        size = self.scores[estimator or self.config.ranked_by]["influence"].abs()
        return size[self.rows["kind"] != ""].sort_values(ascending=False, kind="stable").index


@dataclass(frozen=True, eq=False)
class PersonTrace:
    """Why recourse costs what it does for one rejected row, or a subgroup.

    drivers
        Indexed by `whodunit_row`, from the row that raises their cost most to the one that lowers
        it most: `influence` and `influence_se`.
    before, after
        Their counterfactuals, laid out like `AuditResult.counterfactuals`, with and without the
        rows in `removed`. A row that the refitted model accepts is absent from `after`.
    """

    rows: tuple[int, ...]
    drivers: pd.DataFrame
    removed: tuple[int, ...]
    before: pd.DataFrame
    after: pd.DataFrame
    cost_before: Estimate
    cost_after: Estimate
    cost_control: Estimate
    """After removing random rows with the same labels. A row that is now accepted costs 0."""
    notes: tuple[str, ...]
