"""One browser tab's place in the work. The address names its audit, its draft and how it views
them, so that a reload or a restart loses none."""

import secrets
from collections.abc import Sequence
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urlencode

import streamlit as st

from whodunit_core.facade import InputError, new_audit_id
from whodunit_dashboard import saved_drafts, services, work
from whodunit_dashboard.draft import Draft
from whodunit_dashboard.jobs import Job, JobKind
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts.controls import mirror

Option = TypeVar("Option")

DATA, QUESTION, SUSPECTS, EFFECT, EXPORT = (
    f"steps/{name}.py" for name in ("data", "question", "suspects", "effect", "export")
)
ANSWER = "Answer"
"""The tab on which an audit opens, whichever one the last audit was left on."""
CHECK = "Check a batch"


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
    state = st.session_state
    if "audit_id" not in state:
        wanted, named = st.query_params.get("audit"), st.query_params.get("draft_id", "")
        state.viewed, state.draft_trouble = dict(parse_qsl(st.query_params.get("view", ""))), ""
        try:
            state.draft = resumed(named, wanted)
        except InputError as error:
            state.draft, state.draft_trouble = None, str(error)
        state.audit_id = state.draft.audit_id if state.draft else wanted
        if state.draft and not (wanted or named):
            # A bound widget writes to the address only from its second run.
            st.query_params.update({name: value for name, value in _address().items() if value})
    own, store = state.draft, services.current().library.store
    if own and any(map(store.is_deleted, filter(None, (own.source, own.audit_id)))):
        state.draft = None
    elif own and (own.pending or saved_drafts.of(owner()).holds(own.table.sha256, own.token)):
        _keep(own)
    for name, value in _address().items():
        _keep_in_address(name, value)


def resumed(named: str, wanted: str | None = None) -> Draft | None:
    """A copy of the draft of that name, or else of the one that was run as the `wanted` audit."""
    found = services.current().drafts.resume(owner(), named, wanted)
    if found or not (named or wanted):
        return found
    for unrun in saved_drafts.of(owner()).questions():
        if unrun.token == named if named else unrun.was_run and unrun.audit_id == wanted:
            with st.spinner("Reading the file"):
                return saved_drafts.load(owner(), unrun)
    if named:
        raise InputError(
            "What this tab had uploaded or changed, and not yet run, is gone: it was discarded, "
            "run in another tab, or is no table to audit. Saved audits and decisions are safe."
        )
    return None


def _keep(own: Draft) -> None:
    services.current().drafts.keep(owner(), own)
    st.session_state.draft_trouble = ""
    try:
        saved_drafts.save(owner(), own)
    except InputError as error:
        st.session_state.draft_trouble = f"This table would not outlast a restart. {error}"


def token() -> str:
    """New whenever the server has forgotten the tab."""
    return st.session_state.setdefault("session_token", secrets.token_hex(8))


def viewed(name: str, options: Sequence[Option]) -> Option:
    """The tab's choice of how to view something, on any page. By default, the first option."""
    chosen = st.session_state.viewed.get(name)
    return next((each for each in options if str(each) == chosen), options[0])


def viewing(name: str, options: Sequence[Any]) -> dict[str, Any]:
    """Arguments that make a widget show and change that choice."""
    view = st.session_state.viewed
    return mirror(f"view_{name}", viewed(name, options), lambda new: view.update({name: str(new)}))


def _address() -> dict[str, str]:
    draft = st.session_state.draft
    return {
        "audit": audit_id() or "",
        "draft_id": draft.token if draft and draft.pending else "",
        "view": urlencode(st.session_state.viewed),
    }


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
    wanted, library = audit_id(), services.current().library
    if wanted is None:
        return None
    try:
        with st.spinner("Opening the audit"):
            return library.open(owner(), wanted)
    except InputError:
        was_asked_for = job("audit") or st.session_state.draft
        if was_asked_for and not library.store.is_deleted(wanted):
            return None
        st.session_state.audit_id = None
        raise


def draft() -> Draft | None:
    """The table and question being worked on: by default, those of the open audit."""
    if st.session_state.draft is None and (opened := audit()):
        st.session_state.draft = draft_of(opened)
    return st.session_state.draft


def draft_of(opened: OpenAudit) -> Draft:
    result, served = opened.result, services.current().model
    return Draft.of(result.table, result.config, opened.id, served, result.own.file)


def use_draft(new: Draft) -> None:
    st.session_state.update(draft=new, audit_id=new.audit_id)
    _keep(new)


def use_audit(wanted: str | None) -> None:
    """A draft that has not been run stays in the data folder, where Data offers it."""
    st.session_state.update(draft=None, audit_id=wanted, draft_trouble="")


def run(asked: Draft, copy_from: str | None = None) -> None:
    """Queue an audit of the draft, and go to where its ranking will appear."""
    config = asked.config()
    asked.mark_run(new_id := new_audit_id())
    use_draft(asked)
    work.start_audit(owner(), new_id, asked.table, config, copy_from, model=asked.model)
    go(SUSPECTS, ANSWER)


def go(page: str, tab: str | None = None) -> None:
    st.session_state.next_tab = tab
    st.switch_page(page)


def delete(unwanted: str) -> None:
    shared = services.current()
    shared.jobs.forget(owner(), unwanted)
    shared.library.delete(owner(), unwanted)
    shared.drafts.drop(owner(), lambda draft: unwanted in (draft.audit_id, draft.source))
    saved_drafts.of(owner()).questions()  # Which erases those that went with it.
    if unwanted == audit_id():
        use_audit(None)
