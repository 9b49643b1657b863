"""Page 1: choose a table, and see how it was read."""

import streamlit as st

from whodunit_core import InputError
from whodunit_core.presentation.formatting import listing
from whodunit_dashboard import session
from whodunit_dashboard.parts import batch_check, columns, controls, sources, text


def main() -> None:
    sources.say_if_lost()
    try:
        draft = session.draft()
    except InputError as error:
        draft = None
        text.notice(str(error), "error")
    views = {"New table": sources.new_table, "Saved audits": sources.saved_audits}
    if draft:
        views = {sources.THIS_TABLE: lambda: columns.this_table(draft), **views}
        views[batch_check.TITLE] = lambda: batch_check.batch_check(draft)
    with st.container():
        if draft and (waiting := sources.left_waiting()):
            names = listing([each.table.name for each in waiting])
            text.aside(f"Your work on {names} has not been run, and waits under “New table”.")
    controls.tabs("source", views)


main()
