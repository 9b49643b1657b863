"""What the three pages of results share: the open audit and its estimator."""

from collections.abc import Callable

import plotly.graph_objects as go
import streamlit as st

from whodunit_core.facade import (
    CONCEPTS,
    ESTIMATORS,
    InputError,
    counted,
    method_term,
    model_term,
    which_model,
)
from whodunit_dashboard import services, session, work
from whodunit_dashboard.jobs import Job
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import controls, write
from whodunit_dashboard.parts.controls import explained


def open_audit() -> OpenAudit | None:
    """Head the page with the audit's question. Without an audit, say how to get one."""
    try:
        audit = session.audit()
    except InputError as error:
        audit = None
        write.notice(str(error), "error")
    job = session.job("audit")
    if audit is None:
        _no_ranking(job)
        return None
    with st.container():
        _heading(audit)
        if news := st.session_state.pop("news", None):
            write.notice(news)
        for loss in audit.ledger.log.losses:
            write.notice(f"{write.local_time(loss.time)}: {loss.message}", "warning")
        if not audit.complete and not (job and job.active):
            _offer_to_finish(audit)
    return audit


def estimator(audit: OpenAudit) -> str:
    """The estimator that the user ranks by."""
    return session.viewed(*_rank_by(audit))


def _rank_by(audit: OpenAudit) -> tuple[str, list[str]]:
    scored = (name for name in ESTIMATORS if name in audit.result.scores)
    return f"rank_{audit.id[:6]}", list(dict.fromkeys([audit.result.config.ranked_by, *scored]))


def foot(audit: OpenAudit, page: str, title: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        write.aside(which_model(audit.result, estimator(audit)))
        st.page_link(
            page, label=f"Next: {title}", icon=":material/arrow_forward:", icon_position="right"
        )


def checks_missing(audit: OpenAudit) -> str:
    """Why there is nothing yet from refitting."""
    if not audit.result.config.verify:
        return "This audit skipped the checks by refitting. The Question page can turn them on."
    job = session.job("audit")
    if job and job.active:
        return "The refits are running, and this fills in as they finish."
    return (
        "The refits could not measure this." if audit.complete else "The refits were not finished."
    )


def can_refit(audit: OpenAudit, follow_up: str) -> bool:
    """If the audit was made with code that this server lacks, say so in place of the follow-up."""
    lacking = services.current().model.lacking(audit.result.config)
    if lacking:
        write.notice(f"{follow_up} needs {lacking}. Review and export work without it.")
    return not lacking


def _heading(audit: OpenAudit) -> None:
    result, config = audit.result, audit.result.config
    name, choices = _rank_by(audit)
    about = [
        short_name(audit.id),
        counted(len(result.rows), "row"),
        config.objective_term.title,
        method_term(config.method).title,
        model_term(config.model).title,
    ]
    with st.container(horizontal=True, vertical_alignment="center"):
        write.subject(result.table.name, about)
        st.markdown("Rank by", width="content", help=explained(ESTIMATORS))
        st.selectbox(
            "Rank by",
            choices,
            format_func=lambda name: ESTIMATORS[name].title,
            label_visibility="collapsed",
            width=210,
            **session.viewing(name, choices),
        )


def _offer_to_finish(audit: OpenAudit) -> None:
    if not can_refit(audit, "This run stopped before its checks ended. Finishing them"):
        return
    controls.offer(
        "This run stopped before its checks ended. The ranking and your decisions are kept.",
        "info",
        "Finish the checks",
        on_click=work.start_audit,
        args=(audit.owner, audit.id, audit.result.table, audit.result.config),
        kwargs={"unfinished": audit.result},
        help="Runs the same audit again, with the same seed. Your decisions stay.",
    )


def _no_ranking(job: Job | None) -> None:
    if job and job.active:
        write.lead(
            "The audit is under way, and its ranking will appear here. You can move between "
            "pages, or reload, without losing the run."
        )
        terms = (CONCEPTS[name] for name in ("recourse", "influence", "suspicion"))
        write.steps({term.title: term.explanation for term in terms})
    elif st.session_state.draft:
        stopped = job and job.state == "cancelled"
        write.finding("The audit was cancelled." if stopped else "This table has no audit yet.")
        st.page_link(session.QUESTION, label="Go to the question", icon=":material/arrow_back:")
    else:
        write.finding("No audit is open.")
        st.page_link(
            session.DATA, label="Choose a table or a saved audit", icon=":material/arrow_back:"
        )


def remembered_chart(audit: OpenAudit, key: str, make: Callable[[], go.Figure]) -> None:
    controls.chart(audit.remember(("chart", key), make), f"chart_{key}")


def short_name(audit_id: str) -> str:
    """Tells one audit of a table from another, wherever it is named."""
    return f"audit {audit_id[:6]}"
