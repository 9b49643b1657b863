"""One suite for every entry of every table of choices, and what it takes to add one."""

import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tests.applicants import applicants, fitted
from whodunit_core.choices import METHODS, MODELS, OBJECTIVES, RANKINGS
from whodunit_core.cli.main import main
from whodunit_core.presentation import names
from whodunit_core.recourse.objectives import Statistic
from whodunit_core.runtime import Runner

ENTRIES = [(table, name) for table in (OBJECTIVES, METHODS, RANKINGS, MODELS) for name in table]


@pytest.mark.parametrize(("table", "name"), ENTRIES, ids=[name for _, name in ENTRIES])
def test_an_entry_describes_itself(table, name):
    assert table[name].explanation.endswith(".")
    assert [each.title for each in table.values()].count(table[name].title) == 1


@pytest.mark.parametrize("name", MODELS)
def test_a_learner_learns_repeats_itself_and_ignores_rows_of_no_weight(name):
    split = fitted(applicants(), model=name).splits[0]
    rows, kept = split.held_out, np.arange(len(split.train))[None] >= 40
    (model,) = split.refit(kept)
    (other,) = split.refit(kept, labels=split.train.labels ^ ~kept)
    assert roc_auc_score(rows.labels, model.margins(rows.values)) > 0.75
    assert np.array_equal(model.margins(rows.values), other.margins(rows.values))
    assert np.array_equal(model.examples, split.train.labels & kept[0])
    assert model.importance(rows.values).argmax() == 0


@pytest.mark.parametrize("name", [name for name in OBJECTIVES if OBJECTIVES[name].is_cost])
def test_an_objectives_slopes_are_those_of_its_value(name):
    objective, sides = OBJECTIVES[name], np.resize([0, 1], 8)
    costs = np.array([1, 2, 1.5, 2.5, 9, 12, np.nan, np.nan])
    by_cost, _ = objective.derivatives(costs, sides, np.zeros(8))
    nudged = [objective.value(costs + 1e-6 * step, sides) for step in np.eye(8)]
    slopes = (np.array(nudged) - objective.value(costs, sides)) / 1e-6
    assert by_cost == pytest.approx(slopes, abs=0.01)


@pytest.mark.parametrize("name", RANKINGS)
def test_an_estimator_scores_each_folds_training_rows_and_no_others(name):
    audit = fitted(applicants(45), model="logistic", orderings=2)
    by_fold = RANKINGS[name].score(audit, Runner()).by_fold
    assert np.array_equal(np.isnan(by_fold), audit.folds == np.arange(3)[:, None])
    assert np.nanstd(by_fold) > 0


def test_a_new_objective_and_method_reach_the_command_page_and_report(
    monkeypatch, tmp_path, capsys
):
    squares = Statistic(
        value=lambda costs: np.mean(costs**2),
        by_cost=lambda costs: 2 * costs / len(costs),
        by_entry=lambda costs, entering: (entering**2 - np.mean(costs**2)) / len(costs),
    )
    added = {
        "squared": (OBJECTIVES, replace(OBJECTIVES["mean-recourse"], statistic=squares)),
        "again": (METHODS, METHODS["proto"]),
    }
    for name, (table, entry) in added.items():
        module = SimpleNamespace(ENTRY=replace(entry, title=f"The {name} one"))
        monkeypatch.setitem(sys.modules, name, module)
        monkeypatch.setitem(table._modules, name, name)
    applicants(120).to_csv(tmp_path / "loans.csv", index=False)
    flags = "--label outcome --favourable yes --no-verify --effort quick --folds 3"
    asked = ["--objective", "squared", "--method", "again", "--out", str(tmp_path / "out")]
    assert main(["audit", str(tmp_path / "loans.csv"), *flags.split(), *asked]) == 0
    report = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "The squared one" in report
    assert "The again one" in report
    assert "squared" in names.OBJECTIVES
    assert "again" in names.METHODS
