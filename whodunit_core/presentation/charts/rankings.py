"""Charts of single rows and columns. A row's point carries `[whodunit_row]` as its customdata."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy import stats

from whodunit_core.presentation.charts.canvas import (
    canvas,
    literal,
    nothing_to_draw,
    short,
    translucent,
)
from whodunit_core.presentation.names import NEUTRAL_COLOUR, strategy_colour
from whodunit_core.presentation.suspect_kinds import kind_of
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.result import AuditResult

MOST_SUSPECTS = 20_000
MOST_OTHERS = 2_000
EXTREMES = 250
MOST_WITHOUT_WEBGL = 6_000

_NO_INFLUENCE = "There is nothing to draw: every row's influence is undefined."
_INFLUENCE = "Influence (positive raises the objective)"


def influence_against_suspicion(
    result: AuditResult, estimator: str | None = None, *, most_suspects: int = MOST_SUSPECTS
) -> go.Figure:
    """Both scores of each row. A large table is thinned, and the axis title then says so."""
    influence = result.scores[estimator or result.config.ranked_by]["influence"]
    scores = influence.to_numpy(float, na_value=np.nan)
    suspicion = result.rows["suspicion"].to_numpy(float, na_value=np.nan)
    scored = np.isfinite(scores) & np.isfinite(suspicion)
    if not scored.any():
        return nothing_to_draw(_NO_INFLUENCE)
    suspect = (result.rows["kind"] != "").to_numpy(bool)
    drawn = _rows_to_draw(scores, suspicion, scored, suspect, most_suspects)
    title = _INFLUENCE
    if len(drawn) < scored.sum():
        title += (
            f"<br><sub>Showing {len(drawn):,} of {scored.sum():,} rows: {suspect[drawn].sum():,} "
            f"of {(suspect & scored).sum():,} suspects, the extremes, and a sample</sub>"
        )
    figure = canvas(title, "Suspicion", height=440).update_yaxes(range=[-0.03, 1.03])
    trace = go.Scattergl if len(drawn) > MOST_WITHOUT_WEBGL else go.Scatter
    kinds = result.rows["kind"].iloc[drawn].to_numpy(str)
    for kind in np.unique(kinds):
        rows = drawn[kinds == kind]
        figure.add_trace(
            trace(
                x=scores[rows],
                y=suspicion[rows],
                customdata=_row_numbers(influence.index[rows]),
                name=literal(kind.capitalize() or "Not a suspect"),
                mode="markers",
                marker=_marker(kind),
                hovertemplate="Row %{customdata[0]}<br>Influence %{x:.3~g}"
                f"<br>Suspicion %{{y:.2f}}<br>{literal(kind_of(kind).meaning)}<extra></extra>",
            )
        )
    return figure.update_layout(showlegend=True)


def top_rows(result: AuditResult, estimator: str | None = None, count: int = 15) -> go.Figure:
    """The rows that raise the objective most, with 95% intervals."""
    estimator = estimator or result.config.ranked_by
    scores = result.scores[estimator]
    top = scores.loc[scores["influence"].dropna().nlargest(count).index]
    if top.empty:
        return nothing_to_draw(_NO_INFLUENCE)
    # A score is a mean over the few folds that trained on the row.
    reach = stats.t.ppf(0.975, result.config.folds - 2)
    figure = canvas(_INFLUENCE, "", height=110 + 22 * len(top))
    figure.add_scatter(
        x=top["influence"].tolist(),
        y=[f"Row {row}" for row in top.index],
        customdata=_row_numbers(top.index),
        error_x={"array": (reach * top["influence_se"]).tolist(), "width": 0},
        mode="markers",
        marker={"color": strategy_colour(estimator), "size": 8},
        hovertemplate="%{y}<br>Influence %{x:.3~g}<extra></extra>",
    )
    return figure.update_xaxes(rangemode="tozero").update_yaxes(autorange="reversed", dtick=1)


def importance(result: AuditResult, count: int = 15) -> go.Figure:
    """The columns with the largest shares of the model's sensitivity, with 95% intervals."""
    defined = [each for each in result.summary.importance if each.share.value is not None]
    top = sorted(defined, key=lambda each: -(each.share.value or 0))[:count]
    shares, lows, highs = (
        np.array([getattr(each.share, end) for each in top], float)
        for end in ("value", "low", "high")
    )
    positions = list(range(len(top)))
    figure = canvas("Share of the model's sensitivity", "", height=110 + 24 * len(top))
    figure.add_bar(
        x=shares.tolist(),
        y=positions,
        hovertext=[literal(each.column) for each in top],
        orientation="h",
        marker={"color": translucent(NEUTRAL_COLOUR, 0.55)},
        error_x={"array": highs - shares, "arrayminus": shares - lows, "color": NEUTRAL_COLOUR},
        hovertemplate="%{hovertext}: %{x:.1%}<extra></extra>",
    )
    return figure.update_xaxes(tickformat=".0%").update_yaxes(
        autorange="reversed",
        showgrid=False,
        zeroline=False,
        tickvals=positions,
        ticktext=[short(each.column) for each in top],
    )


def _rows_to_draw(
    scores: Floats, suspicion: Floats, scored: Bools, suspect: Bools, most_suspects: int
) -> Ints:
    """The suspects (the most influential, past the cap), the extremes, and a seeded sample."""
    suspects = _largest(np.flatnonzero(scored & suspect), np.abs(scores), most_suspects)
    others = np.flatnonzero(scored & ~suspect)
    if len(others) > MOST_OTHERS:
        extremes = [_largest(others, values, EXTREMES) for values in (scores, -scores, suspicion)]
        sample = np.random.default_rng(0).choice(others, MOST_OTHERS - 3 * EXTREMES, replace=False)
        others = np.concatenate([*extremes, sample])
    return np.union1d(suspects, others)


def _largest(rows: Ints, values: Floats, count: int) -> Ints:
    if len(rows) <= count:
        return rows
    return rows[np.argpartition(-values[rows], count)[:count]]


def _row_numbers(index: pd.Index) -> list[list[int]]:
    # Plain lists: Plotly packs an array as binary, which selection events hand back as a mapping.
    return [[row] for row in index.tolist()]


def _marker(kind: str) -> dict[str, object]:
    if not kind:
        return {"color": translucent(NEUTRAL_COLOUR, 0.45), "size": 5}
    *_, colour, symbol = kind_of(kind)
    return {"color": translucent(colour, 0.85), "symbol": symbol, "size": 7}
