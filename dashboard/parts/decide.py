"""Making, undoing and looking back over decisions."""

from collections.abc import Sequence

import streamlit as st

from dashboard.library import OpenAudit
from dashboard.parts import controls, text
from dashboard.parts.sources import local_time
from whodunit_core.arrays import Ints
from whodunit_core.presentation.formatting import count
from whodunit_core.storage.decisions import LONGEST_NAME, LONGEST_NOTE, StepAction

IN_HAND = "row_in_hand"
HISTORY_LINES = 15
ROWS_NAMED = 12
BUTTONS: dict[StepAction, str] = {
    "remove": "Flag the rows, and leave them out of the corrected table.",
    "relabel": "Flag the rows, and give them the other outcome in the corrected table.",
    "keep": "Record that the rows were looked at and are right.",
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


def panel(audit: OpenAudit, row: int, ticked: list[int], listed: Ints, page: Ints) -> None:
    """Buttons that decide about the row in hand, the ticked rows, or the top of the list."""
    single = f"{count(len(ticked), 'ticked row')}" if ticked else f"Row {row}"
    targets = {
        "hand": single,
        "top": "The top of the list",
        "all": f"All {len(listed):,} in the list",
    }
    with st.container(horizontal=True):
        # The key holds the labels, which a select box would otherwise go on showing stale.
        target = st.selectbox(
            "Decide about",
            list(targets),
            format_func=targets.__getitem__,
            key=f"target_{single}_{len(listed)}_{len(audit.decisions.steps)}",
            help="To flag the top rows by influence, list *All rows* in the order *Raises the "
            "objective*. But an influential row need not be wrong.",
        )
        rows: Sequence[int] | Ints = listed if target == "all" else ticked or [row]
        if target == "top":
            most = len(listed)
            rows = listed[: st.number_input("How many", 1, most, min(10, most), width=90)]
        st.text_input(
            "Note",
            key="note",
            max_chars=LONGEST_NOTE,
            placeholder="Why",
            help="Exported with the decision.",
        )

    def decide(action: StepAction) -> None:
        record(audit, rows, action, st.session_state.note)
        st.session_state.note = ""
        later = page[page.tolist().index(row) + 1 :]
        if len(later) and len(rows) == 1:
            st.session_state[IN_HAND] = int(later[0])

    with st.container(horizontal=True, gap="xsmall"):
        for action, help_text in BUTTONS.items():
            st.button(
                action.capitalize(),
                key=action,
                type="primary",
                on_click=decide,
                args=(action,),
                help=help_text,
            )
        st.button(
            "Clear",
            key="clear",
            on_click=decide,
            args=("clear",),
            disabled=not audit.decisions.current.index.isin(rows).any(),
            help="Leave the rows undecided again.",
        )
        undo_button(audit)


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
        f"{count(len(decisions.steps), 'step')} so far, which leave "
        f"{count(len(decisions.current), 'row')} decided."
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
            "Time": [local_time(step.time) for step in steps],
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
