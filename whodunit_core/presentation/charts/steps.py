"""A figure's way from the reference to the batch: the applicants, each culprit, and the rest."""

from collections.abc import Sequence
from dataclasses import astuple

import numpy as np
import plotly.graph_objects as go

from whodunit_core.presentation.charts.canvas import canvas, literal, nothing_to_draw, short
from whodunit_core.presentation.check_answer import Measure
from whodunit_core.presentation.names import NEUTRAL_COLOUR
from whodunit_core.records.culprits import Culprit
from whodunit_core.records.wording import percent

RISE_COLOUR, FALL_COLOUR = "#D55E00", "#0072B2"


def waterfall(measure: Measure, culprits: Sequence[Culprit]) -> go.Figure:
    figure = measure.of
    if figure.before.value is None or figure.applicants.value is None:
        return nothing_to_draw("Too few people are rejected for this figure to be defined.")
    moves = [("The applicants", figure.applicants)]
    if figure.culprits and figure.left.value is not None:
        names = (f"The model, from {each.name}" for each in culprits)
        moves += [*zip(names, figure.culprits, strict=True), ("The model, the rest", figure.left)]
    elif figure.model.value is not None:
        moves.append(("The model", figure.model))
    titles, steps = zip(("Before", figure.before), *moves, ("After", figure.after), strict=True)
    is_move = [False, *[True] * len(moves), False]
    values, lows, highs = np.array(list(map(astuple, steps)), float).T * measure.unit
    places, ends = np.arange(len(steps)), np.append(np.cumsum(values[:-1]), values[-1])
    shown = [measure.show(s, is_move=move) for s, move in zip(steps, is_move, strict=True)]
    chart = canvas(literal(measure.title), "", height=90 + 52 * len(steps))
    chart.add_waterfall(
        orientation="h",
        y=places,
        x=values,
        measure=["absolute", *["relative"] * len(moves), "total"],
        hovertext=[literal(f"{n}: {text}") for n, text in zip(titles, shown, strict=True)],
        hoverinfo="text",
        increasing={"marker": {"color": RISE_COLOUR}},
        decreasing={"marker": {"color": FALL_COLOUR}},
        totals={"marker": {"color": NEUTRAL_COLOUR}},
        connector={"line": {"color": NEUTRAL_COLOUR, "width": 1}},
    )
    chart.add_scatter(
        x=ends,
        y=places,
        mode="markers",
        marker={"opacity": 0},
        error_x={"array": highs - values, "arrayminus": values - lows, "color": "#59626E"},
        hoverinfo="skip",
    )
    labels = [
        f"{short(name, 44)}<br><b>{text.partition(' (')[0]}</b>"
        for name, text in zip(titles, shown, strict=True)
    ]
    chart.update_yaxes(tickvals=places, ticktext=labels, autorange="reversed", showgrid=False)
    chart.update_xaxes(tickformat=".0%" if measure.level is percent else ",~g")
    return chart.update_layout(showlegend=False).update_yaxes(zeroline=False)
