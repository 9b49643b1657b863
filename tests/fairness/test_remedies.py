"""The search for a less discriminatory model, on a table whose gap comes through proxies."""

import json
from dataclasses import replace

import numpy as np
import pytest
from fairlearn.metrics import demographic_parity_ratio
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from benchmarks.alternatives import CONFIG, redlined
from tests.applicants import applicants, fitted
from tests.presentation.crowded import remedy
from tests.presentation.handmade import near
from tests.storage.helpers import content
from whodunit_core import audit, load, try_remedies
from whodunit_core.fairness.mitigation import Mitigation
from whodunit_core.model.learners import LEARNERS
from whodunit_core.model.simpler import fewer_trees, simpler_trees, with_settings
from whodunit_core.model.user_learner import UserLearner
from whodunit_core.presentation import alternatives
from whodunit_core.records.culprits import Culprit
from whodunit_core.records.remedies import Gain, joined
from whodunit_core.storage.store import AuditStore


def marked(remedies, field):
    return [each.columns[0] for each in remedies if getattr(each, field)]


def test_the_frontier_and_the_winner_are_among_sound_tries_at_the_same_rate():
    tried = joined(
        [
            remedy(""),
            remedy("good", 0.3, -0.005),
            remedy("beaten", 0.2, -0.008),
            remedy("dear", 0.4, -0.05),
            remedy("lenient", 0.9, kind="cut-off"),
            remedy("coarse", 0.9, rejected=near(0.2)),
            remedy("harmful", 0.9, harms="c"),
            remedy("collapsed", 0.9, doubt="collapsed"),
        ]
    )
    assert marked(tried, "on_frontier") == ["", "good", "dear"]
    assert marked(tried, "is_winner") == marked(tried, "is_confirmed") == ["good"]


def test_one_half_chooses_and_only_the_other_confirms():
    lucky = remedy("lucky", 0.5, confirming=Gain(near(0.0), near(0.0)))
    steady = remedy("steady", 0.3, confirming=Gain(near(0.9), near(0.0)))
    first = joined([remedy(""), steady])
    later = joined(first, [remedy(""), lucky])
    assert marked(first, "is_confirmed") == ["steady"]
    assert (marked(later, "is_winner"), marked(later, "is_confirmed")) == (["lucky"], [])
    assert "none is confirmed" in alternatives.finding(later)


def own(classifier):
    return UserLearner(classifier=classifier, schema=None, unfavourable=(0,), favourable=(1,))


@pytest.mark.parametrize(
    ("learner", "fewer", "simpler"),
    [
        (LEARNERS["boosted"], {"n_estimators": 40}, {"num_leaves": 3}),
        (LEARNERS["forest"], {"n_estimators": 30}, {"max_depth": 3}),
        (LEARNERS["network"], {}, {}),
        (own(LogisticRegression()), {}, {}),
        (own(GradientBoostingClassifier(max_depth=4)), {"n_estimators": 50}, {"max_depth": 2}),
        (
            own(make_pipeline(RandomForestClassifier(10))),
            {"randomforestclassifier__n_estimators": 5},
            {"randomforestclassifier__max_depth": 3},
        ),
    ],
)
def test_only_trees_are_made_fewer_or_simpler(learner, fewer, simpler):
    assert (fewer_trees(learner), simpler_trees(learner)) == (fewer, simpler)
    if fewer:
        halved = fewer_trees(with_settings(learner, fewer))
        assert halved == {name: count // 2 for name, count in fewer.items()}


@pytest.fixture(scope="module")
def searched():
    frame = redlined(1_500, seed=0)
    frame["shop"] = frame.pop("noise_1") + 3 * (frame["group"] == "b")
    return audit(frame, replace(CONFIG, search_alternatives=True))


@pytest.mark.slow
def test_the_search_finds_the_proxies_at_the_same_rate_and_confirms_it(searched):
    start, *tried = searched.summary.remedies
    (winner,) = (each for each in tried if each.is_winner)
    assert winner.is_confirmed
    assert winner.kind == "reweight" or set(winner.columns) == {"district", "shop"}
    assert winner.impact_ratio.value > start.impact_ratio.value + 0.05
    assert {"leave out", "reweight", "cut-off"} <= {each.kind for each in tried}
    left_out = [set(each.columns) for each in tried]
    assert all(each in left_out for each in ({"district"}, {"shop"}, {"district", "shop"}))
    for each in tried:
        assert (each.rejected.value == start.rejected.value) == (each.kind != "cut-off")
        gain = each.impact_ratio.value - start.impact_ratio.value
        assert each.impact_ratio.value > 1 or each.gain.narrowing.value == pytest.approx(gain)
    rows = searched.rows
    accepted = rows["accepted"].to_numpy(bool)
    theirs = demographic_parity_ratio(accepted, accepted, sensitive_features=rows["group"])
    assert start.impact_ratio.value == pytest.approx(theirs)


@pytest.mark.slow
def test_a_try_joins_the_record_in_the_report_the_file_and_the_data_folder(searched, tmp_path):
    result, store = replace(searched), AuditStore(tmp_path / "data")
    audit_id = store.save(result, owner="me")
    tried = try_remedies(result, acceptance_rates=[0.83])
    assert len(result.summary.remedies) == len(searched.summary.remedies) + 1
    result.save(tmp_path / "audit.whodunit")
    load(tmp_path / "audit.whodunit").report(tmp_path / "report.html")
    assert "Accept 83%" in content((tmp_path / "report.html").read_text("utf-8"))
    store.save_remedies(audit_id, tried, owner="me")
    assert store.open(audit_id, owner="me").summary.remedies == result.summary.remedies


@pytest.mark.slow
def test_training_without_a_culprit_and_the_settings_to_take_away(searched, tmp_path):
    cells = searched.table.cells
    members = tuple(cells.index[(cells["group"] == "b") & (cells["outcome"] == "no")][::2].tolist())
    named = {"rule": "branch = East", "name": "East", "columns": ("branch",)}
    culprit = Culprit(kind="source", conduct="one group", members=members, **named)
    result = searched.with_findings(culprits=(culprit,))
    tried = {each.kind: each for each in try_remedies(result, search=True)}
    assert tried["culprit"].gain.narrowing.low > 0
    settings = {}
    for kind in ("culprit", "reweight"):
        result.save_alternative(tried[kind], tmp_path)
        settings[kind] = json.loads((tmp_path / "alternative-settings.json").read_bytes())
    assert settings["culprit"]["leave_out_rows"] == list(members)
    weights, is_yes = settings["reweight"]["row_weights"]["b"], cells["outcome"] == "yes"
    of_b = cells[cells["group"] == "b"]["outcome"]
    assert np.average(of_b == "yes", weights=of_b.map(weights)) == pytest.approx(is_yes.mean())


@pytest.mark.slow
@pytest.mark.parametrize(("model", "trees"), [("boosted", 40), ("forest", 30)])
def test_a_built_in_model_is_refitted_with_fewer_trees(model, trees):
    split = fitted(applicants(200), model=model).splits[0]
    change = Mitigation("fewer trees", settings=fewer_trees(split.learner))
    _, refit = change.fit(split, split.dataset.protected, 0.5)
    assert len(refit.ensemble) == trees
    assert np.mean(refit.margins(split.held_out.values) > 0) == pytest.approx(0.5, abs=0.02)
