"""Buttons that flag many rows at once, and the history of decisions."""

from collections.abc import Sequence

import numpy as np
import streamlit as st

from whodunit_core.presentation.formatting import count
from whodunit_core.presentation.records import Ints
from whodunit_core.storage.decisions import LONGEST_NOTE
from whodunit_dashboard import acts, panels
from whodunit_dashboard.acts import Act, Batch
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import controls, text

HISTORY_LINES = 15


def flag_button(
    audit: OpenAudit,
    label: str,
    rows: Sequence[int] | Ints,
    note: str,
    key: str,
    *,
    primary: bool = False,
    label_some: str | None = None,
    first: int | None = None,
) -> None:
    """One click marks the undecided ones of these rows for removal.

    In a label, `{changed}` is how many those are, and `{s}` its plural ending. `label_some` is
    for when others are decided. With `first`, a box beside the button sets `{first}`, the number
    of rows to take from the top; the note may name it too.
    """
    decisions = audit.decisions
    batch = Batch.of(np.asarray(rows), decisions)
    panels.show(
        "flag.html",
        key,
        audit,
        decisions,
        lambda act: f"Saved: {acts.in_words(acts.save(audit, act, batch))}.",
        width="content",
        batch=batch,
        label=label,
        label_some=label_some or label,
        note=note[:LONGEST_NOTE],
        primary=primary,
        first=first,
    )


def history(audit: OpenAudit) -> None:
    decisions = audit.decisions
    if not decisions.steps:
        text.finding(
            "No decision has been made yet. Each will be listed here, with its time and reviewer."
        )
        return
    text.finding(
        f"You have decided on {count(len(decisions.current), 'row')}, in "
        f"{count(len(decisions.steps), 'step')}."
    )
    numbers = {decisions.key_of(at): at + 1 for at in range(len(decisions.steps))}

    def undo(act: Act) -> str:
        return f"Step {numbers[acts.save(audit, act).undoes]} is undone."

    table = st.container()
    page = [*reversed(numbers.items())][controls.pager(len(numbers), HISTORY_LINES, "history_page")]
    with table:
        panels.show(
            "history.html",
            "history",
            audit,
            decisions,
            undo,
            lines=[(number, key, decisions.steps[number - 1]) for key, number in page],
            numbers=numbers,
            standing=decisions.standing,
        )
