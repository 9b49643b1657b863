import doctest
import re
from pathlib import Path

import pytest

import whodunit_core
from examples.own_explanation import top_patients
from whodunit_core import pipeline
from whodunit_core.cli.main import main

DOCS = Path(__file__).parents[2] / "docs"


def test_heavy_patients_who_did_badly_teach_the_bmi_penalty():
    top = top_patients()
    assert (top["bmi"] > 33).all()
    assert (top["target"] >= 150).all()


def test_the_docstrings_example_runs():
    failed, tried = doctest.testmod(pipeline)
    assert tried
    assert not failed


def test_the_manuals_example_runs(monkeypatch, capsys):
    monkeypatch.chdir(DOCS.parent)
    exec(re.search(r"```python\n(.*?)```", (DOCS / "api.md").read_text("utf-8"), re.S)[1], {})
    assert capsys.readouterr().out.count("Estimate(value=") == 2


def test_the_manual_names_every_flag_and_public_name(capsys):
    for command in ("serve", "audit", "drill"):
        with pytest.raises(SystemExit):
            main([command, "--help"])
    flags = set(re.findall(r"--[a-z-]+", capsys.readouterr().out)) - {"--help"}
    assert flags <= set(re.findall(r"--[a-z-]+", (DOCS / "command.md").read_text("utf-8")))
    assert set(whodunit_core.__all__) <= set(
        re.findall(r"\w+", (DOCS / "api.md").read_text("utf-8"))
    )
