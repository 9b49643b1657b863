import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.svm import LinearSVC

from tests.applicants import applicants, question
from whodunit_core import InputError, audit, drill, load, trace_explanation, what_if
from whodunit_core.attribution import response
from whodunit_core.attribution.estimators.influence import influence
from whodunit_core.auditing import fault_drill, schedule
from whodunit_core.cli.main import main
from whodunit_core.model.crossfit import cross_fit
from whodunit_core.model.user_code import take_in
from whodunit_core.presentation.headlines import model_fit
from whodunit_core.reading.files import from_frame
from whodunit_core.recourse.methods import find_recourse
from whodunit_core.runtime import Runner
from whodunit_core.suspicion.planting import FAULTS
from whodunit_core.verification.removal import measure_trust, random_refits

pytestmark = pytest.mark.slow

FRAME = applicants(240)
FEATURES = FRAME.drop(columns=["outcome", "group"])


def encoding(classifier=None):
    text = make_column_selector(dtype_exclude="number")
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer((encoder, text), remainder=StandardScaler())
    return make_pipeline(columns, classifier or LogisticRegression())


def fit_with(model, frame=FRAME, generator=None, **settings):
    prepared, own = take_in(from_frame(frame), question(**settings), model, generator)
    return cross_fit(prepared.dataset, prepared.config, Runner(), own)


def plans_of(fit):
    """The rejected rows of the first fold, and their plans, as the user's model takes them."""
    split = fit.splits[0]
    recourse = find_recourse(split, fit.reported(0), split.held_out.values)
    assert recourse.found.sum() > 0.9 * recourse.rejected.sum() > 10
    return (
        fit.dataset.schema.frame(values[recourse.found])
        for values in (split.held_out.values, recourse.values)
    )


@pytest.fixture(scope="module", autouse=True)
def fewer_refits():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(response, "PAIRS", 4)
        yield


@pytest.fixture(scope="module")
def pipeline():
    return encoding().fit(FEATURES, FRAME["outcome"])


@pytest.fixture(scope="module")
def result(pipeline):
    return audit(FRAME, question(verify=False), model=pipeline)


def test_a_saved_audit_opens_without_the_model_and_says_what_needs_it(result, pipeline, tmp_path):
    result.save(tmp_path / "audit.whodunit")
    reopened = load(tmp_path / "audit.whodunit")
    pd.testing.assert_frame_equal(reopened.influence, result.influence)
    top = list(result.influence["rank"].nsmallest(20).index)
    with pytest.raises(InputError, match="needs your own model"):
        what_if(reopened, remove=top)
    assert what_if(reopened.with_model(pipeline), remove=top).beyond_control.value < 0
    with pytest.raises(InputError, match="not the model that was audited"):
        reopened.with_model(encoding().fit(FEATURES[1:], FRAME["outcome"][1:]))


def test_a_follow_up_refuses_a_model_that_has_changed_since_the_audit(
    result, pipeline, monkeypatch
):
    monkeypatch.setattr(pipeline[-1], "intercept_", pipeline[-1].intercept_ + 0.1)
    with pytest.raises(InputError, match="not the model that was audited"):
        what_if(result, remove=[1])


def test_the_ranking_predicts_refits_that_it_never_saw():
    fit = fit_with(LogisticRegression(), applicants(450), ignore="housing")
    (trust,) = measure_trust(
        fit, random_refits(fit, Runner()), {"influence": influence(fit, Runner())}
    )
    assert trust.spearman.value > 0.6


@pytest.mark.parametrize("own_cut_off", [True, False])
def test_a_cut_off_is_kept(own_cut_off):
    model = FixedThresholdClassifier(encoding(), threshold=0.8) if own_cut_off else encoding()
    model.fit(FEATURES, FRAME["outcome"])
    fit = fit_with(model, threshold=None if own_cut_off else 0.8)
    before, after = (model.predict_proba(rows)[:, 1] for rows in plans_of(fit))
    assert 0.6 < before.max() < 0.8 < after.min() < 0.82
    assert fit.models[0][0].threshold == pytest.approx(np.log(4), abs=0.1)


@pytest.mark.parametrize("encoder", [OneHotEncoder(), OrdinalEncoder()])
def test_a_clone_bears_a_category_that_its_fold_never_saw(encoder):
    frame = FRAME.assign(housing=FRAME["housing"].mask(FRAME.index == 0, "boat"))
    columns = make_column_transformer((encoder, ["housing"]), remainder=StandardScaler())
    fit = fit_with(make_pipeline(columns, LogisticRegression()), frame)
    assert np.isfinite(fit.reported(fit.folds[0]).margins(fit.dataset.values[:1])).all()


def test_several_favourable_values_add_up():
    frame = FRAME.assign(outcome=FRAME["outcome"].mask(FRAME["income"] > 60, "gladly"))
    fit = fit_with(encoding(), frame, favourable=("yes", "gladly"))
    accepted = fit.reported(0).margins(fit.dataset.values) > 0
    assert accepted[frame["outcome"] == "gladly"].all()


def test_the_models_own_columns_are_the_features_and_a_foreign_model_is_named():
    frame = FRAME.assign(id=[f"A{row:05}" for row in FRAME.index])
    elsewhere = np.where(frame["debt"] > 20, "yes", "no")
    model = encoding().fit(frame[["id", "group", "debt", "income"]], elsewhere)
    result = audit(frame, question(verify=False), model=model)
    assert result.summary.features == ("id", "group", "debt", "income")
    kinds = [(each.kind, getattr(each, "column", None)) for each in result.summary.cautions]
    assert {("model-reads", "id"), ("model-reads", "group"), ("clone-disagrees", None)} < {*kinds}
    plans = result.plans()
    assert plans[["id", "group"]].equals(frame.loc[plans.index, ["id", "group"]])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: "boosted", "scikit-learn classifier or pipeline; got str"),
        (lambda: encoding(LinearSVC()), "no predict_proba"),
        (LogisticRegression, "failed while it was being fitted.*given a DataFrame with .*housing"),
        (lambda: encoding().fit(FEATURES.add_prefix("x_"), FRAME["outcome"]), "x_income"),
        (lambda: encoding().fit(FEATURES, FRAME["years"]), "are not the values of"),
    ],
)
def test_a_model_that_cannot_work_is_refused_with_its_cause(build, message):
    with pytest.raises(InputError, match=message):
        audit(FRAME, question(), model=build())


class Exits(LogisticRegression):
    def fit(self, rows, outcomes):
        sys.exit(0)


def test_an_exit_in_a_fit_is_a_failure_and_no_fault_of_the_columns():
    with pytest.raises(InputError, match=r"being fitted: SystemExit: 0\.$"):
        audit(FRAME, question(), model=Exits())


def test_a_fingerprint_bears_rounding_but_not_one_changed_row_or_another_cut_off(result):
    given, dataset = result.own.given, result.dataset

    def matches(change=0.0, **fields):
        def chances(values):
            return np.float32(given.chances(values) * (1 - change * (values[:, 0] == income)))

        changed = replace(result.own, given=replace(given, chances=chances, **fields))
        return changed.fingerprint(dataset).matches(result.summary.model_fingerprint)

    income = dataset.values[dataset.labels, 0][0]
    assert matches()
    assert not matches(change=0.01)
    assert not matches(threshold=0.01)


def test_an_audit_from_before_fingerprints_knows_its_model_by_its_verdicts(result, pipeline):
    old = result.with_findings(model_fingerprint=None, cautions=())
    assert "may have been fitted on" in model_fit(old.summary)
    assert "clones of the model" in model_fit(result.summary)
    assert old.with_model(pipeline).own.given
    with pytest.raises(InputError, match="not the model that was audited"):
        old.with_model(FixedThresholdClassifier(pipeline, threshold=0.7))


def test_the_drill_aims_at_the_users_model_or_says_that_it_did_not(result, monkeypatch):
    monkeypatch.setattr(fault_drill, "FAULTS", {"plan-poison": FAULTS["plan-poison"]})
    rejects_nobody = FixedThresholdClassifier(encoding(), threshold=1e-5)
    rejects_nobody.fit(FEATURES, FRAME["outcome"])
    (aimed,) = drill(FRAME, result.config, model=rejects_nobody)
    assert "No row is rejected" in aimed.skipped
    (own,) = drill(FRAME, result.config, model=encoding())
    (default,) = drill(FRAME, result.config)
    assert own.cost_rise.value > 0
    assert own.cost_rise != default.cost_rise
    assert default.description == f"{own.description}, with a default in place of your model"


def test_a_traced_explanation_says_that_it_is_of_a_network():
    config = question(model="lender:build", orderings=2)
    traced = trace_explanation(FRAME[:40], config, lambda _model: 0.0)
    assert "default network, and not the model" in traced.notices[0]


def test_a_model_that_is_too_slow_is_refused(monkeypatch):
    monkeypatch.setitem(schedule.MOST_HOURS, "quick", 0)
    with pytest.raises(InputError, match="too slow for the effort quick"):
        audit(FRAME, question(), model=encoding())


def test_a_name_in_the_settings_is_never_imported():
    with pytest.raises(InputError, match="pass the classifier itself"):
        audit(FRAME, question(model="this:s"))
    assert "this" not in sys.modules


def test_the_command_imports_from_the_working_folder(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    FRAME.drop(columns=["housing", "group"]).to_csv("loans.csv", index=False)
    (tmp_path / "scorecard.py").write_text(
        "from sklearn.linear_model import LogisticRegression as build\n"
    )
    command = "audit loans.csv --label outcome --favourable yes --no-verify --folds 3 --out out"
    assert main([*command.split(), "--model", "scorecard:make"]) == 2
    assert "has no function 'make'" in capsys.readouterr().err
    assert main([*command.split(), "--model", "scorecard:build"]) == 0
    assert "your own model (scorecard:build)" in (tmp_path / "out/report.html").read_text("utf-8")


def test_a_generators_plans_are_held_to_the_rules_and_the_model(pipeline):
    def careless(_model, rejected, _training):
        wasteful = rejected.assign(income=500, debt=0, noise=2)
        return pd.concat([rejected, wasteful])

    before, after = plans_of(fit_with(pipeline, generator=careless, immutable="debt"))
    assert set(pipeline.predict(after)) == {"yes"}
    assert after.drop(columns="income").equals(before.drop(columns="income"))
    assert set(after["income"]) == {FRAME["income"].max()}


def test_a_generator_that_loses_the_index_is_refused(pipeline):
    fit = fit_with(
        pipeline,
        generator=lambda _model, rejected, _training: rejected.set_axis(rejected.index + 999),
    )
    with pytest.raises(InputError, match="index of its rejected row"):
        plans_of(fit)


def test_dice_as_a_generator(pipeline):
    pytest.importorskip("dice_ml")
    from examples.dice_plans import generate

    fit = fit_with(pipeline, generator=generate)
    split, values = fit.splits[0], fit.splits[0].held_out.values[:8]
    dices = find_recourse(split, fit.reported(0), values)
    config = replace(fit.config, method="wachter")
    ours = find_recourse(replace(split, generator=None, config=config), fit.reported(0), values)
    assert np.array_equal(dices.found, ours.found)
    assert set(pipeline.predict(fit.dataset.schema.frame(dices.values))) == {"yes"}
    assert np.nanmean(ours.cost) < np.nanmean(dices.cost)
