"""A check: a second upload beside the open table, or the open table split at a date."""

from functools import partial

import streamlit as st

from whodunit_core import facade
from whodunit_core.facade import (
    AuditConfig,
    InputError,
    Table,
    counted,
    describe_columns,
    read_table,
)
from whodunit_dashboard import services, session, work
from whodunit_dashboard.draft import Draft
from whodunit_dashboard.jobs import Job
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import progress, write
from whodunit_dashboard.results import batch_answer

AS_BATCH, AS_REFERENCE, BY_DATE = "Upload the batch", "Upload the reference", "Split at a date"


def view(draft: Draft) -> None:
    job = services.current().jobs.find(session.owner(), draft.table.sha256, "check")
    opened = session.audit()
    opened = opened if opened and opened.result.check else None
    shown, outcome = _saved_by(job) if job else opened, st.container()
    try:
        config = draft.config()
    except InputError as error:
        with outcome:
            _invitation()
        write.notice(f"The check needs a question. {error}", "warning")
        st.page_link(session.QUESTION, label="Go to the question", icon=":material/arrow_forward:")
        return
    if shown:
        write.heading("Check another batch")
    table, refusal = draft.table, None
    if opened:
        table = opened.remember("reference", partial(facade.reference_in, opened.result))
    try:
        if pair := _chosen_pair(table, config):
            work.start_check(session.owner(), draft.table.sha256, *pair, config, draft.model)
            st.rerun()
    except InputError as error:
        refusal = str(error)
    with outcome:
        if refusal or (job and job.error):
            write.finding("That batch could not be checked.")
        elif shown:
            batch_answer.view(shown)
            if job and job.subject != config:
                write.notice("The settings have changed since. Check again to use them.")
        else:
            _invitation()
        if refusal:
            write.notice(refusal, "error")
        else:
            progress.follow(job)


def _saved_by(job: Job) -> OpenAudit | None:
    try:
        return job.outcome and services.current().library.open(job.owner, job.outcome)
    except InputError:  # It has been deleted since.
        return None


def _invitation() -> None:
    write.finding("Has recourse changed since the last batch, and why?")
    write.say(
        "Whodunit compares a new batch with a table that you trust. It tells a change in the "
        "applicants from one in what the model learns, says whom the model learnt it from, and "
        "names changed units, fills, moved columns, inverted outcomes and forged rows."
    )


def _chosen_pair(table: Table, config: AuditConfig) -> tuple[Table, Table] | None:
    """The batch and the reference, once the user has given both."""
    dates = [each.name for each in describe_columns(table, config) if each.kind == "date"]
    ways = (AS_BATCH, AS_REFERENCE, BY_DATE) if dates else (AS_BATCH, AS_REFERENCE)
    way = st.radio("How to get the two tables", ways, horizontal=True)
    role = {AS_BATCH: "the reference", AS_REFERENCE: "the batch", BY_DATE: "split in two"}[way]
    write.aside(
        f"{table.name} is {role}. The outcome is “{config.label}”, with "
        f"“{' or '.join(config.favourable)}” favourable; Question sets that."
    )
    if way == BY_DATE:
        return _split(table, config, dates)
    taken = st.session_state.setdefault("batches_taken", 0)
    file = st.file_uploader("Upload a table with the same columns", key=f"upload_batch_{taken}")
    if file is None:
        return None
    with st.spinner("Reading the file"):
        other = read_table(file.getvalue(), file.name, **vars(table.options))
    st.session_state.batches_taken += 1  # A new key lets Streamlit free the upload.
    return (other, table) if way == AS_BATCH else (table, other)


def _split(table: Table, config: AuditConfig, columns: list[str]) -> tuple[Table, Table] | None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        dates = facade.dates_of(table, st.selectbox("Date column", columns), config)
        ends = dates.min().date(), dates.max().date()
        first = st.date_input("The batch begins on", dates.median().date(), *ends)
        go = st.button("Check the later rows", type="primary")
    later, undated = int((dates.dt.normalize() >= str(first)).sum()), int(dates.isna().sum())
    write.aside(
        f"{counted(later, 'row')} in the batch, and {len(dates) - later - undated:,} in the "
        f"reference. {f'{undated:,} with no date are left out.' * bool(undated)}"
    )
    return facade.split_at(table, dates, first) if go else None
