"""Every group beside the reference: the three questions, whose recourse it is, and why."""

from collections.abc import Sequence

import streamlit as st

from whodunit_core import GroupStanding
from whodunit_core.presentation import charts
from whodunit_core.presentation.fairness import causes, questions, tables
from whodunit_dashboard import services, session
from whodunit_dashboard.draft import Draft
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import controls, remedies, text

TABLES = (tables.acceptance, tables.unexplained, tables.cost)


def every_group(audit: OpenAudit) -> None:
    result, groups = audit.result, audit.result.summary.by_group
    answers = questions.answers(result)
    text.finding(questions.overall(result))
    with st.card("Each group beside the reference group"):
        _clickable_chart(audit)
    for number, (answer, table) in enumerate(zip(answers, TABLES, strict=True), 1):
        text.heading(f"{number}. {answer.question}")
        text.say(answer.finding)
        text.table(table(groups))
        text.aside(answer.limit)
    if whose := causes.whose_recourse(result):
        text.heading("Whose recourse is this?")
        text.say(whose)
        rate = causes.suggested_rate(result.summary)
        if rate and st.button("Ask again at the table's own acceptance rate"):
            _ask_again(audit, acceptance_rate=rate, threshold=None)


def why_and_what_would_help(audit: OpenAudit) -> None:
    result, groups = audit.result, audit.result.summary.by_group
    others = {group.name: group for group in groups if not group.is_reference}
    first = causes.focus(result)
    assert first is not None
    finding = st.container()
    name = first.name
    if len(others) > 1:
        index = list(others).index(name)
        name = st.selectbox("Group", list(others), index, key=f"why_{audit.id}", width=320)
    with finding:
        text.lead(causes.why(others[name], groups))
    text.table(tables.by_column(others[name]))
    text.aside(
        "Means over rejected rows that have a plan, with intervals. Plans take the cheapest "
        "way, so a column can make the gap without being its cause."
    )
    remedies.view(audit, others[name])


def _clickable_chart(audit: OpenAudit) -> None:
    groups = audit.result.summary.by_group
    clicked = st.plotly_chart(
        audit.remember(("chart", "by group"), lambda: charts.by_group(groups)),
        key=f"by_group_{audit.id}",
        config=controls.PLOTLY_CONFIG,
        on_select="rerun",
        selection_mode="points",
    )
    places = [round(point["y"]) for point in clicked["selection"]["points"]]
    if places and not groups[places[0]].is_reference:
        _trace_gap(audit, groups[places[0]], groups)
    text.aside(
        "Click a group's point to make its gap the objective of a new audit. Dashed lines mark "
        f"four-fifths, each way up. {questions.JOINT_INTERVALS}"
    )


def _trace_gap(audit: OpenAudit, group: GroupStanding, groups: Sequence[GroupStanding]) -> None:
    config = audit.result.config
    _ask_again(
        audit,
        objective=config.objective if config.traced.gap else "mean-gap",
        groups=(group.name, questions.reference_of(groups).name),
        # A cut is a contrast of its own. As a band's edge it still makes the same groups.
        bands=(*config.bands, *([] if config.cut is None else [config.cut])),
        cut=None,
        estimator=config.estimator if config.traced.is_cost else None,
    )


def _ask_again(audit: OpenAudit, **settings: object) -> None:
    """Open the changed question. Nothing runs, and this audit stays, until the user says so."""
    draft = Draft.of(audit.result.table, audit.result.config, audit.id, services.current().model)
    draft.settings.update(settings)
    session.use_draft(draft)
    session.go(session.QUESTION)
