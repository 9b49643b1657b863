"""Remedies for one group's gap: those that the audit refitted, and those that the user tries."""

import streamlit as st

from whodunit_core import GroupStanding, Remedy
from whodunit_core.presentation import charts
from whodunit_core.presentation.fairness import causes, tables
from whodunit_core.presentation.understanding import typed_number
from whodunit_dashboard import services, session, work
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import controls, frame, progress, text


def view(audit: OpenAudit, group: GroupStanding) -> None:
    job = session.job("remedies")
    saved = [each for each in audit.result.summary.remedies if each.group == group.name]
    earlier = [] if job is None else [*job.subject, *(job.outcome or ())]
    tried = _distinct([*saved, *(each for each in earlier if each.group == group.name)])
    text.heading("What would help?")
    if tried:
        text.say(causes.what_would_help(tried) or "")
        with st.card("Gap against accuracy"):
            controls.chart(charts.remedies(tried), "chart_remedies")
        text.table(tables.remedies(tried))
        text.aside(causes.REMEDY_LIMIT)
    elif not audit.complete:
        text.aside(frame.checks_missing(audit))
    else:
        text.say(f"No remedy has been refitted for “{group.name}”.")
    if frame.can_refit(audit, "Trying a remedy"):
        _try_more(audit, group, _distinct(earlier), running=bool(job and job.active))
    progress.follow(job)


def _distinct(remedies: list[Remedy]) -> list[Remedy]:
    keyed = {(each.group, each.kind, each.columns, each.acceptance_rate): each for each in remedies}
    return list(keyed.values())


def _try_more(
    audit: OpenAudit, group: GroupStanding, earlier: list[Remedy], *, running: bool
) -> None:
    """A form, so that the button takes what is typed even without Enter."""
    with st.form("remedies"):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            columns = st.multiselect("Leave out", audit.result.summary.features, select_all=False)
            typed = st.text_input("Accept, in percent", placeholder="As it is", width=170)
            reweight = st.checkbox(
                "Reweight the groups",
                help="Weights the training rows so that every group has the same acceptance rate.",
            )
            clicked = st.form_submit_button("Refit", type="primary", disabled=running)
        text.aside(
            "Each is refitted on its own. What you try here is not saved; for the report, name it "
            "on the Question page, under Remedies."
        )
    if not clicked:
        return
    rate = typed_number(typed.strip().removesuffix("%"), None)
    if typed.strip() and not (rate and 0 < rate < 100):
        text.notice(f"“{typed}” is not a percentage between 0 and 100.", "error")
        return
    choices = {
        "leave_out": columns,
        "reweight": reweight,
        "acceptance_rates": [rate / 100] if rate else [],
        "group": group.name,
    }
    work.start_remedies(services.current(), audit, choices, earlier)
    st.rerun()
