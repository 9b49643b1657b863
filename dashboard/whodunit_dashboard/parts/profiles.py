"""Altair charts of one column. Fields have fixed names, since Vega misreads many headers."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from whodunit_core.facade import GROUP_COLOURS, Floats, GroupFigures

BINS = 24
HEIGHT = 220
BAR_COLOUR = "#2487b0"


def histogram(numbers: Floats) -> pd.DataFrame:
    """Counts in equal bins, or one bin for each whole number when there are few."""
    known = numbers[np.isfinite(numbers)]
    if not len(known):
        return pd.DataFrame({"low": [], "high": [], "rows": []})
    low, high, bins = known.min(), known.max(), BINS
    if high - low < 2 * BINS and np.all(known == np.round(known)):
        low, high, bins = low - 0.5, high + 0.5, int(high - low) + 1
    edges = np.linspace(low, high, bins + 1)
    rows, _ = np.histogram(known, edges)
    return pd.DataFrame({"low": edges[:-1], "high": edges[1:], "rows": rows})


def number_chart(bins: pd.DataFrame) -> alt.Chart:
    axis = alt.Axis(tickCount=7, grid=False, format="~r", labelOverlap=True)
    return (
        alt.Chart(bins, height=HEIGHT)
        .mark_rect(color=BAR_COLOUR)
        .encode(
            x=alt.X("low:Q", title=None, axis=axis, scale=alt.Scale(zero=False, nice=False)),
            x2="high:Q",
            y=alt.Y("rows:Q", title="Rows"),
            y2=alt.datum(0),
            tooltip=[
                alt.Tooltip("low:Q", title="From", format=",.4~r"),
                alt.Tooltip("high:Q", title="To", format=",.4~r"),
                alt.Tooltip("rows:Q", title="Rows", format=","),
            ],
        )
    )


def category_chart(counts: Sequence[tuple[str, int]]) -> alt.Chart:
    labels = alt.Axis(labelLimit=150, labelOverlap=False, labelFlush=False)
    return (
        alt.Chart(pd.DataFrame(counts, columns=["value", "rows"]), height=HEIGHT)
        .mark_bar(color=BAR_COLOUR)
        .encode(
            x=alt.X("rows:Q", title="Rows", axis=alt.Axis(tickCount=5)),
            y=alt.Y("value:N", title=None, sort=None, axis=labels),
            tooltip=[
                alt.Tooltip("value:N", title="Value"),
                alt.Tooltip("rows:Q", title="Rows", format=","),
            ],
        )
    )


def group_cost_chart(costs: Sequence[Floats], groups: Sequence[GroupFigures]) -> alt.Chart:
    """How the cost of recourse is spread within each group, on shared bins."""
    edges = np.histogram_bin_edges(np.concatenate(costs), BINS)
    frame = pd.concat(
        pd.DataFrame(
            {
                "group": group.name,
                "cost": (edges[:-1] + edges[1:]) / 2,
                "share": np.histogram(values, edges)[0] / len(values),
            }
        )
        for group, values in zip(groups, costs, strict=True)
        if len(values)
    )
    colours = alt.Scale(domain=[group.name for group in groups], range=list(GROUP_COLOURS))
    return (
        alt.Chart(frame, height=340)
        .mark_area(interpolate="step", opacity=0.35, line=True)
        .encode(
            x=alt.X("cost:Q", title="Cost of recourse", axis=alt.Axis(grid=False, tickCount=8)),
            y=alt.Y("share:Q", title="Share of the group", stack=None, axis=alt.Axis(format="%")),
            color=alt.Color("group:N", scale=colours, title=None, legend=alt.Legend(orient="top")),
        )
    )
