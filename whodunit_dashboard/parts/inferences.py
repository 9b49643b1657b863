"""One list of everything that was inferred about the table, each with its undo."""

from dataclasses import asdict

import streamlit as st

from whodunit_core import InputError
from whodunit_core.presentation.understanding import link_rule
from whodunit_dashboard import session
from whodunit_dashboard.draft import Draft
from whodunit_dashboard.inferred import Entry, entries_for
from whodunit_dashboard.parts import file_options, text
from whodunit_dashboard.parts.controls import pager

ENTRIES_A_PAGE = 12
BUTTON_PIXELS = 190


def listed(draft: Draft) -> None:
    text.heading("What was inferred")
    with st.container(border=True, gap="small"):
        _file(draft)
        with st.spinner("Looking for codes and links"):
            entries = entries_for(draft)
        lines = st.container(gap="xsmall")
        for entry in entries[pager(len(entries), ENTRIES_A_PAGE, f"inferred_{draft.token}")]:
            with lines:
                _line(entry)
        _new_link(draft)


def _line(entry: Entry) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        text.notice(entry.sentence, "warning" if entry.doubtful else "info")
        if not entry.undo:
            return
        key = f"{entry.undo}_{entry.key}"
        if st.button(entry.undo, key=key, on_click=entry.act, width=BUTTON_PIXELS) and entry.page:
            session.go(entry.page)


def _file(draft: Draft) -> None:
    table = draft.table
    text.say(table.reading)
    for notice in table.notices:
        text.notice(notice)
    if draft.upload is None:
        return

    def read_again(options: file_options.Options) -> None:
        try:
            session.use_draft(draft.read_again(**options))
        except InputError as error:
            st.session_state.unreadable = f"{error} The table is still read as it was."

    file_options.controls(draft.token, asdict(table.options), read_again, table.opening)
    if message := st.session_state.pop("unreadable", None):
        text.notice(message, "error")


def _new_link(draft: Draft) -> None:
    """A form, so that the button takes what is typed. A link that is refused stays in the box."""
    key = f"link_{draft.token}"

    def add() -> None:
        try:
            draft.add_link(link_rule(st.session_state[key], draft.table))
        except InputError as error:
            st.session_state.bad_link = str(error)
        else:
            st.session_state[key] = ""

    with (
        st.form(f"new_{key}", border=False),
        st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"),
    ):
        st.text_input(
            "A link of your own, which every plan must keep",
            key=key,
            placeholder="ltv = loan / price",
            help="Write `c = a / b`, `a <= b` or `one_of(a, b, c)`, with columns, numbers, "
            "`+ - * /` and brackets. It is parsed, and never run.",
        )
        st.form_submit_button("Add the link", on_click=add, width=BUTTON_PIXELS)
    if message := st.session_state.pop("bad_link", None):
        text.notice(message, "error")
