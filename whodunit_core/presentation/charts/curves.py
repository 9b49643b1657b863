"""What happens to the refitted model as more rows are removed.

Bands are 95% intervals. A chart opens with one ranking and its control, which have bands. The other
strategies wait in the legend. Every point gives its interval on hover.
"""

from collections.abc import Callable, Mapping
from itertools import groupby
from typing import Literal

import plotly.graph_objects as go

from whodunit_core.presentation.charts.canvas import (
    HOVER_TEXT,
    canvas,
    nothing_to_draw,
    short,
    translucent,
    wrapped,
)
from whodunit_core.presentation.effects import caveat, control_of, curve
from whodunit_core.presentation.names import (
    GROUP_COLOURS,
    NEUTRAL_COLOUR,
    strategy_colour,
    strategy_term,
)
from whodunit_core.presentation.verdicts import as_shown, shown_sides
from whodunit_core.records.estimates import Estimate, Figures
from whodunit_core.records.findings import Refit
from whodunit_core.records.wording import Format, brief, number, percent, score, signed
from whodunit_core.result import AuditResult

Measure = Callable[[Figures], Estimate]
Objection = Callable[[Refit], str | None]
"""Why a point is drawn as a cross and left off its line."""

NOT_A_GAIN = "Not a gain (hover for why)"
_DASHES = {"same-labels": "dash", "random": "dot", "data-shap": "dashdot"}


def removal_curves(result: AuditResult, estimator: str | None = None) -> go.Figure:
    """The objective under each strategy. A gap keeps its sign, as `as_shown` gives it."""
    title = result.config.objective_term.title
    if not result.config.objective_term.gap:
        return _by_strategy(result, estimator, title, lambda figures: figures.objective, number)
    summary = result.summary
    dearer, other = (short(name, 20) for name in shown_sides(summary))
    title = f"{title}<br>Above 0, {dearer} pays more than {other}"

    def gap(figures: Figures) -> Estimate:
        # The starting gap's interval is a verdict's, and so wider than the 95% of the bands.
        is_start = figures.objective == summary.baseline.objective
        return as_shown(
            summary, Estimate(figures.objective.value) if is_start else figures.objective
        )

    figure = _by_strategy(result, estimator, title, gap, signed)
    return figure.update_yaxes(rangemode="tozero")


def trade_off(
    result: AuditResult,
    measure: Literal["f1", "auc", "accuracy"] = "f1",
    estimator: str | None = None,
) -> go.Figure:
    """What each strategy costs in predictive quality."""
    title = "Held-out " + ("accuracy" if measure == "accuracy" else measure.upper())
    return _by_strategy(
        result, estimator, title, lambda figures: getattr(figures, measure), score, _collapse
    )


def rejected_share(result: AuditResult, estimator: str | None = None) -> go.Figure:
    """Shows a cost that fell only because the model stopped rejecting people."""
    figure = _by_strategy(
        result, estimator, "Share rejected", lambda figures: figures.rejected, percent, _collapse
    )
    return figure.update_yaxes(tickformat=".0%", rangemode="tozero")


def group_costs(result: AuditResult, estimator: str | None = None) -> go.Figure:
    """Each side's cost, of the objective's kind, as a ranking's rows go, and under its control."""
    estimator = estimator or result.config.ranked_by
    worst = result.config.objective_term.worst
    figure = _curve_canvas(f"{'Highest' if worst else 'Mean'} cost of recourse")
    refits, control = curve(result, estimator), curve(result, control_of(result, estimator))
    for position, group in enumerate(result.summary.baseline.groups):

        def cost(figures: Figures, position: int = position) -> Estimate:
            return figures.groups[position].cost(worst=worst) if figures.groups else Estimate()

        name, colour = short(group.name), GROUP_COLOURS[position]
        _add_band(figure, refits, cost, name, colour)
        _add_curve(figure, refits, cost, number, name, colour, "solid")
        _add_curve(figure, control, cost, number, f"{name}, control", colour, "dash")
    return _finished(figure, [*refits.values(), *control.values()])


def _collapse(refit: Refit) -> str | None:
    """Other caveats are about the cost of recourse, and leave F1 or the rejected share sound."""
    return caveat(refit) if refit.collapsed else None


def _curve_canvas(title: str) -> go.Figure:
    figure = canvas("Share of training rows removed", title)
    return figure.update_xaxes(tickformat=".0%", zeroline=False).update_layout(showlegend=True)


def _by_strategy(
    result: AuditResult,
    estimator: str | None,
    title: str,
    measure: Measure,
    show: Format,
    objection: Objection = caveat,
) -> go.Figure:
    estimator = estimator or result.config.ranked_by
    figure, points = _curve_canvas(title), result.summary.removal
    shown = (estimator, control_of(result, estimator))
    for strategy in dict.fromkeys([*shown, *(point.strategy for point in points)]):
        name, colour = short(strategy_term(strategy).title, 40), strategy_colour(strategy)
        dash = _DASHES.get(strategy.partition(":")[0], "solid")
        refits, marks = curve(result, strategy), figure.layout.annotations
        if strategy in shown:
            _add_band(figure, refits, measure, name, colour, objection)
        _add_curve(figure, refits, measure, show, name, colour, dash, objection)
        if strategy not in shown:
            figure.update_traces({"visible": "legendonly"}, {"legendgroup": name})
            figure.layout.annotations = marks  # The legend cannot hide an annotation.
    return _finished(figure, [each.refit for each in points if each.strategy in shown], objection)


def _add_curve(
    figure: go.Figure,
    refits: Mapping[float, Refit],
    measure: Measure,
    show: Format,
    name: str,
    colour: str,
    dash: str,
    objection: Objection = caveat,
) -> None:
    """A line through the sound points. One with a caveat is a cross that no line leads to."""
    if not refits:
        return
    values = {share: measure(refit.figures) for share, refit in refits.items()}
    reasons = {share: reason for share, refit in refits.items() if (reason := objection(refit))}
    hover = {
        share: f"{name}<br>{percent(share)} removed: {brief(each, show)}"
        for share, each in values.items()
    }
    figure.add_scatter(
        x=list(values),
        y=[None if share in reasons else each.value for share, each in values.items()],
        text=list(hover.values()),
        name=name,
        mode="lines+markers",
        line={"color": colour, "dash": dash, "width": 2.5 if dash == "solid" else 1.5},
        marker={"size": 6 if dash == "solid" else 4},
        legendgroup=name,
        hovertemplate=HOVER_TEXT,
    )
    for share, reason in reasons.items():
        text = f"{hover[share]}<br>{wrapped(reason)}"
        _add_cross(figure, share, values[share].value, text, name, colour)


def _add_cross(
    figure: go.Figure, share: float, value: float | None, text: str, name: str, colour: str
) -> None:
    """A point with no value is marked on the top edge, where it cannot pass for zero."""
    if value is None:
        figure.add_annotation(
            x=share, y=1, yref="paper", text="✕ undefined", hovertext=text, showarrow=False
        )
        return
    figure.add_scatter(
        x=[share],
        y=[value],
        text=[text],
        hovertemplate=HOVER_TEXT,
        mode="markers",
        marker={"symbol": "x", "size": 9, "color": colour},
        legendgroup=name,
        showlegend=False,
    )


def _add_band(
    figure: go.Figure,
    refits: Mapping[float, Refit],
    measure: Measure,
    name: str,
    colour: str,
    objection: Objection = caveat,
) -> None:
    """Shade each unbroken run of sound points that have an interval."""
    values = {share: measure(refit.figures) for share, refit in refits.items()}

    def has_band(share: float) -> bool:
        return None not in (values[share].low, values[share].high) and not objection(refits[share])

    for shares in (list(run) for banded, run in groupby(refits, has_band) if banded):
        figure.add_scatter(
            x=shares + shares[::-1],
            y=[*(values[at].low for at in shares), *(values[at].high for at in shares[::-1])],
            mode="none",
            fill="toself",
            fillcolor=translucent(colour, 0.14),
            hoverinfo="skip",
            legendgroup=name,
            showlegend=False,
        )


def _finished(figure: go.Figure, refits: list[Refit], objection: Objection = caveat) -> go.Figure:
    if all(value is None for trace in figure.data for value in trace.y):
        return nothing_to_draw("There is nothing to draw: this figure is undefined at every point.")
    if any(map(objection, refits)):
        marker = {"symbol": "x", "size": 9, "color": NEUTRAL_COLOUR}
        figure.add_scatter(x=[None], y=[None], name=NOT_A_GAIN, mode="markers", marker=marker)
    return figure.update_layout(legend_tracegroupgap=0)
