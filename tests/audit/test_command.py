import json
from itertools import product

import pandas as pd
import pytest

from tests.applicants import applicants
from whodunit_core.cli.main import main

ASK = ["--label", "outcome", "--favourable", "yes", "--effort", "quick", "--folds", "3"]


@pytest.fixture
def run(tmp_path):
    applicants(200, handicap=10).to_csv(tmp_path / "loans.csv", index=False)

    def run(*options, command="audit", file="loans.csv"):
        return main([command, str(tmp_path / file), *ASK, "--out", str(tmp_path / "out"), *options])

    return run


@pytest.mark.parametrize(
    ("method", "objective"),
    list(product(["wachter", "nun", "proto"], ["mean-recourse", "worst-gap", "mean-gap"])),
)
def test_every_method_runs_with_every_objective(run, tmp_path, method, objective):
    options = ["--protected", "group", "--method", method, "--objective", objective]
    assert run(*options, "--no-verify", "--flag-top", "5") == 0
    rows, flagged = (pd.read_csv(tmp_path / "out" / name) for name in ("rows.csv", "flagged.csv"))
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert rows["whodunit_influence"].nunique() > 150
    assert set(flagged["whodunit_row"]) == set(rows.nlargest(5, "whodunit_influence").whodunit_row)
    assert summary["gap"]["low"] < summary["gap"]["value"] < summary["gap"]["high"]
    assert summary["removal"] == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--protected", "gruop"], "group"),
        (["--label", "housing"], "yes"),
        (["--objective", "mean-gap"], "protected attribute"),
        (["--method", "dice"], "wachter"),
        (["--immutable", "age"], "age"),
        (["--range", "income=9"], "LOW:HIGH"),
        (["--range", "income=9:1"], "low to high"),
        (["--weight", "income=0"], "above 0"),
        (["--up-only", "debt", "--down-only", "debt"], "--immutable"),
        (["--acceptance-rate", "40"], "between 0 and 1"),
        (["--seed", "-1"], "seed"),
        (["--workers", "0"], "workers"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(run, tmp_path, capsys, options, cause):
    assert run(*options) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert cause in message
    assert not list(tmp_path.glob("out/*"))


def test_the_command_prints_the_answer_and_on_request_the_details(run, tmp_path, capsys):
    assert run("--protected", "group", "--no-verify", "--model", "logistic") == 0
    summary = json.loads((tmp_path / "out" / "summary.json").read_text("utf-8"))
    printed = capsys.readouterr().out
    assert printed.startswith("\n\n".join(summary["answer"])) and len(printed.split()) <= 150
    assert run("--protected", "group", "--no-verify", "--model", "logistic", "--details") == 0
    details = capsys.readouterr().out
    assert all(each in details and each not in printed for each in summary["findings"])


def test_a_missing_file_is_named(run, capsys):
    assert run(file="absent.csv") == 2
    assert "absent.csv" in capsys.readouterr().err


def test_the_drill_reports_each_fault(run, tmp_path, capsys):
    assert run("--protected", "group", command="drill") == 0
    faults = json.loads((tmp_path / "out" / "drill.json").read_text())["faults"]
    printed = " ".join(capsys.readouterr().out.split())
    assert len(faults) == 9
    assert all(fault["description"] in printed for fault in faults)
    assert sum(fault["caught"] for fault in faults) > 0
