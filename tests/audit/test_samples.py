import numpy as np
import pandas as pd
import pytest

from whodunit_core import check_data, read_table
from whodunit_core.model.crossfit import cross_fit
from whodunit_core.runtime import Runner
from whodunit_core.slices.subgroups import find_rules
from whodunit_core.suspicion.scoring import score_suspicion
from whodunit_core.table.preparation import prepare
from whodunit_core.verification.refitting import compare, measure_start
from whodunit_dashboard.samples import SAMPLES

SAMPLE = next(sample for sample in SAMPLES if sample.key == "poisoned-credit")
KEY = pd.read_csv(SAMPLE.answer_key)


def test_without_the_keys_rows_the_sample_is_german_credit():
    original = pd.read_csv(SAMPLE.path.with_name("german_credit.csv"))
    genuine = pd.read_csv(SAMPLE.path).drop(index=KEY["whodunit_row"] - 1, columns="batch")
    assert sorted(genuine.itertuples(index=False)) == sorted(original.itertuples(index=False))


@pytest.mark.slow
def test_the_planted_rows_are_caught_and_recourse_is_cheaper_without_them():
    config, runner = SAMPLE.config, Runner()
    dataset = prepare(read_table(SAMPLE.path.read_bytes(), "sample"), config).dataset
    fit = cross_fit(dataset, config, runner)
    found = score_suspicion(dataset, fit.folds, config, runner)
    planted = np.isin(dataset.row_numbers, KEY["whodunit_row"])
    assert found.flag[planted].mean() > 0.8
    assert planted[found.flag].mean() > 0.8

    effect = compare(fit, runner, measure_start(fit, runner), found.flag)
    assert effect.after.caveat is None
    assert effect.after.change.high < 0
    assert effect.beyond_control.high < 0

    rows = np.arange(len(dataset))
    assert "batch = batch 7" in next(iter(find_rules(dataset, rows, 0.0 * rows, found, 0))).rule


@pytest.mark.slow
@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.key)
def test_each_sample_opens_without_a_warning(sample):
    table = read_table(sample.path.read_bytes(), sample.path.name)
    assert check_data(table, sample.config).warnings == ()


def test_german_credit_has_the_corrected_meanings():
    """By UCI's words, those with no account would be the best risks."""
    credit = pd.read_csv(SAMPLE.path.with_name("german_credit.csv"))
    good = (credit["credit_risk"] == "good").groupby(credit["checking_account"]).mean()
    assert good.idxmin() == "no account"
    assert (credit["foreign_worker"] == "yes").sum() == 37
