"""Where a table comes from: an upload, a sample, or a saved audit."""

import streamlit as st

from whodunit_core import InputError, read_table
from whodunit_core.presentation.formatting import count
from whodunit_core.presentation.understanding import limits
from whodunit_core.storage import bundle
from whodunit_dashboard import services, session
from whodunit_dashboard.draft import Draft
from whodunit_dashboard.parts import file_options, saved, text
from whodunit_dashboard.samples import SAMPLES, Sample

THIS_TABLE = "This table"


def new_table() -> None:
    text.finding(
        "Which rows of your data make it costly for a rejected person to be accepted, "
        "and which of them look wrong?"
    )
    text.steps(
        {
            "Trace": "Whodunit fits a model to your past decisions, and finds the rows that make "
            "it hard for a rejected person to be accepted.",
            "Check": "It refits without those rows to test the ranking, and looks for poisoned, "
            "mislabelled and leaking data.",
            "Decide": "You review each suspect with its evidence, then export the flags, a "
            "corrected table and a report.",
        }
    )
    _uploader(
        "Upload or drop a table with one row for each decision: CSV or other text, zipped or not, "
        "Excel, Parquet, Stata, SPSS, SAS or ARFF",
        "table",
        f"Up to {limits.MAX_ROWS:,} rows, {limits.MAX_COLUMNS:,} columns and "
        f"{limits.MAX_CELLS:,} cells. The file goes to the machine that runs Whodunit and "
        "nowhere else.",
    )
    _not_yet_run()
    text.heading("Or try a sample")
    for column, sample in zip(st.columns(len(SAMPLES), border=True), SAMPLES, strict=True):
        with column:
            _sample_card(sample)


def left_waiting() -> list[Draft]:
    """Uploads and choices that have not been run, other than this tab's."""
    own = st.session_state.draft
    own_file = own.table.sha256 if own and own.pending else None
    pending = services.current().drafts.pending(session.owner())
    return [draft for draft in pending if draft.table.sha256 != own_file]


def _not_yet_run() -> None:
    if not (drafts := left_waiting()):
        return
    text.heading("Or go on with work that you have not run")
    text.aside("It is kept in the server's memory, and not saved until you run an audit.")
    for draft in drafts:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            text.subject(draft.table.name, [count(len(draft.table.cells), "row")])
            if st.button("Continue", key=f"continue_{draft.token}"):
                session.use_draft(draft.copy())
                session.go(session.DATA, THIS_TABLE)
            st.button("Discard", key=f"discard_{draft.token}", on_click=_discard, args=(draft,))


def _discard(unwanted: Draft) -> None:
    file = unwanted.table.sha256
    services.current().drafts.drop(
        session.owner(), lambda draft: draft.pending and draft.table.sha256 == file
    )


def say_if_lost() -> None:
    if st.session_state.draft_lost:
        text.notice(
            "What this tab had uploaded or changed, and not yet run, is gone: the server has "
            "restarted or needed the memory. Saved audits and decisions are safe.",
            "warning",
        )


def saved_audits() -> None:
    saved.listing()
    _uploader(
        f"Open a {bundle.SUFFIX} file",
        "bundle",
        "An audit saved from the Export page on any machine, or by the `whodunit audit` command.",
    )


def _uploader(label: str, key: str, help_text: str) -> None:
    """A file that is refused stays in the box, and the table that was open stays open."""
    taken = st.session_state.setdefault("files_taken", 0)
    file = st.file_uploader(label, key=f"upload_{key}_{taken}", help=help_text)
    if file is None:
        return
    chosen = f"options_{file.file_id}"
    options = st.session_state.get(chosen, {})
    as_audit = key == "bundle" or file.name.endswith(bundle.SUFFIX)
    refused, message = st.session_state.get("refusal", (None, ""))
    if refused != (file.file_id, options):
        try:
            with st.spinner("Reading the file"):
                page, tab = _take(file.getvalue(), file.name, options, as_audit=as_audit)
        except InputError as error:
            message = str(error)
            st.session_state.refusal = ((file.file_id, options), message)
        else:
            st.session_state.files_taken += 1  # A new key lets Streamlit free the upload.
            session.go(page, tab)
    text.notice(message, "error")
    if not as_audit:
        file_options.controls(chosen, options, lambda new: st.session_state.update({chosen: new}))


def _take(
    data: bytes, name: str, options: file_options.Options, *, as_audit: bool
) -> tuple[str, str]:
    if as_audit:
        store = services.current().library.store
        session.use_audit(store.add(bundle.from_bytes(data), owner=session.owner()))
        return session.SUSPECTS, session.OVERVIEW
    table = read_table(data, name, **options)
    session.use_draft(Draft.guessed(table, data, services.current().model))
    return session.DATA, THIS_TABLE


def _sample_card(sample: Sample) -> None:
    with st.container(height="stretch", gap="xsmall"):
        text.heading(sample.title)
        text.say(sample.description)
        text.aside(f"Source: {sample.credit}")
    with st.container(horizontal=True):
        audit = st.button(
            "Audit this sample",
            key=f"audit_{sample.key}",
            type="primary" if sample is SAMPLES[0] else "secondary",
            help="Runs at once, with a question that suits the sample.",
        )
        look = st.button("Look at it first", key=f"look_{sample.key}", type="tertiary")
    if not (audit or look):
        return
    table = read_table(sample.path.read_bytes(), sample.path.name)
    draft = Draft.of(table, sample.config, served=services.current().model)
    if audit:
        session.run(draft)
    session.use_draft(draft)
    session.go(session.DATA, THIS_TABLE)
