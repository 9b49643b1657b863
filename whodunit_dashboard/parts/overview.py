"""The first view of an audit: both scores of every row, and the rows that matter most."""

import pandas as pd
import streamlit as st

from whodunit_core.presentation import charts, findings
from whodunit_core.presentation.formatting import count
from whodunit_core.presentation.names import ESTIMATORS, NEUTRAL_COLOUR
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import controls, decide, figures, frame, jumps, story, text, waiting
from whodunit_dashboard.review import View, rows_in

MOST_POINTS = 1_200
TOP_ROWS = 10
CHART_HEIGHT = 310
TOOL_COLOURS = {"bgcolor": "rgba(0,0,0,0)", "color": NEUTRAL_COLOUR, "activecolor": "#2487b0"}
SELECTION_TOOLS = {
    "modeBarButtons": [["select2d", "lasso2d", "zoom2d", "resetScale2d"]],
    "displaylogo": False,
}


def overview(audit: OpenAudit) -> None:
    result, estimator = audit.result, frame.estimator(audit)
    frame.open_with(audit, audit.remember("suspects", lambda: findings.suspects(result)))
    story.tell(audit)
    text.tiles(figures.audit(result, estimator))
    left, right = st.columns([3, 2])
    with left.card(
        "What each row does, and whether it looks wrong",
        caption="Drag a box round some points to review just those.",
    ):
        _scatter(audit, estimator)
    with right.card(
        "The rows that raise the objective most",
        caption="With 95% intervals. An influential row need not be wrong.",
    ):
        _top_rows(audit, estimator)
    waiting.glossary()
    if result.summary.group_excess:
        text.notice(findings.group_excess(result.summary.group_excess))
    with st.expander("The main findings, and how they were reached"):
        topics = audit.remember("topics", lambda: findings.by_topic(result))
        text.table(pd.DataFrame(topics.items(), columns=["Topic", "Finding"]))
        text.bullets(
            [*map(findings.convergence, result.summary.convergence), *result.summary.notices]
        )
    with st.expander("What this audit cannot tell you"):
        text.bullets(findings.limits(result))


def _scatter(audit: OpenAudit, estimator: str) -> None:
    figure = audit.remember(
        ("scatter", estimator),
        lambda: charts.influence_against_suspicion(
            audit.result, estimator, most_suspects=MOST_POINTS
        ).update_layout(dragmode="select", height=CHART_HEIGHT, modebar=TOOL_COLOURS),
    )
    event = st.plotly_chart(
        figure, key=f"scatter_{audit.id}_{estimator}", on_select="rerun", config=SELECTION_TOOLS
    )
    selected = [int(point["customdata"][0]) for point in event["selection"]["points"]]
    with st.container(horizontal=True, vertical_alignment="center"):
        if selected:
            st.button(
                f"Review the {count(len(selected), 'selected row')}",
                type="primary",
                on_click=jumps.review_rows,
                args=(audit, selected, "Selected in the chart"),
            )
            return
        st.button(
            "Start the review", type="primary", on_click=controls.open_tab, args=(jumps.REVIEW,)
        )
        if len(suggested := rows_in(audit, View(estimator, scope="flags"))):
            label = "Accept {changed} suggested flag{s}"
            decide.flag_button(audit, label, suggested, "Suggested flag", key="flag_suggested")


def _top_rows(audit: OpenAudit, estimator: str) -> None:
    figure = audit.remember(
        ("top", estimator),
        lambda: charts.top_rows(audit.result, estimator, TOP_ROWS).update_layout(
            height=CHART_HEIGHT, margin_t=5
        ),
    )
    controls.chart(figure, "top_rows")
    scored = audit.remember(
        ("scored", estimator), lambda: int(audit.result.scores[estimator]["influence"].count())
    )
    if not scored:
        return
    decide.flag_button(
        audit,
        "Flag the top {first}",
        rows_in(audit, View(estimator, scope="all", order="raising"))[:scored],
        note=f"Top {{first}} by {ESTIMATORS[estimator].title}",
        key="flag_top",
        label_some="Flag {changed} more of the top {first}",
        first=min(TOP_ROWS, scored),
    )
