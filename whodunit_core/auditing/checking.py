"""The gate for a pipeline: what is wrong with a new batch, and why recourse has changed."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from whodunit_core.drift.comparison import BatchComparison
from whodunit_core.drift.stack import Stack
from whodunit_core.model.folds import assign_folds
from whodunit_core.model.user_code import Generator, opened, take_in
from whodunit_core.presentation.changes import description, sentence
from whodunit_core.presentation.check_answer import OF_OUTCOMES, answer
from whodunit_core.presentation.question import model_term
from whodunit_core.reading.cells import Table
from whodunit_core.reading.files import table_of
from whodunit_core.records import diagnostics
from whodunit_core.records.arguments import checked
from whodunit_core.records.arrays import Bools
from whodunit_core.records.batches import BatchCheck, Change, ChangeKind, Finding, RecourseChange
from whodunit_core.records.culprits import Culprit
from whodunit_core.records.diagnostics import Diagnostic
from whodunit_core.records.errors import InputError
from whodunit_core.records.settings import OWN, AuditConfig
from whodunit_core.runtime import Compute, Progress, Runner, running
from whodunit_core.slices.conditions import spell
from whodunit_core.slices.description import plain_name
from whodunit_core.slices.source_search import find_culprits
from whodunit_core.suspicion.design import at_most
from whodunit_core.suspicion.scoring import score_suspicion
from whodunit_core.table.columns import columns_of, with_dummies_named
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.preparation import prepare
from whodunit_core.verification.retraining import Lender, compare_models

MOST_PRICED, MOST_CULPRITS = 8, 5
FEW_ROWS = 100
MANY_REPEATED = 0.1
REFERENCE_ROWS = 10_000
FOLDS = 3
SIGNS: dict[ChangeKind, str] = {"forged": "poison", "duplicates": "duplicate"}
"""The word that the kind of a flagged row holds."""
OFF_GRID = ("unit", "offset", "rounding")
SUBTLE = ("offset", "distribution", "mismatch", "outcome-rate")
"""Forged rows can show as any of these too."""
MOSTLY = 0.9


@checked
def check(
    new: pd.DataFrame | Table,
    reference: pd.DataFrame | Table,
    config: AuditConfig,
    *,
    model: Any = None,
    new_model: Any = None,
    generator: Generator | None = None,
    compute: Compute | None = None,
    progress: Progress | None = None,
    cancel: threading.Event | None = None,
) -> BatchCheck:
    """Name what changed between a trusted `reference` and a `new` batch, and why recourse did.

    `model` is the old model, which is fitted on the reference unless it arrives fitted. Without
    `new_model`, a clone of it is fitted on both tables. See `docs/check.md`.

    >>> from sklearn.datasets import load_diabetes
    >>> patients = load_diabetes(as_frame=True, scaled=False).frame
    >>> batch = patients[300:].assign(age=patients["age"] * 12)
    >>> found = check(batch, patients[:300], AuditConfig(label="target", favourable="<150"))
    >>> [(each.kind, each.columns, each.size) for each in found.findings]
    [('unit', ('age',), 12.0)]
    """
    batch, trusted = table_of(new), table_of(reference)
    config = with_dummies_named(columns_of(trusted, config), config)
    notices = [
        diagnostics.plain_notice(f"{table.name}: {each}")
        for table in (batch, trusted)
        for each in table.notices
    ]
    if min(len(batch.cells), len(trusted.cells)) < FEW_ROWS:
        notices.append(diagnostics.batch_too_small(FEW_ROWS))
    with running(compute, progress, cancel) as runner:
        runner.stage("Comparing the columns", until=0.15)
        comparison = BatchComparison(batch, trusted, config)
        changes = comparison.changes()
        stack = Stack.of(batch, trusted, config)
        changes += _repeats(stack)
        culprits: Sequence[Culprit] = ()
        try:
            runner.stage("Looking for forged rows, and sources that stand out", until=0.5)
            sound = stack.ignoring(_damaged_columns(changes, stack))
            dataset = prepare(sound.table, sound.config).dataset
            changes += list(_flagged_rows(comparison, sound, dataset, changes, runner))
            culprits = _culprits(sound, dataset, changes)
        except InputError as error:
            if not changes:
                raise
            notices.append(diagnostics.forgery_not_checked(str(error)))
        faults, change = [change for change in changes if change.serious], None
        try:
            runner.stage("Comparing the old model with the new", until=1.0)
            old, retrained = _lenders(stack, model, new_model, generator)
            change, faults, culprits = _explained(old, retrained, stack, faults, culprits, runner)
            notices += [*old.code.notices, _which_models(old, retrained, change)]
        except InputError as error:
            if new_model is not None and not faults:
                raise
            notices.append(diagnostics.effects_not_measured(str(error)))
        runner.stage("Done", until=1.0)
    result = BatchCheck(
        findings=tuple(map(_worded, sorted(faults, key=_harm, reverse=True))),
        notes=tuple(_worded(change) for change in changes if not change.serious),
        notices=tuple(map(str, notices)),
        rows=len(batch.cells),
        reference_rows=len(trusted.cells),
        change=change,
        culprits=tuple(culprits),
    )
    return replace(result, answer=answer(result))


def _repeats(stack: Stack) -> list[Change]:
    share, usual = float(stack.repeated[stack.is_new].mean()), stack.reference_repeats
    if share < MANY_REPEATED + 2 * usual:
        return []
    return [Change(kind="repeats-reference", columns=(), serious=False, observed=share)]


def _culprits(stack: Stack, dataset: Dataset, changes: Sequence[Change]) -> list[Culprit]:
    """Damaged cells make a source seem to decide differently, so their rows are set aside."""
    dataset = dataset.take(np.flatnonzero(stack.decided[stack.places(dataset)]))
    origins = stack.origins[stack.places(dataset)]
    if not (is_new := origins > 0).any():
        return []
    damage = [
        change
        for change in changes
        if change.serious
        and change.kind not in (*OF_OUTCOMES, "new-category")
        and 0 < len(change.members) <= is_new.sum() / 2
    ]
    set_aside = np.isin(origins, [row for change in damage for row in change.members])
    found, _ = find_culprits(dataset, stack.config.seed, new=is_new, set_aside=set_aside)
    culprits = [_as_culprit(each) for each in damage if each.where and each.kind != "duplicates"]
    for culprit in found:
        members = origins[dataset.positions_of(culprit.members)]
        culprits.append(replace(culprit, members=tuple(members.tolist())))
    return sorted(culprits, key=lambda each: -each.rows_affected)[:MOST_CULPRITS]


def _as_culprit(change: Change) -> Culprit:
    return Culprit(
        kind="source",
        rule=spell(change.where),
        columns=(*change.columns, *(each.column for each in change.where if each.column)),
        members=change.members,
        name=plain_name(change.where),
        conduct="forged" if change.kind == "forged" else "damaged",
        p_value=change.p_value,
        evidence=description(change),
    )


def _lenders(
    stack: Stack, model: Any, new_model: Any, generator: Generator | None
) -> tuple[Lender, Lender]:
    """The old and the new. If only the new one is named, the old is a clone of it."""
    model, new_model = opened(model), opened(new_model)
    cards = [each for each in (model, new_model) if getattr(each, "is_scorecard", False)]

    def lender(classifier: Any, config: AuditConfig) -> Lender:
        if cards and classifier not in cards:  # The cut-off is the other's.
            config = replace(config, cut_off=None)
        prepared, code = take_in(stack.table, config, classifier, generator)
        return Lender(prepared.dataset, prepared.config, code)

    if stack.config.score is not None:
        raise InputError("A column of scores does not say how its model treats other applicants.")
    if new_model is None:
        return (old := lender(model, stack.config)), old
    new = lender(new_model, replace(stack.config, model=OWN))
    if model is None and stack.config.model == AuditConfig.model:
        return replace(new, code=replace(new.code, given=None)), new
    return lender(model, stack.config), new


def _explained(
    old: Lender,
    new: Lender,
    stack: Stack,
    faults: Sequence[Change],
    culprits: Sequence[Culprit],
    runner: Runner,
) -> tuple[RecourseChange, list[Change], Sequence[Culprit]]:
    """The change in recourse, and the largest faults and the culprits with their effects."""
    places = stack.places(old.dataset)
    origins, decided = stack.origins[places], stack.decided[places]
    faults = sorted(faults, key=lambda fault: -len(fault.members))
    learnt = [decided & np.isin(origins, each.members) for each in faults[:MOST_PRICED]]
    priced = {place: rows for place, rows in enumerate(learnt) if rows.any()}
    blamed = [np.isin(origins, each.members) for each in culprits if old.config.verify]
    change, effects = compare_models(
        old, new, origins > 0, decided, runner, blamed, list(priced.values())
    )
    for place, effect in zip(priced, effects, strict=True):
        faults[place] = replace(faults[place], effect=effect)
    if parts := change.cost.culprits:
        pairs = zip(culprits, parts, strict=True)
        # A culprit's effect is that of taking its rows out, as in an audit.
        culprits = [replace(culprit, effect=-part) for culprit, part in pairs]
    return change, faults, culprits


def _which_models(old: Lender, new: Lender, change: RecourseChange) -> Diagnostic:
    def named(lender: Lender, as_given: bool, rows: str) -> str:
        title = model_term(lender.config.model).title
        title = title[:1].lower() + title[1:]
        title = title if lender.config.has_own_model else f"the built-in {title}"
        return f"{title}, as given" if as_given else f"{title}, fitted on {rows}"

    retrained = named(new, new is not old and bool(new.code.given), "both tables")
    return diagnostics.models_compared(
        named(old, bool(old.code.given), "the reference"),
        None if change.rejected.model.value is None else retrained,
    )


def _harm(fault: Change) -> tuple[bool, float, int]:
    """A missing column stops any model, and one that rejects nobody has no cost to measure."""
    moves = []
    if fault.effect:
        cost, gap = fault.effect.cost.value, fault.effect.gap and fault.effect.gap.value
        moves = [np.inf if cost is None else abs(cost), abs(gap or 0.0)]
    return fault.kind == "missing-column", sum(moves), len(fault.members)


def _worded(change: Change) -> Finding:
    return Finding(**vars(change), message=sentence(change))


def _damaged_columns(changes: Sequence[Change], stack: Stack) -> set[str]:
    """Those in which most of the new cells are wrong."""
    wide = (c for c in changes if c.serious and len(c.members) > stack.is_new.sum() / 2)
    return {column for change in wide for column in change.columns} - {stack.config.label}


def _flagged_rows(
    comparison: BatchComparison,
    stack: Stack,
    dataset: Dataset,
    changes: Sequence[Change],
    runner: Runner,
) -> Iterator[Change]:
    """Old and new rows are scored together, so the reference shows how many flags are usual."""
    # After such a drift, most new cells would pass for forged ones.
    off_grid = {c.columns[0] for c in changes if c.kind in OFF_GRID and not c.serious}
    if off_grid := off_grid - {stack.config.label}:
        stack = stack.ignoring(sorted(off_grid))
        dataset = prepare(stack.table, stack.config).dataset
    places, config = stack.places(dataset), replace(stack.config, folds=FOLDS)
    origins, judged = stack.origins[places], stack.learnt[places]
    for change in changes:
        members = np.isin(origins, change.members)
        if change.serious and members.any() and not set(change.columns) <= set(config.ignore):
            judged &= ~members | _may_be_forgery(change, dataset.labels[members])
    if not judged.any():
        return
    old = at_most(np.flatnonzero(origins < 0), REFERENCE_ROWS, np.random.default_rng(config.seed))
    rows = np.concatenate([old, np.flatnonzero(judged)])
    both = dataset.take(rows)
    suspicion = score_suspicion(both, assign_folds(both, FOLDS, config.seed), config, runner)
    for kind, word in SIGNS.items():
        flagged = suspicion.flag & np.array([word in each for each in suspicion.kind])
        if found := comparison.excess_of(kind, origins[rows], flagged):
            yield found


def _may_be_forgery(change: Change, labels: Bools) -> bool:
    """Rows that are forged to move a boundary share one outcome. Damaged rows seldom do."""
    return change.kind in SUBTLE and max(labels.mean(), 1 - labels.mean()) > MOSTLY
