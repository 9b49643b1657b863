"""Methods: one module for each entry of `choices.METHODS`, or the user's generator."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module

import numpy as np
import pandas as pd
from scipy.special import expit

from whodunit_core.model.crossfit import CrossFit, Split
from whodunit_core.model.interface import Fitted
from whodunit_core.model.user_code import Generator
from whodunit_core.model.user_learner import blaming
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.errors import InputError
from whodunit_core.records.settings import STAND_IN
from whodunit_core.recourse.cost_slopes import CostSlopes, at_the_boundary
from whodunit_core.recourse.problem import Problem, without_padding
from whodunit_core.table.dataset import Dataset

ERROR_BANDS = 24


@dataclass(frozen=True, eq=False)
class Recourse:
    """One entry a row. `cost` is NaN, and `values` unchanged, without a counterfactual."""

    margins: Floats
    values: Floats
    cost: Floats

    @classmethod
    def joined(cls, parts: Sequence["Recourse"]) -> "Recourse":
        arrays = [(part.margins, part.values, part.cost) for part in parts]
        return cls(*map(np.concatenate, zip(*arrays, strict=True)))

    @property
    def rejected(self) -> Bools:
        return self.margins <= 0

    @property
    def found(self) -> Bools:
        return ~np.isnan(self.cost)


@dataclass(frozen=True, eq=False)
class Method:
    search: Callable[[Problem, Floats], tuple[Floats, Bools]]
    """For rejected rows: a plan for each, and where there is one."""
    slopes: Callable[[Problem, Floats, Floats], CostSlopes] = at_the_boundary
    """For rows and their plans: how each cost responds to the model."""

    def recourse(self, problem: Problem, values: Floats) -> Recourse:
        margins = problem.model.margins(values)
        changed, cost = values.copy(), np.full(len(values), np.nan)
        rejected = np.flatnonzero(margins <= 0)
        if len(rejected):
            candidates, found = self.search(problem, values[rejected])
            helped = rejected[found]
            changed[helped] = without_padding(problem, values[helped], candidates[found])
            cost[helped] = problem.space.cost(values[helped], changed[helped])
        return Recourse(margins, changed, cost)


def method_named(name: str) -> Method:
    return import_module(f".{name.replace('-', '_')}", __name__).ENTRY


def method_of(split: Split) -> Method:
    if split.generator:
        return Method(search=partial(generated, split.generator))
    return method_named(split.config.method)


def find_recourse(split: Split, model: Fitted, values: Floats) -> Recourse:
    """Look for a counterfactual, by the chosen method, for each row that the model rejects."""
    return method_of(split).recourse(Problem.of(split, model), values)


def reported_recourse(fit: CrossFit, fold: int, rows: Dataset) -> Recourse:
    """The verdicts and plans that are shown."""
    split = fit.splits[fold]
    if fit.config.model != STAND_IN:
        return find_recourse(split, fit.reported(fold), rows.values)
    values, cost = rows.values.copy(), np.full(len(rows), np.nan)
    for model, members in rejecting_models(fit, fold, rows):
        found = find_recourse(split, model, values[members])
        values[members], cost[members] = found.values, found.cost
    return Recourse(fit.reported_margins(fold, rows), values, cost)


def rejecting_models(fit: CrossFit, fold: int, rows: Dataset) -> Iterator[tuple[Fitted, Ints]]:
    """The rejected rows' positions, with the model that their plans must satisfy.

    A plan for a vendor's score must raise its stand-in by what the person's own score lacks. So the
    stand-in's cut-off is moved by its error, for a band of rows with like errors at a time.
    """
    model, margins = fit.reported(fold), fit.reported_margins(fold, rows)
    rejected = np.flatnonzero(margins <= 0)
    if fit.config.model != STAND_IN:
        yield model, rejected
        return
    errors = model.margins(rows.values[rejected]) - margins[rejected]
    bands = np.digitize(errors, np.histogram_bin_edges(errors, ERROR_BANDS))
    for band in np.unique(bands):
        moved = replace(model, threshold=model.threshold + errors[bands == band].max())
        yield moved, rejected[bands == band]


@dataclass(frozen=True, eq=False)
class AuditedModel:
    """What a generator is given: a classifier whose class 1, above a half, is acceptance."""

    _problem: Problem

    classes_ = np.array([0, 1])

    def predict_proba(self, frame: pd.DataFrame) -> Floats:
        schema = self._problem.encoder.schema
        values = schema.values(frame)
        known = ~np.isnan(values[:, schema.is_category]).any(1)
        chances = np.zeros(len(values))
        chances[known] = expit(self._problem.model.margins(values[known]))
        return np.column_stack([1 - chances, chances])

    def predict(self, frame: pd.DataFrame) -> Ints:
        return (self.predict_proba(frame)[:, 1] > 0.5).astype(int)


def generated(generator: Generator, problem: Problem, start: Floats) -> tuple[Floats, Bools]:
    """Each row's cheapest offer that the model still accepts once the rules are applied."""
    schema, space = problem.encoder.schema, problem.space
    rejected = schema.frame(start)
    with blaming("generator", "while it was looking for plans"):
        offers = generator(AuditedModel(problem), rejected, schema.frame(problem.training_values))
    _check(offers, rejected)
    best, found = start.copy(), np.zeros(len(start), bool)
    if len(offers):
        rows = offers.index.to_numpy(np.intp)
        plans = space.move(start[rows], schema.values(offers))
        accepted = problem.accepts(plans)
        rows = rows[accepted]
        plans = without_padding(problem, start[rows], plans[accepted])
        order = np.argsort(space.cost(start[rows], plans), kind="stable")
        helped, cheapest = np.unique(rows[order], return_index=True)
        best[helped], found[helped] = plans[order[cheapest]], True
    return best, found


def _check(offers: object, rejected: pd.DataFrame) -> None:
    if not isinstance(offers, pd.DataFrame):
        raise InputError(f"The generator must return a DataFrame; got {type(offers).__name__}.")
    if len(offers) and len(absent := rejected.columns.difference(offers.columns)):
        raise InputError(f"The generator's plans lack the column {absent[0]!r}.")
    if not offers.index.isin(rejected.index).all():
        raise InputError("Each of the generator's plans must have the index of its rejected row.")
