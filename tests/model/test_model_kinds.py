"""Every kind of model that a user may hand over, each through one audit."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, GroupKFold, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from tests.applicants import applicants, question
from whodunit_core import audit
from whodunit_core.attribution import response
from whodunit_core.auditing import assembly, pipeline
from whodunit_core.model.cloning import Cloning
from whodunit_core.model.simpler import fewer_trees
from whodunit_core.model.user_code import take_in
from whodunit_core.reading.files import from_frame

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error::UserWarning")]

PEOPLE = applicants(180)
FRAME = pd.DataFrame(
    {
        "net income": PEOPLE["income"],
        "debt": PEOPLE["debt"],
        "home": PEOPLE["housing"].map({"rent": 10, "own": 20, "shared": 30}),
        "group": PEOPLE["group"],
        "outcome": PEOPLE["outcome"],
    }
)
ROWS, WORDS = FRAME.iloc[:, :3], FRAME["outcome"]
YES = (WORDS == "yes").to_numpy(int)
WITH_TEXT = FRAME.assign(debt=np.where(FRAME["debt"] > 20, "high", "low"))
WEIGHTS = np.where((ROWS["debt"] > 20) == YES, 6.0, 1.0)

ABOUT_THE_MODEL = {
    *("model-reads", "clone-disagrees", "nearly-perfect", "weak-model", "refits-change-nothing"),
    *("order-assumed", "runs-backwards", "cloned-with", "trees-carried-over", "weights-inferred"),
}


@dataclass
class Kind:
    build: Callable
    says: set = field(default_factory=set)
    """All that the audit should say of it."""
    accepting: object = 1
    """What `predict` gives an accepted row; None if it arrives unfitted."""
    frame: pd.DataFrame = field(default_factory=FRAME.copy)
    inputs: Callable = lambda rows: rows[ROWS.columns]
    predict: Callable = lambda model, rows: model.predict(rows)
    settings: dict = field(default_factory=dict)


def linear(rows=ROWS, outcomes=YES, **arguments):
    return LogisticRegression(solver="newton-cholesky").fit(rows, outcomes, **arguments)


def forest():
    return RandomForestClassifier(6, random_state=0).fit(ROWS, YES)


def tree():
    return DecisionTreeClassifier(min_samples_leaf=15, random_state=0)


def with_columns(*branches, rows=ROWS):
    last = LogisticRegression(solver="newton-cholesky")
    return make_pipeline(make_column_transformer(*branches), last).fit(rows, YES)


def search():
    return GridSearchCV(LogisticRegression(solver="newton-cholesky"), {"C": [1]}, cv=GroupKFold(2))


def lightgbm(trees=10, **settings):
    build = pytest.importorskip("lightgbm").LGBMClassifier
    return build(n_estimators=trees, learning_rate=0.3, verbose=-1, n_jobs=1, **settings)


def xgboost(trees=10, **settings):
    build = pytest.importorskip("xgboost").XGBClassifier
    return build(n_estimators=trees, max_depth=2, enable_categorical=True, n_jobs=1, **settings)


def stopped_lightgbm():
    stop = pytest.importorskip("lightgbm").early_stopping(3, verbose=False)
    more = applicants(100, seed=1)
    rows = more[["income", "debt"]].assign(home=10).set_axis(ROWS.columns, axis=1)
    with warnings.catch_warnings(action="ignore"):  # LightGBM 4.7 renames eval_set.
        check = [(rows, (more["outcome"] == "yes").to_numpy(int))]
        return lightgbm(1_000).fit(ROWS, YES, eval_set=check, callbacks=[stop])


def stopped_xgboost():
    model, check = xgboost(1_000, early_stopping_rounds=3), [(ROWS[150:], YES[150:])]
    return model.fit(ROWS[:150], YES[:150], eval_set=check, verbose=False)


def catboost():
    build = pytest.importorskip("catboost").CatBoostClassifier
    settings = {"cat_features": ["home"], "class_weights": [1, 2], "learning_rate": 0.3}
    return build(10, depth=2, silent=True, allow_writing_files=False, **settings).fit(ROWS, YES)


def optbinning():
    library = pytest.importorskip("optbinning")
    bins = library.BinningProcess(list(ROWS), max_n_prebins=5)
    return library.Scorecard(bins, LogisticRegression()).fit(ROWS, YES)


def all_at_once(rows, **_settings):
    return [(np.asarray(rows.X), rows.y)]


def skorch():
    skorch, torch = pytest.importorskip("skorch"), pytest.importorskip("torch")
    torch.manual_seed(0)
    network = skorch.NeuralNetClassifier(
        torch.nn.Linear(3, 2),
        criterion=torch.nn.CrossEntropyLoss,
        lr=1,
        max_epochs=15,
        iterator_train=all_at_once,
        iterator_valid=all_at_once,
        train_split=None,
        verbose=0,
    )
    return make_pipeline(StandardScaler(), FunctionTransformer(np.float32), network).fit(ROWS, YES)


def above_half(booster, rows):
    return getattr(booster, "inplace_predict", booster.predict)(rows) > 0.5


def typed(rows):
    levels = {"debt": ["high", "low"], "home": [10, 20, 30]}
    return rows[ROWS.columns].astype({name: pd.CategoricalDtype(levels[name]) for name in levels})


class Classless(BaseEstimator):
    """Like optbinning's scorecard, it names neither its classes nor its columns."""

    def fit(self, rows, outcomes):
        self.inner_ = linear(rows, outcomes)
        return self

    def predict_proba(self, rows):
        return self.inner_.predict_proba(rows)

    def predict(self, rows):
        return self.inner_.predict(rows)


class Deaf(Classless):
    """It answers with a model that has seen every row, whatever it is fitted on."""

    inner_ = linear()

    def fit(self, rows, outcomes):
        return self


AMOUNTS = (StandardScaler(), ["net income", "debt"])
STOPPED, CHANGED = {"trees-carried-over"}, {"cloned-with"}
KINDS = {
    "forest": Kind(forest),
    "frozen": Kind(
        lambda: CalibratedClassifierCV(FrozenEstimator(linear()), cv=2).fit(ROWS, YES),
        CHANGED,
    ),
    "cut-off on a fitted model": Kind(
        lambda: FixedThresholdClassifier(linear(outcomes=WORDS), threshold=0.7), accepting="yes"
    ),
    "drops the group": Kind(
        lambda: with_columns(AMOUNTS, rows=FRAME.iloc[:, :4]), inputs=lambda rows: rows
    ),
    "no classes": Kind(lambda: Classless().fit(ROWS, YES)),
    "deaf": Kind(Deaf, {"refits-change-nothing"}),
    "other classes": Kind(lambda: linear(outcomes=1 - YES), accepting=0),
    "default is 1": Kind(
        lambda: linear(outcomes=1 - YES),
        {"runs-backwards"},
        accepting=0,
        frame=FRAME.assign(outcome=YES),
        settings={"favourable": "1"},
    ),
    "weights by outcome": Kind(lambda: linear(sample_weight=5 - 4 * YES), {"weights-inferred"}),
    "weights in a column": Kind(
        lambda: linear(sample_weight=WEIGHTS), {"weights-inferred"}, frame=FRAME.assign(wt=WEIGHTS)
    ),
    "array": Kind(
        lambda: make_pipeline(StandardScaler(), xgboost()).fit(ROWS.to_numpy(), YES),
        {"order-assumed"},
        inputs=np.asarray,
    ),
    "one-hot integers": Kind(lambda: with_columns(AMOUNTS, (OneHotEncoder(), ["home"]))),
    "search by groups": Kind(lambda: search().fit(ROWS, YES, groups=ROWS.index // 2), CHANGED),
    "unfitted search by groups": Kind(search, CHANGED, None),
    "shuffled folds": Kind(
        lambda: CalibratedClassifierCV(tree(), cv=KFold(2, shuffle=True)), accepting=None
    ),
    "stopped LightGBM": Kind(stopped_lightgbm, STOPPED),
    "stopped XGBoost": Kind(stopped_xgboost, STOPPED),
    "unfitted, stops early, on words": Kind(
        lambda: make_pipeline(StandardScaler(), xgboost(100, early_stopping_rounds=2)),
        CHANGED,
        None,
    ),
    "LightGBM, categories named to fit": Kind(
        lambda: lightgbm().fit(ROWS, YES, categorical_feature=["home"])
    ),
    "LightGBM, categories of text and of integers": Kind(
        lambda: lightgbm().fit(typed(WITH_TEXT), YES), frame=WITH_TEXT, inputs=typed
    ),
    "XGBoost, categories of text and of integers": Kind(
        lambda: xgboost().fit(typed(WITH_TEXT), YES), frame=WITH_TEXT, inputs=typed
    ),
    "bare LightGBM": Kind(lambda: lightgbm().fit(ROWS, YES).booster_, predict=above_half),
    "bare XGBoost": Kind(lambda: xgboost().fit(ROWS, YES).get_booster(), predict=above_half),
    "skorch": Kind(skorch),
    "CatBoost": Kind(catboost),
    "optbinning": Kind(optbinning, {"clone-disagrees"}),
}


@pytest.fixture(scope="module", autouse=True)
def only_the_models_work():
    """Every kind's table has the same rows, so the checks of the data run once."""

    def once(function):
        kept = []

        def run(*arguments):
            kept[:] = kept or [function(*arguments)]
            return kept[0]

        return run

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(response, "PAIRS", 4)
        patch.setattr(pipeline, "score_suspicion", once(pipeline.score_suspicion))
        for name in ("leaks_in", "blame"):
            patch.setattr(assembly, name, once(getattr(assembly, name)))
        yield


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_an_audit_says_only_what_is_true_of_the_model(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = kind.build()
    settings = {"protected": None, "ignore": "group"} | kind.settings
    if "group" in getattr(model, "feature_names_in_", ()):
        settings = {}
    result = audit(kind.frame, question(verify=False, **settings), model=model)
    summary = result.summary

    assert {each.kind for each in summary.diagnostics} & ABOUT_THE_MODEL == kind.says
    assert summary.model_arrived_fitted == (kind.accepting is not None)
    assert summary.model_fingerprint  # Only refits that repeat give an unfitted model one.
    assert not list(tmp_path.iterdir())
    if "refits-change-nothing" in kind.says:
        assert summary.baseline.auc.value is None
    else:
        assert 0.7 < summary.baseline.auc.value < 0.93
        assert result.influence["influence"].abs().max() > 0
    if kind.accepting is not None:
        rows = kind.inputs(kind.frame[list(summary.features)])
        accepted = kind.predict(model, rows) == kind.accepting
        assert list(result.rows["accepted"]) == list(accepted)
        assert len(result.plans()) == (~accepted).sum() > 10
        assert set(kind.predict(model, kind.inputs(result.plans()))) == {kind.accepting}


def clone_of(model, rows=ROWS):
    return Cloning(0, np.arange(len(rows))).fitted(model, rows, YES, None)


@pytest.mark.parametrize(
    "name",
    ["stopped LightGBM", "LightGBM, categories named to fit", "CatBoost", "search by groups"],
)
def test_a_clone_of_the_same_rows_is_the_same_model(name):
    model = KINDS[name].build()
    np.testing.assert_allclose(clone_of(model).predict_proba(ROWS), model.predict_proba(ROWS))


def test_words_are_never_turned_round():
    model = linear(outcomes=np.where(YES, "no", "yes"))
    prepared, own = take_in(from_frame(FRAME), question(), model)
    assert "audited as it stands" in str(own.notices[0])
    accepted = own.given.margins(prepared.dataset.values) > 0
    assert list(accepted) == list(model.predict(ROWS) == "yes")


def test_a_clone_of_a_trained_network_has_forgotten_its_rows():
    model = skorch()
    trained = model[-1].module_.weight
    fresh = Cloning(0, np.arange(3)).unfitted(model)[-1].module.weight
    assert (fresh - trained).abs().max() > 0.5


def test_a_wrong_order_of_columns_is_named_as_the_cause():
    model, settings = linear(ROWS.to_numpy()[:, [0, 2, 1]]), {"protected": None, "verify": False}
    wrong = audit(FRAME, question(ignore="group", **settings), model=model).summary
    assert any("may expect them in another order" in each for each in wrong.warnings)
    right = audit(FRAME, question(features=("net income", "home", "debt"), **settings), model=model)
    assert not right.summary.warnings


def test_fewer_trees_are_half_of_those_that_early_stopping_kept():
    model = stopped_lightgbm()
    _, own = take_in(from_frame(FRAME), question(protected=None, ignore="group"), model)
    assert fewer_trees(own.learner) == {"n_estimators": model.best_iteration_ // 2}
