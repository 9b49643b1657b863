from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.presentation.handmade import (
    CONFIG,
    SUSPECTS,
    curves,
    figures,
    handmade,
    near,
    refit,
    scores,
)
from whodunit_core.attribution.row_scores import RowScores
from whodunit_core.presentation import charts
from whodunit_core.presentation.charts.rankings import MOST_OTHERS
from whodunit_core.records import choices
from whodunit_core.records.estimates import Estimate, Importance

RANKING = choices.ESTIMATORS["influence"].title


def line(figure, name):
    (trace,) = figure.select_traces({"name": name})
    return trace


def rows_of(*traces):
    return [row for trace in traces for (row,) in trace.customdata]


def test_no_line_leads_to_a_collapsed_point():
    figure = charts.removal_curves(handmade())
    assert line(figure, RANKING).y == (2.0, 1.2, None)
    crosses = [trace for trace in figure.data if trace.marker.symbol == "x" and trace.text]
    assert [trace.x for trace in crosses] == [(0.3,)]
    assert "The model accepts everyone." in crosses[0].text[0]


def test_the_removal_chart_opens_with_the_ranking_and_its_control_alone():
    result = handmade()
    others = [replace(each, strategy="random") for each in result.summary.removal[:2]]
    figure = charts.removal_curves(handmade(removal=(*result.summary.removal, *others)))
    shown = {trace.legendgroup for trace in figure.data if trace.visible != "legendonly"}
    assert shown - {None} == {RANKING, "Same-label control"}
    assert line(figure, "Random rows").visible == "legendonly"


def test_a_doubtful_cost_leaves_the_line_of_accuracy_whole():
    result = handmade(removal=curves(refit(-1, f1=0.7, caveat="Hard cases became impossible.")))
    assert line(charts.removal_curves(result), RANKING).y == (2.0, None, None)
    assert line(charts.trade_off(result), RANKING).y == (0.8, 0.7, None)


def test_an_undefined_point_is_a_hole_and_not_a_zero():
    undefined = replace(refit(0), figures=replace(figures(), objective=Estimate()))
    assert line(charts.removal_curves(handmade(removal=curves(undefined))), RANKING).y[1] is None


def test_a_collapsed_point_with_no_value_is_still_marked():
    undefined = replace(refit(0, collapsed=True), figures=replace(figures(), objective=Estimate()))
    (mark,) = charts.removal_curves(handmade(removal=curves(undefined))).layout.annotations
    assert (mark.x, mark.yref) == (0.1, "paper")
    assert "collapsed" in mark.hovertext


def test_a_chart_with_no_defined_value_says_so_and_shows_no_axis():
    result = handmade(removal=())
    result = replace(result, scores={"influence": scores(result.influence["influence"] * np.nan)})
    for chart in (charts.top_rows, charts.influence_against_suspicion, charts.group_costs):
        layout = chart(result).layout
        assert "undefined" in layout.annotations[0].text
        assert layout.yaxis.visible is False


def test_a_gap_keeps_its_sign_and_says_whose_it_is():
    by_gap = replace(CONFIG, objective="mean-gap")
    figure = charts.removal_curves(handmade(config=by_gap, removal=curves(refit(-2.5))))
    assert line(figure, RANKING).y[1] == -0.5
    assert "Above 0, women pays more than men" in figure.layout.yaxis.title.text


def test_each_chart_draws_its_own_measure():
    result = handmade()
    assert line(charts.trade_off(result), RANKING).y[:2] == (0.8, 0.76)
    assert line(charts.trade_off(result, "auc"), RANKING).y[:2] == (0.85, 0.83)
    assert line(charts.rejected_share(result), RANKING).y[:2] == (0.4, 0.4)
    assert line(charts.group_costs(result), "men").y[:2] == (1.5, 1.5)


def test_top_rows_carry_their_numbers():
    (trace,) = charts.top_rows(handmade(), "gradient-shapley", count=3).data
    assert rows_of(trace) == [39, 38, 37]


@pytest.mark.parametrize("folds", [3, 5])
def test_the_intervals_of_the_top_rows_cover(folds):
    result, random = handmade(), np.random.default_rng(0)
    by_fold = random.normal(size=(folds, 4_000))
    by_fold[random.integers(folds, size=4_000), np.arange(4_000)] = np.nan
    scores = RowScores(by_fold, result.summary.convergence[0]).pooled()
    result = replace(
        result, scores={"influence": scores}, config=replace(result.config, folds=folds)
    )
    (trace,) = charts.top_rows(result, count=4_000).data
    assert np.mean(np.abs(trace.x) < trace.error_x.array) == pytest.approx(0.95, abs=0.01)


def test_a_small_scatter_holds_every_usable_row():
    figure = charts.influence_against_suspicion(handmade())
    assert sorted(rows_of(*figure.data)) == list(range(1, 40))
    suspects = line(figure, "Likely mislabelled")
    assert rows_of(suspects) == list(SUSPECTS)
    assert list(suspects.x) == [(10 - row) / 8 for row in SUSPECTS]


def test_a_large_scatter_keeps_the_suspects_and_the_extremes():
    rng, index = np.random.default_rng(0), pd.RangeIndex(1, 100_001)
    influence = pd.Series(rng.normal(size=len(index)), index)
    suspicion = pd.Series(rng.random(len(index)), index)
    rows = pd.DataFrame({"suspicion": suspicion, "kind": np.where(suspicion > 0.99, "odd", "")})
    result = replace(handmade(), rows=rows, scores={"influence": scores(influence)})

    figure = charts.influence_against_suspicion(result)
    drawn, suspects = set(rows_of(*figure.data)), index[suspicion > 0.99]
    assert drawn >= {*suspects, *influence.nlargest(100).index, *influence.nsmallest(100).index}
    assert len(drawn) <= len(suspects) + MOST_OTHERS
    assert f"Showing {len(drawn):,} of 100,000 rows" in figure.layout.xaxis.title.text

    capped = charts.influence_against_suspicion(result, most_suspects=10)
    assert set(rows_of(line(capped, "Odd"))) == set(influence[suspects].abs().nlargest(10).index)


def test_users_text_is_not_markup():
    result = handmade(importance=(Importance("<b>x</b> %{y}", near(0.5)),))
    assert charts.importance(result).layout.yaxis.ticktext == ("&lt;b&gt;x&lt;/b&gt; %&#123;y}",)
