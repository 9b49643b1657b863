"""Models that come as files, and scores that come without a model."""

import io
import os
import pickle
import sys
import zipfile
from dataclasses import replace

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.linear_model import LogisticRegression

from whodunit_core import AuditConfig, InputError, audit, load, read_table, what_if
from whodunit_core.model.crossfit import cross_fit
from whodunit_core.model.model_file import read_model
from whodunit_core.model.refit_file import refit_file
from whodunit_core.model.user_code import take_in
from whodunit_core.reading import limits
from whodunit_core.recourse.methods import reported_recourse
from whodunit_core.runtime import Runner

MUTATIONS = int(os.environ.get("MUTATIONS", 60))
CONFIG = AuditConfig(label="decision", favourable="approved", effort="quick", folds=3, verify=False)
CARD = """column,from,to,value,points
net income,,20,,0
net income,20,35.5,,25
net income,35.5,,,60
net income,,,missing,10
debts,0,2,,30
debts,2,,,-10
debts,,,-9,5
home,,,rents,0
home,,,owns,20
home,,,,8
,,,,500
"""


def applicants(rows=600):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "net income": np.where(rng.random(rows) < 0.1, np.nan, rng.integers(20, 100, rows) / 2),
            "debts": rng.choice([-9, 0, 1, 2, 3, 4], rows),
            "home": rng.choice(np.array(["rents", "owns", "other", None]), rows),
            "term": rng.choice([12, 36, 60], rows),
            "sex": rng.choice(["F", "M"], rows),
        }
    )
    good = points(frame) + 15 * (frame["term"] == 36) + 15 * rng.normal(size=rows) > 555
    return frame.assign(decision=np.where(good, "approved", "declined"))


def points(frame):
    income, debts = frame["net income"], frame["debts"]
    return (
        500
        + np.select([income.isna(), income < 20, income < 35.5], [10, 0, 25], 60)
        + np.select([debts == -9, debts < 2], [5, 30], -10)
        + frame["home"].map({"rents": 0, "owns": 20}).fillna(8).to_numpy()
    )


FRAME = applicants()
APPROVED = (FRAME["decision"] == "approved").to_numpy()
# In another order than the table's, and with categories in another than the alphabet's.
SEEN = FRAME[["term", "home", "debts", "net income"]].astype(
    {"term": "category", "home": pd.CategoricalDtype(["rents", "owns", "other"])}
)


def as_table(frame=FRAME):
    return read_table(frame.to_csv(index=False).encode(), "loans.csv")


TABLE = as_table()


def card(text=CARD):
    return read_model(text.encode(), "card.csv")


def boosted(library, seen=SEEN, labels=APPROVED, **settings):
    """The file, and the library's own log-odds."""
    if library == "LightGBM":
        model = lightgbm.LGBMClassifier(n_estimators=20, num_leaves=6, verbose=-1, n_jobs=1)
        model.set_params(min_data_per_group=5, **settings).fit(seen, labels)
        data = model.booster_.model_to_string().encode()
        return read_model(data, "model.txt"), model.predict(seen, raw_score=True)
    model = xgboost.XGBClassifier(n_estimators=15, max_depth=3, enable_categorical=True, n_jobs=1)
    data = model.fit(seen, labels).get_booster().save_raw("json")
    return read_model(data, "model.json"), model.predict(seen, output_margin=True)


def taken(model, table=TABLE, /, **settings):
    """Its margins on the table's rows, and the kinds of all that is said about it."""
    prepared, own = take_in(table, replace(CONFIG, **settings), model)
    return own.given.margins(prepared.dataset.values), {each.kind for each in own.notices}


def said(result, kind):
    return next(each for each in result.summary.diagnostics if each.kind == kind)


@pytest.mark.parametrize("library", ["LightGBM", "XGBoost"])
def test_a_files_margins_on_a_table_are_the_librarys_whichever_outcome_is_class_1(library):
    file, expected = boosted(library)
    assert taken(file) == (pytest.approx(expected, abs=1e-5), set())
    file, expected = boosted(library, labels=~APPROVED)
    assert taken(file) == (pytest.approx(-expected, abs=1e-5), {"class-1-rejects"})


def test_ordered_categories_are_matched_though_lightgbm_splits_them_as_numbers():
    file, expected = boosted("LightGBM", SEEN.assign(home=SEEN["home"].cat.as_ordered()))
    assert taken(file)[0] == pytest.approx(expected)


def test_what_a_file_does_not_say_is_assumed_aloud():
    file, expected = boosted("LightGBM", SEEN[["net income", "debts"]].to_numpy())
    found = taken(file, features=("net income", "debts"))
    assert found == (pytest.approx(expected), {"columns-by-position"})
    with pytest.raises(InputError, match="reads 2 columns and does not name them"):
        taken(file)
    accented = FRAME.replace({"home": {"owns": "propriétaire"}})
    file, expected = boosted("XGBoost", SEEN.assign(home=accented["home"].astype("category")))
    found = taken(file, as_table(accented))
    assert found == (pytest.approx(expected, abs=1e-5), {"categories-assumed"})


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        (lambda: boosted("LightGBM", class_weight={False: 8, True: 1})[0], {}),
        (lambda: boosted("XGBoost", labels=~APPROVED)[0], {}),
        (card, {"cut_off": 580}),
    ],
)
def test_refits_give_nearly_the_files_verdicts_at_its_own_cut_off(model, settings):
    prepared, own = take_in(TABLE, replace(CONFIG, **settings), model())
    fit, values = (
        cross_fit(prepared.dataset, prepared.config, Runner(), own),
        prepared.dataset.values,
    )
    for (refit,) in fit.models:
        assert np.mean((refit.margins(values) > 0) == (own.given.margins(values) > 0)) > 0.88


def test_a_scorecard_accepts_from_its_cut_off_on():
    margins, notices = taken(card(), cut_off=555)
    assert (points(FRAME) == 555).any() and (FRAME["net income"] == 35.5).any()
    assert ((margins > 0) == (points(FRAME) >= 555)).all() and not notices
    assert np.corrcoef(margins, points(FRAME))[0, 1] == pytest.approx(1)
    european = CARD.replace(",", ";").replace("35.5", "35,5")
    assert taken(card(european), cut_off=555)[0] == pytest.approx(margins)


def test_a_plan_need_only_reach_a_scorecards_cut_off():
    prepared, own = take_in(
        TABLE, replace(CONFIG, cut_off=555, immutable=("debts", "home")), card()
    )
    fit, income = cross_fit(prepared.dataset, prepared.config, Runner(), own), FRAME["net income"]
    short = prepared.dataset.take(np.flatnonzero((points(FRAME) == 530) & (income < 20)))
    assert len(short) and (reported_recourse(fit, 0, short).values[:, 0] == 20).all()


def test_cells_in_no_bin_earn_no_points_and_are_warned_of():
    margins, notices = taken(card(CARD.replace("debts,,,-9,5\n", "")), cut_off=555)
    assert ((margins > 0) == (points(FRAME) - 5 * (FRAME["debts"] == -9) >= 555)).all()
    assert notices == {"in-no-bin"}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pickle.dumps([]), "pickle"),
        (b"{L\x00\x00", "binary formats"),
        (b"a,b\n1,2\n", "no LightGBM text, XGBoost JSON or scorecard"),
        (CARD.replace("20,35.5", "19,35.5").encode(), "'net income' overlaps"),
        (CARD.replace("0,2,,30", "3,2,,30").encode(), "low to high"),
        (CARD.replace("owns", "rents").encode(), "given twice"),
        (CARD.replace("-9", "many").encode(), "holds a word"),
        (CARD.replace(",25", ",lots").encode(), "row 2 .* 'points' must be a number; got 'lots'"),
        (CARD.replace("debts,2,", "debts,two,").encode(), "'from' must be a number"),
    ],
    ids=range(9),
)
def test_a_file_that_is_no_model_is_refused_with_its_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        read_model(data, "model.csv")


def test_an_oversized_file_is_refused():
    with pytest.raises(InputError, match="limit for a model is 50 MB"):
        read_model(bytes(limits.MAX_MODEL_BYTES + 1), "model.txt")


def test_a_file_that_wants_other_columns_or_settings_is_refused():
    trees, _ = boosted("LightGBM")
    for model, frame, settings, cause in (
        (trees, FRAME.rename(columns={"debts": "debt"}), {}, "no column 'debts'.*mean 'debt'"),
        (trees, FRAME.assign(debts=FRAME["home"]), {}, "reads 'debts' as a number"),
        (trees, FRAME.assign(home=FRAME["sex"]), {}, "categories of 'home' are 'rents'"),
        (trees, FRAME, {"cut_off": 0.5}, "give a threshold"),
        (card(), FRAME, {}, "Give the cut-off"),
        (card(), FRAME, {"cut_off": 555, "threshold": 0.5}, "only one"),
        (card(), FRAME, {"cut_off": 555, "score": "term"}, "either a score or a model"),
        (None, FRAME, {"cut_off": 555, "score": "term"}, "runs from 12 to 60"),
        (None, FRAME, {"cut_off": 555, "score": "home"}, "holds a number in 0 rows"),
        (None, FRAME, {"model": "card.csv"}, "pass the file's path"),
    ):
        with pytest.raises(InputError, match=cause):
            taken(model, as_table(frame), **settings)


def test_settings_do_not_go_on_naming_a_file_for_another_model():
    config = replace(CONFIG, model="card.csv", features=("debts",))
    assert take_in(TABLE, config, LogisticRegression())[0].config.model == "own"


def test_a_mutated_scorecard_is_refused_or_gives_finite_points():
    rng, cells, refused = np.random.default_rng(0), CARD.split(","), 0
    for _ in range(MUTATIONS):
        changed = list(cells)
        odd = ["", "-inf", "1e999", "nan", "7", "home", '"', "\n", "1,2", "\x00", "missing", "é"]
        changed[rng.integers(len(cells))] = rng.choice(odd)
        try:
            ensemble = card(",".join(changed)).content.ensemble
        except InputError:
            refused += 1
            continue
        assert np.isfinite(ensemble.log_odds(rng.normal(0, 30, (9, ensemble.inputs)))).all()
    assert 0 < refused < MUTATIONS


@pytest.mark.slow
def test_a_saved_audit_holds_its_model_and_needs_neither_the_file_nor_xgboost(
    tmp_path, monkeypatch
):
    file, expected = boosted("XGBoost")
    (path := tmp_path / file.name).write_bytes(file.data)
    monkeypatch.setitem(sys.modules, "xgboost", None)
    result = audit(TABLE, CONFIG, model=path)
    assert result.config.model == "model.json"
    assert (result.rows["accepted"] == (expected > 0)).all()
    assert 0.88 < said(result, "refit-match").agreement < 1
    result.save(saved := tmp_path / "audit.whodunit")
    path.write_text("Another file under that name is never read.")
    monkeypatch.chdir(tmp_path)
    assert what_if(load(saved), remove=range(1, 40)) == what_if(result, remove=range(1, 40))

    with zipfile.ZipFile(saved) as whole, zipfile.ZipFile(less := io.BytesIO(), "w") as part:
        for name in set(whole.namelist()) - {"model"}:
            part.writestr(name, whole.read(name))
    saved.write_bytes(less.getvalue())
    with pytest.raises(InputError, match="a part of it is missing"):
        load(saved)


@pytest.mark.slow
def test_a_scores_verdicts_are_its_own_and_its_plans_make_up_what_it_lacks():
    def known(frame):
        return 4 * frame["net income"].fillna(30) - 20 * frame["debts"].clip(0)

    # The vendor knows something that the table does not, and has no file on the first row.
    private = 12 * np.random.default_rng(1).normal(size=len(FRAME))
    scores = (500 + known(FRAME) + private).round().mask(FRAME.index == 0)
    result = audit(FRAME.assign(bureau=scores), replace(CONFIG, score="bureau", cut_off=590))
    assert "bureau" not in result.summary.features
    assert result.rows["reason"].iloc[0] == "Left out as a row with no score."
    assert result.rows["accepted"].iloc[1:].tolist() == (scores[1:] >= 590).tolist()
    assert result.summary.baseline.rejected.value == pytest.approx((scores[1:] < 590).mean())
    ceiling = 1 - private.var() / scores.var()
    assert ceiling - 0.06 < said(result, "stand-in-match").explained < ceiling
    plans = result.plans()
    after = scores[plans.index] + known(plans) - known(FRAME.loc[plans.index])
    assert len(plans) > 0.9 * (scores < 590).sum()
    assert abs((after - 590).median()) < 6
    assert result.influence["influence"].std() > 0
    relabelled = what_if(result, relabel=range(2, 100))
    assert relabelled.after.figures.mean_cost.value == relabelled.before.mean_cost.value


def test_a_score_of_risk_accepts_at_or_below_its_cut_off():
    config = replace(CONFIG, score="risk", cut_off=445)
    prepared, _ = take_in(as_table(FRAME.assign(risk=1000 - points(FRAME))), config)
    assert ((prepared.dataset.score_margins > 0) == (points(FRAME) >= 555)).all()
    assert [each.kind for each in prepared.diagnostics] == ["low-score-accepts"]


@pytest.mark.parametrize("kind", ["LightGBM", "XGBoost", "scorecard"])
def test_a_refit_is_written_as_a_file_that_takes_the_originals_place(kind):
    file = card() if kind == "scorecard" else boosted(kind, labels=~APPROVED)[0]
    settings = {"cut_off": 555} if kind == "scorecard" else {}
    prepared, own = take_in(TABLE, replace(CONFIG, **settings), file)
    dataset = prepared.dataset
    written = refit_file(file, own.learner, dataset, dataset.values, rate=0.3)
    margins, _ = taken(written, **settings)
    assert np.mean(margins > 0) == pytest.approx(0.3, abs=0.04)
    assert np.corrcoef(margins, own.given.margins(dataset.values))[0, 1] > 0.93
    if kind != "scorecard":
        library = lightgbm.Booster(model_str=written.data.decode())
        assert library.predict(SEEN, raw_score=True) == pytest.approx(-margins)
