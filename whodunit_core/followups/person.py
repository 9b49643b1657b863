"""Trace the recourse of one rejected row, or of a subgroup, to training rows."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from whodunit_core.arguments import checked
from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.attribution.estimators.influence import score_training_side
from whodunit_core.attribution.scores import Scores, spread_over_rows
from whodunit_core.attribution.true_cost import differentiate
from whodunit_core.choices import OBJECTIVES
from whodunit_core.errors import InputError
from whodunit_core.figures import Convergence, Estimate
from whodunit_core.model.crossfit import CrossFit, cross_fit
from whodunit_core.recourse.methods import Recourse, find_recourse
from whodunit_core.result import AuditResult, PersonTrace
from whodunit_core.runtime import Compute, Progress, running
from whodunit_core.stages.starting_point import counterfactual_table
from whodunit_core.verification.intervals import around
from whodunit_core.verification.refitting import same_label_shuffle

CONTROLS = 3
NOTES = (
    "The removed rows were chosen for these same people, so the fall in their cost shows a cause, "
    "not a gain for anyone else.",
    "Each row is judged by the model that held it out, so only rows that this model was fitted on "
    "are removed. Intervals show how much the folds' models differ.",
)


@checked
def trace_person(
    result: AuditResult,
    rows: Sequence[int],
    *,
    remove: int = 10,
    compute: Compute | None = None,
    progress: Progress | None = None,
    cancel: threading.Event | None = None,
) -> PersonTrace:
    """Score training rows by their effect on the mean cost of `rows`, and refit without the top.

    `rows` are `whodunit_row` numbers; those that the model accepts are passed over.
    """
    if remove < 1:
        raise InputError(f"remove must be at least 1; got {remove}.")
    with running(compute, progress, cancel) as runner:
        runner.stage("Fitting the models", until=0.3)
        people, notes = _rejected_among(result, rows)
        fit = cross_fit(result.dataset, result.config, runner, result.own)
        folds = range(len(fit.splits))
        runner.stage("Ranking the rows", until=0.6)
        drivers = _drivers(fit, people, runner.map(_score_fold, (fit, people), folds))
        removed = _top_drivers(fit, people, drivers, remove)
        runner.stage("Refitting without the top rows", until=1.0)
        refits = _Refits(fit.folds[people], runner.map(_refit, (fit, people, removed), folds))
    return PersonTrace(
        rows=tuple(fit.dataset.row_numbers[people].tolist()),
        drivers=drivers,
        removed=tuple(drivers.index[drivers.index.isin(fit.dataset.row_numbers[removed])]),
        before=counterfactual_table(fit.dataset, people, refits.held_out(0)),
        after=counterfactual_table(fit.dataset, people, refits.held_out(1)),
        cost_before=refits.cost([0]),
        cost_after=refits.cost([1]),
        cost_control=refits.cost(range(2, 2 + CONTROLS)),
        notes=(*refits.notes(), *notes),
    )


def _rejected_among(result: AuditResult, rows: Sequence[int]) -> tuple[Ints, tuple[str, ...]]:
    chosen = np.unique(result.dataset.positions_of(rows))
    accepted = result.rows["accepted"].loc[result.dataset.row_numbers[chosen]].to_numpy(bool)
    people, most = chosen[~accepted], result.config.budget.probe_rows
    if not len(people):
        raise InputError("The model rejects none of the chosen rows, so they need no recourse.")
    if len(people) <= most:
        return people, NOTES
    sample = np.sort(np.random.default_rng(result.config.seed).choice(people, most, replace=False))
    return sample, (*NOTES, f"A sample of {most:,} of the {len(people):,} rejected rows is traced.")


def _score_fold(shared: tuple[CrossFit, Ints], fold: int) -> Floats:
    fit, people = shared
    split, probes = fit.splits[fold], fit.dataset.take(people)
    sensitivities = [
        differentiate(split, model, probes, OBJECTIVES["mean-recourse"], fixed=True)
        for model in fit.models[fold]
    ]
    return score_training_side(split, sensitivities)


def _drivers(fit: CrossFit, people: Ints, by_fold: list[Floats]) -> pd.DataFrame:
    direct = Convergence("influence", "computed directly", len(by_fold), None)
    pooled = Scores(spread_over_rows(fit, by_fold), direct).pooled()
    pooled.index = pd.Index(fit.dataset.row_numbers, name="whodunit_row")
    if len(people) == 1:
        pooled = pooled.drop(fit.dataset.row_numbers[people])
    drivers = pooled.dropna(subset="influence").sort_values("rank").drop(columns="rank")
    if drivers.empty:
        raise InputError("No recourse was found for the chosen rows, so there is no cost to trace.")
    return drivers


def _top_drivers(fit: CrossFit, people: Ints, drivers: pd.DataFrame, count: int) -> Bools:
    """Only a row that the people's own models were fitted on can be removed from them."""
    numbers = fit.dataset.row_numbers
    fitted = [numbers[fit.splits[fold].train_rows] for fold in np.unique(fit.folds[people])]
    raising = drivers.index[drivers["influence"] > 0]
    return np.isin(numbers, raising[raising.isin(np.concatenate(fitted))][:count])


def _refit(shared: tuple[CrossFit, Ints, Bools], fold: int) -> list[Recourse]:
    """The people's recourse at the start, without the removed rows, and under each control."""
    fit, people, removed = shared
    split = fit.splits[fold]
    kept = ~removed[split.train_rows]
    controls = [kept[same_label_shuffle(split, draw)] for draw in range(CONTROLS)]
    starting = fit.models[fold][0]
    models = [starting, *split.refit(np.stack([kept, *controls]), near=starting)]
    return [find_recourse(split, model, fit.dataset.values[people]) for model in models]


@dataclass(frozen=True)
class _Refits:
    own_folds: Ints
    recourses: list[list[Recourse]]
    """By fold, then variant."""

    def held_out(self, variant: int) -> Recourse:
        """Each person's recourse under the model of their own fold."""
        stacked = Recourse.joined([variants[variant] for variants in self.recourses])
        own = self.own_folds * len(self.own_folds) + np.arange(len(self.own_folds))
        return Recourse(stacked.margins[own], stacked.values[own], stacked.cost[own])

    def cost(self, variants: Sequence[int]) -> Estimate:
        """An accepted person costs 0. Every variant is averaged over the same people."""
        costs = np.array(
            [[np.where(each.rejected, each.cost, 0) for each in fold] for fold in self.recourses]
        )
        comparable = ~np.isnan(costs).any(axis=1)
        people = pd.DataFrame(np.where(comparable, costs[:, variants].mean(axis=1), np.nan))
        own = people.to_numpy()[self.own_folds, np.arange(len(self.own_folds))]
        by_fold = people.mean(axis=1).to_numpy()
        return around(pd.Series(own).mean(), by_fold, averages=False, least=0)

    def notes(self) -> tuple[str, ...]:
        before, after = (np.sum(each.rejected & ~each.found) for each in map(self.held_out, (0, 1)))
        if not before and not after:
            return ()
        return (
            f"No recourse is found for {before:,} of these rows before the removal, and "
            f"{after:,} after it. The costs leave out anyone who has none in any refit.",
        )
