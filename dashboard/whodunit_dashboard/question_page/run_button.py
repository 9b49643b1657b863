"""The checks before a run, its button, and the offer to copy an earlier audit's decisions."""

from dataclasses import replace
from functools import partial

import streamlit as st

from whodunit_core import facade
from whodunit_core.facade import (
    EFFORTS,
    AuditConfig,
    ColumnFinding,
    InputError,
    SavedAudit,
    counted,
)
from whodunit_dashboard import services, session
from whodunit_dashboard.draft import Draft
from whodunit_dashboard.parts import controls, frame, write
from whodunit_dashboard.question_page import inputs, outcome_card


def checked(draft: Draft) -> tuple[AuditConfig | None, "facade.DataChecks | None"]:
    """Say what is wrong. The settings come back only if an audit can run with them."""
    for sentence in draft.applied.set_aside:
        write.notice(sentence)
    try:
        config = draft.config()
        with st.spinner("Checking the columns and the model"):
            checks = draft.checks(config)
    except InputError as error:
        write.notice(str(error), "warning")
        return None, None
    for value in checks.outcome:
        if value.doubtful:
            outcome_card.offer_to_recount(draft, value)
    for obstacle in checks.obstacles:
        write.notice(obstacle, "error")
    for warning in checks.warnings:
        write.notice(warning, "warning")
    for leak in checks.leaks:
        _offer_to_drop(draft, leak, "Leak")
    for proxy in checks.proxies:
        _offer_to_drop(draft, proxy, "Proxy")
    return None if checks.obstacles else config, checks


def _offer_to_drop(draft: Draft, found: ColumnFinding, kind: str) -> None:
    controls.offer(
        f"{kind}: {found.message}",
        "warning",
        "Leave it out",
        key=f"drop_{kind}_{found.column}",
        on_click=partial(draft.include, "ignore", found.column, True),
        help="Bring it back under *Columns and evidence*.",
    )


def start(draft: Draft, config: AuditConfig | None) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        clicked = st.button(
            "Run the audit",
            type="primary",
            icon=":material/play_arrow:",
            disabled=config is None,
            width=200,
        )
        st.segmented_control(
            "Effort",
            list(EFFORTS),
            format_func=str.capitalize,
            required=True,
            help="More effort fits on more rows and repeats more often, for narrower intervals.",
            **inputs.setting(draft, "effort"),
        )
        if config:
            write.aside(_times(draft, config))
    copy_from = _offer_to_copy(draft, config) if config else None
    if clicked and config:
        session.run(draft, copy_from)


def _times(draft: Draft, config: AuditConfig) -> str:
    checks, compute = draft.checks(config), services.current().compute
    times = {
        effort: _duration(checks.seconds(replace(config, effort=effort), compute))  # type: ignore[arg-type]
        for effort in EFFORTS
    }
    chosen = times.pop(config.effort)
    others = "; ".join(f"{effort}: {time}" for effort, time in times.items())
    basis = ", going by a trial fit of your model" if config.has_own_model else ""
    return f"This will take about {chosen}{basis} ({others})."


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(5, 5 * round(seconds / 5))} seconds"
    if seconds < 5400:
        return f"{seconds / 60:.0f} minutes"
    return f"{seconds / 3600:.1f} hours"


def _offer_to_copy(draft: Draft, config: AuditConfig) -> str | None:
    """Returns the id of the audit whose decisions are to be copied."""
    source = _source(draft)
    if source is None or not (decided := len(source.log.decisions.current)):
        return None
    mine = f"decisions on {counted(decided, 'row')}"
    asked = source.log.heading.settings
    if (source.label, set(asked.get("favourable", ()))) != (config.label, set(config.favourable)):
        if draft.audit_id:
            write.aside(
                f"Your {mine} stay with {frame.short_name(source.id)}. They are not copied, "
                "because they were about another outcome."
            )
        return None
    wanted = st.checkbox(
        f"Copy my {mine} from {frame.short_name(source.id)} into the new audit",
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
