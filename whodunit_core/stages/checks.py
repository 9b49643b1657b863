"""The refits that check a ranked audit, each adding its findings to the result."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from whodunit_core.attribution.scores import Scores
from whodunit_core.choices import BASELINE
from whodunit_core.model.crossfit import CrossFit
from whodunit_core.presentation.caveats import worded
from whodunit_core.result import AuditResult
from whodunit_core.stages.groups import audit_remedies
from whodunit_core.stages.ranking import rank, score_tables
from whodunit_core.stages.schedule import Schedule, other_estimators
from whodunit_core.stages.starting_point import StartingPoint
from whodunit_core.verification.refitting import compare, measure_start
from whodunit_core.verification.removal import overlaps, removal_curves, top_of_each_fold
from whodunit_core.verification.row_groups import check_groups
from whodunit_core.verification.trust import measure_trust

FLAGS_SAW_ALL_ROWS = (
    "The flags were chosen with sight of every row, including those that measure the effect. "
    "Held-out labels stay as uploaded."
)
FOLDS_OWN_TOP = "Each fold removes the top of its own ranking, which never saw its held-out rows."
REFITS_ARE_PAIRED = (
    "Each refit is paired with a starting model of its own seed. A figure after a change is the "
    "headline figure plus the mean paired change, with an interval from the spread over folds."
)


def check_by_refitting(
    result: AuditResult,
    fit: CrossFit,
    start: StartingPoint,
    scores: Mapping[str, Scores],
    schedule: Schedule,
) -> Iterator[AuditResult]:
    """Yield a fuller result after each check."""
    others = rank(fit, schedule.begin("rank others"), start, other_estimators(fit.config))
    scores = {**scores, **others}
    result = _with_scores(result, others)

    runner = schedule.begin("curves")
    before = measure_start(fit, runner, start.figures, part=0.02)
    for curve in removal_curves(fit, runner, before, scores):
        result = _with(result, removal=(*result.summary.removal, *curve))
        yield result

    rankings = {name: each for name, each in scores.items() if name != BASELINE}
    result = _with(result, trust=tuple(measure_trust(fit, schedule.begin("trust"), rankings)))
    yield result

    runner = schedule.begin("suspects")
    flagged = result.rows["flag"].loc[fit.dataset.row_numbers].to_numpy()
    if flagged.any():
        note = FLAGS_SAW_ALL_ROWS
        if fit.config.flag_top is not None:
            flagged = top_of_each_fold(scores[fit.config.ranked_by], int(flagged.sum()))
            note = FOLDS_OWN_TOP
        effect = compare(fit, runner, before, flagged, notes=[note], part=0.3)
        result = _with(result, without_flagged=effect)
    yield _with(result, groups=tuple(check_groups(fit, runner, result.summary.groups)))


def with_remedies(
    result: AuditResult, fit: CrossFit, start: StartingPoint, schedule: Schedule
) -> AuditResult:
    runner = schedule.begin("remedies")
    return _with(result, remedies=audit_remedies(fit, runner, result, start.rounds))


def _with_scores(result: AuditResult, others: Mapping[str, Scores]) -> AuditResult:
    summary, usable = result.summary, result.dataset.row_numbers
    tables = {**result.scores, **score_tables(others, result.table, result.dataset)}
    ranks = {
        name: table["rank"].loc[usable].to_numpy(float, na_value=np.nan)
        for name, table in tables.items()
    }
    is_anchored = not summary.model_arrived_fitted
    notices = [text for each in others.values() for text in each.notices]
    return _with(
        replace(result, scores=tables),
        notices=tuple(
            dict.fromkeys((*summary.notices, *notices, *[REFITS_ARE_PAIRED] * is_anchored))
        ),
        convergence=(*summary.convergence, *(each.convergence for each in others.values())),
        overlap=tuple(overlaps(ranks)),
    )


def _with(result: AuditResult, **findings: Any) -> AuditResult:
    return replace(result, summary=worded(replace(result.summary, **findings)))
