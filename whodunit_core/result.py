"""What an audit returns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import pandas as pd

from whodunit_core.model.crossfit import with_cut_off
from whodunit_core.model.user_code import NO_USER_CODE, Generator, UserCode, take_in
from whodunit_core.reading.cells import Table
from whodunit_core.records.batches import BatchCheck
from whodunit_core.records.column_facts import ColumnCodes, ColumnLink
from whodunit_core.records.culprits import Culprit, SourceSearch
from whodunit_core.records.diagnostics import KINDS, Diagnostic, in_words
from whodunit_core.records.errors import InputError
from whodunit_core.records.estimates import (
    Convergence,
    Estimate,
    Figures,
    Fingerprint,
    Gap,
    Importance,
    Overlap,
    Survival,
    Trust,
)
from whodunit_core.records.findings import (
    ColumnFinding,
    Comparison,
    GroupExcess,
    GroupStanding,
    Rejections,
    RemovalPoint,
    RowGroup,
)
from whodunit_core.records.remedies import Remedy, joined
from whodunit_core.records.settings import AuditConfig
from whodunit_core.recourse.typical import TypicalPlan
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.preparation import prepare

POINTERS = ("cell", "expected", "cited")
"""The columns of `AuditResult.rows` that say where to look."""

# The kinds that `Summary.cautions` was released with. It gains no others.
_CAUTIONS = {
    "every-column-fixed",
    "no-groups",
    "personal-changes",
    "coded",
    "likely-codes",
    "linked",
    "idle-link",
    "wild-cells",
    "range-beyond-data",
    "telling-blanks",
    "weak-model",
    "nearly-perfect",
    "no-rejections",
    "rate-missed",
    "sampled",
    "many-without-recourse",
    "model-reads",
    "gap-may-be-learned",
    "clone-disagrees",
    "may-have-seen-rows",
    "nothing-to-rank",
    "ranked-another-way",
    "unfinished",
}


@dataclass(frozen=True, kw_only=True)
class Summary:
    """The findings. Those from `removal` on are empty until, and unless, they are verified.

    A new one needs a field here, with a default, and a line in the stage that computes it. It is
    then saved, loaded and written to `summary.json`.
    """

    usable_rows: int
    features: tuple[str, ...]
    outcome_names: tuple[str, str]
    """The unfavourable and the favourable outcome."""
    warnings: tuple[str, ...] = ()
    """The `diagnostics` that are reasons to doubt the result, such as a leak, in words."""
    notices: tuple[str, ...] = ()
    """The others: how the table was read, and wherever a sample stood in for it."""
    baseline: Figures
    gap: Gap | None
    """The objective if it is a gap, else the gap in means; None without a protected attribute."""
    other_gap: Gap | None
    acceptance_ratio: Estimate | None
    """The first group's acceptance rate over the second's."""
    importance: tuple[Importance, ...]
    convergence: tuple[Convergence, ...] = ()
    leaks: tuple[ColumnFinding, ...] = ()
    proxies: tuple[ColumnFinding, ...] = ()
    group_excess: GroupExcess | None = None
    culprits: tuple[Culprit, ...] = ()
    """Sources, worst first, and then profiles."""
    source_search: SourceSearch | None = None
    """None in an audit that was saved before sources were searched."""
    groups: tuple[RowGroup, ...] = ()
    versions: Mapping[str, str] = field(default_factory=dict)
    codes: tuple[ColumnCodes, ...] = ()
    links: tuple[ColumnLink, ...] = ()
    typical_plan: TypicalPlan | None = None
    by_group: tuple[GroupStanding, ...] = ()
    """Every protected group beside the reference. `gap` is between the objective's two sides."""
    also_by_group: tuple[GroupStanding, ...] = ()
    """The same for the protected attributes that are not traced, one after another."""
    verdict_level: float | None = None
    """Of each interval that compares groups, `gap` among them: together they hold at 95%."""
    rejections: Rejections | None = None
    model_arrived_fitted: bool = False
    model_fingerprint: Fingerprint | None = None
    """Of the user's own model, or else of the first fold's. Its `str` is the code to print."""
    diagnostics: tuple[Diagnostic, ...] = ()
    cautions: tuple[Diagnostic, ...] = ()
    """The `diagnostics` that release 2 gave as records."""

    removal: tuple[RemovalPoint, ...] = ()
    trust: tuple[Trust, ...] = ()
    plan_survival: tuple[Survival, ...] = ()
    """For everyone, and then for each group of the traced attribute."""
    overlap: tuple[Overlap, ...] = ()
    without_flagged: Comparison | None = None
    remedies: tuple[Remedy, ...] = ()

    def with_diagnostics(self, found: Iterable[Diagnostic], *, first: bool = False) -> Self:
        """Adds each once, to `diagnostics` and to the fields that are views of it."""
        found = sorted(found, key=lambda each: each.severity == "notice")
        added: dict[str, Any] = {
            "diagnostics": found,
            "warnings": in_words(found, "obstacle", "warning"),
            "notices": in_words(found, "notice"),
            "cautions": [each for each in found if each.kind in _CAUTIONS],
        }
        for name, new in added.items():
            old = getattr(self, name)
            added[name] = tuple(dict.fromkeys((*new, *old) if first else (*old, *new)))
        return replace(self, **added)

    def has(self, code: str) -> bool:
        """Whether there is a diagnostic of this kind, such as "weak-model"."""
        return any(isinstance(each, KINDS[code]) for each in self.diagnostics)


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
    check: BatchCheck | None = None
    """If the dashboard made this of a check: `table` is then its batch, and then its reference."""
    prepared: Dataset | None = field(default=None, repr=False)
    """Spares `dataset` its work when the audit has just run."""
    own: UserCode = field(default=NO_USER_CODE, repr=False)
    """The user's model and generator. Only a model file is saved."""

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
        """A saved audit with its model or generator again, for `what_if` and `trace_person`.

        A model that is not the audited one is refused.
        """
        config = self.config
        if (model is not None and not config.has_own_model) or (
            generator is not None and not config.has_own_generator
        ):
            raise InputError("This audit was not made with a model or generator of your own.")
        given = self.own.file if model is None else model
        prepared, own = take_in(self.table, config, given, generator, keep_columns=True)
        own = replace(own, file=self.own.file or own.file)
        result = replace(self, prepared=prepared.dataset, own=own)
        audited_code(result)
        return result

    def with_findings(self, **findings: Any) -> Self:
        return replace(self, summary=replace(self.summary, **findings))

    def record_remedies(self, tried: tuple[Remedy, ...]) -> tuple[Remedy, ...]:
        """The one change that is made in place, so that no try is missing from the record.

        Returns these tries as they stand among all that were made.
        """
        every = {each.key: each for each in joined(self.summary.remedies, tried)}
        object.__setattr__(self, "summary", replace(self.summary, remedies=tuple(every.values())))
        return tuple(every[each.key] for each in tried)

    def headed_by(self, diagnostic: Diagnostic) -> Self:
        """The same result, with one more diagnostic ahead of the others."""
        return replace(self, summary=self.summary.with_diagnostics([diagnostic], first=True))

    def review_queue(self, estimator: str | None = None) -> pd.Index:
        """The suspects' row numbers, those with the largest influence of either sign first."""
        size = self.scores[estimator or self.config.ranked_by]["influence"].abs()
        return size[self.rows["kind"] != ""].sort_values(ascending=False, kind="stable").index


def audited_code(result: AuditResult) -> UserCode:
    """For a follow-up. Even the object that was audited may have been fitted again since."""
    is_users = result.own.learner and result.config.score is None
    if is_users and not _was_made_with(result, result.own):
        raise InputError(
            "This is not the model that was audited: it scores the same rows differently. "
            "Hand over the audited model, or run a new audit of this one."
        )
    return result.own


def _was_made_with(result: AuditResult, own: UserCode) -> bool:
    dataset = result.dataset
    if audited := result.summary.model_fingerprint:
        offered = own.fingerprint(dataset)
        return offered is not None and offered.matches(audited)
    if not result.summary.model_arrived_fitted:
        return True
    # Audits from before fingerprints still hold the model's verdicts.
    if own.given is None:
        return False
    accepted = with_cut_off(own.given, result.config, dataset.values).margins(dataset.values) > 0
    return bool((result.rows["accepted"].loc[dataset.row_numbers] == accepted).all())


@dataclass(frozen=True, eq=False)
class Advice:
    """`table` has a line for each rejected person, laid out as `advice.csv` is."""

    table: pd.DataFrame
    warnings: tuple[str, ...] = ()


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
