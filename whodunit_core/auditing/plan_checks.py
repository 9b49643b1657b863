"""Whether plans ask for too much, and whom a limit on their size leaves with none."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from whodunit_core.model.crossfit import CrossFit
from whodunit_core.records import diagnostics
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.diagnostics import Diagnostic
from whodunit_core.records.wording import show_number
from whodunit_core.recourse.methods import Recourse, reported_recourse

MANY_PLANS = 0.1
FEW_PLANS = 10
MANY_VALUES = 20
"""A column with fewer is a count or a scale, on which 1 to 2 is no feat."""
OFFERED_SHARE = 0.2


def plan_warnings(fit: CrossFit, rows: Ints, recourse: Recourse) -> Iterator[Diagnostic]:
    """`recourse` is for the dataset's `rows`, each by the model that held it out."""
    dataset, found = fit.dataset, recourse.found
    rules = {name: fit.config.rule_for(name) for name in dataset.schema.names}
    limited = tuple(name for name, rule in rules.items() if rule.max_change is not None)
    if limited and (stuck := _stopped_by_limits(fit, rows[recourse.rejected & ~found])).size:
        rejected, members = rows[recourse.rejected], dataset.members
        groups = tuple(
            (name, int((members[stuck] == group).sum()), int((members[rejected] == group).sum()))
            for group, name in enumerate(dataset.protected.names if dataset.protected else ())
        )
        yield diagnostics.limits_leave_no_plan(limited, len(stuck), len(rejected), groups)
    for j, feature in enumerate(dataset.features):
        amounts = dataset.amounts[:, j]
        known = amounts[~np.isnan(amounts)]
        if feature.is_category or feature.name in limited or len(np.unique(known)) < MANY_VALUES:
            continue
        asked = too_much(known, amounts[rows[found]], recourse.values[found, j]).sum()
        if asked >= max(FEW_PLANS, MANY_PLANS * found.sum()):
            yield diagnostics.plans_ask_too_much(feature.name, asked / found.sum(), _offer(known))


def too_much(known: Floats, before: Floats, after: Floats) -> Bools:
    """Steps that span the column's middle 90%, and double a value or pass 99% of the rows."""
    lowest, highest = np.quantile(known, [0.01, 0.99])
    doubles = (before > 0) & (after >= 2 * before)
    passes = (after > np.maximum(before, highest)) | (after < np.minimum(before, lowest))
    return (doubles | passes) & (np.abs(after - before) > _span(known, 0.9))


def _span(known: Floats, share: float) -> float:
    return float(np.ptp(np.quantile(known, [(1 - share) / 2, (1 + share) / 2])) or known.std())


def _offer(known: Floats) -> str:
    """A share means little where most hold 0, or where 0 is far off, as for a credit score."""
    if np.quantile(known, 0.25) > 0 and OFFERED_SHARE * np.median(known) < _span(known, 0.5):
        return f"{OFFERED_SHARE:.0%}"
    return show_number(float(f"{_span(known, 0.5) / 2:.1g}"))


def _stopped_by_limits(fit: CrossFit, stuck: Ints) -> Ints:
    config = fit.config.without_max_change()
    freed = replace(fit, splits=[replace(split, config=config) for split in fit.splits])
    helped = np.zeros(len(stuck), bool)
    for fold in np.unique(fit.folds[stuck]).tolist():
        own = fit.folds[stuck] == fold
        helped[own] = reported_recourse(freed, fold, fit.dataset.take(stuck[own])).found
    return stuck[helped]
