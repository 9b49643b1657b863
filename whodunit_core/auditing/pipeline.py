"""The audit: a table and a question in, scores and checked findings out."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from whodunit_core.attribution.estimators import estimator_named
from whodunit_core.auditing.assembly import assemble, rank
from whodunit_core.auditing.data_checks import obstacles
from whodunit_core.auditing.notebook import Audit, as_audit
from whodunit_core.auditing.remedies import check_remedies, with_remedies
from whodunit_core.auditing.schedule import READING_SHARE, Schedule
from whodunit_core.auditing.starting_point import starting_point
from whodunit_core.auditing.verifying import check_by_refitting
from whodunit_core.model.crossfit import cross_fit
from whodunit_core.model.user_code import Generator, take_in
from whodunit_core.reading.cells import Table
from whodunit_core.reading.files import table_of
from whodunit_core.records.arguments import checked
from whodunit_core.records.choices import BASELINE, METHODS
from whodunit_core.records.settings import AuditConfig
from whodunit_core.recourse.methods import method_named
from whodunit_core.recourse.problem import Problem
from whodunit_core.runtime import Compute, Progress, Runner, running
from whodunit_core.suspicion.scoring import score_suspicion
from whodunit_core.table.preparation import prepare


@checked
def audit(
    data: pd.DataFrame | Table,
    config: AuditConfig,
    *,
    model: Any = None,
    generator: Generator | None = None,
    compute: Compute | None = None,
    progress: Progress | None = None,
    cancel: threading.Event | None = None,
    on_update: Callable[[Audit], None] | None = None,
    on_obstacle: Callable[[str], None] | None = None,
) -> Audit:
    """Score every row for influence and suspicion, and check the ranking by refitting.

    `model` is a scikit-learn classifier or pipeline, fitted or not, or the path of a model file.
    `generator` is a source of plans; `docs/own-models.md` describes both.
    `on_update` receives the result as soon as the rows are ranked, and again as each check ends.
    `on_obstacle` hears, before any model is fitted, of each reason why there can be no answer.
    Raises `InputError` for a table or setting that cannot be used, and `CancelledError` soon
    after `cancel` is set.

    >>> from sklearn.datasets import load_diabetes
    >>> patients = load_diabetes(as_frame=True, scaled=False).frame
    >>> result = audit(patients, AuditConfig(label="target", favourable=("<150",), verify=False))
    >>> list(result.influence.columns)
    ['influence', 'influence_se', 'rank']
    """
    table = table_of(data)
    publish = on_update or (lambda _result: None)
    with running(compute, progress, cancel) as runner:
        runner.stage("Reading the columns", until=READING_SHARE)
        prepared, own = take_in(table, config, model, generator, report=runner.report)
        config = prepared.config
        if on_obstacle:
            for obstacle in obstacles(table, prepared):
                on_obstacle(str(obstacle))
        check_remedies(prepared.dataset, config.try_without, config.try_acceptance_rates)
        schedule = Schedule(runner, table.cells.shape, config, compute, own)
        fit = cross_fit(prepared.dataset, config, schedule.begin("fit"), own)
        start = starting_point(fit, runner)
        scores = rank(fit, schedule.begin("rank"), start, [config.ranked_by])
        suspicion = score_suspicion(fit.dataset, fit.folds, config, schedule.begin("suspect"))
        schedule.begin("describe")
        result = assemble(table, prepared, own, fit, start, scores, suspicion)
        publish(as_audit(result))
        if config.verify:
            for result in check_by_refitting(result, fit, start, scores, schedule):  # noqa: B020
                publish(as_audit(result))
        result = with_remedies(result, fit, start, schedule.begin("remedies"))
        runner.stage("Done", until=1.0)
    return as_audit(result)


def warm_up() -> None:
    """Compile the kernels, or load them from the cache, so that no audit has to wait for it."""
    points = np.random.default_rng(0).normal(size=(60, 2))
    table = table_of(pd.DataFrame({"a": points[:, 0], "b": points[:, 1], "y": points[:, 0] > 0}))
    with running():
        for scoring in ("exact", "first-order"):
            config = AuditConfig(
                label="y",
                favourable=("True",),
                effort="quick",
                folds=3,
                orderings=2,
                scoring=scoring,
            )
            fit = cross_fit(prepare(table, config).dataset, config, Runner())
            for method in map(method_named, METHODS):
                method.recourse(Problem.of(fit.splits[0], fit.reported(0)), fit.dataset.values)
            estimator_named(BASELINE).score(fit, Runner())
        fit.splits[0].refit(np.ones((1, len(fit.splits[0].train))), near=fit.models[0][0])
        score_suspicion(fit.dataset, fit.folds, config, Runner())
        trees = cross_fit(fit.dataset, replace(config, model="boosted"), Runner())
        estimator_named("influence").score(trees, Runner())
