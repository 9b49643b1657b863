"""One suite for every entry of every table of choices, and what it takes to add one."""

import json
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from tests.applicants import applicants, fitted
from whodunit_core.attribution.estimators import estimator_named
from whodunit_core.cli.main import main
from whodunit_core.records.choices import METHODS, MODELS, OBJECTIVES, RANKINGS, Term
from whodunit_core.recourse.methods import Method, method_named
from whodunit_core.recourse.objectives import STATISTICS, Statistic, objective_named
from whodunit_core.runtime import Runner

ENTRIES = [(table, name) for table in (OBJECTIVES, METHODS, RANKINGS, MODELS) for name in table]


@pytest.mark.parametrize(("table", "name"), ENTRIES, ids=[name for _, name in ENTRIES])
def test_an_entry_describes_itself(table, name):
    assert table[name].explanation.endswith(".")
    assert [each.title for each in table.values()].count(table[name].title) == 1


@pytest.mark.parametrize("name", MODELS)
def test_a_learner_learns_repeats_itself_and_ignores_rows_of_no_weight(name):
    split = fitted(applicants(), model=name).splits[0]
    assert split.learner.has_gradients == MODELS[name].has_gradients
    rows, kept = split.held_out, np.arange(len(split.train))[None] >= 40
    (model,) = split.refit(kept)
    (other,) = split.refit(kept, labels=split.train.labels ^ ~kept)
    assert roc_auc_score(rows.labels, model.margins(rows.values)) > 0.75
    assert np.array_equal(model.margins(rows.values), other.margins(rows.values))
    assert np.array_equal(model.examples, split.train.labels & kept[0])
    assert model.importance(rows.values).argmax() == 0


@pytest.mark.parametrize("name", [name for name in OBJECTIVES if OBJECTIVES[name].is_cost])
def test_an_objectives_slopes_are_those_of_its_value(name):
    objective, sides = objective_named(name), np.resize([0, 1], 8)
    costs = np.array([1, 2, 1.5, 2.5, 9, 12, np.nan, np.nan])
    by_cost, _ = objective.derivatives(costs, sides, np.zeros(8))
    nudged = [objective.value(costs + 1e-6 * step, sides) for step in np.eye(8)]
    slopes = (np.array(nudged) - objective.value(costs, sides)) / 1e-6
    assert by_cost == pytest.approx(slopes, abs=0.01)


@pytest.mark.parametrize("name", RANKINGS)
def test_an_estimator_scores_each_folds_training_rows_and_no_others(name):
    audit = fitted(applicants(45), model="logistic", orderings=2)
    by_fold = estimator_named(name).score(audit, Runner()).by_fold
    assert np.array_equal(np.isnan(by_fold), audit.folds == np.arange(3)[:, None])
    assert np.nanstd(by_fold) > 0


@pytest.mark.slow
def test_a_new_objective_and_method_reach_the_command_and_the_report(monkeypatch, tmp_path):
    squares = Statistic(
        value=lambda costs: np.mean(costs**2),
        by_cost=lambda costs: 2 * costs / len(costs),
        by_entry=lambda costs, entering: (entering**2 - np.mean(costs**2)) / len(costs),
    )
    squared = replace(OBJECTIVES["mean-recourse"], title="The squared one", statistic="squares")
    monkeypatch.setitem(STATISTICS, "squares", squares)
    monkeypatch.setitem(OBJECTIVES, "squared", squared)
    searched = []

    def search(problem, start):
        searched.append(len(start))
        return method_named("proto").search(problem, start)

    module = SimpleNamespace(ENTRY=Method(search))
    monkeypatch.setitem(sys.modules, "whodunit_core.recourse.methods.again", module)
    monkeypatch.setitem(METHODS, "again", Term("The again one", "Searches as proto does."))
    applicants(120).to_csv(tmp_path / "loans.csv", index=False)
    flags = "--label outcome --favourable yes --no-verify --effort quick --folds 3"
    asked = ["--objective", "squared", "--method", "again", "--out", str(tmp_path / "out")]
    assert main(["audit", str(tmp_path / "loans.csv"), *flags.split(), *asked]) == 0
    report = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "The squared one" in report
    assert "The again one" in report
    costs = pd.read_csv(tmp_path / "out" / "counterfactuals.csv")["whodunit_cost"]
    summary = json.loads((tmp_path / "out" / "summary.json").read_bytes())
    assert sum(searched) >= len(costs) > 20
    assert summary["baseline"]["objective"]["value"] == pytest.approx((costs**2).mean())
