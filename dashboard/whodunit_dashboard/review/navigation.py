"""Where the reviewer is, and the jumps between Review and the other tabs.

The address keeps the list and its filters, and the panel keeps the row in hand.
"""

import zlib
from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from whodunit_core.facade import ACTIONS, CONCEPTS, Ints
from whodunit_dashboard.library import OpenAudit, Recent
from whodunit_dashboard.parts import controls, frame, write
from whodunit_dashboard.review.lists import UNDECIDED, View

REVIEW, APPLICANTS = "Review", "Applicants"
ONE_PERSON = "One person"
SCOPES = {"suspects": "Suspects", "flags": "Suggested flags", "all": "All rows"}
ORDERS = {
    "flags": "Suggested flags first",
    "size": "Influence, either way",
    "raising": "Raises the objective",
    "lowering": "Lowers the objective",
    "suspicion": "Suspicion",
    "row": "Row number",
}
FILTERS = ("decision", "kind", "recorded", "group")
TOP = "top"
"""In place of a row's number: the first row of the list."""
PICKED_ROWS_KEPT = 2_000_000

# A selection can be too long for an address, which holds its name instead.
_picks: Recent[tuple[str, tuple[int, ...]]] = Recent(PICKED_ROWS_KEPT, lambda pick: len(pick[1]))


def row_in_hand() -> str:
    """The number of the row in hand; TOP; or "", for the first that is undecided."""
    return st.session_state.get("row_in_hand", "")


def move_to(wanted: int | str, ticked: Sequence[int] = ()) -> None:
    st.session_state.update(row_in_hand=str(wanted), ticked=tuple(ticked))


def ticked() -> tuple[int, ...]:
    return st.session_state.get("ticked", ())


def hold(shown: int) -> None:
    """Stay on this row, even if another tab decides it."""
    st.session_state.row_in_hand = str(shown)


def review_rows(
    audit: OpenAudit, rows: Sequence[int] | Ints, title: str, order: str = "flags"
) -> None:
    """Open Review on these rows alone, from the first, with no filter hiding any of them."""
    picked = tuple(map(int, rows))
    name = f"{zlib.crc32(repr((title, picked)).encode()):08x}"
    _picks.put((audit.id, name), (title, picked))
    _start_afresh(audit)
    st.session_state.update(list="picked", pick=name, order=order)
    move_to(TOP)
    controls.open_tab(REVIEW)


def trace_row(audit: OpenAudit, row: int) -> None:
    st.session_state.update({"trace_mode": ONE_PERSON, f"trace_row_{audit.id}": row})
    controls.open_tab(APPLICANTS)


def allow_picks() -> None:
    """Streamlit puts a value into the address only if its key was known in an earlier run."""
    st.session_state.setdefault("list", next(iter(SCOPES)))
    st.session_state.setdefault("pick", "")


def list_all() -> None:
    st.session_state.update(dict.fromkeys(FILTERS), list="all")
    move_to(TOP, ticked())


def search_for(wanted: int) -> None:
    st.session_state.update(search=f"#{wanted}", decision=None)


def filters(audit: OpenAudit, any_suspects: bool) -> tuple[View, str | None]:
    """Draw the controls. Returns the view, and the decision that its rows must have."""
    state = st.session_state
    if state.setdefault("place_of", audit.id) != audit.id:
        _start_afresh(audit)
    name = state.get("pick", st.query_params.get("pick"))
    title, picked = _picks.get((audit.id, name)) or ("", ())
    # The container is always there, since Streamlit rebuilds any text box whose position changes.
    with st.container():
        if name and not picked:
            write.notice("The rows that you selected were forgotten when the server restarted.")
            state.pick = ""
    st.text_input("pick", on_change="ignore", **_bound("pick"))
    scopes = (SCOPES if any_suspects else {"all": SCOPES["all"]}) | (
        {"picked": title} if picked else {}
    )
    with st.container(horizontal=True, vertical_alignment="bottom", key="filters"):
        scope = st.selectbox(
            "List",
            **controls.titled(scopes),
            help="Suspects have some evidence against them. Strong evidence suggests a flag.",
            **_filter("list"),
        )
        order = st.selectbox(
            "Order",
            **controls.titled(ORDERS),
            help=CONCEPTS["influence"].explanation,
            **_filter("order"),
        )
        search = st.text_input(
            "Search",
            placeholder="Any cell or reason, or #17",
            help="Finds text in the listed rows. `#17 #204` goes straight to those rows.",
            **_filter("search"),
        )
        decision, *others = _folded_filters(audit)
    picked = picked if scope == "picked" else ()
    return View(frame.estimator(audit), scope, order, picked, search, *others), decision


def _folded_filters(audit: OpenAudit) -> list[Any]:
    rows = audit.result.rows

    def values(column: str) -> list[str]:
        return audit.remember(("values", column), lambda: sorted({*rows[column].unique()} - {""}))

    choices: list[tuple[str, list[Any], Callable[[Any], str]]] = [
        ("Decision", [UNDECIDED, *ACTIONS], str.capitalize),
        ("Kind of suspect", values("kind"), str.capitalize),
        ("Recorded outcome", [False, True], audit.result.summary.outcome_names.__getitem__),
        ("Group", values("group"), str),
    ]
    in_use = sum(st.session_state.get(key, st.query_params.get(key)) is not None for key in FILTERS)
    label = f"Filters ({in_use})" if in_use else "Filters"
    with st.popover(label, key="more_filters", icon=":material/filter_list:"):
        return [
            st.selectbox(title, options, None, show, placeholder="Any", width=240, **_filter(key))
            for key, (title, options, show) in zip(FILTERS, choices, strict=True)
        ]


def _start_afresh(audit: OpenAudit) -> None:
    move_to("")
    st.session_state.update(dict.fromkeys(FILTERS), place_of=audit.id, search="", pick="")
    st.session_state.update(list=next(iter(SCOPES)), order=next(iter(ORDERS)))


def _bound(key: str) -> dict[str, Any]:
    return {"key": key, "bind": "query-params", "persist_state": "session"}


def _filter(key: str) -> dict[str, Any]:
    return _bound(key) | {"on_change": lambda: move_to(TOP, ticked())}
