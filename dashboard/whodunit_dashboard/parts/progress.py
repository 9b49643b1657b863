"""A job's progress, its place in the queue, and how it ended."""

import streamlit as st

from whodunit_core.facade import counted
from whodunit_dashboard import services, session
from whodunit_dashboard.jobs import Job
from whodunit_dashboard.parts import write

POLL_SECONDS = 1
BESIDE_RESULTS_POLL_SECONDS = 2.5
"""Each poll redraws the page, and a busy browser draws no new chart between close polls."""
CANCEL_WAIT_SECONDS = 2


def audit_status() -> None:
    """Shown above every page: each of this owner's audits that is running or waiting."""
    for job in services.current().jobs.owned_by(session.owner()):
        is_open = job.audit_id == session.audit_id()
        if job.kind == "audit" and job.active:
            _watch(job, prefix="" if is_open else f"Another audit, of {job.subject}: ")
        elif job.kind == "audit" and job.error and is_open:
            write.notice(
                f"The audit stopped. {job.error} Your table and settings are kept.", "error"
            )


def follow(job: Job | None) -> None:
    """Show a job that follows an audit."""
    if job is None:
        return
    if job.active:
        _watch(job)
    elif job.error:
        write.notice(job.error, "error")
    elif job.state == "cancelled":
        write.notice("Cancelled.")


def _watch(job: Job, prefix: str = "") -> None:
    seconds = BESIDE_RESULTS_POLL_SECONDS if job.updates or prefix else POLL_SECONDS
    st.fragment(_bar, run_every=seconds)(job, job.updates, prefix)


def _bar(job: Job, updates_shown: int, prefix: str) -> None:
    if not job.active or job.updates != updates_shown:
        st.rerun()
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap="xsmall"):
            write.say(prefix + _doing(job, services.current().jobs.ahead_of(job)))
            st.progress(job.share)
        st.button(
            "Cancel",
            key=f"cancel_{id(job)}",
            on_click=_cancel,
            args=(job,),
            disabled=job.cancel.is_set(),
            help="Stops the work. A ranking that is already shown is kept.",
        )


def _cancel(job: Job) -> None:
    services.current().jobs.stop(job)
    job.finished.wait(CANCEL_WAIT_SECONDS)


def _doing(job: Job, ahead: int) -> str:
    if job.cancel.is_set():
        return "Stopping…"
    if job.state == "waiting" and ahead:
        return (
            f"Waiting its turn behind {counted(ahead, 'other run')}: this server does one at a "
            "time. It will start by itself."
        )
    ready = "The ranking is ready to review. " if job.updates else ""
    return f"{ready}{job.text}… {job.share:.0%}"
