"""The first view of an audit: both scores of every row, and the rows that matter most."""

import streamlit as st

from dashboard.library import OpenAudit
from dashboard.parts import controls, frame, queue, story, text
from whodunit_core.presentation import charts, findings
from whodunit_core.presentation.formatting import count
from whodunit_core.presentation.names import CONCEPTS, NEUTRAL_COLOUR

MOST_POINTS = 2_500
TOOL_COLOURS = {"bgcolor": "rgba(0,0,0,0)", "color": NEUTRAL_COLOUR, "activecolor": "#2487b0"}
SELECTION_TOOLS = {
    "modeBarButtons": [["select2d", "lasso2d", "zoom2d", "resetScale2d"]],
    "displaylogo": False,
}


def overview(audit: OpenAudit) -> None:
    result, estimator = audit.result, frame.estimator(audit)
    frame.warnings(audit)
    text.finding(audit.remember("suspects", lambda: findings.suspects(result)))
    story.tell(audit)
    left, right = st.columns([3, 2], gap="medium")
    with left:
        _scatter(audit, estimator)
    with right:
        text.heading("The rows that raise the objective most")
        top = audit.remember(("top", estimator), lambda: charts.top_rows(result, estimator, 12))
        controls.chart(top, "top_rows")
        text.aside("The bars are 95% intervals.")
    for column, concept in zip(st.columns(3), ("recourse", "influence", "suspicion"), strict=True):
        with column, st.container(gap="xxsmall"):
            text.heading(CONCEPTS[concept].title)
            text.aside(CONCEPTS[concept].explanation)
    if result.summary.group_excess:
        text.notice(findings.group_excess(result.summary.group_excess))
    with st.expander("The main findings, and how they were reached"):
        text.bullets(audit.remember("headlines", lambda: findings.headlines(result)))
        text.bullets(
            [*map(findings.convergence, result.summary.convergence), *result.summary.notices]
        )
    with st.expander("What this audit cannot tell you"):
        text.bullets(findings.LIMITS)


def _scatter(audit: OpenAudit, estimator: str) -> None:
    figure = audit.remember(
        ("scatter", estimator),
        lambda: charts.influence_against_suspicion(
            audit.result, estimator, most_suspects=MOST_POINTS
        ).update_layout(dragmode="select", height=374, modebar=TOOL_COLOURS),
    )
    text.heading("What each row does, and whether it looks wrong")
    event = st.plotly_chart(
        figure, key=f"scatter_{audit.id}_{estimator}", on_select="rerun", config=SELECTION_TOOLS
    )
    rows = tuple(int(point["customdata"][0]) for point in event["selection"]["points"])
    with st.container(horizontal=True, vertical_alignment="center"):
        if rows:
            st.button(
                f"Review the {count(len(rows), 'selected row')}",
                type="primary",
                on_click=queue.show_rows,
                args=(audit, rows, "Selected in the chart"),
            )
        else:
            st.button(
                "Start the review", type="primary", on_click=controls.open_tab, args=(queue.TAB,)
            )
            text.aside("Or drag a box round some points to review just those.")
