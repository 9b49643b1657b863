"""Whether a refit's change in the objective may be read as a gain."""

import numpy as np

from whodunit_core.records import diagnostics
from whodunit_core.records.diagnostics import Diagnostic
from whodunit_core.records.findings import Refit
from whodunit_core.recourse.objectives import objective_named
from whodunit_core.verification.measurement import Measurement

COLLAPSED_SIDE = 0.25
"""A model has collapsed when its rejections, or its acceptances, fall to this share."""
COLLAPSED_SKILL = 0.5
"""... or when it keeps only this share of its AUC's lead over chance."""
LEAST_LEAD = 0.05
LEAST_FOLD_ROWS = 10
MORE_STUCK = 0.02
LEAST_NARROWING = 0.1


def judge(after: Measurement, before: Measurement) -> Refit:
    change, fallen = after.size_over(before), collapse(after, before)
    doubt = fallen
    if not doubt and change.value is not None and change.value < 0:
        doubt = _lost_hard_cases(after, before) or _levelled_down(after, before)
    caveat = str(doubt) if doubt else None
    return Refit(after.figures(), change, collapsed=fallen is not None, caveat=caveat, doubt=doubt)


def collapse(after: Measurement, before: Measurement) -> Diagnostic | None:
    """How the refitted model has stopped telling rows apart, if it has."""
    for accepts, now, then in (
        (True, after.everyone.rejected, before.everyone.rejected),
        (False, after.everyone.accepted, before.everyone.accepted),
    ):
        if now.pooled < COLLAPSED_SIDE * then.pooled:
            return diagnostics.one_sided(accepts, 1 - now.pooled)
        judged = then.by_fold * before.everyone.rows.by_fold >= LEAST_FOLD_ROWS
        if (judged & (now.by_fold < COLLAPSED_SIDE * then.by_fold)).any():
            return diagnostics.one_sided(accepts, None)
    lead = before.auc.pooled - 0.5
    if lead > LEAST_LEAD and after.auc.pooled - 0.5 < COLLAPSED_SKILL * lead:
        return diagnostics.skill_lost(before.auc.pooled, after.auc.pooled)
    if np.isnan(after.objective.pooled) and not np.isnan(before.objective.pooled):
        return diagnostics.too_few_plans()
    return None


def _lost_hard_cases(after: Measurement, before: Measurement) -> Diagnostic | None:
    is_gap = after.splits[0].config.objective_term.gap
    by_side = zip(after.sides, before.sides, strict=True)
    for now, then in by_side if is_gap else [(after.everyone, before.everyone)]:
        if now.stuck.pooled > then.stuck.pooled + MORE_STUCK:
            return diagnostics.hard_cases_left(then.stuck.pooled, now.stuck.pooled, is_gap)
    return None


def _levelled_down(after: Measurement, before: Measurement) -> Diagnostic | None:
    objective, gap = objective_named(after.splits[0].config.objective), before.objective.pooled
    narrowing = abs(gap) - abs(after.objective.pooled)
    if not objective.gap or narrowing < LEAST_NARROWING * abs(gap):
        return None
    worse_off = [each.sides[0 if gap > 0 else 1] for each in (before, after)]
    then, now = (side.worst_cost if objective.worst else side.cost for side in worse_off)
    if then.pooled - now.pooled < narrowing / 2:
        return diagnostics.levelled_down(objective.worst)
    return None
