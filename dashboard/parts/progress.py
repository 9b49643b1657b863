"""A job's progress, its place in the queue, and how it ended."""

import streamlit as st

from dashboard import services, session
from dashboard.jobs import Job
from dashboard.parts import text
from whodunit_core.presentation.formatting import count

POLL_SECONDS = 0.7


def audit_status() -> None:
    """Shown above every page for as long as the open audit runs."""
    job = session.job("audit")
    if job and job.active:
        _watch(job, job.updates)
    elif job and job.error:
        text.notice(f"The audit stopped. {job.error} Your table and settings are kept.", "error")


def follow(job: Job | None) -> bool:
    """Show a job that follows an audit. Return whether it is still at work."""
    if job is None:
        return False
    if job.active:
        _watch(job, job.updates)
        return True
    if job.error:
        text.notice(job.error, "error")
    elif job.state == "cancelled":
        text.notice("Cancelled.")
    return False


@st.fragment(run_every=POLL_SECONDS)
def _watch(job: Job, updates_shown: int) -> None:
    if not job.active or job.updates != updates_shown:
        st.rerun()
    queue = services.current().jobs
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap="xsmall"):
            text.say(_doing(job, queue.ahead_of(job)))
            st.progress(job.share)
        st.button(
            "Cancel",
            key=f"cancel_{job.kind}",
            on_click=queue.stop,
            args=(job,),
            disabled=job.cancel.is_set(),
            help="Stops the work. A ranking that is already shown is kept.",
        )


def _doing(job: Job, ahead: int) -> str:
    if job.cancel.is_set():
        return "Stopping…"
    if job.state == "waiting" and ahead:
        return (
            f"Waiting its turn behind {count(ahead, 'other run')}: this server does one at a time. "
            "It will start by itself."
        )
    ready = "The ranking is ready to review. " if job.updates else ""
    return f"{ready}{job.text}… {job.share:.0%}"
