"""What the three pages of results share: the open audit, its estimator and its warnings."""

import streamlit as st

from whodunit_core.presentation import findings
from whodunit_core.presentation.audited import method_term, which_model
from whodunit_core.presentation.formatting import count
from whodunit_core.presentation.names import ESTIMATORS, OBJECTIVES
from whodunit_dashboard import services, session, work
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import saved, text, waiting
from whodunit_dashboard.parts.controls import explained

WARNINGS_SHOWN = 2


def open_audit() -> OpenAudit | None:
    """Head the page with the audit's question. Without an audit, say how to get one."""
    audit, job = session.audit(), session.job("audit")
    if audit is None:
        waiting.no_ranking(job)
        return None
    with st.container():
        _heading(audit)
        for loss in audit.ledger.log.losses:
            text.notice(f"{text.local_time(loss.time)}: {loss.message}", "warning")
        if not audit.complete and not (job and job.active):
            _offer_to_finish(audit)
    return audit


def estimator(audit: OpenAudit) -> str:
    """The estimator that the user ranks by."""
    chosen = st.session_state.get(f"rank_by_{audit.id}")
    return str(chosen) if chosen in audit.result.scores else audit.result.config.ranked_by


def open_with(audit: OpenAudit, sentences: str) -> None:
    """The finding, then the reasons to doubt it. A gap that may be chance comes before both."""
    summary = audit.result.summary
    traces_gap = audit.result.config.traced.gap
    if traces_gap and summary.gap and not summary.gap.is_clear:
        text.notice(findings.gap(summary.gap, summary), "warning")
    text.lead(sentences)
    for warning in summary.warnings[:WARNINGS_SHOWN]:
        text.notice(warning, "warning")
    if more := summary.warnings[WARNINGS_SHOWN:]:
        with st.expander(count(len(more), "more warning"), icon=":material/warning:"):
            text.bullets(more)


def next_page(page: str, title: str) -> None:
    with st.container(horizontal=True, horizontal_alignment="right"):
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
        text.notice(f"{follow_up} needs {lacking}. Review and export work without it.")
    return not lacking


def _heading(audit: OpenAudit) -> None:
    result, config = audit.result, audit.result.config
    choices = [config.ranked_by, *(name for name in ESTIMATORS if name in result.scores)]
    about = [
        saved.short_name(audit.id),
        count(len(result.rows), "row"),
        OBJECTIVES[config.objective].title,
        method_term(config.method).title,
    ]
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap="xxsmall"):
            text.subject(result.table.name, about)
            text.aside(which_model(result, estimator(audit)))
        st.markdown("Rank by", width="content", help=explained(ESTIMATORS))
        st.selectbox(
            "Rank by",
            list(dict.fromkeys(choices)),
            format_func=lambda name: ESTIMATORS[name].title,
            key=f"rank_by_{audit.id}",
            persist_state="session",
            label_visibility="collapsed",
            width=210,
        )


def _offer_to_finish(audit: OpenAudit) -> None:
    if not can_refit(audit, "This run stopped before its checks ended. Finishing them"):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        text.notice(
            "This run stopped before its checks ended. The ranking and your decisions are kept."
        )
        st.button(
            "Finish the checks",
            on_click=work.start_audit,
            args=(
                services.current(),
                audit.owner,
                audit.id,
                audit.result.table,
                audit.result.config,
            ),
            help="Runs the same audit again, with the same seed. Your decisions stay.",
        )
