"""Every example runs, and gives what it claims."""

import doctest
import re
from pathlib import Path

import pandas as pd
import pytest
from sklearn.datasets import load_diabetes

import whodunit_core
from examples.own_explanation import top_patients
from whodunit_core.auditing import pipeline
from whodunit_core.cli.main import main

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"


def run_first_example(page):
    """Returns the names that it defined."""
    names = {}
    exec(re.search(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S)[1], names)
    return names


@pytest.mark.slow
def test_patients_at_the_extremes_of_bmi_whose_outcomes_fit_teach_the_penalty():
    top, everyone = top_patients(), load_diabetes(as_frame=True, scaled=False).frame
    assert top["rank"].tolist() == [1, 2, 3, 4, 5]
    assert (top["influence"] > 0).all()
    # A step on one row moves a weight by about its error times its distance from the mean.
    teaches = (everyone["bmi"] - everyone["bmi"].mean()) * (2 * (everyone["target"] >= 150) - 1)
    assert (teaches.iloc[top.index - 1] > teaches.quantile(0.8)).all()


@pytest.mark.slow
def test_a_lightgbm_pipeline_accepts_its_plans_and_loses_its_forged_rows():
    pytest.importorskip("lightgbm")
    from examples.own_model import audit_loans, fitted_pipeline

    loans = pd.read_csv(ROOT / "sample_data/poisoned_credit.csv")
    forged = pd.read_csv(ROOT / "sample_data/poisoned_credit_key.csv")["whodunit_row"] - 1
    model = fitted_pipeline(loans)
    result = audit_loans(loans, model)

    plans, rejected = result.plans(), loans.index[model.predict(loans) == "bad"]
    assert set(plans.index) <= set(rejected)
    assert len(plans) > 0.9 * len(rejected) > 100
    assert set(model.predict(plans)) == {"good"}
    assert (plans["age"] >= loans["age"].loc[plans.index]).all()
    dropped = loans.index.difference(result.cleaned().index)
    assert dropped.isin(forged).mean() > 0.7  # One row in eight is forged.
    assert forged.isin(dropped).mean() > 0.5


@pytest.mark.slow
def test_the_docstrings_example_runs():
    failed, tried = doctest.testmod(pipeline)
    assert tried
    assert not failed


@pytest.mark.slow
def test_the_apis_example_prints_defined_figures(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    run_first_example("api.md")
    printed = re.findall(r"Estimate\(value=(.*), low=(.*), high=(.*)\)", capsys.readouterr().out)
    assert len(printed) == 2
    for value, low, high in printed:
        assert float(low) < float(value) < float(high)


@pytest.mark.slow
def test_the_notebooks_example_finds_the_forged_batch(monkeypatch):
    monkeypatch.chdir(ROOT)
    flagged = run_first_example("notebook.md")["scored"].query("whodunit_flag")
    assert (flagged["batch"] == "batch 7").mean() > 0.7


def test_the_manual_gives_every_flag(capsys):
    for command in ("serve", "audit", "drill", "check"):
        with pytest.raises(SystemExit):
            main([command, "--help"])
    flags = set(re.findall(r"--[a-z][a-z-]*[a-z]\b(?!-)", capsys.readouterr().out)) - {"--help"}
    assert {"--label", "--port", "--reference"} <= flags
    assert flags - set(re.findall(r"--[a-z-]+", (DOCS / "command.md").read_text("utf-8"))) == set()


def test_the_manual_gives_every_public_name_as_code():
    """A name such as `audit` is also a word, which prose would hold by chance."""
    named = re.findall(r"`(\w+)[`(]", (DOCS / "api.md").read_text("utf-8"))
    assert set(whodunit_core.__all__) - set(named) == set()
