"""What the pages of results show until there is a ranking."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from whodunit_core.presentation.charts.canvas import canvas, translucent
from whodunit_core.presentation.names import CONCEPTS, NEUTRAL_COLOUR, strategy_colour
from whodunit_dashboard import session
from whodunit_dashboard.jobs import Job
from whodunit_dashboard.parts import controls, text

PERSON, BOUNDARY, MOVED_BOUNDARY = 1.5, 4.6, 6.4


def no_ranking(job: Job | None) -> None:
    if job and job.active:
        text.lead(
            "The audit is under way, and its ranking will appear here. You can move between "
            "pages, or reload, without losing the run."
        )
        # Drawing it also has the browser load Plotly now, and not when the ranking is due.
        with st.card("How rows raise the cost of recourse", caption="A sketch, not your data."):
            controls.chart(_sketch(), "sketch")
        glossary()
    elif st.session_state.draft:
        stopped = job and job.state == "cancelled"
        text.finding("The audit was cancelled." if stopped else "This table has no audit yet.")
        st.page_link(session.QUESTION, label="Go to the question", icon=":material/arrow_back:")
    else:
        text.finding("No audit is open.")
        st.page_link(
            session.DATA, label="Choose a table or a saved audit", icon=":material/arrow_back:"
        )


def glossary() -> None:
    terms = [CONCEPTS[name] for name in ("recourse", "influence", "suspicion")]
    for column, term in zip(st.columns(len(terms), gap="medium"), terms, strict=True):
        with column, st.container(gap="xxsmall"):
            text.heading(term.title)
            text.aside(term.explanation)


def _sketch() -> go.Figure:
    """A few wrong rejections push the boundary away from a rejected person."""
    rng, figure = np.random.default_rng(3), canvas("", "", height=280)
    accent, warning = strategy_colour("influence"), strategy_colour("same-labels")
    clouds = (
        ("Rejected", 0.2, 4.3, 45, translucent(NEUTRAL_COLOUR, 0.5)),
        ("Accepted", 5.2, 10, 45, translucent(accent, 0.5)),
        ("Wrongly recorded as rejected", 4.9, 6.2, 12, warning),
    )
    for name, low, high, rows, colour in clouds:
        x, y = rng.uniform(low, high, rows), rng.uniform(0.05, 0.62, rows)
        figure.add_scatter(x=x, y=y, name=name, mode="markers", marker_color=colour, marker_size=8)
    costs = (
        (BOUNDARY, 0.92, "dot", NEUTRAL_COLOUR, "A person's cost without those rows"),
        (MOVED_BOUNDARY, 0.74, "solid", warning, "Their cost with them"),
    )
    for boundary, height, dash, colour, words in costs:
        figure.add_vline(boundary, line={"dash": dash, "color": colour, "width": 1.5})
        figure.add_scatter(
            x=[PERSON, boundary],
            y=[height, height],
            text=[words, ""],
            textposition="top right",
            mode="lines+markers+text",
            marker={"symbol": ["circle", "arrow-right"], "size": 11, "color": colour},
            showlegend=False,
        )
    figure.update_xaxes(visible=False, fixedrange=True)
    return figure.update_yaxes(visible=False, fixedrange=True, range=[0, 1.08]).update_layout(
        hovermode=False
    )
