"""Every alternative to the model: the gap that was aimed at, against accuracy."""

from collections.abc import Sequence

import plotly.graph_objects as go

from whodunit_core.presentation import alternatives
from whodunit_core.presentation.charts.canvas import canvas, literal, nothing_to_draw, short
from whodunit_core.presentation.names import NEUTRAL_COLOUR
from whodunit_core.records.findings import FOUR_FIFTHS
from whodunit_core.records.remedies import Remedy
from whodunit_core.records.wording import brief, score

FRONTIER, WINNER = "#1C84C6", "#009E73"
_AXES = {"approvals": "Approval ratio", "no recourse": "Share with no recourse"}


def remedies(contest: Sequence[Remedy]) -> go.Figure:
    """Points are numbered as the table's lines are. A line joins the frontier."""
    drawn = {
        place: each
        for place, each in enumerate(contest)
        if None not in (alternatives.aimed_at(each).value, each.accuracy.value)
        and each.doubt != "collapsed"  # It would squeeze the others into a corner.
    }
    if not drawn:
        return nothing_to_draw("There is nothing to draw: the gap is undefined for every remedy.")
    aim = contest[0].aim
    axis = f"{_AXES.get(aim or '', 'Extra cost')}<br>{short(contest[0].group, 24)}"
    figure = canvas("Held-out accuracy", axis, height=320)
    frontier = sorted(
        (each.accuracy.value, alternatives.aimed_at(each).value)
        for each in drawn.values()
        if each.on_frontier
    )
    if len(frontier) > 1:
        x, y = zip(*frontier, strict=True)
        line = {"color": FRONTIER, "width": 1.5}
        figure.add_scatter(x=x, y=y, mode="lines", line=line, hoverinfo="skip", showlegend=False)
    for name, marker in _MARKERS.items():
        if points := {place: each for place, each in drawn.items() if _role(each) == name}:
            figure.add_scatter(
                x=[each.accuracy.value for each in points.values()],
                y=[alternatives.aimed_at(each).value for each in points.values()],
                text=[str(place or "") for place in points],
                hovertext=[_hover(each) for each in points.values()],
                hoverinfo="text",
                name=name,
                mode="markers+text",
                textposition="top center",
                marker={"size": 11} | marker,
                cliponaxis=False,
            )
    if aim == "approvals":
        dashed = {"color": NEUTRAL_COLOUR, "width": 1, "dash": "dash"}
        figure.add_hline(
            FOUR_FIFTHS,
            line=dashed,
            annotation_text="four-fifths",
            annotation_position="bottom left",
        )
    figure.update_layout(showlegend=True).update_yaxes(zeroline=aim != "approvals")
    return figure.update_xaxes(tickformat=".1%", zeroline=False)


_MARKERS: dict[str, dict[str, object]] = {
    "Others": {"color": NEUTRAL_COLOUR, "symbol": "circle-open"},
    "Not a gain": {"color": NEUTRAL_COLOUR, "symbol": "x"},
    "Another cut-off": {"color": NEUTRAL_COLOUR, "symbol": "triangle-up"},
    "Frontier": {"color": FRONTIER},
    "As it is": {"color": "#D55E00", "symbol": "square"},
    "Likeliest, not confirmed": {"color": NEUTRAL_COLOUR, "symbol": "star-open", "size": 16},
    "Best": {"color": WINNER, "symbol": "star", "size": 16},
}


def _role(remedy: Remedy) -> str:
    roles = {
        "As it is": remedy.kind == "none",
        "Best": remedy.is_winner and remedy.is_confirmed,
        "Likeliest, not confirmed": remedy.is_winner,
        "Not a gain": not remedy.is_sound,
        "Another cut-off": remedy.kind == "cut-off",
        "Frontier": remedy.on_frontier,
    }
    return next((name for name, holds in roles.items() if holds), "Others")


def _hover(remedy: Remedy) -> str:
    figures = brief(alternatives.aimed_at(remedy)), f"Accuracy {brief(remedy.accuracy, score)}"
    lines = alternatives.title(remedy), *figures, alternatives.outcome(remedy)
    return "<br>".join(map(literal, lines))
