"""A saved check: why recourse changed, whom the model learnt it from, and the faults."""

from functools import partial

import streamlit as st

from whodunit_core.facade import (
    CHECK_FILE,
    BatchCheck,
    Finding,
    Table,
    changes,
    charts,
    check_answer,
    check_json,
    counted,
    render_check,
)
from whodunit_dashboard import session
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import controls, write
from whodunit_dashboard.review.navigation import REVIEW

SHOWN_ROWS = 100


def view(saved: OpenAudit) -> None:
    result = saved.result.check
    assert result
    write.finding(result.answer[0])
    write.say(" ".join(result.answer[1:]))
    write.aside(f"{saved.result.table.name}. It is kept under “Saved audits”.")
    _buttons(saved, result)
    if change := result.change:
        measures = check_answer.measures(change)
        for column, measure in zip(st.columns(2), measures, strict=False):
            with column:
                controls.chart(charts.waterfall(measure, result.culprits), f"steps {measure.title}")
        write.table(check_answer.figures_table(change))
        write.aside(f"{check_answer.METHOD} Lines and brackets are 95% intervals.")
    if result.culprits:
        write.heading("Whom the model learnt it from")
        write.table(check_answer.culprits_table(result))
        write.bullets(each.evidence for each in result.culprits)
    for found in result.findings:
        with st.container(border=True):
            _card(found, saved.result.table)
    if change and (change.importance or change.by_group):
        with st.expander("Each group, broken promises, and what the model leans on"):
            write.table(check_answer.groups_table(change))
            if change.plans_kept.value is not None:
                write.table(check_answer.promises_table(change))
                write.aside(check_answer.ON_THE_EDGE)
            write.say(check_answer.leaning(change) or "")
    if result.notes:
        write.heading("Differences that look harmless")
        write.bullets(note.message for note in result.notes)
    for notice in result.notices:
        write.aside(notice)


def _buttons(saved: OpenAudit, result: BatchCheck) -> None:
    report = partial(render_check, result, saved.result.table.name)
    with st.container(horizontal=True):
        for title, page, tab in (
            ("Review the rows", session.SUSPECTS, REVIEW),
            ("Export the rows", session.EXPORT, None),
        ):
            if st.button(title, type="primary" if tab else "secondary"):
                session.use_audit(saved.id)
                session.go(page, tab)
        for name, content in (("report.html", report), (CHECK_FILE, partial(check_json, result))):
            st.download_button(name, content, name, on_click="ignore", icon=":material/download:")


def _card(found: Finding, table: Table) -> None:
    write.subject(changes.title(found), found.columns)
    write.say(changes.description(found))
    if found.effect:
        write.aside(changes.effect(found.effect))
    if len(rows := table.cells.loc[list(found.members[:SHOWN_ROWS])]):
        some = f"the first {len(rows):,} of " if len(rows) < len(found.members) else "the "
        with st.expander(f"Show {some}{counted(len(found.members), 'row')}"):
            first = [name for name in found.columns if name in rows]
            st.dataframe(rows[[*first, *rows.columns.drop(first)]].rename_axis("Row"))
