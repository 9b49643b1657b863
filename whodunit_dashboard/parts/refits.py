"""What refitting showed: removal curves, and the effect of the flags and of the decisions."""

from collections.abc import Callable
from typing import Literal

import plotly.graph_objects as go
import streamlit as st

from whodunit_core import Comparison
from whodunit_core.presentation import charts, effects, tables
from whodunit_core.presentation.formatting import count
from whodunit_core.presentation.names import strategy_term
from whodunit_dashboard import services, session, work
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import controls, figures, frame, jumps, progress, text

MEASURES: dict[Literal["f1", "auc", "accuracy"], str] = {
    "f1": "F1",
    "auc": "AUC",
    "accuracy": "Accuracy",
}


def removal(audit: OpenAudit) -> None:
    result, estimator = audit.result, frame.estimator(audit)
    sentences = effects.removal(result, estimator, warned=True)
    frame.open_with(audit, sentences or frame.checks_missing(audit))
    if sentences is None:
        return
    with st.card("As more of each ranking's top rows are removed"):
        remembered_chart(audit, "removal", lambda: charts.removal_curves(result))
        text.aside(
            "Each point is a refit, measured on rows that took no part in the ranking; bands are "
            "95% intervals. Deleting correct rows to improve a figure is not data cleaning."
        )
    left, right = st.columns(2)
    trade_off = left.card("What it costs in accuracy")
    measure = trade_off.header_extras.segmented_control(
        "Measure",
        list(MEASURES),
        default="f1",
        required=True,
        format_func=MEASURES.__getitem__,
        label_visibility="collapsed",
    )
    with trade_off:
        remembered_chart(audit, measure, lambda: _small(charts.trade_off(result, measure)))
    with right.card("How many the model still rejects"):
        remembered_chart(audit, "rejected", lambda: _small(charts.rejected_share(result)))
    with st.expander("What each line and cross means"):
        strategies = dict.fromkeys(point.strategy for point in result.summary.removal)
        text.bullets(f"{term.title}: {term.explanation}" for term in map(strategy_term, strategies))
        text.bullets(effects.caveats(result))


def suggested_flags(audit: OpenAudit) -> None:
    result = audit.result
    if compared := result.summary.without_flagged:
        _comparison(audit, compared, "Removing the flagged rows")
    elif result.rows["flag"].any():
        text.finding(frame.checks_missing(audit))
    else:
        text.finding("No flag is suggested, so there is nothing to remove.")


def my_decisions(audit: OpenAudit) -> None:
    shared, job, decisions = services.current(), session.job("what-if"), audit.decisions
    saved = shared.library.store.what_if(audit.id, owner=audit.owner)
    if saved and saved.matches(decisions):
        _comparison(audit, saved.comparison, "Applying your decisions")
        return
    remove, relabel = len(decisions.rows("remove")), len(decisions.rows("relabel"))
    if not (remove or relabel):
        text.finding("Mark rows to remove or relabel, then refit with your decisions here.")
        if st.button("Review the suspects", icon=":material/arrow_back:"):
            session.go(session.SUSPECTS, jumps.REVIEW)
        return
    text.finding(
        f"What if you remove {count(remove, 'row')} and relabel {relabel:,}, as you decided?"
    )
    text.aside("The model is refitted with your decisions. Held-out labels stay as uploaded.")
    if not frame.can_refit(audit, "The refit"):
        return
    st.button(
        "Refit with my decisions",
        type="primary",
        disabled=bool(job and job.active),
        on_click=work.start_what_if,
        args=(shared, audit),
    )
    progress.follow(job)
    if saved:
        earlier = f"removed {count(len(saved.remove), 'row')} and relabelled {len(saved.relabel):,}"
        with st.expander(f"An earlier refit, which {earlier}"):
            _comparison(audit, saved.comparison, "Applying those decisions")


def remembered_chart(audit: OpenAudit, key: str, make: Callable[[], go.Figure]) -> None:
    controls.chart(audit.remember(("chart", key), make), f"chart_{key}")


def _small(figure: go.Figure) -> go.Figure:
    """The large chart above carries the legend."""
    return figure.update_layout(showlegend=False, height=270, margin_t=10)


def _comparison(audit: OpenAudit, compared: Comparison, action: str) -> None:
    if doubt := effects.chance_gap(audit.result):
        text.notice(doubt, "warning")
    text.finding(figures.what_it_did(audit.result, compared, action))
    text.tiles(figures.comparison(audit.result, compared))
    if compared.notes:
        text.notice(" ".join(compared.notes))
    text.table(tables.comparison(audit.result, compared))
    text.aside(
        "Measured on held-out rows; brackets hold 95% intervals. The control makes the same "
        "change to random rows with the same labels."
    )
