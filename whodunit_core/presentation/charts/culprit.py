"""A source's rate of acceptance beside that of similar applicants elsewhere."""

import pandas as pd
import plotly.graph_objects as go

from whodunit_core.presentation.charts.canvas import (
    HOVER_TEXT,
    canvas,
    error_bars,
    literal,
    short,
    translucent,
)
from whodunit_core.presentation.names import NEUTRAL_COLOUR
from whodunit_core.records.culprits import Culprit
from whodunit_core.records.wording import brief, counted, percent

COLOUR = "#D55E00"


def against_elsewhere(culprit: Culprit, outcome: str) -> go.Figure:
    """Over time if there is a date, with the culprit's own period shaded. Bars are 95% intervals.

    `outcome` names the favourable outcome.
    """
    bands = culprit.chart
    along = "" if culprit.chart_by else "Applicants, by their chance elsewhere"
    figure = canvas(along, f"Share “{short(outcome, 16)}”", height=260)
    labels, rates = [literal(band.label) for band in bands], [band.observed for band in bands]
    figure.add_scatter(
        x=labels,
        y=[rate.value for rate in rates],
        error_y=error_bars(rates, translucent(COLOUR, 0.35)),
        text=[f"{brief(band.observed, percent)} of {counted(band.rows, 'row')}" for band in bands],
        name="This source",
        mode="lines+markers",
        line={"color": COLOUR, "width": 2.5},
        hovertemplate=HOVER_TEXT,
    )
    figure.add_scatter(
        x=labels,
        y=[band.expected for band in bands],
        text=[percent(band.expected) for band in bands],
        name="Similar applicants elsewhere",
        mode="lines",
        line={"color": NEUTRAL_COLOUR, "dash": "dash"},
        hovertemplate=HOVER_TEXT,
    )
    inside = [place for place, band in enumerate(bands) if band.inside]
    if culprit.chart_by and 0 < len(inside) < len(bands):
        days = pd.to_datetime(labels)
        half = days.diff().min() / 2
        start, end = days[inside[0]] - half, days[inside[-1]] + half
        figure.add_vrect(start, end, fillcolor=translucent(COLOUR, 0.1), line_width=0)
    figure.update_xaxes(type="date" if culprit.chart_by else "category", showgrid=False)
    return figure.update_yaxes(tickformat=".0%", range=[-0.03, 1.03])
