"""One browser tab's place in the work. The address names its audit and draft, for reloads."""

import streamlit as st

from whodunit_core import InputError
from whodunit_core.storage.store import new_audit_id
from whodunit_dashboard import services, work
from whodunit_dashboard.draft import Draft
from whodunit_dashboard.jobs import Job, JobKind
from whodunit_dashboard.library import OpenAudit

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
    """Call first in each run. A bare address takes up its owner's latest table and settings."""
    state, drafts = st.session_state, services.current().drafts
    if "audit_id" not in state:
        wanted, token = st.query_params.get("audit"), st.query_params.get("draft_id", "")
        state.draft = drafts.resume(owner(), token, wanted)
        state.audit_id = state.draft.audit_id if state.draft else wanted
        state.draft_lost = bool(token) and state.draft is None
        if state.draft and not (wanted or token):
            # A bound widget writes to the address only from its second run.
            st.query_params.update({name: value for name, value in _address().items() if value})
    address = _address()
    if address["draft_id"]:
        drafts.keep(owner(), state.draft)
    for name, value in address.items():
        _keep_in_address(name, value)


def _address() -> dict[str, str]:
    draft = st.session_state.draft
    return {"audit": audit_id() or "", "draft_id": draft.token if draft and draft.pending else ""}


def _keep_in_address(name: str, value: str) -> None:
    """A hidden, bound widget. Writing `st.query_params` on each page would break Back."""
    if st.session_state.get(name) != value:
        st.session_state[name] = value
    st.text_input(name, key=name, bind="query-params", on_change="ignore")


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
        st.session_state.draft = Draft.of(
            opened.result.table, opened.result.config, opened.id, services.current().model
        )
    return st.session_state.draft


def use_draft(new: Draft) -> None:
    st.session_state.update(draft=new, audit_id=new.audit_id, draft_lost=False)
    services.current().drafts.keep(owner(), new)


def use_audit(wanted: str | None) -> None:
    """A draft that has not been run stays among the server's drafts, where Data offers it."""
    st.session_state.update(draft=None, audit_id=wanted, draft_lost=False)


def run(asked: Draft, copy_from: str | None = None) -> None:
    """Queue an audit of the draft, and go to where its ranking will appear."""
    config = asked.config()
    asked.mark_run(new_id := new_audit_id())
    use_draft(asked)
    work.start_audit(services.current(), owner(), new_id, asked.table, config, copy_from)
    go(SUSPECTS, OVERVIEW)


def go(page: str, tab: str | None = None) -> None:
    st.session_state.next_tab = tab
    st.switch_page(page)


def delete(unwanted: str) -> None:
    shared = services.current()
    shared.jobs.forget(owner(), unwanted)
    shared.library.delete(owner(), unwanted)
    shared.drafts.drop(owner(), lambda draft: draft.audit_id == unwanted)
    if unwanted == audit_id():
        use_audit(None)
