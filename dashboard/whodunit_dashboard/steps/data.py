"""Page 1: choose a table, and see how it was read."""

import streamlit as st

from whodunit_core.facade import InputError, listing
from whodunit_dashboard import saved_drafts, session
from whodunit_dashboard.data_page import batch_upload, this_table, uploads
from whodunit_dashboard.parts import controls, write


def main() -> None:
    uploads.say_if_lost()
    try:
        draft = session.draft()
    except InputError as error:
        draft = None
        write.notice(str(error), "error")
    views = {"New table": uploads.new_table, "Saved audits": uploads.saved}
    if draft:
        views = {uploads.THIS_TABLE: lambda: this_table.view(draft), **views}
        views[session.CHECK] = lambda: batch_upload.view(draft)
    with st.container():
        waiting = saved_drafts.waiting(session.owner())
        if draft and (others := [each.name for each in waiting if each.token != draft.token]):
            names = listing(others)
            write.aside(f"Your work on {names} has not been run, and waits under “New table”.")
    controls.tabs("source", views)


main()
