"""Data-SHAP by refitting: truncated permutation sampling (Ghorbani and Zou 2019).

A coalition's value is the objective of a model really fitted on it, with real counterfactuals.
Where that is undefined, as with one class, the row that joins earns nothing and the last defined
value stands. A walk stops once several coalitions in a row are as good as the whole table.
"""

from collections.abc import Callable

import numpy as np

from whodunit_core.attribution.estimators import Estimator
from whodunit_core.attribution.row_scores import RowScores, sample_orderings
from whodunit_core.attribution.walk import changes
from whodunit_core.model.crossfit import CrossFit, Split
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.errors import InputError
from whodunit_core.recourse.methods import find_recourse
from whodunit_core.recourse.objectives import objective_named
from whodunit_core.runtime import Runner

MAX_ROWS = 500
PROBES = 100
TOLERANCE = 0.05
COALITIONS_AT_ONCE = 16
STEADY_COALITIONS = 5
ORDERINGS_SHARE = 8
"""The default budget is the gradient estimator's, divided by this."""

Game = Callable[[Bools], Floats]
"""The value of each row of (coalitions, players); NaN where it is undefined."""


def refit_shapley(fit: CrossFit, runner: Runner) -> RowScores:
    if len(fit.dataset) > MAX_ROWS:
        raise InputError(
            f"refit-shapley fits a model for each row of each ordering, so it takes at most "
            f"{MAX_ROWS} rows; this table has {len(fit.dataset):,}. Use the estimator influence."
        )
    budget = fit.config.orderings or fit.config.budget.orderings // ORDERINGS_SHARE
    return sample_orderings("refit-shapley", _credits, fit, runner, budget)


def marginal_contributions(game: Game, ordering: Ints, whole: float, tolerance: float) -> Floats:
    """What each player adds on joining in this order. `whole` is the value of them all."""
    players, place = len(ordering), np.argsort(ordering)
    values = np.empty(0)
    while len(values) <= players:
        sizes = np.arange(len(values), min(len(values) + COALITIONS_AT_ONCE, players + 1))
        values = np.append(values, game(place < sizes[:, None]))
        if (np.abs(values[-STEADY_COALITIONS:] - whole) < tolerance * abs(whole)).all():
            break
    return changes(np.pad(values, (0, players + 1 - len(values)), mode="edge"))[place]


def recourse_game(split: Split) -> Game:
    """The split's training rows as players, and the size of its objective as their value."""
    objective, probes = objective_named(split.config.objective), split.probes(PROBES)
    labels = split.train.labels

    def game(coalitions: Bools) -> Floats:
        values = np.full(len(coalitions), np.nan)
        fittable = (coalitions & labels).any(1) & (coalitions & ~labels).any(1)
        if fittable.any():
            values[fittable] = [
                abs(objective.value(find_recourse(split, model, probes.values).cost, probes.sides))
                for model in split.refit(coalitions[fittable])
            ]
        return values

    return game


def _credits(fit: CrossFit, fold: int, orderings: range) -> Floats:
    split = fit.splits[fold]
    game, players = recourse_game(split), len(split.train)
    whole = game(np.ones((1, players), bool))[0]
    if np.isnan(whole):
        return np.full(players, np.nan)
    walks = [split.rng("coalitions", ordering).permutation(players) for ordering in orderings]
    return np.sum([marginal_contributions(game, walk, whole, TOLERANCE) for walk in walks], axis=0)


ENTRY = Estimator(
    score=refit_shapley,
    seconds=lambda work: work.steps(MAX_ROWS, 1 / ORDERINGS_SHARE) * work.fit / 2,
)
