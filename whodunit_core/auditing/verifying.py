"""The refits that check a ranked audit, each adding its findings to the result."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from whodunit_core.attribution.row_scores import RowScores
from whodunit_core.auditing.assembly import rank, score_tables
from whodunit_core.auditing.schedule import Schedule, other_estimators
from whodunit_core.auditing.starting_point import StartingPoint
from whodunit_core.model.crossfit import CrossFit
from whodunit_core.records import diagnostics
from whodunit_core.records.choices import BASELINE
from whodunit_core.result import AuditResult
from whodunit_core.verification.refitting import compare, measure_start
from whodunit_core.verification.removal import (
    measure_survival,
    measure_trust,
    overlaps,
    random_refits,
    removal_curves,
    top_of_each_fold,
)
from whodunit_core.verification.subgroup_refits import price


def check_by_refitting(
    result: AuditResult,
    fit: CrossFit,
    start: StartingPoint,
    scores: Mapping[str, RowScores],
    schedule: Schedule,
) -> Iterator[AuditResult]:
    """Yield a fuller result after each check."""
    others = rank(fit, schedule.begin("rank others"), start, other_estimators(fit.config))
    scores = {**scores, **others}
    result = _with_scores(result, others)

    runner = schedule.begin("curves")
    before = measure_start(fit, runner, start.summary.baseline, part=0.02)
    for curve in removal_curves(fit, runner, before, scores):
        result = result.with_findings(removal=(*result.summary.removal, *curve))
        yield result

    rankings = {name: each for name, each in scores.items() if name != BASELINE}
    refits = random_refits(fit, schedule.begin("trust"), start.recourses)
    result = result.with_findings(
        trust=tuple(measure_trust(fit, refits, rankings)),
        plan_survival=tuple(measure_survival(fit, refits)),
    )
    yield result

    runner = schedule.begin("suspects")
    flagged = result.rows["flag"].loc[fit.dataset.row_numbers].to_numpy()
    if flagged.any():
        note = diagnostics.flags_saw_all_rows()
        if fit.config.flag_top is not None:
            flagged = top_of_each_fold(scores[fit.config.ranked_by], int(flagged.sum()))
            note = diagnostics.top_of_own_fold()
        effect = compare(fit, runner, before, flagged, notes=[note], part=0.3)
        result = result.with_findings(without_flagged=effect)
    culprits, groups = price(fit, runner, before, result.summary.culprits, result.summary.groups)
    yield result.with_findings(culprits=culprits, groups=groups)


def _with_scores(result: AuditResult, others: Mapping[str, RowScores]) -> AuditResult:
    summary, usable = result.summary, result.dataset.row_numbers
    tables = {**result.scores, **score_tables(others, result.table, result.dataset)}
    ranks = {
        name: table["rank"].loc[usable].to_numpy(float, na_value=np.nan)
        for name, table in tables.items()
    }
    notices = [notice for each in others.values() for notice in each.notices]
    if not summary.model_arrived_fitted:
        notices.append(diagnostics.refits_are_paired())
    return replace(result, scores=tables, summary=summary.with_diagnostics(notices)).with_findings(
        convergence=(*summary.convergence, *(each.convergence for each in others.values())),
        overlap=tuple(overlaps(ranks)),
    )
