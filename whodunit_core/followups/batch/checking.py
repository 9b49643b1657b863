"""The gate for a pipeline: what is wrong with a new batch, and what that does to recourse."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from whodunit_core.arguments import checked
from whodunit_core.changes import BatchCheck, Change, Finding
from whodunit_core.config import OWN, AuditConfig
from whodunit_core.errors import InputError
from whodunit_core.followups.batch.flagged import flagged_rows, unsound_columns
from whodunit_core.followups.batch.stack import Stack
from whodunit_core.model.own import Generator
from whodunit_core.presentation.changes import sentence, whose_effects
from whodunit_core.reading.cells import Table
from whodunit_core.reading.files import table_of
from whodunit_core.runtime import Compute, Progress, Runner, running
from whodunit_core.stages.intake import take_in
from whodunit_core.suspicion.changes.comparison import Comparer
from whodunit_core.table.preparation import prepare
from whodunit_core.verification.batch_effects import training_effects

MOST_PRICED = 8
FEW_ROWS = 100
MANY_REPEATED = 0.1


@checked
def check(
    new: pd.DataFrame | Table,
    reference: pd.DataFrame | Table,
    config: AuditConfig,
    *,
    model: Any = None,
    generator: Generator | None = None,
    compute: Compute | None = None,
    progress: Progress | None = None,
    cancel: threading.Event | None = None,
) -> BatchCheck:
    """Name what changed between a trusted `reference` and a `new` batch. See `docs/check.md`.

    >>> from sklearn.datasets import load_diabetes
    >>> patients = load_diabetes(as_frame=True, scaled=False).frame
    >>> batch = patients[300:].assign(age=patients["age"] * 12)
    >>> found = check(batch, patients[:300], AuditConfig(label="target", favourable="<150"))
    >>> [(each.kind, each.columns, each.size) for each in found.findings]
    [('unit', ('age',), 12.0)]
    """
    batch, trusted = table_of(new), table_of(reference)
    notices = [f"{table.name}: {each}" for table in (batch, trusted) for each in table.notices]
    if min(len(batch.cells), len(trusted.cells)) < FEW_ROWS:
        notices.append(f"With fewer than {FEW_ROWS} rows on a side, only stark faults can be seen.")
    with running(compute, progress, cancel) as runner:
        runner.stage("Comparing the columns", until=0.25)
        comparer = Comparer(batch, trusted, config)
        changes = comparer.changes()
        stack = Stack.of(batch, trusted, config)
        changes += _repeats(stack)
        try:
            runner.stage("Looking for forged rows", until=0.75)
            sound = stack.ignoring(unsound_columns(changes, stack))
            dataset = prepare(sound.table, sound.config).dataset
            changes += list(flagged_rows(comparer, sound, dataset, changes, runner))
        except InputError as error:
            if not changes:
                raise
            notices.append(f"Forged rows were not looked for. {error}")
        faults = [change for change in changes if change.serious]
        try:
            runner.stage("Refitting with each finding's rows", until=1.0)
            faults = _priced(faults, stack, model, generator, runner)
            if any(fault.effect for fault in faults):
                unnamed = model is not None and not config.has_own_model
                notices.append(whose_effects(OWN if unnamed else config.model))
        except InputError as error:
            notices.append(f"The findings' effects were not measured. {error}")
        runner.stage("Done", until=1.0)
    return BatchCheck(
        findings=tuple(map(_worded, sorted(faults, key=_harm, reverse=True))),
        notes=tuple(_worded(change) for change in changes if not change.serious),
        notices=tuple(notices),
        rows=len(batch.cells),
        reference_rows=len(trusted.cells),
    )


def _repeats(stack: Stack) -> list[Change]:
    share, usual = float(stack.repeated.mean()), stack.reference_repeats
    if share < MANY_REPEATED + 2 * usual:
        return []
    return [Change(kind="repeats-reference", columns=(), serious=False, observed=share)]


def _priced(
    faults: Sequence[Change], stack: Stack, model: Any, generator: Generator | None, runner: Runner
) -> list[Change]:
    """The faults, the largest of them with their effects."""
    faults = sorted(faults, key=lambda fault: -len(fault.members))
    priced = [fault for fault in faults[:MOST_PRICED] if fault.members]
    if not priced:
        return faults
    prepared, own = take_in(stack.table, stack.config, model, generator)
    origins = stack.origins_of(prepared.dataset)
    sound = ~np.isin(origins, np.concatenate([fault.members for fault in faults]))
    suspects = [np.isin(origins, fault.members) for fault in priced]
    effects = training_effects(prepared.dataset, sound, suspects, prepared.config, own, runner)
    measured = (
        replace(fault, effect=effect) if rows.any() else fault
        for fault, effect, rows in zip(priced, effects, suspects, strict=True)
    )
    return [*measured, *faults[len(priced) :]]


def _harm(fault: Change) -> tuple[bool, float, int]:
    """A missing column stops any model, and one that rejects nobody has no cost to measure."""
    moves = []
    if fault.effect:
        cost, gap = fault.effect.cost.value, fault.effect.gap and fault.effect.gap.value
        moves = [np.inf if cost is None else abs(cost), abs(gap or 0.0)]
    return fault.kind == "missing-column", sum(moves), len(fault.members)


def _worded(change: Change) -> Finding:
    return Finding(**vars(change), message=sentence(change))
