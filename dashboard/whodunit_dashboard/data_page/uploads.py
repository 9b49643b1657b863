"""Where a table comes from: an upload or a sample, and how its file is read."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from whodunit_core.facade import InputError, bundle, counted, limits, read_table
from whodunit_dashboard import saved_drafts, services, session
from whodunit_dashboard.data_page import saved_audits
from whodunit_dashboard.draft import Draft
from whodunit_dashboard.parts import write
from whodunit_dashboard.parts.controls import mirror, titled
from whodunit_dashboard.samples import SAMPLES, Sample

THIS_TABLE = "This table"
DETECTED = "detected"
LINES_OFFERED = 20
PREVIEW_CHARACTERS = 60
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western European (cp1252)",
    "cp1250": "Central European (cp1250)",
    "cp1251": "Cyrillic (cp1251)",
    "cp1253": "Greek (cp1253)",
    "cp1254": "Turkish (cp1254)",
    "shift_jis": "Japanese (shift_jis)",
    "gb18030": "Simplified Chinese (gb18030)",
    "big5": "Traditional Chinese (big5)",
    "euc_kr": "Korean (euc_kr)",
    "mac_roman": "Old Mac (mac_roman)",
}


Options = dict[str, Any]
"""The keyword arguments of `read_table`."""


def new_table() -> None:
    write.finding(
        "Which rows of your data make it costly for a rejected person to be accepted, "
        "and which of them look wrong?"
    )
    write.steps(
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
    write.heading("Or try a sample")
    for column, sample in zip(st.columns(len(SAMPLES), border=True), SAMPLES, strict=True):
        with column:
            _sample_card(sample)


def _not_yet_run() -> None:
    if not (waiting := saved_drafts.waiting(session.owner())):
        return
    write.heading("Or go on with work that you have not run")
    write.aside("It is saved beside your audits, until you run it or discard it.")
    for unrun in waiting:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            stopped = "its run was stopped" * unrun.was_run
            write.subject(unrun.name, [counted(unrun.rows, "row"), stopped])
            key = unrun.sha256
            if st.button("Continue", key=f"continue_{key}") and (
                draft := session.resumed(unrun.token)
            ):
                session.use_draft(draft)
                session.go(session.DATA, THIS_TABLE)
            st.button("Discard", key=f"discard_{key}", on_click=_discard, args=(unrun.sha256,))


def _discard(sha256: str) -> None:
    own, store = st.session_state.draft, services.current().library.store
    if own and own.table.sha256 == sha256:
        session.use_audit(own.audit_id if store.revision(own.audit_id or "") else None)
    saved_drafts.of(session.owner()).discard(sha256)
    services.current().drafts.drop(session.owner(), lambda draft: draft.table.sha256 == sha256)


def say_if_lost() -> None:
    if trouble := st.session_state.draft_trouble:
        write.notice(trouble, "warning")


def saved() -> None:
    saved_audits.listing()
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
    write.notice(message, "error")
    if not as_audit:
        file_options(chosen, options, lambda new: st.session_state.update({chosen: new}))


def _take(data: bytes, name: str, options: Options, *, as_audit: bool) -> tuple[str, str]:
    if as_audit:
        store = services.current().library.store
        audit_id, added = store.receive(bundle.from_bytes(data), owner=session.owner())
        session.use_audit(audit_id)
        if added is not None:
            more = f"The file added {counted(added, 'step')} to its history. " * bool(added)
            st.session_state.news = f"You had this audit already. {more}Your decisions are kept."
        return session.SUSPECTS, session.ANSWER
    table = read_table(data, name, **options)
    session.use_draft(Draft.guessed(table, data, services.current().model))
    return session.DATA, THIS_TABLE


def _sample_card(sample: Sample) -> None:
    with st.container(height="stretch", gap="xsmall"):
        write.heading(sample.title)
        write.say(sample.description)
        write.aside(f"Source: {sample.credit}")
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
    table = read_table(data := sample.path.read_bytes(), sample.path.name)
    draft = Draft.of(table, sample.config, served=services.current().model)
    draft.upload = data
    if audit:
        session.run(draft)
    session.use_draft(draft)
    session.go(session.DATA, THIS_TABLE)


def file_options(
    key: str,
    options: Options,
    change: Callable[[Options], None],
    opening: Sequence[tuple[int, list[str]]] | None = None,
) -> None:
    """`opening` holds the file's first lines: none if it has no header row, None if unknown."""

    def choice(name: str, label: str, titles: dict[Any, str], **more: Any) -> None:
        titles, chosen = {DETECTED: "As detected", **titles}, options.get(name) or DETECTED
        st.selectbox(
            label,
            **titled(titles | {chosen: titles.get(chosen, str(chosen))}),
            **more,
            **mirror(
                f"{name}_{key}",
                chosen,
                lambda value: change(options | {name: None if value == DETECTED else value}),
            ),
        )

    lines: dict[Any, str] = {line: f"Line {line}" for line in range(1, LINES_OFFERED + 1)}
    if opening:
        lines = {line: f"Line {line}: {_preview(cells)}" for line, cells in opening}
    left, right = st.columns(2)
    if opening is None or opening:
        with left:
            titles = {"none": "No header: every line is data", **lines}
            choice("header_row", "Header row", titles, help="The line with the columns' names.")
    with right:
        choice(
            "encoding",
            "Encoding",
            ENCODINGS,
            accept_new_options=True,
            help="Choose or type another if letters are garbled. xlsx and Parquet have no need.",
        )


def _preview(cells: list[str]) -> str:
    line = ", ".join(cells)
    return line if len(line) <= PREVIEW_CHARACTERS else line[: PREVIEW_CHARACTERS - 1] + "…"
