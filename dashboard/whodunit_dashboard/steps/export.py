"""Page 5: the files to hand over.

Each is built only when its button is clicked, from the audit as the store then holds it.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import NamedTuple

import streamlit as st

from whodunit_core.facade import (
    LONGEST_NAME,
    AuditResult,
    Bundle,
    Decisions,
    FileFormat,
    Sheet,
    bundle,
    counted,
    exports,
    render_report,
    repeat_command,
)
from whodunit_dashboard import served_model, services, session
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import controls, frame, write
from whodunit_dashboard.review import navigation
from whodunit_dashboard.review.acts import login

XLSX_CELLS = 4_000_000
"""A workbook is slow to write, and the browser gives up on a download after three minutes."""
FORMATS: dict[FileFormat, str] = {"csv": "CSV", "xlsx": "xlsx"}
GUARDED = (
    "Made for a spreadsheet: text that it would run as a formula, such as “- see file”, gets an "
    "apostrophe in front. Every other cell is as typed."
)
EXACT = "Every cell is as typed. A spreadsheet may run some as formulas, or garble accents."


class Offer(NamedTuple):
    about: str
    rows: int
    make: Callable[[AuditResult, Decisions], Sheet]
    available: bool = True


def main(audit: OpenAudit) -> None:
    decisions, opening = audit.decisions, st.container(gap="xsmall")
    whole, tables = st.columns([2, 3], gap="medium")
    with tables, st.container(border=True):
        _tables(audit, decisions)
    with whole:
        with st.container(border=True):
            author = _report(audit)
        with st.container(border=True):
            _whole_audit(audit, author)
    with opening:
        rows = _rows_to_hand_over(audit)
        write.finding(f"Hand over the report{f', with the {rows.lower()}' if rows else ''}.")
        write.say(_suggested(audit.result) if decisions.current.empty else _decided(decisions))
        _undecided(audit, decisions)
        if not audit.complete:
            write.notice("The report and the audit file hold only the checks that have finished.")
    with st.expander("The command that repeats this audit"):
        config, table = (
            exports.ranked_by(audit.result, frame.estimator(audit)).config,
            audit.result.table,
        )
        st.code(repeat_command(config, table.name, table.options), language=None, wrap_lines=True)
        write.aside(f"SHA-256 of the input: {table.sha256}")


def _rows_to_hand_over(audit: OpenAudit) -> str | None:
    """The title of the table that somebody has to act on."""
    decisions = audit.decisions
    if decisions.current.empty:
        return "Flagged rows" if audit.result.rows["flag"].any() else None
    if decisions.rows("refer"):
        return "Referred rows"
    return "Corrected table" if decisions.flagged else None


def _suggested(result: AuditResult) -> str:
    said = "The audit suggests no flag. You can flag rows yourself on the Suspects page."
    if flagged := int(result.rows["flag"].sum()):
        said = f"These files flag the {counted(flagged, 'row')} that the audit suggests."
    if source := next((each for each in result.summary.culprits if each.kind == "source"), None):
        rows = counted(len(source.members), "row")
        said += f" To hand over the {rows} from {source.name}, first refer them on Suspects."
    return said


def _decided(decisions: Decisions) -> str:
    made = decisions.current["action"].value_counts()
    remove, relabel = made.get("remove", 0), made.get("relabel", 0)
    others = {"keep": " You chose to keep {:,}.", "refer": " You referred {:,} to someone else."}
    return (
        f"You flagged {counted(remove + relabel, 'row')}: {remove:,} to remove and {relabel:,} to "
        "relabel."
    ) + "".join(words.format(made[action]) for action, words in others.items() if action in made)


def _undecided(audit: OpenAudit, decisions: Decisions) -> None:
    """The first decision takes the place of all the suggestions, which nobody would expect."""
    suggested = audit.result.rows["flag"]
    rows = suggested.index[suggested].difference(decisions.current.index)
    if decisions.current.empty or rows.empty:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        write.notice(
            f"Still undecided: {len(rows):,} of the {counted(suggested.sum(), 'row')} that the "
            "audit suggests. Now that you have begun to decide, these files flag only what you "
            "remove or relabel.",
            "warning",
        )
        if st.button(f"Review {counted(len(rows), 'row')}"):
            navigation.review_rows(audit, rows.tolist(), "Undecided suggestions")
            session.go(session.SUSPECTS, navigation.REVIEW)


def _tables(audit: OpenAudit, decisions: Decisions) -> None:
    write.heading("Tables")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        file_format: FileFormat = st.segmented_control(
            "Format",
            **controls.titled(FORMATS),
            required=True,
            help="CSV is UTF-8 with commas. xlsx keeps the types of dates, numbers and text.",
            **session.viewing("format", list(FORMATS)),
        )
        exact = st.toggle(
            "Exact cells",
            disabled=file_format == "xlsx",
            help="For a program that needs each cell as it was typed, in plain UTF-8.",
            **session.viewing("exact", [False, True]),
        )
    if file_format == "csv":
        write.aside(EXACT if exact else GUARDED)
    problem = _xlsx_problem(audit) if file_format == "xlsx" else ""
    if problem:
        write.notice(problem, "warning")
    for title, offer in _offers(audit, decisions).items():
        slow = file_format == "xlsx" and offer.rows * len(audit.result.table.headers) > XLSX_CELLS
        button, about = st.columns([3, 5], vertical_alignment="center")
        with button:
            make = partial(_sheet_bytes, offer, file_format, exact)
            _download(audit, title, file_format, make, bool(problem) or slow or not offer.available)
        with about:
            write.aside("Too large for xlsx here. Choose CSV." if slow else offer.about)


def _offers(audit: OpenAudit, decisions: Decisions) -> dict[str, Offer]:
    def flagging(export: Callable[..., Sheet]) -> Callable[[AuditResult, Decisions], Sheet]:
        return lambda result, latest: export(result, None if latest.current.empty else latest)

    rows, referred = exports.own_rows(audit.result), len(decisions.rows("refer"))
    flagged = int(decisions.flags(audit.result.rows["flag"]).sum())
    return {
        "Flagged rows": Offer(
            f"{counted(flagged, 'row')}, with scores, reasons, decisions and notes.",
            flagged,
            flagging(exports.flagged_rows),
        ),
        "Table without flagged rows": Offer(
            f"The other {rows - flagged:,}, in your own columns.",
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
            f"{counted(referred, 'row')} that you referred to someone else, with your notes.",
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


def _report(audit: OpenAudit) -> str:
    """Returns the author."""
    write.heading("Report")
    write.aside("One file that works offline: a memo of two pages to sign, and an appendix.")
    personal = st.toggle(
        "Include personal rows",
        help="Off leaves out every row, cell and note, and the names of people and sources.",
        **session.viewing("personal", [True, False]),
    )
    named = (step.reviewer for step in reversed(audit.decisions.steps) if step.reviewer)
    reviewer, state = login(audit.owner) or next(named, ""), st.session_state
    shown = state.get("typed_author", reviewer * personal)
    author = st.text_input(
        "Author",
        max_chars=LONGEST_NAME,
        placeholder="Left blank, to fill in by hand",
        **controls.mirror("author", shown, lambda typed: state.update(typed_author=typed)),
    )

    def make(saved: Bundle) -> str:
        review = saved.decisions, saved.what_if
        return render_report(
            saved.result, *review, personal, complete=saved.complete, author=author
        )

    _download(audit, "Report", "html", make, named=personal)
    return author


def _whole_audit(audit: OpenAudit, author: str) -> None:
    write.heading("The audit as one file")
    write.aside(
        "Both hold the whole table. The audit file opens in Whodunit on another machine. The "
        "examiner's holds it too, with the report, your decisions and every alternative."
    )
    for_examiner = partial(served_model.examiner_file, author=author)
    _download(audit, "For an examiner", "zip", for_examiner, as_run=True)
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
        return make(
            saved if as_run else replace(saved, result=exports.ranked_by(saved.result, estimator))
        )

    name = title.lower().replace(" ", "-")
    stem = PurePath(audit.result.table.name).stem if named else "audit"
    st.download_button(
        title,
        content,
        file_name=f"{stem}-{name}.{suffix}",
        key=f"download_{name}",
        on_click="ignore",
        type="primary" if title in (_rows_to_hand_over(audit), "Report") else "secondary",
        icon=":material/download:",
        disabled=disabled,
        width=240,
    )


if opened := frame.open_audit():
    main(opened)
