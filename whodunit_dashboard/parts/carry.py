"""The offer to copy an earlier audit's decisions into a new run on the same table."""

import streamlit as st

from whodunit_core import AuditConfig
from whodunit_core.presentation.formatting import count
from whodunit_core.storage.store import SavedAudit
from whodunit_dashboard import services, session
from whodunit_dashboard.draft import Draft
from whodunit_dashboard.parts import saved, text


def offer(draft: Draft, config: AuditConfig) -> str | None:
    """Returns the id of the audit whose decisions are to be copied."""
    source = _source(draft)
    if source is None or not (decided := len(source.log.decisions.current)):
        return None
    mine = f"decisions on {count(decided, 'row')}"
    asked = source.log.heading.settings
    if (source.label, set(asked.get("favourable", ()))) != (config.label, set(config.favourable)):
        if draft.audit_id:
            text.aside(
                f"Your {mine} stay with {saved.short_name(source.id)}. They are not copied, "
                "because they were about another outcome."
            )
        return None
    wanted = st.checkbox(
        f"Copy my {mine} from {saved.short_name(source.id)} into the new audit",
        value=draft.audit_id is not None,
        key=f"copy_{source.id}_{draft.audit_id}",
        help="Each run is a new audit. The earlier one stays under *Saved audits* either way.",
    )
    return source.id if wanted else None


def _source(draft: Draft) -> SavedAudit | None:
    """The open audit; else what a cancelled run was to copy; else the table's latest review."""
    table = (draft.table.sha256, draft.table.reading, len(draft.table.cells))
    audits = {
        each.id: each
        for each in services.current().library.store.list(owner=session.owner())
        if (each.log.heading.sha256, each.log.heading.reading, each.rows) == table
    }
    run = session.job("audit")
    for audit_id in (session.audit_id(), run and run.copies_from):
        if audit_id in audits:
            return audits[audit_id]
    return next((each for each in audits.values() if each.log.decisions.undoable), None)
