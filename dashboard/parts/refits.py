"""What refitting showed: removal curves, and the effect of the flags and of the decisions."""

from collections.abc import Callable

import plotly.graph_objects as go
import streamlit as st

from dashboard import services, session, work
from dashboard.library import OpenAudit
from dashboard.parts import controls, frame, progress, text
from whodunit_core.figures import Comparison
from whodunit_core.presentation import charts, effects, tables
from whodunit_core.presentation.formatting import count
from whodunit_core.presentation.names import strategy_term

MEASURES = {"f1": "F1", "auc": "AUC", "accuracy": "Accuracy"}


def removal(audit: OpenAudit) -> None:
    result, estimator = audit.result, frame.estimator(audit)
    frame.warnings(audit)
    sentences = effects.removal(result, estimator)
    if sentences is None:
        text.finding(frame.checks_missing(audit))
        return
    text.lead(sentences)
    remembered_chart(audit, "removal", lambda: charts.removal_curves(result))
    text.aside(
        "Each point is a refit, measured on rows that took no part in the ranking; the bands are "
        "95% intervals. This tests the ranking. Deleting correct rows to improve a figure is not "
        "data cleaning."
    )
    left, right = st.columns(2, gap="medium")
    with left:
        with st.container(horizontal=True, vertical_alignment="center", height=40, border=False):
            text.heading("What it costs in accuracy")
            measure = st.segmented_control(
                "Measure",
                list(MEASURES),
                default="f1",
                required=True,
                format_func=MEASURES.__getitem__,
                label_visibility="collapsed",
            )
        remembered_chart(audit, measure, lambda: _small(charts.trade_off(result, measure)))
    with right:
        with st.container(horizontal=True, vertical_alignment="center", height=40, border=False):
            text.heading("How many the model still rejects")
        remembered_chart(audit, "rejected", lambda: _small(charts.rejected_share(result)))
    with st.expander("What each line means"):
        terms = map(
            strategy_term, dict.fromkeys(point.strategy for point in result.summary.removal)
        )
        text.bullets(f"{term.title}: {term.explanation}" for term in terms)


def suggested_flags(audit: OpenAudit) -> None:
    result = audit.result
    if compared := result.summary.without_flagged:
        text.lead(effects.without_flagged(result) or "")
        _comparison(audit, compared)
    elif result.rows["flag"].any():
        text.finding(frame.checks_missing(audit))
    else:
        text.finding("No flag is suggested, so there is nothing to remove.")


def my_decisions(audit: OpenAudit) -> None:
    shared, job, decisions = services.current(), session.job("what-if"), audit.decisions
    saved = shared.library.store.what_if(audit.id, owner=audit.owner)
    current = saved is not None and saved.matches(decisions)
    remove, relabel = len(decisions.rows("remove")), len(decisions.rows("relabel"))
    if saved and current:
        text.lead(effects.comparison(audit.result, saved.comparison, "Applying your decisions"))
    elif remove or relabel:
        text.finding(
            f"What if you remove {count(remove, 'row')} and relabel {relabel:,}, as you decided?"
        )
        text.aside("The model is refitted with your decisions. Held-out labels stay as uploaded.")
        st.button(
            "Refit with my decisions",
            type="primary",
            disabled=bool(job and job.active),
            on_click=work.start_what_if,
            args=(shared, audit),
        )
    else:
        text.finding("Mark rows to remove or relabel, then refit with your decisions here.")
        if st.button("Review the suspects", icon=":material/arrow_back:"):
            session.go(session.SUSPECTS, "Review")
    progress.follow(job)
    if saved:
        if not current:
            text.notice(
                f"Your decisions have changed since this refit, which removed "
                f"{count(len(saved.remove), 'row')} and relabelled {len(saved.relabel):,}.",
                "warning",
            )
        _comparison(audit, saved.comparison)


def remembered_chart(audit: OpenAudit, key: str, make: Callable[[], go.Figure]) -> None:
    controls.chart(audit.remember(("chart", key), make), f"chart_{key}")


def _small(figure: go.Figure) -> go.Figure:
    """The large chart above carries the legend."""
    return figure.update_layout(showlegend=False, height=300)


def _comparison(audit: OpenAudit, compared: Comparison) -> None:
    text.table(tables.comparison(audit.result, compared))
    text.aside(
        "Measured on held-out rows; brackets hold 95% intervals. The control makes the same "
        "change to random rows with the same labels."
    )
    for note in compared.notes:
        text.notice(note)
