"""Influence is a derivative, so it must equal the slope of real refits in a row's weight."""

import numpy as np
import pytest

from tests.applicants import applicants, fitted
from whodunit_core.attribution.estimators.influence import differentiate, score_training_side
from whodunit_core.attribution.response import MirroredResponse, Response
from whodunit_core.model import fitting
from whodunit_core.recourse.methods import find_recourse
from whodunit_core.recourse.objectives import objective_named

NUMBERS = {"continuous": True, "ignore": "housing"}


@pytest.fixture(autouse=True)
def exact_fits(monkeypatch):
    monkeypatch.setattr(fitting, "TOLERANCE", 1e-5)


@pytest.mark.parametrize(
    "settings",
    [
        {"model": "logistic", "cost": "l2"},
        {"model": "logistic", "cost": "l1"},
        {"model": "logistic", "cost": "l2", "objective": "mean-gap"},
        {"model": "logistic", "cost": "l2", "threshold": 0.7},
        {"model": "network", "cost": "l2"},
    ],
    ids=lambda settings: "-".join(map(str, settings.values())),
)
def test_influence_is_the_slope_of_the_refitted_cost(settings):
    audit = fitted(applicants(handicap=8), **NUMBERS, **settings)
    split, model, objective = (
        audit.splits[0],
        audit.reported(0),
        objective_named(audit.config.objective),
    )
    margins = model.margins(split.train.values)
    # These stay rejected under every refit, so the cost is smooth in the weights.
    probes = split.train.take(np.flatnonzero(margins < -0.5))
    sensitivity = differentiate(split, model, probes, objective, fixed=True)
    predicted = score_training_side(split, [sensitivity])
    rows = np.argsort(predicted)[[0, 1, 2, -3, -2, -1]]

    def refitted(nudge):
        models = split.refit(1 + nudge * np.eye(len(split.train))[rows])
        costs = [find_recourse(split, each, probes.values).cost for each in models]
        return np.array([objective.value(cost, probes.sides) for cost in costs])

    slopes = refitted(0.5) - refitted(-0.5)
    assert np.abs(slopes).min() > 1e-3
    # Gauss and Newton's matrix is a plane's Hessian, but leaves out a part of a network's.
    assert predicted[rows] == pytest.approx(
        slopes, rel=0.05 if model.architecture.is_linear else 0.3
    )


def test_weighing_a_whole_class_more_changes_nothing():
    audit = fitted(applicants())
    split = audit.splits[0]
    sensitivity = differentiate(
        split, audit.reported(0), split.probes(), objective_named(audit.config.objective)
    )
    scores = score_training_side(split, [sensitivity])
    for members in (split.train.labels, ~split.train.labels):
        assert abs(scores[members].sum()) < 1e-6 * np.abs(scores[members]).sum()


def test_mirrored_refits_recover_the_exact_derivative():
    audit = fitted(applicants(600), model="logistic")
    split, model = audit.splits[0], audit.reported(0)
    train = split.train
    points = train.values[np.argsort(np.abs(model.margins(train.values)))[:40]]
    by_margin = np.sign(points[:, 0] - np.median(points[:, 0])) / 40
    exact = Response.solve(split, model, model.points(points), by_margin)
    mirrored = MirroredResponse.solve(split, points, by_margin)
    ours, theirs = (each.influence(train.values, train.labels) for each in (mirrored, exact))
    assert np.corrcoef(ours, theirs)[0, 1] > 0.98
    assert ours.std() == pytest.approx(theirs.std(), rel=0.3)
