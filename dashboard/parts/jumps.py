"""Opening one tab of the Suspects page from another, with its controls already set."""

from collections.abc import Sequence

import streamlit as st

from dashboard.library import OpenAudit
from dashboard.parts.controls import open_tab

REVIEW, TRACE = "Review", "Trace a person"
ONE_PERSON = "One person"


def review_rows(audit: OpenAudit, rows: Sequence[int], title: str) -> None:
    """Open the queue on these rows alone, with no filter hiding any of them."""
    st.session_state[f"picked_{audit.id}"] = (title, tuple(rows))
    st.session_state[f"scope_{audit.id}"] = "picked"
    st.session_state[f"search_{audit.id}"] = ""
    for name in ("decision", "kind", "label", "group"):
        st.session_state[f"{name}_{audit.id}"] = None
    open_tab(REVIEW)


def trace_row(audit: OpenAudit, row: int) -> None:
    st.session_state.trace_mode = ONE_PERSON
    st.session_state[f"trace_row_{audit.id}"] = row
    open_tab(TRACE)
