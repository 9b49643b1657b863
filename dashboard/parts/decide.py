"""Making, undoing and looking back over decisions."""

from collections.abc import Callable, Sequence

import numpy as np
import streamlit as st

from dashboard.library import OpenAudit
from dashboard.parts import controls, text
from whodunit_core.arrays import Ints
from whodunit_core.presentation.formatting import count
from whodunit_core.storage.decisions import LONGEST_NAME, LONGEST_NOTE, StepAction

IN_HAND, MOVED_ON = "row_in_hand", "moved_on"
HISTORY_LINES = 15
ROWS_NAMED = 12
BUTTONS: dict[StepAction, tuple[str | None, str]] = {
    "remove": ("X", "Flag, and leave out of the corrected table."),
    "relabel": ("L", "Flag, and give the other outcome in the corrected table."),
    "keep": ("K", "Record that you looked, and found nothing wrong."),
    "clear": (None, "Leave undecided again."),
}


def reviewer(audit: OpenAudit) -> str:
    """The name that was typed; else the login, or whoever decided last on this machine."""
    if "reviewer" not in st.session_state:
        kind, _, login = audit.owner.partition(":")
        steps = audit.decisions.steps
        st.session_state.reviewer = login if kind == "user" else steps[-1].reviewer if steps else ""
    return st.session_state.reviewer


def reviewer_box(audit: OpenAudit) -> None:
    reviewer(audit)
    st.text_input(
        "Reviewer",
        key="reviewer",
        persist_state="session",
        max_chars=LONGEST_NAME,
        placeholder="Your name",
        help="Recorded with each decision, beside its time.",
    )


def record(
    audit: OpenAudit, rows: Sequence[int] | Ints, action: StepAction, note: str = ""
) -> None:
    audit.ledger.record(rows, action, note, reviewer(audit))
    done = "Undone." if action == "undo" else f"Saved: {action} {count(len(rows), 'row')}."
    st.toast(done, duration=2)


def flag_button(
    audit: OpenAudit,
    label: str,
    rows: Sequence[int] | Ints,
    note: str,
    key: str,
    primary: bool = False,
) -> None:
    """One click marks these rows for removal. It overrules no decision that was already made."""
    wanted = np.asarray(rows)
    undecided = wanted[~np.isin(wanted, audit.decisions.current.index)]
    st.button(
        label if len(undecided) else "All decided",
        key=key,
        type="primary" if primary else "secondary",
        icon=":material/flag:" if len(undecided) else ":material/check:",
        disabled=not len(undecided),
        on_click=record,
        args=(audit, undecided, "remove", note[:LONGEST_NOTE]),
        help="Marks the undecided ones for removal, as one step that you can undo.",
    )


def panel(audit: OpenAudit, row: int, ticked: list[int], listed: Ints) -> None:
    """Decide about the ticked rows, or else about the row in hand, and move on to the next."""
    about = f"the {count(len(ticked), 'ticked row')}" if ticked else f"row {row}"
    _note_box(f"Your decision on {about}", "note")

    def move_on(action: StepAction) -> None:
        later = listed[int(np.argmax(listed == row)) + 1 :]
        if len(later) and not ticked and action != "clear":
            st.session_state[IN_HAND], st.session_state[MOVED_ON] = int(later[0]), True

    with st.container(horizontal=True, gap="xsmall"):
        _buttons(audit, np.array(ticked or [row]), "note", shortcuts=True, then=move_on)


def in_bulk(audit: OpenAudit, listed: Ints) -> None:
    """Decide about the top of the list, or all of it."""
    most = len(listed)
    with st.popover("Decide in bulk", key="bulk", icon=":material/checklist:"):
        whole = st.toggle(f"All {most:,} in the list", key="bulk_all")
        top = st.number_input(
            "Or the first", 1, most, min(10, most), key=f"bulk_top_{most}", disabled=whole
        )
        rows = listed if whole else listed[:top]
        _note_box(f"Your decision on these {count(len(rows), 'row')}", "bulk_note")
        with st.container(horizontal=True, gap="xsmall"):
            _buttons(audit, rows, "bulk_note", shortcuts=False)


def _note_box(label: str, key: str) -> None:
    st.text_input(
        label, key=key, max_chars=LONGEST_NOTE, placeholder="A note, exported with the decision"
    )


def _buttons(
    audit: OpenAudit,
    rows: Ints,
    note_key: str,
    shortcuts: bool,
    then: Callable[[StepAction], None] = lambda _action: None,
) -> None:
    def decide(action: StepAction) -> None:
        record(audit, rows, action, st.session_state[note_key])
        st.session_state[note_key] = ""
        then(action)

    any_decided = np.isin(rows, audit.decisions.current.index).any()
    for action, (shortcut, help_text) in BUTTONS.items():
        st.button(
            action.capitalize(),
            # Tied to the first row, so that a double click cannot decide the next one unseen.
            key=f"{action}_{note_key}_{rows[0]}",
            type="tertiary" if action == "clear" else "primary",
            on_click=decide,
            args=(action,),
            disabled=action == "clear" and not any_decided,
            shortcut=shortcut if shortcuts else None,
            help=help_text,
        )


def undo_button(audit: OpenAudit) -> None:
    step = audit.decisions.undoable
    st.button(
        "Undo",
        key="undo",
        icon=":material/undo:",
        on_click=record,
        args=(audit, (), "undo"),
        disabled=step is None,
        help=f"Takes back the last step: {step.action} {count(len(step.rows), 'row')}."
        if step
        else None,
    )


def history(audit: OpenAudit) -> None:
    decisions = audit.decisions
    if not decisions.steps:
        text.finding(
            "No decision has been made yet. Each will be listed here, with its time and reviewer."
        )
        return
    text.finding(
        f"You have decided about {count(len(decisions.current), 'row')}, in "
        f"{count(len(decisions.steps), 'step')}."
    )
    table = st.container()
    with st.container(horizontal=True):
        undo_button(audit)
        log = decisions.log()[::-1].iloc[
            controls.pager(len(decisions.steps), HISTORY_LINES, "history_page")
        ]
    steps = [decisions.steps[step - 1] for step in log.index]
    table.dataframe(
        {
            "Step": log.index,
            "Time": [text.local_time(step.time) for step in steps],
            "Reviewer": log["reviewer"].tolist(),
            "Action": log["action"].str.capitalize().tolist(),
            "Rows": [_named(step.rows) for step in steps],
            "Note": log["note"].tolist(),
            "Undone": ["Undone" if undone else "" for undone in log["undone"]],
        },
        hide_index=True,
        height="content",
    )


def _named(rows: Sequence[int]) -> str:
    more = len(rows) - ROWS_NAMED
    return ", ".join(map(str, rows[:ROWS_NAMED])) + (f" and {more:,} more" if more > 0 else "")
