"""Page 5: the files to hand over. Each is built only when its button is clicked."""

from collections.abc import Callable
from functools import partial
from pathlib import PurePath
from typing import NamedTuple

import streamlit as st

from dashboard import services
from dashboard.library import OpenAudit
from dashboard.parts import frame, text
from whodunit_core.presentation.formatting import count
from whodunit_core.storage import bundle, exports
from whodunit_core.storage.command_line import repeat_command
from whodunit_core.storage.decisions import Decisions, WhatIf
from whodunit_core.storage.report import render_report
from whodunit_core.storage.sheets import FileFormat, Sheet

MINE, SUGGESTED = "My decisions", "The suggested flags"
XLSX_CELLS = 4_000_000
"""A workbook is slow to write, and the browser gives up on a download after three minutes."""


class Offer(NamedTuple):
    about: str
    rows: int
    make: Callable[[], Sheet]
    needs_review: bool = False


def main(audit: OpenAudit) -> None:
    opening = st.container()
    tables, whole = st.columns([3, 2], gap="medium")
    with tables, st.container(border=True):
        decisions = _tables(audit)
    with whole:
        with st.container(border=True):
            _report(audit)
        with st.container(border=True):
            _audit_file(audit)
    with opening:
        text.finding(_in_words(audit, decisions))
        if not audit.complete:
            text.notice("The report and the audit file hold only the checks that have finished.")
    with st.expander("The command that repeats this audit"):
        command = repeat_command(audit.result.config, audit.result.table.name)
        st.code(command, language=None, wrap_lines=True)
        text.aside(f"SHA-256 of the input: {audit.result.table.sha256}")


def _in_words(audit: OpenAudit, decisions: Decisions | None) -> str:
    if decisions is None:
        if flagged := int(audit.result.rows["flag"].sum()):
            return f"These files flag the {count(flagged, 'row')} that the audit suggests."
        return "The audit suggests no flag. You can flag rows yourself on the Suspects page."
    made = decisions.current["action"].value_counts()
    remove, relabel, keep = (made.get(action, 0) for action in ("remove", "relabel", "keep"))
    kept = f" You chose to keep {keep:,}." if keep else ""
    return (
        f"You flagged {count(remove + relabel, 'row')}: {remove:,} to remove and {relabel:,} to "
        f"relabel.{kept}"
    )


def _tables(audit: OpenAudit) -> Decisions | None:
    """Returns the decisions that set the flags, or None for the suggested ones."""
    reviewed = bool(audit.decisions.steps)
    text.heading("Tables")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        source = st.segmented_control(
            "Flags come from",
            [MINE, SUGGESTED],
            default=MINE if reviewed else SUGGESTED,
            required=True,
            help="Your decisions flag the rows that you marked to remove or relabel.",
        )
        file_format: FileFormat = st.segmented_control(
            "Format",
            ["csv", "xlsx"],
            default="csv",
            required=True,
            format_func={"csv": "CSV", "xlsx": "xlsx"}.__getitem__,
            help="CSV is UTF-8 with commas.",
        )
        exact = st.toggle(
            "Exact cells",
            disabled=file_format == "xlsx",
            help="In CSV, text that a spreadsheet would run as a formula gets a leading "
            "apostrophe. Turn this on for a pipeline that needs each cell as it was typed.",
        )
    decisions = audit.decisions if source == MINE else None
    problem = _xlsx_problem(audit) if file_format == "xlsx" else ""
    if problem:
        text.notice(problem, "warning")
    for title, offer in _offers(audit, decisions).items():
        slow = file_format == "xlsx" and offer.rows * len(audit.result.table.headers) > XLSX_CELLS
        button, about = st.columns([3, 5], vertical_alignment="center")
        with button:
            _download(
                audit,
                title,
                file_format,
                partial(_sheet_bytes, offer.make, file_format, exact),
                disabled=bool(problem) or slow or (offer.needs_review and not reviewed),
            )
        with about:
            text.aside("Too large for xlsx here. Choose CSV." if slow else offer.about)
    return decisions


def _offers(audit: OpenAudit, decisions: Decisions | None) -> dict[str, Offer]:
    result, estimator, rows = audit.result, frame.estimator(audit), len(audit.result.rows)
    flagged = int(result.rows["flag"].sum()) if decisions is None else len(decisions.flagged)
    return {
        "Flagged rows": Offer(
            f"{count(flagged, 'row')}, with scores, reasons, decisions and notes.",
            flagged,
            partial(exports.flagged_rows, result, decisions, estimator),
        ),
        "Table without flagged rows": Offer(
            f"The other {rows - flagged:,}, in your own columns, as typed.",
            rows - flagged,
            partial(exports.table_without_flagged, result, decisions),
        ),
        "Corrected table": Offer(
            " ".join(["With your removals and relabellings.", *_relabel_notes(audit)]),
            rows,
            partial(exports.corrected_table, result, audit.decisions),
            needs_review=True,
        ),
        "All rows": Offer(
            "Every row in its order, with its scores and flag.",
            rows,
            partial(exports.all_rows, result, decisions, estimator),
        ),
        "Counterfactuals": Offer(
            "What each rejected row that was evaluated would have to change.",
            len(result.counterfactuals),
            partial(exports.counterfactuals, result),
        ),
        "History of decisions": Offer(
            "Every step, with its time and reviewer.",
            sum(len(step.rows) for step in audit.decisions.steps),
            partial(exports.history, audit.decisions),
            needs_review=True,
        ),
    }


def _sheet_bytes(make: Callable[[], Sheet], file_format: FileFormat, exact: bool) -> bytes:
    return make().to_bytes(file_format, exact_cells=exact)


def _relabel_notes(audit: OpenAudit) -> list[str]:
    decisions = audit.decisions
    key = ("relabel", len(decisions.steps))
    return audit.remember(key, lambda: exports.relabel_notes(audit.result, decisions))


def _xlsx_problem(audit: OpenAudit) -> str:
    table = audit.result.table
    return audit.remember("xlsx", lambda: Sheet(table.cells, table.headers).xlsx_problem() or "")


def _report(audit: OpenAudit) -> None:
    text.heading("Report")
    text.aside(
        "One page that works offline: the question, the findings, the charts, your decisions, "
        "the limits, and how to repeat the audit."
    )
    personal = st.toggle(
        "Include personal rows",
        value=True,
        help="Off leaves out every single row, note and counterfactual, for wider circulation.",
    )
    _download(
        audit,
        "Report",
        "html",
        lambda: render_report(audit.result, audit.decisions, _what_if(audit), personal),
    )


def _audit_file(audit: OpenAudit) -> None:
    text.heading("The audit as one file")
    text.aside(
        "Opens in Whodunit on another machine, with your decisions. It holds the whole table."
    )
    _download(
        audit,
        "Audit file",
        bundle.SUFFIX.removeprefix("."),
        lambda: bundle.to_bytes(services.current().library.bundle(audit)),
    )


def _what_if(audit: OpenAudit) -> WhatIf | None:
    return services.current().library.store.what_if(audit.id, owner=audit.owner)


def _download(
    audit: OpenAudit,
    title: str,
    suffix: str,
    make: Callable[[], bytes | str],
    disabled: bool = False,
) -> None:
    name = title.lower().replace(" ", "-")
    st.download_button(
        title,
        make,
        file_name=f"{PurePath(audit.result.table.name).stem}-{name}.{suffix}",
        key=f"download_{name}",
        on_click="ignore",
        type="primary" if title in ("Flagged rows", "Report") else "secondary",
        icon=":material/download:",
        disabled=disabled,
        width=240,
    )


if opened := frame.open_audit():
    main(opened)
