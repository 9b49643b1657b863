"""One audit of a table with a code, links, telling blanks and personal columns."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest

from tests.applicants import applicants, question
from whodunit_core import ColumnRule, Compute, audit, check_data, load
from whodunit_core.cli.options import build_parser, config_from
from whodunit_core.presentation import plans
from whodunit_core.recourse.typical import TypicalChange, typical_plan
from whodunit_core.storage.json_files import summary_json
from whodunit_core.table.schema import Feature, Schema

HOMES = ["housing_own", "housing_rent", "housing_shared"]


def awkward():
    frame, rng = pd.get_dummies(applicants(), columns=["housing"]), np.random.default_rng(1)
    frame["burden"] = (frame["debt"] / frame["income"]).round(3)
    frame["age"] = rng.integers(20, 70, len(frame))
    frame["status"] = rng.choice(["married", "single"], len(frame))
    frame.loc[::10, "years"] = -9
    frame.loc[(frame["outcome"] == "no") & (frame.index % 3 == 0), "noise"] = np.nan
    return frame


@pytest.fixture(scope="module")
def result():
    return audit(awkward(), question(model="logistic", verify=False), compute=Compute(workers=1))


@pytest.mark.slow
def test_the_summary_reports_what_was_inferred_and_its_command_states_it(result):
    summary = json.loads(summary_json(result))
    assert summary["codes"] == [{"column": "years", "values": [-9], "rows": 30, "likely": []}]
    assert [(link["kind"], link["columns"]) for link in summary["links"]] == [
        ("dummies", HOMES),
        ("formula", ["burden", "debt", "income"]),
    ]
    assert "--codes=years=-9" in summary["command"]
    arguments = build_parser().parse_args(shlex.split(summary["command"])[1:])
    assert config_from(arguments) == result.config
    assert any(each.startswith("A typical plan") for each in summary["findings"])
    assert any("Blanks in 'noise' predict" in each for each in summary["notices"])
    assert any("ask for another 'status', which" in each for each in summary["warnings"])
    assert "'age' is an age, so no plan lowers it." in summary["notices"]


@pytest.mark.slow
def test_plans_come_in_the_tables_own_columns_also_once_saved(result, tmp_path):
    result.save(tmp_path / "audit.whodunit")
    reopened = load(tmp_path / "audit.whodunit")
    assert reopened.summary == result.summary
    pd.testing.assert_frame_equal(found := reopened.plans(), result.plans())
    assert found.dtypes.equals(awkward().dtypes.drop(["group", "outcome"]))
    assert (found[HOMES].sum(axis=1) == 1).all()
    assert (found["burden"] - found["debt"] / found["income"]).abs().max() <= 0.000501
    assert "(follows from the others)" in "".join(
        plans.changes(result.dataset, plan) for _, plan in result.counterfactuals.iterrows()
    )


@pytest.mark.slow
def test_a_restrained_or_allowed_column_gets_no_warning_but_a_range_beyond_the_table_does():
    rules = {"age": ColumnRule(direction="up"), "income": ColumnRule(low=200)}
    (warning,) = check_data(awkward(), question(allow_change="status", rules=rules)).warnings
    assert "'income' lies above the table's values" in warning


@pytest.mark.slow
def test_a_plain_table_with_chance_blanks_gets_no_code_link_or_warning():
    frame = applicants()
    frame.loc[::4, "debt"] = np.nan
    checks = check_data(frame, question())
    assert (checks.codes, checks.links, checks.warnings) == ((), (), ())
    assert not any("predict" in notice for notice in checks.notices)


def test_the_typical_plan_is_in_the_tables_units():
    schema = Schema(
        (Feature("income"), Feature("job", ("clerk", "cook", "nurse")), Feature("debt"))
    )
    start = np.tile([30_000, 0, np.nan], (5, 1))
    steps = [[1_000, 2, 0], [4_240, 2, 0], [9_000, 1, 0], [-50, 0, 0], [0, 2, 0]]
    typical = typical_plan(schema, start, start + steps)
    assert typical.changes[1] == TypicalChange("income", "up", 3, 4_240, 1_000, 9_000)
    assert plans.typical(typical) == (
        "A typical plan changes 2 columns. Of 5 plans, 80% change “job” (most often to “nurse”), "
        "60% raise “income” (by about 4,200) and 20% lower “income” (by about 50)."
    )
    assert plans.typical(typical_plan(schema, start[:0], start[:0])) is None
