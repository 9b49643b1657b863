"""The look that every chart shares."""

import html
import textwrap
from collections.abc import Sequence

import plotly.graph_objects as go

from whodunit_core.records.estimates import Estimate

_AXIS = {
    "gridcolor": "rgba(138,143,152,0.2)",
    "zerolinecolor": "rgba(138,143,152,0.6)",
    "automargin": True,
    "ticklabelstandoff": 4,
    "title": {"standoff": 10},
}
_CLEAR = "rgba(0,0,0,0)"
HOVER_TEXT = "%{text}<extra></extra>"


def canvas(x_title: str, y_title: str, height: int = 400) -> go.Figure:
    """An empty chart. Titles that hold the user's text must have been through `literal`."""
    return go.Figure(
        layout={
            "template": {"layout": {"xaxis": _AXIS, "yaxis": _AXIS}},
            "height": height,
            "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
            "paper_bgcolor": _CLEAR,
            "plot_bgcolor": _CLEAR,
            "hovermode": "closest",
            "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
            "xaxis": {"title": {"text": x_title}},
            "yaxis": {"title": {"text": y_title}},
        }
    )


def nothing_to_draw(reason: str) -> go.Figure:
    """Stands in for a chart with no defined value, whose bare axes would suggest zeros."""
    figure = canvas("", "", height=90).update_xaxes(visible=False).update_yaxes(visible=False)
    return figure.add_annotation(text=reason, xref="paper", yref="paper", showarrow=False)


def error_bars(figures: Sequence[Estimate], colour: str, scale: float = 1) -> dict[str, object]:
    return {
        "array": [scale * ((each.high or 0) - (each.value or 0)) for each in figures],
        "arrayminus": [scale * ((each.value or 0) - (each.low or 0)) for each in figures],
        "width": 0,
        "color": colour,
    }


def literal(text: str) -> str:
    """Stop Plotly from reading tags, or a placeholder such as %{y}, in the user's text."""
    return html.escape(text, quote=False).replace("%{", "%&#123;")


def short(text: str, most: int = 32) -> str:
    return literal(text if len(text) <= most else text[: most - 1] + "…")


def wrapped(text: str) -> str:
    return "<br>".join(literal(line) for line in textwrap.wrap(text, 60))


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red},{green},{blue},{opacity})"
