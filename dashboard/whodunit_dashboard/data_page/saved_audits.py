"""The list of saved audits, and what the store has to say about damage to them."""

import json
import time
from collections.abc import Iterator, Sequence

import streamlit as st

from whodunit_core.facade import OBJECTIVES, SavedAudit, counted, method_term, model_term
from whodunit_dashboard import services, session
from whodunit_dashboard.access import LOCAL_OWNER
from whodunit_dashboard.parts import write
from whodunit_dashboard.parts.controls import pager
from whodunit_dashboard.parts.frame import short_name

AUDITS_A_PAGE = 8
NEWS_SECONDS = 24 * 3600
LONGEST_VALUE = 60
_ALWAYS_SHOWN = ("label", "model", "objective", "method")


def listing() -> None:
    store, owner = services.current().library.store, session.owner()
    saved = store.list(owner=owner)
    write.finding(
        f"You have {counted(len(saved), 'saved audit')}." if saved else "No audit is saved yet."
    )
    where = f"Each audit and decision is saved as it happens, in {store.folder}"
    if owner == LOCAL_OWNER:
        write.aside(f"{where}.")
    else:
        key = "login" if services.current().access.user_header else "browser's cookie"
        write.aside(
            f"{where} on the server. They are tied to your {key}; other visitors cannot see them."
        )
    repairs(recent=False)
    lines = st.container()
    for audit in saved[pager(len(saved), AUDITS_A_PAGE, "saved_page")]:
        with lines:
            _line(audit, saved)


def repairs(recent: bool) -> None:
    """A repair is told above every page for a day. After that, the list of audits tells it."""
    for repair in services.current().library.store.repairs():
        if (time.time() - repair.folder.stat().st_mtime < NEWS_SECONDS) == recent:
            write.notice(f"{repair.message} Removing that folder ends this notice.", "warning")


def _line(audit: SavedAudit, saved: Sequence[SavedAudit]) -> None:
    job = services.current().jobs.find(session.owner(), audit.id, "audit")
    running = bool(job and job.active)
    model = audit.log.heading.settings.get("model")  # Release 1's index did not hold it.
    about = [
        short_name(audit.id),
        write.local_time(audit.created),
        counted(audit.rows, "row"),
        f"outcome “{audit.label}”",
        model_term(model).title if model else "",
        OBJECTIVES[audit.objective].title,
        method_term(audit.method).title,
        *_differences(audit, saved),
        f"{counted(len(audit.log.decisions.current), 'row')} decided",
        "" if audit.complete else "running" if running else "checks unfinished",
        "recovered in part" if audit.log.losses else "",
        "open now" if audit.id == session.audit_id() else "",
    ]
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container():
            write.subject(audit.name, about)
        if st.button("Open", key=f"open_{audit.id}"):
            session.use_audit(audit.id)
            session.go(session.SUSPECTS, session.ANSWER)
        with st.popover("Delete", key=f"ask_{audit.id}", disabled=running):
            write.say("This erases the table's copy, the findings and your decisions.")
            st.button(
                "Delete for good",
                key=f"delete_{audit.id}",
                type="primary",
                on_click=session.delete,
                args=(audit.id,),
            )


def _differences(audit: SavedAudit, saved: Sequence[SavedAudit]) -> Iterator[str]:
    """The settings in which the audits of a file of this name differ."""
    own = audit.log.heading
    others = [each.log.heading for each in saved if each.name == audit.name]
    if any(other.sha256 != own.sha256 for other in others):
        yield f"file hash {own.sha256[:8]}"
    for name, value in own.settings.items():
        differs = any(other.settings.get(name, value) != value for other in others)
        if differs and name not in _ALWAYS_SHOWN:
            yield f"{name.replace('_', ' ')}: {_in_brief(value)}"


def _in_brief(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value in (None, [], {}):
        return "none"
    words = json.dumps(value, ensure_ascii=False).strip("[]{}").replace('"', "")
    return words if len(words) <= LONGEST_VALUE else f"{words[:LONGEST_VALUE]}…"
