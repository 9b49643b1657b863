"""The synthetic lending sample has a story planted for each group."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame, selection_rate

from sample_data.scripts.make_lending import PENALISED, POORER, lending
from whodunit_core import InputError, audit, try_remedies
from whodunit_core.presentation import alternatives, charts, tables
from whodunit_core.presentation import gap_causes as causes
from whodunit_core.presentation import group_questions as questions
from whodunit_core.presentation import headlines as findings
from whodunit_core.storage.json_files import summary_json
from whodunit_dashboard.samples import SAMPLES

pytestmark = pytest.mark.slow

SAMPLE = next(sample for sample in SAMPLES if sample.key == "lending")
CONFIG = replace(SAMPLE.config, model="logistic", effort="quick", folds=3, verify=False)


@pytest.fixture(scope="module")
def result():
    return audit(pd.read_csv(SAMPLE.path), replace(CONFIG, groups=(POORER, "Northern")))


@pytest.fixture(scope="module")
def groups(result):
    return {group.name: group for group in result.summary.by_group}


def test_the_sample_is_what_its_script_makes():
    assert lending().to_csv(index=False, lineterminator="\n") == SAMPLE.path.read_text()


def test_the_rates_and_ratios_are_fairlearns(result, groups):
    community = lending()["community"].replace("", "not given")
    for column, kind in (("label", "recorded"), ("accepted", "modelled")):
        verdicts = result.rows[column].to_numpy(bool)
        theirs = MetricFrame(
            metrics=selection_rate, y_true=verdicts, y_pred=verdicts, sensitive_features=community
        ).by_group
        for name, rate in theirs.items():
            assert getattr(groups[name], f"{kind}_acceptance").value == pytest.approx(rate)
            ratio = getattr(groups[name], f"{kind}_ratio").value
            assert ratio == pytest.approx(rate / theirs["Northern"])


def test_each_group_gets_the_answers_that_were_planted(groups):
    verdicts = {
        name: (each.recorded_verdict, each.unexplained_verdict, each.cost_verdict)
        for name, each in groups.items()
    }
    assert verdicts["Northern"] == ("reference",) * 3
    assert verdicts[POORER] == ("worse", "no gap found", "worse")
    assert verdicts[PENALISED][:2] == ("worse", "worse")
    assert verdicts["Western"] == ("no gap found",) * 3
    assert verdicts["Island"] == ("too few",) * 3


def test_the_excess_names_the_penalised_group_and_unequal_treatment(result):
    excess = result.summary.group_excess
    assert (excess.group, excess.outcome) == (PENALISED, "denied")
    assert "unequal treatment" in excess.message


def test_a_proxy_for_one_group_among_several_is_found(result):
    assert [proxy.column for proxy in result.summary.proxies] == ["district"]


def test_a_gap_has_one_figure_everywhere(result, groups):
    summary, poorer = result.summary, groups[POORER]
    assert summary.gap.estimate == poorer.cost_gap
    assert summary.gap.significant is poorer.cost_gap_significant is True
    assert summary.acceptance_ratio == poorer.modelled_ratio
    assert summary.baseline.groups[0].mean_cost == poorer.mean_cost
    reference = groups["Northern"].mean_cost.value
    assert poorer.cost_gap.value == pytest.approx(poorer.mean_cost.value - reference)


def test_the_gap_is_traced_to_income_in_the_tables_units(result, groups):
    poorer = groups[POORER]
    first = poorer.cost_gap_by_column[0]
    assert first.column == "income"
    assert 1_000 < first.extra_change.low < first.extra_change.high < 11_000
    parts = sum(part.cost_gap.value for part in poorer.cost_gap_by_column)
    assert parts == pytest.approx(poorer.cost_gap.value, abs=0.01)
    assert f"raise “income” by {causes.amount(first.extra_change.value)} more" in causes.why(
        poorer, result.summary.by_group
    )


def test_a_group_too_small_to_tell_is_not_explained_as_having_no_gap(result, groups):
    small = replace(groups[POORER], cost_verdict="too few")
    said = causes.why(small, result.summary.by_group)
    assert "Too uncertain" in said and "No gap" not in said


def test_the_models_rejections_are_set_beside_the_recorded_ones(result):
    found, rows = result.summary.rejections, result.rows
    denied, rejected = ~rows["label"], ~rows["accepted"]
    counts = (rejected.sum(), denied.sum(), (denied & rejected).sum())
    assert (found.by_model, found.recorded, found.by_both) == counts
    both = result.counterfactuals.set_index("whodunit_row")["whodunit_cost"][denied]
    assert found.denied_cost.value == pytest.approx(both.mean(), rel=0.03)


def test_the_answers_come_in_order_and_say_what_could_have_been_missed(result):
    rates, modelled, unexplained, _, cost = questions.answers(result)
    for answer in (rates, modelled):
        assert f"“{POORER}”" in answer.finding and "below the four-fifths line" in answer.finding
    assert "unequal treatment" in unexplained.limit
    for answer in (rates, modelled, unexplained, cost):
        assert "could have been missed" in answer.finding
        assert re.search(r"Too (few|uncertain)[^.]*“Island”", answer.finding)
        assert str(answer) in findings.headlines(result)


def test_the_chart_and_the_tables_show_the_verdicts_figures(result):
    groups, chart = result.summary.by_group, charts.by_group(result.summary.by_group)
    for trace in (each for each in chart.data if each.xaxis == chart.data[-1].xaxis):
        for place, x, above in zip(trace.y, trace.x, trace.error_x.array or [0], strict=True):
            group = groups[place]
            assert (x, x + above) == pytest.approx((group.cost_gap.value, group.cost_gap.high))
            assert trace.legendgroup == group.cost_verdict
    shown = tables.judged(result, groups, "cost").set_index("Group")
    assert shown.loc["Island", "Verdict"] == "Too few people with a plan"
    assert shown.loc[POORER, "Verdict"].startswith("Pays more: the equivalent of")


def test_summary_json_has_every_group(result):
    stored = {each["name"]: each for each in json.loads(summary_json(result))["by_group"]}
    assert {name: each["rows"] for name, each in stored.items()} == dict(
        lending()["community"].replace("", "not given").value_counts()
    )
    assert stored[POORER]["recorded_ratio"]["high"] < 0.8
    assert stored[POORER]["cost_gap"]["low"] > 0
    assert stored[POORER]["cost_gap_significant"] is True


def test_remedies_are_refitted_and_start_at_the_audits_figures(result, groups):
    tried = try_remedies(result, leave_out=["income"], acceptance_rates=[0.8])
    none, blind, lenient = tried
    assert (none.group, none.cost_gap) == (POORER, groups[POORER].cost_gap)
    assert none.accuracy == result.summary.baseline.accuracy
    assert not blind.cost_gap.direction()
    assert blind.auc.high < none.auc.low
    assert lenient.rejected.value == pytest.approx(0.2, abs=0.02)
    drawn = {ratio for trace in charts.remedies(tried).data for ratio in trace.y}
    assert drawn == {
        alternatives.aimed_at(remedy).value for remedy in tried if remedy.doubt != "collapsed"
    }
    assert np.isclose(blind.narrowing.value, none.cost_gap.value - abs(blind.cost_gap.value))


def test_a_cut_off_is_tried_in_place_of_a_threshold(result):
    strict = replace(result, config=replace(result.config, threshold=0.7))
    none, lenient = try_remedies(strict, acceptance_rates=[0.8])
    assert lenient.rejected.value == pytest.approx(0.2, abs=0.02)
    assert none.rejected.value > 0.5


def test_reweighting_or_leaving_out_the_proxy_helps_the_penalised_group(result):
    none, *tried = try_remedies(result, leave_out=["district"], reweight=True, group=PENALISED)
    assert [each.kind for each in tried] == ["leave out", "reweight"]
    assert all(each.modelled_ratio.value > none.modelled_ratio.value + 0.05 for each in tried)


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ({}, "Choose a column"),
        ({"leave_out": ["community"]}, "not one of the model's columns"),
        ({"acceptance_rates": [70]}, "between 0 and 1"),
        ({"reweight": True, "group": "Northern"}, "not compared with the reference"),
    ],
)
def test_a_remedy_that_cannot_be_tried_is_refused(result, asked, words):
    with pytest.raises(InputError, match=words):
        try_remedies(result, **asked)
