"""One browser tab's place in the work. The open audit's id is kept in the address, for reloads."""

import streamlit as st

from dashboard import services, work
from dashboard.draft import Draft
from dashboard.jobs import Job, JobKind
from dashboard.library import OpenAudit
from whodunit_core.errors import InputError
from whodunit_core.storage.decisions import NO_DECISIONS, Decisions
from whodunit_core.storage.store import new_audit_id

DATA, QUESTION, SUSPECTS, EFFECT, EXPORT = (
    f"steps/{name}.py" for name in ("data", "question", "suspects", "effect", "export")
)
OVERVIEW = "Overview"
"""The tab on which an audit opens, whichever one the last audit was left on."""


def owner() -> str:
    found = services.current().access.owner(st.context.headers.to_dict(), st.context.cookies)
    if found is None:
        raise InputError(
            "This server cannot tell who you are. Open it through its login page if it has one, "
            "and allow its cookie."
        )
    return found


def begin() -> None:
    """Call first in each run. A new tab takes up its owner's latest table and settings."""
    latest = services.current().drafts.get(owner())
    if "audit_id" not in st.session_state:
        wanted = st.query_params.get("audit")
        resumes = latest is not None and wanted in (None, latest.audit_id)
        st.session_state.audit_id = latest.audit_id if latest and resumes else wanted
        st.session_state.draft = latest.copy() if latest and resumes else None
    # A hidden, bound widget. Writing `st.query_params` on each page would break the Back button.
    if st.session_state.get("audit") != (audit_id() or ""):
        st.session_state.audit = audit_id() or ""
    st.text_input("Open audit", key="audit", bind="query-params", on_change="ignore")


def audit_id() -> str | None:
    return st.session_state.audit_id


def job(kind: JobKind) -> Job | None:
    return services.current().jobs.find(owner(), audit_id() or "", kind)


def audit() -> OpenAudit | None:
    """The open audit; None if there is none, or its ranking is not ready."""
    wanted, run = audit_id(), job("audit")
    if wanted is None:
        return None
    try:
        with st.spinner("Opening the audit"):
            return services.current().library.open(owner(), wanted)
    except InputError:
        if run:
            return None
        st.session_state.audit_id = None
        raise


def draft() -> Draft | None:
    """The table and question being worked on: by default, those of the open audit."""
    if st.session_state.draft is None and (opened := audit()):
        st.session_state.draft = Draft.of(opened.result.table, opened.result.config, opened.id)
    if st.session_state.draft is not None:
        services.current().drafts.put(owner(), st.session_state.draft)
    return st.session_state.draft


def use_draft(new: Draft) -> None:
    st.session_state.draft, st.session_state.audit_id = new, None
    services.current().drafts.put(owner(), new)


def use_audit(wanted: str | None) -> None:
    st.session_state.draft, st.session_state.audit_id = None, wanted
    services.current().drafts.drop(owner())


def run(asked: Draft, carried: Decisions = NO_DECISIONS) -> None:
    """Queue an audit of the draft, and go to where its ranking will appear."""
    config, earlier = asked.config(), job("audit")
    if earlier and asked.audit_id == earlier.audit_id:
        services.current().jobs.stop(earlier)
    use_draft(asked)
    asked.audit_id = st.session_state.audit_id = new_audit_id()
    work.start_audit(services.current(), owner(), asked.audit_id, asked.table, config, carried)
    go(SUSPECTS, OVERVIEW)


def go(page: str, tab: str | None = None) -> None:
    st.session_state.next_tab = tab
    st.switch_page(page)


def delete(unwanted: str) -> None:
    shared = services.current()
    shared.jobs.forget(owner(), unwanted)
    shared.library.delete(owner(), unwanted)
    latest = shared.drafts.get(owner())
    if unwanted == audit_id():
        use_audit(None)
    elif latest and latest.audit_id == unwanted:
        shared.drafts.drop(owner())
