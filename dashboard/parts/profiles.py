"""Altair charts of one column. Fields have fixed names, since Vega misreads many headers."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from whodunit_core.arrays import Floats
from whodunit_core.figures import GroupFigures
from whodunit_core.presentation.names import GROUP_COLOURS, NEUTRAL_COLOUR

BINS = 24
MARK_COLOUR = "#D55E00"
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


def number_chart(bins: pd.DataFrame, height: int, mark: float | None = None) -> alt.LayerChart:
    """With `mark`, a small grey chart with a line at that value."""
    small = mark is not None
    axis = alt.Axis(tickCount=4 if small else 7, grid=False, format="~r", labelOverlap=True)
    bars = (
        alt.Chart(bins)
        .mark_rect(color=NEUTRAL_COLOUR if small else BAR_COLOUR, opacity=0.55 if small else 0.85)
        .encode(
            x=alt.X("low:Q", title=None, axis=axis, scale=alt.Scale(zero=False, nice=False)),
            x2="high:Q",
            y=alt.Y("rows:Q", title="Rows", axis=None if small else alt.Axis()),
            y2=alt.datum(0),
            tooltip=[
                alt.Tooltip("low:Q", title="From", format=",.4~r"),
                alt.Tooltip("high:Q", title="To", format=",.4~r"),
                alt.Tooltip("rows:Q", title="Rows", format=","),
            ],
        )
    )
    layers = [bars]
    if mark is not None and np.isfinite(mark):
        line = alt.Chart(pd.DataFrame({"low": [mark]})).mark_rule(color=MARK_COLOUR, size=2.5)
        layers.append(line.encode(x="low:Q"))
    return alt.LayerChart(layer=layers, height=height)


def category_chart(
    counts: Sequence[tuple[str, int]], height: int, mark: str | None = None
) -> alt.Chart:
    """A bar for each value. With `mark`, only that value's bar is coloured."""
    frame = pd.DataFrame(counts, columns=["value", "rows"])
    others = BAR_COLOUR if mark is None else f"{NEUTRAL_COLOUR}8C"
    frame["colour"] = np.where(frame["value"] == mark, MARK_COLOUR, others)
    labels = alt.Axis(labelLimit=150 if mark is None else 110, labelOverlap=False, labelFlush=False)
    return (
        alt.Chart(frame, height=height)
        .mark_bar()
        .encode(
            x=alt.X("rows:Q", title="Rows", axis=alt.Axis() if mark is None else None),
            y=alt.Y("value:N", title=None, sort=None, axis=labels),
            color=alt.Color("colour:N", scale=None),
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
