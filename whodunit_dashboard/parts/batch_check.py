"""A second upload: a new batch is checked against the open table, or the other way round."""

import pandas as pd
import streamlit as st

from whodunit_core import AuditConfig, Finding, InputError, read_table
from whodunit_core.presentation import changes
from whodunit_core.presentation.formatting import count
from whodunit_core.storage.check_json import FILE_NAME, check_json
from whodunit_dashboard import services, session, work
from whodunit_dashboard.draft import Draft
from whodunit_dashboard.parts import progress, text

TITLE = "Check a batch"
AS_BATCH, AS_REFERENCE = "The new batch", "The trusted reference"


def batch_check(draft: Draft) -> None:
    job = services.current().jobs.find(session.owner(), draft.table.sha256, "check")
    done: work.CheckedBatch | None = job.outcome if job else None
    if done:
        text.lead(changes.verdict(done.result))
        text.aside(f"{done.batch} was checked against {done.reference}.")
    else:
        text.finding("Has anything gone wrong in a new batch of rows?")
        text.say(
            "Whodunit compares a new batch with a table that you trust. It names changed units, "
            "fills, moved columns, inverted outcomes and forged rows, says where they are, and "
            "measures what they do to the cost of recourse."
        )
    try:
        config = draft.config()
    except InputError as error:
        text.notice(f"The check needs a question. {error}", "warning")
        st.page_link(session.QUESTION, label="Go to the question", icon=":material/arrow_forward:")
        return
    if job and done:
        if job.subject != config:
            text.notice("The settings have changed since. Upload the file again to use them.")
        _findings(done)
        text.heading("Check another file")
    _uploader(draft, config)
    progress.follow(job)


def _uploader(draft: Draft, config: AuditConfig) -> None:
    role = st.radio("The file that you upload is", (AS_BATCH, AS_REFERENCE), horizontal=True)
    other = "the reference" if role == AS_BATCH else "the new batch"
    text.aside(
        f"{draft.table.name} is {other}. The outcome is “{config.label}”, with "
        f"“{' or '.join(config.favourable)}” favourable; Question sets that."
    )
    taken = st.session_state.setdefault("batches_taken", 0)
    file = st.file_uploader("Upload a table with the same columns", key=f"upload_batch_{taken}")
    if file is None:
        return
    try:
        with st.spinner("Reading the file"):
            table = read_table(file.getvalue(), file.name, **vars(draft.table.options))
    except InputError as error:
        text.notice(str(error), "error")
        return
    pair = (table, draft.table) if role == AS_BATCH else (draft.table, table)
    work.start_check(services.current(), session.owner(), draft.table.sha256, *pair, config)
    st.session_state.batches_taken += 1  # A new key lets Streamlit free the upload.
    st.rerun()


def _findings(done: work.CheckedBatch) -> None:
    result = done.result
    for found, rows in zip(result.findings, done.first_rows, strict=True):
        with st.container(border=True):
            _card(found, rows)
    if result.notes:
        text.heading("Differences that look harmless")
        text.bullets(note.message for note in result.notes)
    for notice in result.notices:
        text.aside(notice)
    st.download_button(
        f"Download {FILE_NAME}",
        lambda: check_json(result),
        FILE_NAME,
        "application/json",
        help="Every finding, with the numbers of all its rows.",
        on_click="ignore",
    )


def _card(found: Finding, rows: pd.DataFrame) -> None:
    text.subject(changes.title(found), found.columns)
    text.say(changes.description(found))
    if found.effect:
        text.aside(changes.effect(found.effect))
    if len(rows):
        some = f"the first {len(rows):,} of " if len(rows) < len(found.members) else "the "
        with st.expander(f"Show {some}{count(len(found.members), 'row')}"):
            first = [name for name in found.columns if name in rows]
            st.dataframe(rows[[*first, *rows.columns.drop(first)]].rename_axis("Row"))
