"""Opening one tab of the Suspects page from another, with its controls already set."""

from collections.abc import Sequence

import streamlit as st

from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import place
from whodunit_dashboard.parts.controls import open_tab

REVIEW, TRACE = "Review", "Trace a person"
ONE_PERSON = "One person"


def review_rows(audit: OpenAudit, rows: Sequence[int], title: str) -> None:
    place.pick(audit, rows, title)
    open_tab(REVIEW)


def trace_row(audit: OpenAudit, row: int) -> None:
    st.session_state.trace_mode = ONE_PERSON
    st.session_state[f"trace_row_{audit.id}"] = row
    open_tab(TRACE)
