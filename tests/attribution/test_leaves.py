import numpy as np
import pytest
from lightgbm import LGBMClassifier
from scipy.special import expit, logit
from scipy.stats import spearmanr
from sklearn.ensemble import RandomForestClassifier

from tests.applicants import applicants, fitted
from whodunit_core.attribution import leaves
from whodunit_core.attribution.estimators.influence import differentiate, score_training_side
from whodunit_core.attribution.leaves import LeafResponse
from whodunit_core.model.boosters import read_lightgbm
from whodunit_core.model.trees import Trees, read_forest
from whodunit_core.recourse.methods import find_recourse
from whodunit_core.recourse.objectives import objective_named

RANDOM = np.random.default_rng(0)
ROWS, POINTS = RANDOM.normal(size=(200, 3)), RANDOM.normal(size=(30, 3))
LABELS = ROWS[:, 0] + ROWS[:, 1] + 2 * RANDOM.logistic(size=200) > 0
BY_MARGIN = RANDOM.normal(size=30)


def assert_is_the_derivative(ensemble, margins_with, tolerance):
    """`margins_with(weights, leaves of the rows, leaves of the points)` refits the leaves."""
    model = Trees(ensemble, np.asarray, examples=LABELS)
    reached = ensemble.leaves(ROWS), ensemble.leaves(POINTS)
    as_fitted = margins_with(np.ones(200), *reached)
    assert as_fitted == pytest.approx(model.margins(POINTS), abs=1e-5)
    nudged = np.array([margins_with(weights, *reached) for weights in 1 + 1e-6 * np.eye(200)[:40]])
    exact = (nudged - as_fitted) @ BY_MARGIN / 1e-6
    scores = LeafResponse.solve(model, ROWS, LABELS, POINTS, BY_MARGIN).influence(ROWS, LABELS)
    assert scores[:40] == pytest.approx(exact, abs=tolerance * np.abs(exact).max())


def test_the_pass_back_through_boosted_trees_is_the_derivative_with_fixed_splits(monkeypatch):
    monkeypatch.setattr(leaves, "ADAPTIVITY", 1)
    settings = {"num_leaves": 4, "learning_rate": 0.3, "reg_lambda": 2, "verbose": -1, "n_jobs": 1}
    booster = LGBMClassifier(n_estimators=15, **settings).fit(ROWS, LABELS).booster_

    def margins_with(weights, of_rows, of_points):
        own, margins = np.full(200, logit(LABELS.mean())), np.full(30, logit(LABELS.mean()))
        for leaf, reached in zip(of_rows, of_points, strict=True):
            chances = expit(own)
            masses = np.bincount(leaf, weights * chances * (1 - chances))
            values = 0.3 * np.bincount(leaf, weights * (LABELS - chances)) / (masses + 2)
            own, margins = own + values[leaf], margins + values[reached]
        return margins

    assert_is_the_derivative(read_lightgbm(booster.model_to_string()).ensemble, margins_with, 0.02)


def test_a_forests_scores_are_the_derivative_of_its_leaves_means():
    forest = RandomForestClassifier(5, min_samples_leaf=15, bootstrap=False, random_state=0)

    def margins_with(weights, of_rows, of_points):
        shared = of_points[:, :, None] == of_rows[:, None]
        return logit((shared @ (weights * LABELS) / (shared @ weights)).mean(0))

    assert_is_the_derivative(read_forest(forest.fit(ROWS, LABELS)), margins_with, 1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(("model", "name"), [("boosted", "mean-gap"), ("forest", "mean-recourse")])
def test_without_its_top_rows_a_refit_has_a_lower_objective_than_without_its_last(model, name):
    audit = fitted(applicants(600, handicap=8), model=model, objective=name, acceptance_rate=0.5)
    split, objective = audit.splits[0], objective_named(name)
    rows = split.train
    scores = score_training_side(split, [differentiate(split, audit.reported(0), rows, objective)])
    tenths = scores.argsort().argsort() * 10 // len(rows)
    refits = split.refit(tenths != np.array([0, 1, 4, 8, 9])[:, None])
    costs = (find_recourse(split, refit, rows.values).cost for refit in refits)
    after = [objective.value(cost, rows.sides) for cost in costs]
    assert after[0] > after[2] > after[4]
    assert spearmanr(after, range(5)).statistic < -0.75
