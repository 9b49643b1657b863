"""The parsers of LightGBM's text and XGBoost's JSON, against the libraries themselves."""

import json
import os
import re
from functools import cache

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost

from whodunit_core import InputError
from whodunit_core.model.boosters import BOUNDS, read_lightgbm, read_xgboost

MUTATIONS = int(os.environ.get("MUTATIONS", 400))


def loans(rows=600):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "net income": np.where(rng.random(rows) < 0.15, np.nan, rng.normal(size=rows).round(1)),
            "debts": rng.integers(-1, 3, rows).astype(float),
            "trade": pd.Categorical(rng.choice([f"t{n}" for n in range(40)] + [None], rows)),
            "term": pd.Categorical(rng.choice([12, 36, 60], rows)),
        }
    )
    worth = frame["net income"].fillna(1) - (frame["debts"] == 0) + (frame["term"] == 36)
    return frame, (worth + frame["trade"].cat.codes % 2 + rng.normal(size=rows) > 1.2).astype(int)


FRAME, LABELS = loans()
# No debt was blank in training, so these rows take a way that the fit never saw.
ASKED = FRAME.assign(debts=FRAME["debts"].mask(FRAME.index % 7 == 0))


def numbers(frame):
    codes = {name: frame[name].cat.codes.replace(-1, np.nan) for name in ("trade", "term")}
    return frame.assign(**codes).to_numpy(float)


def lightgbm_model(**settings):
    usual = {"objective": "binary", "min_data_per_group": 5, "cat_smooth": 1, "num_leaves": 8}
    quiet = {"verbose": -1, "num_threads": 1}
    return lightgbm.train(usual | quiet | settings, lightgbm.Dataset(FRAME, LABELS), 6)


def xgboost_model(**settings):
    usual = {"n_estimators": 6, "max_depth": 3, "enable_categorical": True, "n_jobs": 1}
    return xgboost.XGBClassifier(**usual | settings)


def as_json(model):
    return model.get_booster().save_raw("json").decode()


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"zero_as_missing": True},
        {"use_missing": False},
        {"sigmoid": 0.7},
        {"objective": "cross_entropy"},
        {"boosting": "dart"},
        {"boosting": "rf", "bagging_fraction": 0.7, "bagging_freq": 1},
        {"min_gain_to_split": 1e6},
    ],
    ids=str,
)
def test_lightgbm_margins_are_the_librarys(settings):
    model = lightgbm_model(**settings)
    chances = model.predict(ASKED)
    read = read_lightgbm(model.model_to_string())
    expected = np.log(chances / (1 - chances))
    np.testing.assert_allclose(read.ensemble.log_odds(numbers(ASKED)), expected, atol=1e-10)
    assert read.names == ("net_income", "debts", "trade", "term")
    assert read.categorical == (2, 3)
    assert read.categories == (tuple(FRAME["trade"].cat.categories), (12, 36, 60))


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"base_score": 0.2},
        {"objective": "binary:logitraw"},
        {"booster": "dart", "rate_drop": 0.5},
        {"max_cat_to_onehot": 100, "num_parallel_tree": 2},
        {"gamma": 1e6},
    ],
    ids=str,
)
def test_xgboost_margins_are_the_librarys(settings):
    model = xgboost_model(**settings).fit(FRAME, LABELS)
    read = read_xgboost(as_json(model))
    expected = model.predict(ASKED, output_margin=True)
    np.testing.assert_allclose(read.ensemble.log_odds(numbers(ASKED)), expected, atol=1e-5)
    assert read.names == tuple(FRAME)
    assert read.categories == (tuple(FRAME["trade"].cat.categories), (12, 36, 60))


def test_after_early_stopping_a_classifier_and_a_booster_keep_their_own_trees(tmp_path):
    model = xgboost_model(n_estimators=50, learning_rate=1, early_stopping_rounds=3)
    model.fit(FRAME[:300], LABELS[:300], eval_set=[(FRAME[300:], LABELS[300:])], verbose=False)
    whole = len(read_xgboost(as_json(model)).ensemble)
    model.save_model(tmp_path / "model.json")
    read = read_xgboost((tmp_path / "model.json").read_text()).ensemble
    assert len(read) == model.best_iteration + 1 == whole - 3
    expected = model.predict(FRAME, output_margin=True)
    np.testing.assert_allclose(read.log_odds(numbers(FRAME)), expected, atol=1e-5)


def test_xgboosts_settings_are_recovered_from_its_trees():
    model = xgboost_model(learning_rate=0.07, reg_lambda=4, max_depth=4, min_child_weight=3)
    found = read_xgboost(as_json(model.fit(FRAME, LABELS))).settings
    expected = {"learning_rate": 0.07, "lambda_l2": 4, "max_depth": 4}
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=0.01)
    # The lightest leaf only bounds this one from above.
    assert 3 <= found["min_sum_hessian_in_leaf"] < 4


def test_only_known_settings_are_kept_and_within_bounds():
    text = lightgbm_model(lambda_l2=3, monotone_constraints=[1, -1, 0, 0]).model_to_string()
    text = text.replace("[num_leaves: 8]", "[num_leaves: 99999999999]\n[output_model: model.txt]")
    read = read_lightgbm(text)
    assert set(read.settings) == set(BOUNDS)
    assert (read.settings["num_leaves"], read.settings["lambda_l2"]) == (4_096, 3)
    assert read.monotone == (1, -1, 0, 0)


@cache
def files():
    return {
        read_lightgbm: lightgbm_model().model_to_string(),
        read_xgboost: as_json(xgboost_model(n_estimators=2).fit(FRAME, LABELS)),
    }


def test_other_kinds_of_model_are_refused_with_their_cause():
    plain = FRAME[["debts"]]
    three = xgboost_model(n_estimators=1).fit(plain, FRAME["term"].cat.codes)
    linear = xgboost.XGBClassifier(booster="gblinear", n_estimators=1, n_jobs=1).fit(plain, LABELS)
    amounts = xgboost.XGBRegressor(n_estimators=1, n_jobs=1).fit(plain, LABELS)
    for model, cause in ((three, "multi-class"), (linear, "no trees"), (amounts, "regression")):
        with pytest.raises(InputError, match=cause):
            read_xgboost(as_json(model))
    for settings, cause in (
        ({"objective": "multiclass", "num_class": 3}, "multi-class"),
        ({"objective": "regression"}, "regression"),
        ({"linear_tree": True}, "linear models"),
    ):
        with pytest.raises(InputError, match=cause):
            read_lightgbm(lightgbm_model(**settings).model_to_string())
    for read, text in files().items():
        with pytest.raises(InputError, match="cut short"):
            read(text[: len(text) // 3])


ODD = ["-1", "0", "1", "7", "-129", "4294967296", "9" * 30, "1e999", "nan", "NaN", "0.5", "", "[]"]


def mutated(text, rng):
    """With one number or word made odd, or one stretch dropped or repeated."""
    tokens = list(re.finditer(r'-?\d[\w.+-]*|"[^"]*"|\w+', text))
    start, end = tokens[rng.integers(len(tokens))].span()
    if rng.random() < 0.75:
        odd = [*ODD, "null", json.dumps(rng.choice(ODD))]
        return text[:start] + rng.choice(odd) + text[end:]
    end += int(rng.choice([1, 2, 30, 3_000]))
    return text[:start] + text[start:end] * int(rng.choice([0, 2])) + text[end:]


@pytest.mark.parametrize("read", [read_lightgbm, read_xgboost])
def test_a_mutated_file_is_refused_or_gives_finite_margins(read):
    rng, refused = np.random.default_rng(0), 0
    for _ in range(MUTATIONS):
        try:
            found = read(mutated(files()[read], rng))
        except InputError:
            refused += 1
            continue
        rows = np.resize(numbers(ASKED[:20]), (20, found.ensemble.inputs))
        assert np.isfinite(found.ensemble.log_odds(rows)).all()
        assert all(BOUNDS[k][0] <= value <= BOUNDS[k][1] for k, value in found.settings.items())
        assert all(0 <= at < found.ensemble.inputs for at in found.categorical)
    assert 0.1 * MUTATIONS < refused < 0.9 * MUTATIONS
