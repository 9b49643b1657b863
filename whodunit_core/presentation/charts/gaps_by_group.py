"""Every group beside the reference."""

from collections.abc import Sequence
from dataclasses import astuple

import plotly.graph_objects as go

from whodunit_core.presentation.charts.canvas import HOVER_TEXT, canvas, error_bars, short
from whodunit_core.presentation.group_questions import QUESTIONS, verdict
from whodunit_core.presentation.names import NEUTRAL_COLOUR
from whodunit_core.presentation.verdicts import RATES, TOPICS, Judgement, judge
from whodunit_core.records.findings import FOUR_FIFTHS, GroupStanding, Verdict
from whodunit_core.records.wording import brief, points

WORSE, BETTER = "#D55E00", "#3D8FC9"
MARKS: dict[Verdict, tuple[str, str, str]] = {
    "worse": ("Worse off", WORSE, "circle"),
    "better": ("Better off", BETTER, "square"),
    "no gap found": ("No gap found", NEUTRAL_COLOUR, "diamond"),
    "too few": ("Cannot tell", NEUTRAL_COLOUR, "circle-open"),
    "reference": ("Compared with", NEUTRAL_COLOUR, "star"),
}


def by_group(groups: Sequence[GroupStanding]) -> go.Figure:
    """One line a group and one panel a question. A point's `y` is its group's position."""
    has_stuck = any(group.no_recourse_rows for group in groups)
    asked = [judge(groups, topic) for topic in TOPICS if has_stuck or topic != "no recourse"]
    panels = list(filter(None, asked))
    figure = canvas("", "", height=150 + 30 * len(groups))
    figure.set_subplots(1, len(panels), shared_yaxes=True, horizontal_spacing=0.03)
    in_legend: set[Verdict] = set()
    for column, judged in enumerate(panels, 1):
        topic, axis = judged[0].topic, f"x{column if column > 1 else ''}"
        for kind in MARKS:
            if trace := _points(judged, kind):
                trace.showlegend = kind not in in_legend
                figure.add_trace(trace, 1, column)
                in_legend.add(kind)
        for place, each in enumerate(judged):
            if each.figure.value is None:
                note = {"text": "undefined", "showarrow": False, "opacity": 0.7}
                figure.add_annotation(x=0.5, xref=f"{axis} domain", y=place, yref="y", **note)
        if topic in RATES:
            _add_ratio_lines(figure, axis)
        title = f"<b>{QUESTIONS[topic].title}</b><br>{QUESTIONS[topic].figure}"
        figure.update_xaxes(title_text=title, range=_span(judged), row=1, col=column)
        figure.update_xaxes(zeroline=topic not in RATES, row=1, col=column)
    figure.update_xaxes(title_font_size=12, tickangle=0, nticks=5)
    return figure.update_yaxes(
        tickvals=list(range(len(groups))),
        ticktext=[short(each.name, 26) for each in groups],
        range=[len(groups) - 0.5, -0.9],
        zeroline=False,
    )


def _points(judged: Sequence[Judgement], kind: Verdict) -> go.Scatter | None:
    found = {at: each for at, each in enumerate(judged) if each.verdict == kind}
    found = {at: each for at, each in found.items() if each.figure.value is not None}
    if not found:
        return None
    name, colour, symbol = MARKS[kind]
    scale, show = _scale(judged), QUESTIONS[judged[0].topic].show
    figures = [each.figure for each in found.values()]
    return go.Scatter(
        x=[scale * (each.value or 0) for each in figures],
        y=list(found),
        error_x=None if kind == "reference" else error_bars(figures, colour, scale),
        text=[
            f"{short(each.group.name, 40)} beside {short(each.beside.name, 40)}<br>"
            f"{brief(each.figure, show)}<br>{verdict(each)}"
            for each in found.values()
        ],
        hovertemplate=HOVER_TEXT,
        name=name,
        legendgroup=kind,
        mode="markers",
        marker={"color": colour, "symbol": symbol, "size": 10},
    )


def _scale(judged: Sequence[Judgement]) -> int:
    return 100 if QUESTIONS[judged[0].topic].show is points else 1


def _span(judged: Sequence[Judgement]) -> list[float]:
    """A tiny group's interval may run off the edge, rather than squeeze all the others."""
    ends = [FOUR_FIFTHS, 1] if judged[0].topic in RATES else [0.0]
    all_small = all(each.verdict in ("too few", "reference") for each in judged)
    for each in judged:
        value, *interval = astuple(each.figure)
        shown = [value] + interval * (all_small or each.verdict != "too few")
        ends += [_scale(judged) * end for end in shown if end is not None]
    room = 0.1 * (max(ends) - min(ends)) or 1.0
    return [min(ends) - room, max(ends) + room]


def _add_ratio_lines(figure: go.Figure, axis: str) -> None:
    upright = {"xref": axis, "yref": "paper", "y0": 0, "y1": 1, "type": "line", "layer": "below"}
    for ratio, dash in ((FOUR_FIFTHS, "dash"), (1, "solid")):
        line = {"color": NEUTRAL_COLOUR, "width": 1, "dash": dash}
        figure.add_shape(x0=ratio, x1=ratio, line=line, **upright)
    label = {"text": "4/5", "showarrow": False, "xanchor": "right", "yanchor": "top"}
    figure.add_annotation(x=FOUR_FIFTHS, xref=axis, y=1, yref="paper", **label)
