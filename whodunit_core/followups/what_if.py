"""What a reviewer's decisions would do to the model."""

import threading
from collections.abc import Sequence

import numpy as np

from whodunit_core.arguments import checked
from whodunit_core.errors import InputError
from whodunit_core.figures import Comparison
from whodunit_core.model.crossfit import cross_fit
from whodunit_core.presentation.caveats import worded
from whodunit_core.result import AuditResult
from whodunit_core.runtime import Compute, Progress, running
from whodunit_core.verification.refitting import compare, measure_start

SAW_ALL_ROWS = (
    "The decisions were chosen with sight of every row, including those that measure them, so a "
    "gain may be overstated. Held-out labels stay as uploaded."
)


@checked
def what_if(
    result: AuditResult,
    *,
    remove: Sequence[int] = (),
    relabel: Sequence[int] = (),
    compute: Compute | None = None,
    progress: Progress | None = None,
    cancel: threading.Event | None = None,
) -> Comparison:
    """Refit with some rows removed and some given the other outcome, by `whodunit_row`.

    The control does the same to random rows with the same labels.
    """
    if unknown := {*remove, *relabel}.difference(result.rows.index):
        raise InputError(f"The table has no row {min(unknown)}.")
    if both := set(remove) & set(relabel):
        raise InputError(f"Row {min(both)} cannot be both removed and relabelled.")
    with running(compute, progress, cancel) as runner:
        runner.stage("Fitting the models", until=0.4)
        numbers = result.dataset.row_numbers
        removed, relabelled = np.isin(numbers, remove), np.isin(numbers, relabel)
        if not (changed := removed | relabelled).any():
            raise InputError("Remove or relabel at least one row that the model was fitted on.")
        fit = cross_fit(result.dataset, result.config, runner, result.own)
        before, notes = measure_start(fit, runner, result.summary.baseline), [SAW_ALL_ROWS]
        sampled = np.unique(np.concatenate([split.train_rows for split in fit.splits]))
        if len(sampled) < len(numbers):
            notes.append(
                f"The models are fitted on samples of the table, which hold "
                f"{changed[sampled].sum():,} of the {changed.sum():,} changed rows."
            )
        runner.stage("Refitting with the decisions", until=1.0)
        return worded(compare(fit, runner, before, removed, relabelled, notes=notes))
