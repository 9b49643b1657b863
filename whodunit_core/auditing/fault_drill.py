"""What a clean result is worth: plant known faults in a copy of the table, and count the catch."""

import threading
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from whodunit_core.model.folds import assign_folds
from whodunit_core.model.user_code import Generator, UserCode, take_in
from whodunit_core.reading.cells import Table
from whodunit_core.reading.files import table_of
from whodunit_core.records.arguments import checked
from whodunit_core.records.arrays import Bools
from whodunit_core.records.estimates import Estimate
from whodunit_core.records.findings import DrillOutcome
from whodunit_core.records.settings import AuditConfig
from whodunit_core.recourse.survey import survey_recourse
from whodunit_core.runtime import Compute, Progress, Runner, running
from whodunit_core.suspicion.design import with_both_labels
from whodunit_core.suspicion.planting import FAULTS, Damage, NotPlantableError
from whodunit_core.suspicion.scoring import Suspicion, score_suspicion
from whodunit_core.table.dataset import Dataset
from whodunit_core.uncertainty.intervals import wilson
from whodunit_core.verification.refitting import rise_in_cost

MOST_ROWS = 20_000
PREPARING = 0.1
"""The share of the progress bar that passes before the first fault."""


@checked
def drill(
    data: pd.DataFrame | Table,
    config: AuditConfig,
    *,
    model: Any = None,
    generator: Generator | None = None,
    compute: Compute | None = None,
    progress: Progress | None = None,
    cancel: threading.Event | None = None,
) -> tuple[DrillOutcome, ...]:
    """Plant each kind of fault in turn, and count the planted rows among the suggested flags.

    Suspicion is scored as an audit with `config` would score it. Rows that it flags in the
    undamaged table are left out of every count. A table of more than 20,000 rows is sampled down
    to that many, and each description then says so. `data` is not changed.

    `model` and `generator` are as for `audit`: poison is aimed at that model, and its clones
    measure the rise in cost. If `config` names one that is not passed, a default stands in, and
    each description says that too.
    """
    table = table_of(data)
    with running(compute, progress, cancel) as runner:
        runner.stage("Finding counterfactuals to poison", until=PREPARING)
        prepared, own = take_in(table, config.with_built_in_parts(), model, generator)
        lacking, config = own.missing(config), prepared.config
        whole, rng = prepared.dataset, np.random.default_rng(config.seed)
        dataset = whole.take(with_both_labels(np.arange(len(whole)), whole.labels, MOST_ROWS, rng))
        how = f", in a sample of {len(dataset):,} rows" if len(dataset) < len(whole) else ""
        how += f", with a default in place of your {lacking}" if lacking else ""
        survey = survey_recourse(dataset, config, own)
        before = _suspicion(dataset, config, runner).flag

        outcomes = []
        for number, (name, fault) in enumerate(FAULTS.items(), start=1):
            runner.stage(fault.description, PREPARING + (1 - PREPARING) * number / len(FAULTS))
            try:
                damage = fault.plant(dataset, survey, np.random.default_rng([config.seed, number]))
            except NotPlantableError as why:
                outcomes.append(_skipped(name, fault.description, str(why)))
            else:
                description = fault.description + how
                outcomes.append(_catch(name, description, damage, before, config, own, runner))
        runner.stage("Done", until=1.0)
    return tuple(outcomes)


def _suspicion(dataset: Dataset, config: AuditConfig, runner: Runner) -> Suspicion:
    with runner.part(0.5):
        return score_suspicion(
            dataset, assign_folds(dataset, config.folds, config.seed), config, runner
        )


def _catch(
    name: str,
    description: str,
    damage: Damage,
    before: Bools,
    config: AuditConfig,
    own: UserCode,
    runner: Runner,
) -> DrillOutcome:
    """`before` holds the undamaged table's flags."""
    added = np.arange(len(damage.dataset)) >= len(before)
    counted = ~np.pad(before, (0, added.sum()))
    planted = damage.planted[counted]
    if not planted.any():
        return _skipped(name, description, "Every row that it changed was flagged already.")
    suspicion = _suspicion(damage.dataset, config, runner)
    flagged = suspicion.flag[counted]
    caught = int((planted & flagged).sum())
    return DrillOutcome(
        fault=name,
        description=description,
        planted=int(planted.sum()),
        caught=caught,
        flagged=int(flagged.sum()),
        recall=_share(caught, planted.sum()),
        precision=_share(caught, flagged.sum()),
        average_precision=float(average_precision_score(planted, suspicion.score[counted])),
        flagged_before=int(before.sum()),
        cost_rise=rise_in_cost(damage.dataset, added, config, runner, own) if added.any() else None,
    )


def _skipped(name: str, description: str, why: str) -> DrillOutcome:
    return DrillOutcome(name, description, 0, 0, 0, Estimate(), Estimate(), None, skipped=why)


def _share(hits: int, rows: int) -> Estimate:
    return wilson(hits / rows, rows) if rows else Estimate()
