"""The models before anything is removed: their figures, their plans, and reasons to doubt them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from whodunit_core.auditing.own_model import own_model_warnings, with_held_out_accuracy
from whodunit_core.auditing.plan_checks import plan_warnings
from whodunit_core.fairness.cohorts import Repeat, Repeats, headline, run_repeats
from whodunit_core.fairness.standings import compare_rejections, count_comparisons
from whodunit_core.model.crossfit import CrossFit
from whodunit_core.model.folds import fold_notice
from whodunit_core.records import diagnostics
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.diagnostics import Diagnostic
from whodunit_core.records.estimates import Estimate, Importance
from whodunit_core.recourse.methods import Recourse, reported_recourse
from whodunit_core.recourse.objectives import objective_named
from whodunit_core.recourse.space import Space
from whodunit_core.recourse.typical import typical_plan
from whodunit_core.result import Summary
from whodunit_core.runtime import Runner
from whodunit_core.table.dataset import Dataset
from whodunit_core.uncertainty.intervals import LEVEL, around
from whodunit_core.verification.measurement import Measurement, Observation

WEAK_AUC = 0.65
CHANCE_AUC = 0.55
NEARLY_PERFECT_AUC = 0.99
MANY_STUCK = 0.05
RATE_MISSED = 0.07


@dataclass(frozen=True, eq=False)
class StartingPoint:
    summary: Summary
    """What the models alone show. Later stages add to it."""
    accepted: Bools
    """For every usable row, by the model that held it out."""
    counterfactuals: pd.DataFrame
    repeats: Repeats
    on_accuracy: Sequence[Diagnostic] = ()
    """Whose the held-out figures are, or why there are none."""
    on_plans: Sequence[Diagnostic] = ()
    recourses: Sequence[Recourse] = ()
    """By fold, for its held-out rows."""


def starting_point(fit: CrossFit, runner: Runner) -> StartingPoint:
    dataset, config = fit.dataset, fit.config
    recourses, accepted_by_fold, importances = zip(
        *runner.map(_examine, fit, range(len(fit.splits)), part=0.3), strict=True
    )
    accepted = np.empty(len(dataset), bool)
    for fold, verdicts in enumerate(accepted_by_fold):
        accepted[fit.folds == fold] = verdicts
    rows = np.concatenate([split.held_out_rows for split in fit.splits])
    recourse = Recourse.joined(recourses)
    observed = [[Observation(part.margins, part.cost)] for part in recourses]
    each = [Repeat.of(fit.splits, [fit.reported(split.fold) for split in fit.splits], recourses)]
    if dataset.protected and fit.given is None:
        each += run_repeats(fit, runner, skip=1)
    repeats, shown = Repeats.of(fit, each), Measurement.of(fit.splits, observed).figures()
    comparisons = count_comparisons(dataset)
    stated = headline(shown, repeats, objective_named(config.objective), comparisons)
    figures, on_accuracy = with_held_out_accuracy(fit, stated.figures)
    summary = Summary(
        usable_rows=len(dataset),
        features=dataset.schema.columns,
        outcome_names=dataset.outcome_names,
        model_arrived_fitted=fit.given is not None,
        baseline=figures,
        gap=stated.gap,
        other_gap=stated.other_gap,
        acceptance_ratio=stated.acceptance_ratio,
        verdict_level=1 - LEVEL / comparisons if dataset.protected else None,
        importance=_ranked_importance(dataset, np.array(importances)),
        rejections=compare_rejections(dataset, repeats),
        typical_plan=typical_plan(
            dataset.schema,
            dataset.values[rows[recourse.found]],
            recourse.values[recourse.found],
            Space.of(dataset, fit.splits[0].encoder, config).units,
        ),
    )
    plans = counterfactual_table(dataset, rows, recourse)
    on_plans = tuple(plan_warnings(fit, rows, recourse))
    return StartingPoint(summary, accepted, plans, repeats, on_accuracy, on_plans, recourses)


def counterfactual_table(dataset: Dataset, rows: Ints, recourse: Recourse) -> pd.DataFrame:
    """The rejected rows in input order. One without a counterfactual has blank cells."""
    shown = np.flatnonzero(recourse.rejected)
    shown = shown[np.argsort(rows[shown])]
    values = np.where(recourse.found[shown, None], recourse.values[shown], np.nan)
    columns = {
        "whodunit_row": dataset.row_numbers[rows[shown]],
        "whodunit_found": recourse.found[shown],
        "whodunit_cost": recourse.cost[shown],
    }
    return pd.concat([pd.DataFrame(columns), dataset.schema.texts(values)], axis=1)


def _examine(fit: CrossFit, fold: int) -> tuple[Recourse, Bools, Floats]:
    split, model = fit.splits[fold], fit.reported(fold)
    recourse = reported_recourse(fit, fold, split.held_out)
    accepted = fit.reported_margins(fold, fit.dataset.take(np.flatnonzero(fit.folds == fold))) > 0
    return recourse, accepted, model.importance(split.held_out.values)


def _ranked_importance(dataset: Dataset, by_fold: Floats) -> tuple[Importance, ...]:
    shares = by_fold.mean(0)
    return tuple(
        Importance(dataset.features[j].name, around(shares[j], by_fold[:, j], least=0, most=1))
        for j in np.argsort(-shares, kind="stable")
    )


def model_warnings(fit: CrossFit, start: StartingPoint) -> Iterator[Diagnostic]:
    figures, gap = start.summary.baseline, start.summary.gap
    yield from start.on_accuracy
    if diagnostics.refits_change_nothing() not in start.on_accuracy:
        yield from _strength_warnings(figures.auc, held_out=fit.config.score is None)
    if not figures.rejected_rows:
        yield diagnostics.no_rejections()
    elif figures.no_recourse_rows > MANY_STUCK * figures.rejected_rows:
        yield diagnostics.many_without_recourse(figures.no_recourse_rows, figures.rejected_rows)
    yield from start.on_plans if fit.config.objective_term.is_cost else ()
    if gap and gap.reason:
        yield diagnostics.plain_warning(gap.reason)
    if figures.objective.value is None:
        yield diagnostics.nothing_to_rank("undefined")
    elif (costs := start.counterfactuals["whodunit_cost"]).count() > 1 and costs.nunique() == 1:
        yield diagnostics.nothing_to_rank("equal costs")
    wanted, rate = fit.config.acceptance_rate, float(start.accepted.mean())
    if wanted is not None and abs(rate - wanted) > RATE_MISSED:
        yield diagnostics.rate_missed(rate, wanted)
    yield from own_model_warnings(fit, gap)


def _strength_warnings(estimate: Estimate, *, held_out: bool) -> Iterator[Diagnostic]:
    auc, low = estimate.value, estimate.low
    like_chance = auc is None or auc < CHANCE_AUC or (low is not None and low <= 0.5)
    if like_chance or (auc is not None and auc < WEAK_AUC):
        yield diagnostics.weak_model(auc, bool(like_chance), held_out)
    elif auc is not None and auc >= NEARLY_PERFECT_AUC:
        yield diagnostics.nearly_perfect(auc, held_out)


def model_notices(fit: CrossFit, start: StartingPoint) -> Iterator[Diagnostic]:
    if notice := fold_notice(fit.dataset, fit.config.folds):
        yield notice
    split, measured = fit.splits[0], start.summary.baseline.rows
    if (rows := len(split.train)) < (of_rows := len(fit.training_side(0))):
        yield diagnostics.sampled("fitting", rows, of_rows)
    if (probes := len(split.probes())) < rows:
        yield diagnostics.sampled("differentiating", probes, rows)
    if measured < len(fit.dataset):
        yield diagnostics.sampled("measuring", measured, len(fit.dataset))
