"""Plans from the user's own generator, held to the same rules as Whodunit's."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.errors import InputError
from whodunit_core.model.own import Generator
from whodunit_core.model.own_learner import blaming
from whodunit_core.recourse.problem import Problem
from whodunit_core.recourse.trimming import without_padding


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
