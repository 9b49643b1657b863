"""The refits that check a ranked audit, each adding its findings to the result."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from whodunit_core.attribution.scores import Scores
from whodunit_core.choices import BASELINE
from whodunit_core.model.crossfit import CrossFit
from whodunit_core.result import AuditResult
from whodunit_core.stages.ranking import rank, score_tables
from whodunit_core.stages.schedule import Schedule, other_estimators
from whodunit_core.stages.starting_point import StartingPoint
from whodunit_core.verification.refitting import compare, measure_start
from whodunit_core.verification.removal import overlaps, removal_curves
from whodunit_core.verification.row_groups import check_groups
from whodunit_core.verification.trust import measure_trust

FLAGS_SAW_ALL_ROWS = (
    "The flags were chosen with sight of every row, including those that measure the effect. "
    "Held-out labels stay as uploaded."
)
REFITS_AVERAGE = (
    "Before-and-after figures average over every seed, with intervals from the spread over folds. "
    "They can start a little apart from the headline figures, which describe the first seed."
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
    before = measure_start(fit, runner, part=0.02)
    for curve in removal_curves(fit, runner, before, scores):
        result = _with(result, removal=(*result.summary.removal, *curve))
        yield result

    rankings = {name: each for name, each in scores.items() if name != BASELINE}
    result = _with(result, trust=tuple(measure_trust(fit, schedule.begin("trust"), rankings)))
    yield result

    runner = schedule.begin("suspects")
    flagged = result.rows["flag"].loc[fit.dataset.row_numbers].to_numpy()
    if flagged.any():
        effect = compare(fit, runner, before, flagged, notes=[FLAGS_SAW_ALL_ROWS], part=0.3)
        result = _with(result, without_flagged=effect)
    yield _with(result, groups=tuple(check_groups(fit, runner, result.summary.groups)))


def _with_scores(result: AuditResult, others: Mapping[str, Scores]) -> AuditResult:
    summary, usable = result.summary, result.dataset.row_numbers
    tables = {**result.scores, **score_tables(others, result.table, result.dataset)}
    ranks = {
        name: table["rank"].loc[usable].to_numpy(float, na_value=np.nan)
        for name, table in tables.items()
    }
    notices = [text for each in others.values() for text in each.notices]
    return _with(
        replace(result, scores=tables),
        notices=tuple(dict.fromkeys((*summary.notices, *notices, REFITS_AVERAGE))),
        convergence=(*summary.convergence, *(each.convergence for each in others.values())),
        overlap=tuple(overlaps(ranks)),
    )


def _with(result: AuditResult, **findings: Any) -> AuditResult:
    return replace(result, summary=replace(result.summary, **findings))
