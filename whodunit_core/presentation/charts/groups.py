"""Every group beside the reference, and the remedies for a gap."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import plotly.graph_objects as go

from whodunit_core.disparities import FOUR_FIFTHS, GroupStanding, Remedy, Verdict
from whodunit_core.figures import Estimate
from whodunit_core.presentation.charts.canvas import canvas, literal, nothing_to_draw, short
from whodunit_core.presentation.fairness.answer import points
from whodunit_core.presentation.fairness.causes import remedy_outcome, remedy_title
from whodunit_core.presentation.fairness.questions import reference_of
from whodunit_core.presentation.fairness.tables import VERDICTS
from whodunit_core.presentation.formatting import Format, brief, number, score, signed
from whodunit_core.presentation.names import NEUTRAL_COLOUR

WORSE, BETTER, ALIKE = "#D55E00", "#3D8FC9", "#44AA99"
MARKS: dict[Verdict, tuple[str, str]] = {
    "worse": (WORSE, "circle"),
    "better": (BETTER, "square"),
    "no gap found": (ALIKE, "diamond"),
    "too few": (NEUTRAL_COLOUR, "circle-open"),
    "reference": (NEUTRAL_COLOUR, "line-ns-open"),
}
_HOVER = "%{text}<extra></extra>"


@dataclass(frozen=True)
class _Panel:
    title: str
    judged: Callable[[GroupStanding], tuple[Verdict, Estimate]]
    show: Format
    scale: float = 1.0


_PANELS = (
    _Panel("1. Ratio<br>of rates", lambda g: (g.recorded_verdict, g.recorded_ratio), number),
    _Panel(
        "2. Points<br>unexplained",
        lambda g: (g.unexplained_verdict, g.unexplained_gap),
        points,
        scale=100,
    ),
    _Panel("3. Extra<br>cost", lambda g: (g.cost_verdict, g.cost_gap), signed),
)


def by_group(groups: Sequence[GroupStanding]) -> go.Figure:
    """One line a group and one panel a question. A point's `customdata` is its group's position."""
    figure = canvas("", "", height=170 + 34 * len(groups))
    figure.set_subplots(1, len(_PANELS), shared_yaxes=True, horizontal_spacing=0.04)
    in_legend: set[Verdict] = set()
    for column, panel in enumerate(_PANELS, 1):
        for verdict in MARKS:
            if trace := _points(groups, panel, verdict):
                trace.showlegend = verdict not in in_legend and verdict != "reference"
                figure.add_trace(trace, 1, column)
                in_legend.add(verdict)
        for place, group in enumerate(groups):
            if panel.judged(group)[1].value is None:
                axis = f"x{column if column > 1 else ''} domain"
                note = {"text": "undefined", "showarrow": False, "opacity": 0.7}
                figure.add_annotation(x=0.5, xref=axis, y=place, yref="y", **note)
        figure.update_xaxes(title_text=panel.title, zeroline=column > 1, row=1, col=column)
        figure.update_xaxes(range=_span(groups, panel, is_ratio=column == 1), row=1, col=column)
    figure.update_xaxes(title_font_size=12)
    _add_ratio_lines(figure)
    reference = reference_of(groups)
    labels = [short(each.name, 24) + "<br>(reference)" * (each is reference) for each in groups]
    return figure.update_yaxes(
        tickvals=list(range(len(groups))),
        ticktext=labels,
        range=[len(groups) - 0.5, -0.9],
        zeroline=False,
    )


def remedies(tried: Sequence[Remedy]) -> go.Figure:
    """Gap against accuracy: a good remedy lies near zero and far to the right."""
    drawn = [each for each in tried if None not in (each.cost_gap.value, each.accuracy.value)]
    if not drawn:
        return nothing_to_draw("There is nothing to draw: the gap is undefined for every remedy.")
    figure = canvas("Held-out accuracy", f"Gap in mean cost<br>{short(drawn[0].group, 24)}")
    symbols = ("circle", "square", "diamond", "triangle-up", "star", "hexagon", "triangle-down")
    for place, remedy in enumerate(drawn):
        title, gap = remedy_title(remedy), remedy.cost_gap
        colour = {1: BETTER, 0: ALIKE, -1: WORSE}[remedy.narrowing.direction()]
        colour = NEUTRAL_COLOUR if remedy.doubt or remedy.kind == "none" else colour
        symbol = "x" if remedy.doubt else symbols[place % len(symbols)]
        lines = [title, f"Gap {brief(gap, signed)}", f"Accuracy {brief(remedy.accuracy, score)}"]
        figure.add_scatter(
            x=[remedy.accuracy.value],
            y=[gap.value],
            error_y=_bars([gap], 1, colour),
            name=short(title, 40),
            text=["<br>".join(map(literal, [*lines, remedy_outcome(remedy)]))],
            hovertemplate=_HOVER,
            mode="markers",
            marker={"color": colour, "size": 12, "symbol": symbol},
        )
    return figure.update_yaxes(rangemode="tozero").update_xaxes(tickformat=".1%", zeroline=False)


def _points(groups: Sequence[GroupStanding], panel: _Panel, verdict: Verdict) -> go.Scatter | None:
    judged = {place: panel.judged(group) for place, group in enumerate(groups)}
    found = {at: each for at, (said, each) in judged.items() if said == verdict}
    found = {at: each for at, each in found.items() if each.value is not None}
    if not found:
        return None
    colour, symbol = MARKS[verdict]
    return go.Scatter(
        x=[panel.scale * (each.value or 0) for each in found.values()],
        y=list(found),
        customdata=[[place] for place in found],
        error_x=_bars(list(found.values()), panel.scale, colour),
        text=[
            f"{short(groups[at].name, 60)}<br>{brief(each, panel.show)}<br>{VERDICTS[verdict]}"
            for at, each in found.items()
        ],
        hovertemplate=_HOVER,
        name=VERDICTS[verdict],
        legendgroup=verdict,
        mode="markers",
        marker={"color": colour, "symbol": symbol, "size": 11},
    )


def _bars(figures: Sequence[Estimate], scale: float, colour: str) -> dict[str, object]:
    return {
        "array": [scale * ((each.high or 0) - (each.value or 0)) for each in figures],
        "arrayminus": [scale * ((each.value or 0) - (each.low or 0)) for each in figures],
        "width": 0,
        "color": colour,
    }


def _span(groups: Sequence[GroupStanding], panel: _Panel, *, is_ratio: bool) -> list[float]:
    """A tiny group's interval may run off the edge, rather than squeeze all the others."""
    ends = [FOUR_FIFTHS, 1 / FOUR_FIFTHS] if is_ratio else [0.0]
    judged = [panel.judged(group) for group in groups if not group.is_reference]
    all_small = all(verdict == "too few" for verdict, _ in judged)
    for verdict, each in judged:
        shown = [each.value] + [each.low, each.high] * (all_small or verdict != "too few")
        ends += [panel.scale * end for end in shown if end is not None]
    room = 0.1 * (max(ends) - min(ends)) or 1.0
    return [min(ends) - room, max(ends) + room]


def _add_ratio_lines(figure: go.Figure) -> None:
    """Beyond the upper line it is the reference whose rate is under four-fifths."""
    upright = {"xref": "x", "yref": "paper", "y0": 0, "y1": 1, "type": "line", "layer": "below"}
    for ratio, dash in ((FOUR_FIFTHS, "dash"), (1, "solid"), (1 / FOUR_FIFTHS, "dash")):
        line = {"color": NEUTRAL_COLOUR, "width": 1, "dash": dash}
        figure.add_shape(x0=ratio, x1=ratio, line=line, **upright)
    label = {"text": "4/5", "showarrow": False, "xanchor": "right", "yanchor": "top"}
    figure.add_annotation(x=FOUR_FIFTHS, xref="x", y=1, yref="paper", **label)
