"""Whether a refit's change in the objective may be read as a gain."""

import numpy as np

from whodunit_core.figures import Refit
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
    caveat = fallen
    if not caveat and change.value is not None and change.value < 0:
        caveat = _lost_hard_cases(after, before) or _levelled_down(after, before)
    return Refit(after.figures(), change, collapsed=fallen is not None, caveat=caveat)


def collapse(after: Measurement, before: Measurement) -> str | None:
    """How the refitted model has stopped telling rows apart, if it has."""
    now, then = after.pooled, before.pooled
    for side, verb in (("all rejected", "accepts"), ("all accepted", "rejects")):
        if now[side] < COLLAPSED_SIDE * then[side]:
            return f"The refitted model has collapsed: it {verb} {1 - now[side]:.0%} of rows."
        judged = before.by_fold[side] * before.by_fold["all rows"] >= LEAST_FOLD_ROWS
        if (judged & (after.by_fold[side] < COLLAPSED_SIDE * before.by_fold[side])).any():
            return f"The refitted model has collapsed in some folds: there it {verb} nearly all."
    lead = then["auc"] - 0.5
    if lead > LEAST_LEAD and now["auc"] - 0.5 < COLLAPSED_SKILL * lead:
        return (
            f"The refitted model has collapsed: its AUC fell from {then['auc']:.2f} "
            f"to {now['auc']:.2f}."
        )
    if np.isnan(now["objective"]) and not np.isnan(then["objective"]):
        return "The refitted model has collapsed: too few rejected rows have a counterfactual."
    return None


def _lost_hard_cases(after: Measurement, before: Measurement) -> str | None:
    now, then = after.pooled, before.pooled
    is_gap = after.splits[0].config.traced.gap
    for key in ("0", "1") if is_gap else ("all",):
        if now[f"{key} stuck"] > then[f"{key} stuck"] + MORE_STUCK:
            return (
                f"The share of {'one group’s ' if is_gap else ''}rejected rows with no recourse "
                f"rose from {then[f'{key} stuck']:.0%} to {now[f'{key} stuck']:.0%}, so the figure "
                "may have fallen only because hard cases left it."
            )
    return None


def _levelled_down(after: Measurement, before: Measurement) -> str | None:
    now, then, objective = after.pooled, before.pooled, after.splits[0].config.traced
    narrowing = abs(then["objective"]) - abs(now["objective"])
    if not objective.gap or narrowing < LEAST_NARROWING * abs(then["objective"]):
        return None
    worse_off = "0" if then["objective"] > 0 else "1"
    cost = f"{worse_off} worst cost" if objective.worst else f"{worse_off} cost"
    if then[cost] - now[cost] < narrowing / 2:
        which = "highest" if objective.worst else "mean"
        return f"The gap narrowed mostly because the better-off group's {which} cost rose."
    return None
