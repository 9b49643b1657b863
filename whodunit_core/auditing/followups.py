"""Questions beside the audit's own: what if rows changed, and which rows are behind one person's
cost, or behind an explanation of the user's.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from whodunit_core.attribution.estimators.influence import differentiate, score_training_side
from whodunit_core.attribution.explanations import (
    Explanation,
    Psi,
    one_at_a_time,
    signed_difference,
    trace,
)
from whodunit_core.attribution.row_scores import RowScores, spread_over_rows
from whodunit_core.auditing.assembly import by_input_row
from whodunit_core.auditing.starting_point import counterfactual_table
from whodunit_core.model.crossfit import CrossFit, cross_fit
from whodunit_core.reading.cells import Table
from whodunit_core.reading.files import table_of
from whodunit_core.records import diagnostics
from whodunit_core.records.arguments import checked
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.choices import MODELS
from whodunit_core.records.diagnostics import Diagnostic
from whodunit_core.records.errors import InputError
from whodunit_core.records.estimates import Convergence, Estimate
from whodunit_core.records.findings import Comparison
from whodunit_core.records.settings import AuditConfig
from whodunit_core.recourse.methods import Recourse, find_recourse
from whodunit_core.recourse.objectives import objective_named
from whodunit_core.result import AuditResult, PersonTrace, audited_code
from whodunit_core.runtime import Compute, Progress, running
from whodunit_core.table.preparation import prepare
from whodunit_core.uncertainty.intervals import around
from whodunit_core.verification.refitting import compare, measure_start, same_label_shuffle

CONTROLS = 3


@checked
def what_if(
    result: AuditResult,
    *,
    remove: Sequence[int] = (),
    relabel: Sequence[int] = (),
    compute: Compute | None = None,
    progress: Progress | None = None,
    cancel: threading.Event | None = None,
) -> Comparison:
    """Refit with some rows removed and some given the other outcome, by `whodunit_row`.

    The control does the same to random rows with the same labels.
    """
    if unknown := {*remove, *relabel}.difference(result.rows.index):
        raise InputError(f"The table has no row {min(unknown)}.")
    if both := set(remove) & set(relabel):
        raise InputError(f"Row {min(both)} cannot be both removed and relabelled.")
    with running(compute, progress, cancel) as runner:
        runner.stage("Fitting the models", until=0.4)
        numbers = result.dataset.row_numbers
        removed, relabelled = np.isin(numbers, remove), np.isin(numbers, relabel)
        if not (changed := removed | relabelled).any():
            raise InputError("Remove or relabel at least one row that the model was fitted on.")
        fit = cross_fit(result.dataset, result.config, runner, audited_code(result))
        before = measure_start(fit, runner, result.summary.baseline)
        notes = [diagnostics.decisions_saw_all_rows()]
        sampled = np.unique(np.concatenate([split.train_rows for split in fit.splits]))
        if len(sampled) < len(numbers):
            notes.append(diagnostics.decisions_sampled(changed[sampled].sum(), changed.sum()))
        runner.stage("Refitting with the decisions", until=1.0)
        return compare(fit, runner, before, removed, relabelled, notes=notes)


@dataclass(frozen=True, eq=False)
class ExplanationTrace:
    scores: pd.DataFrame
    """`influence`, `influence_se` and `rank`, indexed by `whodunit_row`."""
    convergence: Convergence
    notices: tuple[str, ...] = ()
    """That the scores are about another model than the one that was named, if they are."""


@checked
def trace_explanation(
    data: pd.DataFrame | Table,
    config: AuditConfig,
    explain: Explanation,
    *,
    psi: Psi = signed_difference,
    compute: Compute | None = None,
    progress: Progress | None = None,
    cancel: threading.Event | None = None,
) -> ExplanationTrace:
    """Credit each row with Ψ(z after its gradient step, z before), where z = `explain(model)`.

    `explain` returns a number or an array, with NaN where it is undefined. It is called from
    several threads, once for each step. `config.orderings` and `config.passes` set the budget.
    Only a network has gradient steps: if `config` names trees or a model of your own, `explain` is
    given Whodunit's default network instead, and `notices` says so.
    """
    stands_in = config.has_own_model or not MODELS[config.model].has_gradients
    table, config = table_of(data), config.with_built_in_parts()
    with running(compute, progress, cancel) as runner:
        runner.stage("Fitting the models", until=0.05)
        fit = cross_fit(prepare(table, config).dataset, config, runner)
        runner.stage("Ranking the rows", until=1.0)
        scores = trace(fit, runner, partial(one_at_a_time, explain), psi)
    notices = (str(diagnostics.explained_a_network()),) if stands_in else ()
    by_row = by_input_row(scores.pooled(), table, fit.dataset)
    return ExplanationTrace(by_row, scores.convergence, notices)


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
        fit = cross_fit(result.dataset, result.config, runner, audited_code(result))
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
        notes=tuple(map(str, (*refits.notes(), *notes))),
    )


def _rejected_among(result: AuditResult, rows: Sequence[int]) -> tuple[Ints, list[Diagnostic]]:
    chosen = np.unique(result.dataset.positions_of(rows))
    accepted = result.rows["accepted"].loc[result.dataset.row_numbers[chosen]].to_numpy(bool)
    people, most = chosen[~accepted], result.config.budget.probe_rows
    if not len(people):
        raise InputError("The model rejects none of the chosen rows, so they need no recourse.")
    notes = [diagnostics.chosen_for_these_people(), diagnostics.judged_by_own_fold()]
    if len(people) <= most:
        return people, notes
    sample = np.sort(np.random.default_rng(result.config.seed).choice(people, most, replace=False))
    return sample, [*notes, diagnostics.people_sampled(most, len(people))]


def _score_fold(shared: tuple[CrossFit, Ints], fold: int) -> Floats:
    fit, people = shared
    split, probes = fit.splits[fold], fit.dataset.take(people)
    sensitivities = [
        differentiate(split, model, probes, objective_named("mean-recourse"), fixed=True, seed=seed)
        for seed, model in enumerate(fit.models[fold])
    ]
    return score_training_side(split, sensitivities)


def _drivers(fit: CrossFit, people: Ints, by_fold: list[Floats]) -> pd.DataFrame:
    direct = Convergence("influence", "computed directly", len(by_fold), None)
    pooled = RowScores(spread_over_rows(fit, by_fold), direct).pooled()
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

    def notes(self) -> list[Diagnostic]:
        before, after = (
            int(np.sum(each.rejected & ~each.found)) for each in map(self.held_out, (0, 1))
        )
        return [diagnostics.people_without_recourse(before, after)] if before or after else []
