import numpy as np
import pytest
import torch

from tests.applicants import applicants, fitted
from whodunit_core.attribution.estimators.influence import influence
from whodunit_core.attribution.response import Response
from whodunit_core.model import fitting
from whodunit_core.records.settings import EFFORTS, Effort
from whodunit_core.runtime import Runner
from whodunit_core.verification.removal import measure_trust, random_refits


@pytest.fixture(autouse=True)
def more_refits(monkeypatch):
    monkeypatch.setitem(EFFORTS, "quick", Effort(2_000, 1_000, 1_000, 1, 16, trust_refits=30))


def test_the_response_is_the_derivative_of_a_refit(monkeypatch):
    monkeypatch.setattr(fitting, "TOLERANCE", 1e-5)
    audit = fitted(applicants(), model="logistic")
    model, train = audit.reported(0), audit.splits[0].train
    points = model.encoder.encode(train.values)
    response = Response.solve(audit.splits[0], model, points[:1], np.ones(1))
    predicted = response.influence(train.values, train.labels)
    rows = np.argsort(-np.abs(predicted))[:5]

    def first_margin(nudge):
        weights = 1 + nudge * np.eye(len(train))[rows]
        start = np.zeros_like(model.parameters)
        copies = fitting.fit(model.architecture, torch.tensor(points), train.labels, weights, start)
        return np.array([each.parameters for each in copies]) @ np.append(points[0], 1)

    assert predicted[rows] == pytest.approx(first_margin(0.5) - first_margin(-0.5), rel=0.05)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "least"),
    [
        ({"continuous": True, "ignore": "housing"}, 0.85),
        ({"model": "logistic"}, 0.7),
        ({"cost": "l2", "ignore": "housing"}, 0.7),
        ({"acceptance_rate": 0.7}, 0.7),
        ({"method": "proto"}, 0.5),
        ({"method": "nun"}, 0.5),
        ({"objective": "mean-gap"}, 0.5),
        ({"objective": "worst-gap"}, 0.5),
    ],
    ids=str,
)
def test_influence_predicts_real_refits(settings, least):
    audit = fitted(applicants(450, handicap=10), **settings)
    (trust,) = measure_trust(
        audit, random_refits(audit, Runner()), {"influence": influence(audit, Runner())}
    )
    assert trust.refits == 30
    assert trust.spearman.value > least


def test_rejections_of_good_applicants_are_what_raises_the_cost():
    frame = applicants()
    planted = frame.query("outcome == 'yes' and 56 < income < 64").index[:8]
    frame.loc[planted, "outcome"] = "no"
    scores = influence(fitted(frame), Runner()).pooled()
    assert scores["rank"][planted].median() < 0.1 * len(frame)
    assert (scores["influence_se"] > 0).all()


@pytest.mark.slow
def test_rows_outside_the_fitted_sample_are_scored_alike(monkeypatch):
    frame = applicants(3_000)
    whole = influence(fitted(frame), Runner()).pooled()["influence"]
    monkeypatch.setitem(EFFORTS, "quick", Effort(600, 300, 300, 1, 16, 20))
    sampled = influence(fitted(frame), Runner()).pooled()["influence"]
    assert sampled.notna().all()
    assert sampled.corr(whole) > 0.8
    assert sampled.std() == pytest.approx(whole.std(), rel=0.3)
