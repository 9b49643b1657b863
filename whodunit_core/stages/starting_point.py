"""The models before anything is removed: their figures, gaps and counterfactuals."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.figures import Estimate, Figures, Gap, Importance
from whodunit_core.model.crossfit import CrossFit
from whodunit_core.recourse.methods import Recourse, find_recourse
from whodunit_core.runtime import Runner
from whodunit_core.table.dataset import Dataset
from whodunit_core.verification.gaps import acceptance_ratio, measure_gap
from whodunit_core.verification.intervals import around
from whodunit_core.verification.measurement import Measurement, Outcome


@dataclass(frozen=True, eq=False)
class StartingPoint:
    figures: Figures
    gap: Gap | None
    other_gap: Gap | None
    acceptance_ratio: Estimate | None
    importance: tuple[Importance, ...]
    accepted: Bools
    """For every usable row, by the model that held it out."""
    counterfactuals: pd.DataFrame


def starting_point(fit: CrossFit, runner: Runner) -> StartingPoint:
    dataset, config = fit.dataset, fit.config
    recourses, accepted_by_fold, importances = zip(
        *runner.map(_examine, fit, range(len(fit.splits))), strict=True
    )
    accepted = np.empty(len(dataset), bool)
    for fold, verdicts in enumerate(accepted_by_fold):
        accepted[fit.folds == fold] = verdicts
    rows = np.concatenate([split.held_out_rows for split in fit.splits])
    recourse = Recourse.joined(recourses)
    outcomes = [[Outcome(part.margins, part.cost)] for part in recourses]
    start = StartingPoint(
        figures=Measurement.of(fit.splits, outcomes).figures(),
        gap=None,
        other_gap=None,
        acceptance_ratio=None,
        importance=_ranked_importance(dataset, np.array(importances)),
        accepted=accepted,
        counterfactuals=counterfactual_table(dataset, rows, recourse),
    )
    return start if config.protected is None else _with_gaps(start, fit, rows, recourse)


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
    texts = {
        feature.name: pd.array([feature.show(value) for value in column], dtype="str")
        for feature, column in zip(dataset.features, values.T, strict=True)
    }
    return pd.DataFrame(columns | texts)


def _examine(fit: CrossFit, fold: int) -> tuple[Recourse, Bools, Floats]:
    split, model = fit.splits[fold], fit.reported(fold)
    recourse = find_recourse(split, model, split.held_out.values)
    accepted = model.margins(fit.dataset.values[fit.folds == fold]) > 0
    return recourse, accepted, model.importance(split.held_out.values)


def _with_gaps(
    start: StartingPoint, fit: CrossFit, rows: Ints, recourse: Recourse
) -> StartingPoint:
    dataset, objective = fit.dataset, fit.config.objective
    measured = (recourse.cost, dataset.sides[rows], dataset.persons[rows], dataset.side_names)
    rng = np.random.default_rng(fit.config.seed)
    gap, other = measure_gap("mean-gap", *measured, rng), measure_gap("worst-gap", *measured, rng)
    if objective == other.kind:
        gap, other = other, gap
    figures = start.figures
    if objective == gap.kind:
        figures = replace(figures, objective=Estimate(gap.value, gap.low, gap.high))
    ratio = acceptance_ratio(~recourse.rejected, dataset.sides[rows])
    return replace(start, figures=figures, gap=gap, other_gap=other, acceptance_ratio=ratio)


def _ranked_importance(dataset: Dataset, by_fold: Floats) -> tuple[Importance, ...]:
    shares = by_fold.mean(0)
    return tuple(
        Importance(dataset.features[j].name, around(shares[j], by_fold[:, j], least=0, most=1))
        for j in np.argsort(-shares, kind="stable")
    )
