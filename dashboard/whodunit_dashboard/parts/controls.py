"""Controls that several pages share."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from whodunit_core.facade import Term
from whodunit_dashboard.parts import write

PLOTLY_CONFIG = {"displayModeBar": False}
PAGE_BUTTONS = 5
PAGE_BUTTON_PIXELS = 40
_UNSET = object()


def tabs(key: str, views: Mapping[str, Callable[[], None]]) -> None:
    """Draw only the open tab. Its name is kept in the address, so a reload returns to it."""
    if (wanted := st.session_state.pop("next_tab", None)) in views:
        st.session_state[key] = wanted
    panels = st.tabs(list(views), key=key, on_change="rerun", bind="query-params")
    for panel, view in zip(panels, views.values(), strict=True):
        if panel.open:
            with panel:
                view()


def open_tab(name: str) -> None:
    """Switch tab at the next run of this page."""
    st.session_state.next_tab = name


def mirror(key: str, value: Any, change: Callable[[Any], None]) -> dict[str, Any]:
    """Arguments that make a widget show `value`, which lives elsewhere and outlasts the widget."""
    value = list(value) if isinstance(value, tuple) else value
    if st.session_state.get(key, _UNSET) != value:
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: change(st.session_state[key])}


def titled(titles: Mapping[Any, str]) -> dict[str, Any]:
    """Arguments that make a widget offer the keys of `titles`, each under its title."""
    return {"options": list(titles), "format_func": titles.__getitem__}


def offer(sentence: str, tone: write.Tone, label: str, **button: Any) -> None:
    """A notice, and beside it the one click that answers it."""
    with st.container(horizontal=True, vertical_alignment="center"):
        write.notice(sentence, tone)
        st.button(label, **button)


def explained(terms: Mapping[str, Term]) -> str:
    """Help text for a choice among the product's own terms."""
    return "\n\n".join(f"**{term.title}.** {term.explanation}" for term in terms.values())


def pager(total: int, size: int, key: str) -> slice:
    """Page buttons. Returns the chosen page, which is all that goes to the browser."""
    pages = max(1, math.ceil(total / size))
    if st.session_state.get(key, 1) > pages:
        st.session_state[key] = pages
    page = 1
    if pages > 1:
        # With its default width, it hides page numbers whenever it shares a row.
        width = PAGE_BUTTON_PIXELS * (PAGE_BUTTONS + 2)
        page = st.pagination(
            pages, key=key, max_visible_pages=PAGE_BUTTONS, width=width, persist_state="session"
        )
    return slice((page - 1) * size, page * size)


def chart(figure: go.Figure, key: str) -> None:
    st.plotly_chart(figure, key=key, config=PLOTLY_CONFIG)
