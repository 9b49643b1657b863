"""Page 5: the files to hand over.

Each is built only when its button is clicked, from the audit as the store then holds it.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import NamedTuple

import streamlit as st

from whodunit_core import AuditResult
from whodunit_core.presentation.formatting import count
from whodunit_core.storage import bundle, exports
from whodunit_core.storage.bundle import Bundle
from whodunit_core.storage.command_line import repeat_command
from whodunit_core.storage.decisions import Decisions
from whodunit_core.storage.ranking import ranked_by
from whodunit_core.storage.report import render_report
from whodunit_core.storage.sheets import FileFormat, Sheet
from whodunit_dashboard import services
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import frame, text

MINE, SUGGESTED = "My decisions", "The suggested flags"
XLSX_CELLS = 4_000_000
"""A workbook is slow to write, and the browser gives up on a download after three minutes."""


class Offer(NamedTuple):
    about: str
    rows: int
    make: Callable[[AuditResult, Decisions], Sheet]
    available: bool = True


def main(audit: OpenAudit) -> None:
    decisions, opening = audit.decisions, st.container()
    tables, whole = st.columns([3, 2], gap="medium")
    with tables, st.container(border=True):
        mine = _tables(audit, decisions)
    with whole:
        with st.container(border=True):
            _report(audit)
        with st.container(border=True):
            _audit_file(audit)
    with opening:
        text.finding(_decided(decisions) if mine else _suggested(audit.result))
        if not audit.complete:
            text.notice("The report and the audit file hold only the checks that have finished.")
    with st.expander("The command that repeats this audit"):
        config, table = ranked_by(audit.result, frame.estimator(audit)).config, audit.result.table
        st.code(repeat_command(config, table.name, table.options), language=None, wrap_lines=True)
        text.aside(f"SHA-256 of the input: {table.sha256}")


def _suggested(result: AuditResult) -> str:
    if flagged := int(result.rows["flag"].sum()):
        return f"These files flag the {count(flagged, 'row')} that the audit suggests."
    return "The audit suggests no flag. You can flag rows yourself on the Suspects page."


def _decided(decisions: Decisions) -> str:
    made = decisions.current["action"].value_counts()
    remove, relabel = made.get("remove", 0), made.get("relabel", 0)
    others = {"keep": " You chose to keep {:,}.", "refer": " You referred {:,} to someone else."}
    return (
        f"You flagged {count(remove + relabel, 'row')}: {remove:,} to remove and {relabel:,} to "
        "relabel."
    ) + "".join(words.format(made[action]) for action, words in others.items() if action in made)


def _tables(audit: OpenAudit, decisions: Decisions) -> bool:
    """Returns whether the reviewer's decisions set the flags."""
    text.heading("Tables")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        source = st.segmented_control(
            "Flags come from",
            [MINE, SUGGESTED],
            default=SUGGESTED if decisions.current.empty else MINE,
            required=True,
            help="Your decisions flag the rows that you marked to remove or relabel.",
        )
        file_format: FileFormat = st.segmented_control(
            "Format",
            ["csv", "xlsx"],
            default="csv",
            required=True,
            format_func={"csv": "CSV", "xlsx": "xlsx"}.__getitem__,
            help="CSV is UTF-8 with commas. xlsx keeps the types of dates, numbers and text.",
        )
        exact = st.toggle(
            "Exact cells",
            disabled=file_format == "xlsx",
            help="In CSV, text that a spreadsheet would run as a formula gets an apostrophe. "
            "Turn this on for a pipeline that needs each cell as it was typed.",
        )
    problem = _xlsx_problem(audit) if file_format == "xlsx" else ""
    if problem:
        text.notice(problem, "warning")
    for title, offer in _offers(audit, decisions, mine=source == MINE).items():
        slow = file_format == "xlsx" and offer.rows * len(audit.result.table.headers) > XLSX_CELLS
        button, about = st.columns([3, 5], vertical_alignment="center")
        with button:
            make = partial(_sheet_bytes, offer, file_format, exact)
            _download(audit, title, file_format, make, bool(problem) or slow or not offer.available)
        with about:
            text.aside("Too large for xlsx here. Choose CSV." if slow else offer.about)
    return source == MINE


def _offers(audit: OpenAudit, decisions: Decisions, mine: bool) -> dict[str, Offer]:
    def flagging(export: Callable[..., Sheet]) -> Callable[[AuditResult, Decisions], Sheet]:
        return lambda result, latest: export(result, latest if mine else None)

    rows, referred = len(audit.result.rows), len(decisions.rows("refer"))
    flagged = len(decisions.flagged) if mine else int(audit.result.rows["flag"].sum())
    return {
        "Flagged rows": Offer(
            f"{count(flagged, 'row')}, with scores, reasons, decisions and notes.",
            flagged,
            flagging(exports.flagged_rows),
        ),
        "Table without flagged rows": Offer(
            f"The other {rows - flagged:,}, in your own columns, as typed.",
            rows - flagged,
            flagging(exports.table_without_flagged),
        ),
        "Corrected table": Offer(
            " ".join(["With your removals and relabellings.", *_relabel_notes(audit, decisions)]),
            rows,
            exports.corrected_table,
            available=not decisions.current.empty,
        ),
        "Referred rows": Offer(
            f"{count(referred, 'row')} that you referred to someone else, with your notes.",
            referred,
            exports.referred_rows,
            available=bool(referred),
        ),
        "All rows": Offer(
            "Every row in its order, with its scores and flag.", rows, flagging(exports.all_rows)
        ),
        "Counterfactuals": Offer(
            "What each rejected row that was evaluated would have to change.",
            len(audit.result.counterfactuals),
            lambda result, _: exports.counterfactuals(result),
        ),
        "History of decisions": Offer(
            "Every step, with its time and reviewer.",
            sum(len(step.rows) for step in decisions.steps),
            lambda _, latest: exports.history(latest),
            available=bool(decisions.steps),
        ),
    }


def _sheet_bytes(offer: Offer, file_format: FileFormat, exact: bool, saved: Bundle) -> bytes:
    return offer.make(saved.result, saved.decisions).to_bytes(file_format, exact_cells=exact)


def _relabel_notes(audit: OpenAudit, decisions: Decisions) -> list[str]:
    key = ("relabel", len(decisions.steps))
    return audit.remember(key, lambda: exports.relabel_notes(audit.result, decisions))


def _xlsx_problem(audit: OpenAudit) -> str:
    table = audit.result.table
    return audit.remember("xlsx", lambda: Sheet(table.cells, table.headers).xlsx_problem() or "")


def _report(audit: OpenAudit) -> None:
    text.heading("Report")
    text.aside(
        "One file that works offline. It opens with a one-page memo; the findings, charts, your "
        "decisions and the limits follow."
    )
    personal = st.toggle(
        "Include personal rows",
        value=True,
        help="Off leaves out every row, cell, note and person's name, for wider circulation.",
    )

    def make(saved: Bundle) -> str:
        return render_report(
            saved.result, saved.decisions, saved.what_if, personal, complete=saved.complete
        )

    _download(audit, "Report", "html", make, named=personal)


def _audit_file(audit: OpenAudit) -> None:
    text.heading("The audit as one file")
    text.aside(
        "Opens in Whodunit on another machine, with your decisions. It holds the whole table."
    )
    _download(audit, "Audit file", bundle.SUFFIX.removeprefix("."), bundle.to_bytes, as_run=True)


def _download(
    audit: OpenAudit,
    title: str,
    suffix: str,
    make: Callable[[Bundle], bytes | str],
    disabled: bool = False,
    *,
    named: bool = True,
    as_run: bool = False,
) -> None:
    """Unless `as_run`, the file follows "Rank by". If `named`, it bears the table's name."""
    library, estimator = services.current().library, frame.estimator(audit)

    def content() -> bytes | str:
        saved = library.bundle(audit)
        return make(saved if as_run else replace(saved, result=ranked_by(saved.result, estimator)))

    name = title.lower().replace(" ", "-")
    stem = PurePath(audit.result.table.name).stem if named else "audit"
    st.download_button(
        title,
        content,
        file_name=f"{stem}-{name}.{suffix}",
        key=f"download_{name}",
        on_click="ignore",
        type="primary" if title in ("Flagged rows", "Report") else "secondary",
        icon=":material/download:",
        disabled=disabled,
        width=240,
    )


if opened := frame.open_audit():
    main(opened)
