"""What a clean result is worth: plant known faults in a copy of the table, and count the catch."""

import threading

import numpy as np
import pandas as pd
from scipy.stats import binomtest
from sklearn.metrics import average_precision_score

from whodunit_core.arguments import checked
from whodunit_core.config import AuditConfig
from whodunit_core.figures import DrillOutcome, Estimate
from whodunit_core.model.folds import assign_folds
from whodunit_core.reading.cells import Table
from whodunit_core.reading.files import table_of
from whodunit_core.recourse.survey import survey_recourse
from whodunit_core.runtime import Compute, Progress, Runner, running
from whodunit_core.suspicion.cells import with_both_labels
from whodunit_core.suspicion.drill.faults import FAULTS, Damage, NotPlantableError
from whodunit_core.suspicion.rows.scoring import score_suspicion
from whodunit_core.table.preparation import prepare

MOST_ROWS = 20_000
PREPARING = 0.1
"""The share of the progress bar that passes before the first fault."""


@checked
def drill(
    data: pd.DataFrame | Table,
    config: AuditConfig,
    *,
    compute: Compute | None = None,
    progress: Progress | None = None,
    cancel: threading.Event | None = None,
) -> tuple[DrillOutcome, ...]:
    """Plant each kind of fault in turn, and count the planted rows among the suggested flags.

    Suspicion is scored as an audit with `config` would score it. A table of more than 20,000 rows
    is sampled down to that many, and each description then says so. `data` is not changed.
    """
    table = table_of(data)
    with running(compute, progress, cancel) as runner:
        runner.stage("Finding counterfactuals to poison", until=PREPARING)
        whole, rng = prepare(table, config).dataset, np.random.default_rng(config.seed)
        dataset = whole.take(with_both_labels(np.arange(len(whole)), whole.labels, MOST_ROWS, rng))
        sample = f", in a sample of {len(dataset):,} rows" if len(dataset) < len(whole) else ""
        survey = survey_recourse(dataset, config)

        outcomes = []
        for number, (name, fault) in enumerate(FAULTS.items(), start=1):
            runner.stage(fault.description, PREPARING + (1 - PREPARING) * number / len(FAULTS))
            try:
                damage = fault.plant(dataset, survey, np.random.default_rng([config.seed, number]))
            except NotPlantableError as why:
                outcomes.append(_skipped(name, fault.description, str(why)))
            else:
                outcomes.append(_catch(name, fault.description + sample, damage, config, runner))
        runner.stage("Done", until=1.0)
    return tuple(outcomes)


def _catch(
    name: str, description: str, damage: Damage, config: AuditConfig, runner: Runner
) -> DrillOutcome:
    folds = assign_folds(damage.dataset, config.folds, config.seed)
    suspicion = score_suspicion(damage.dataset, folds, config, runner)
    planted, flagged = int(damage.planted.sum()), int(suspicion.flag.sum())
    caught = int((damage.planted & suspicion.flag).sum())
    return DrillOutcome(
        fault=name,
        description=description,
        planted=planted,
        caught=caught,
        flagged=flagged,
        recall=_share(caught, planted),
        precision=_share(caught, flagged),
        average_precision=float(average_precision_score(damage.planted, suspicion.score)),
    )


def _skipped(name: str, description: str, why: str) -> DrillOutcome:
    return DrillOutcome(name, description, 0, 0, 0, Estimate(), Estimate(), None, skipped=why)


def _share(hits: int, rows: int) -> Estimate:
    if not rows:
        return Estimate()
    low, high = binomtest(hits, rows).proportion_ci(method="wilson")
    return Estimate(hits / rows, float(low), float(high))
