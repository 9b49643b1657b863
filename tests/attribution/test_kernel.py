import numpy as np
import pytest
from scipy.stats import spearmanr

from benchmarks.plain_loop import plain_credits
from tests.applicants import applicants, fitted
from whodunit_core.attribution import walk as walks
from whodunit_core.attribution.estimators import estimator_named
from whodunit_core.attribution.estimators.gradient_shapley import gradient_shapley
from whodunit_core.attribution.kernel import ACCURACY, MEAN, MEAN_GAP, WORST_GAP
from whodunit_core.attribution.row_scores import RowScores
from whodunit_core.attribution.walk import Walk, changes, draw_probes, step_credits
from whodunit_core.records.estimates import Convergence
from whodunit_core.runtime import Runner


@pytest.mark.slow
@pytest.mark.parametrize("kind", [MEAN, MEAN_GAP, WORST_GAP, ACCURACY])
@pytest.mark.parametrize("model", ["network", "logistic"])
def test_the_kernel_equals_a_plain_pytorch_loop(model, kind, monkeypatch):
    monkeypatch.setattr(walks, "CHUNK_STEPS", 64)
    audit = fitted(applicants(150), model=model, passes=2)
    walk, probes = Walk.numbered(audit, 0, 0), draw_probes(audit.splits[0], kind, 0)
    expected = plain_credits(walk, probes)
    assert len(expected) == 2 * len(audit.training_side(0))
    assert np.abs(expected).max() > 1e-3
    assert step_credits(walk, probes) == pytest.approx(expected, abs=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("objective", "least"), [("mean-recourse", 0.9), ("worst-gap", 0.9), ("mean-gap", 0.7)]
)
def test_first_order_scoring_ranks_like_exact_scoring(objective, least, monkeypatch):
    monkeypatch.setattr(f"{gradient_shapley.__module__}.LEAST_AGREEMENT", -1)
    frame = applicants(900, handicap=10)
    exact, first_order = (
        gradient_shapley(fitted(frame, objective=objective, scoring=scoring), Runner()).pooled()[
            "influence"
        ]
        for scoring in ("exact", "first-order")
    )
    assert not np.allclose(exact, first_order)
    assert spearmanr(exact, first_order).statistic > least


def test_folds_that_disagree_on_a_gaps_sign_are_pooled_for_the_gap_that_is_shown():
    by_fold = np.array([[np.nan, 2, 1], [-4, np.nan, 1], [6, 4, np.nan]])
    direct = Convergence("influence", "computed directly", 1, None)
    pooled = RowScores(by_fold, direct, gap_signs=np.array([1, -1, 1]), shown_sign=-1).pooled()
    assert pooled["influence"].tolist() == [-5, -3, 0]
    assert pooled["influence_se"].tolist() == pytest.approx([1, 1, 1])
    assert pooled["rank"].tolist() == [3, 2, 1]


def test_an_undefined_figure_earns_no_credit():
    assert changes(np.array([np.nan, 2, np.nan, 5, 4])).tolist() == [0, 0, 3, -1]
    assert np.isnan(changes(np.full(3, np.nan))).all()


def test_sampling_says_whether_it_settled():
    def convergence(orderings):
        return gradient_shapley(fitted(applicants(), orderings=orderings), Runner()).convergence

    short, long = convergence(2), convergence(2_000)
    assert (short.stopped, short.draws) == ("budget spent", 2)
    assert long.stopped == "settled"
    assert long.draws < 2_000
    assert long.agreement >= 0.95 > short.agreement


def test_a_gap_that_the_walk_cannot_settle_has_no_ranking():
    def scores(handicap, orderings):
        frame = applicants(900, handicap=handicap)
        return gradient_shapley(fitted(frame, objective="mean-gap", orderings=orderings), Runner())

    unsettled, settled = scores(0, 2), scores(15, 16)
    assert unsettled.pooled().isna().all(axis=None)
    assert "no ranking" in str(unsettled.notices[0])
    assert settled.pooled().notna().all(axis=None)


def test_data_shap_values_flipped_labels_below_the_rest():
    frame = applicants()
    flipped = frame["income"].nlargest(15).index
    frame.loc[flipped, "outcome"] = "no"
    ranks = (
        estimator_named("data-shap").score(fitted(frame, orderings=64), Runner()).pooled()["rank"]
    )
    assert ranks[flipped].median() > 0.9 * len(frame)
