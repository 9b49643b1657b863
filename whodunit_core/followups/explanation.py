"""Trace an explanation of the user's own to training rows."""

import threading
from dataclasses import dataclass
from functools import partial

import pandas as pd

from whodunit_core.arguments import checked
from whodunit_core.attribution.explanations import (
    Explanation,
    Psi,
    one_at_a_time,
    signed_difference,
    trace,
)
from whodunit_core.config import AuditConfig
from whodunit_core.figures import Convergence
from whodunit_core.model.crossfit import cross_fit
from whodunit_core.reading.cells import Table
from whodunit_core.reading.files import table_of
from whodunit_core.runtime import Compute, Progress, running
from whodunit_core.stages.ranking import by_input_row
from whodunit_core.table.preparation import prepare


@dataclass(frozen=True, eq=False)
class ExplanationTrace:
    scores: pd.DataFrame
    """`influence`, `influence_se` and `rank`, indexed by `whodunit_row`."""
    convergence: Convergence


@checked
def trace_explanation(
    data: pd.DataFrame | Table,
    config: AuditConfig,
    explain: Explanation,
    *,
    psi: Psi = signed_difference,
    compute: Compute | None = None,
    progress: Progress | None = None,
    cancel: threading.Event | None = None,
) -> ExplanationTrace:
    """Credit each row with Ψ(z after its gradient step, z before), where z = `explain(model)`.

    `explain` returns a number or an array, with NaN where it is undefined. It is called from
    several threads, once for each step. `config.orderings` and `config.passes` set the budget.
    """
    table, config = table_of(data), config.with_built_in_parts()
    with running(compute, progress, cancel) as runner:
        runner.stage("Fitting the models", until=0.05)
        fit = cross_fit(prepare(table, config).dataset, config, runner)
        runner.stage("Ranking the rows", until=1.0)
        scores = trace(fit, runner, partial(one_at_a_time, explain), psi)
    return ExplanationTrace(by_input_row(scores.pooled(), table, fit.dataset), scores.convergence)
