"""The models before anything is removed: their figures, gaps and counterfactuals."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.fairness.headline import headline
from whodunit_core.fairness.rounds import Round, Rounds, run_rounds
from whodunit_core.fairness.standings import count_comparisons
from whodunit_core.figures import Estimate, Figures, Gap, Importance
from whodunit_core.model.crossfit import CrossFit
from whodunit_core.recourse.methods import Recourse, find_recourse
from whodunit_core.recourse.typical import TypicalPlan, typical_plan
from whodunit_core.runtime import Runner
from whodunit_core.table.dataset import Dataset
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
    typical_plan: TypicalPlan | None
    rounds: Rounds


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
    outcomes = [[Outcome(part.margins, part.cost)] for part in recourses]
    each = [Round.of(fit.splits, [fit.reported(split.fold) for split in fit.splits], recourses)]
    if dataset.protected and fit.given is None:
        each += run_rounds(fit, runner, skip=1)
    rounds, shown = Rounds.of(fit, each), Measurement.of(fit.splits, outcomes).figures()
    stated = headline(shown, rounds, config.traced, count_comparisons(dataset))
    return StartingPoint(
        figures=stated.figures,
        gap=stated.gap,
        other_gap=stated.other_gap,
        acceptance_ratio=stated.acceptance_ratio,
        importance=_ranked_importance(dataset, np.array(importances)),
        accepted=accepted,
        counterfactuals=counterfactual_table(dataset, rows, recourse),
        typical_plan=typical_plan(
            dataset.schema, dataset.values[rows[recourse.found]], recourse.values[recourse.found]
        ),
        rounds=rounds,
    )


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
    recourse = find_recourse(split, model, split.held_out.values)
    accepted = model.margins(fit.dataset.values[fit.folds == fold]) > 0
    return recourse, accepted, model.importance(split.held_out.values)


def _ranked_importance(dataset: Dataset, by_fold: Floats) -> tuple[Importance, ...]:
    shares = by_fold.mean(0)
    return tuple(
        Importance(dataset.features[j].name, around(shares[j], by_fold[:, j], least=0, most=1))
        for j in np.argsort(-shares, kind="stable")
    )
