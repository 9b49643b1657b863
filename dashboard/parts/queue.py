"""The review queue: a filtered page of rows, beside the row in hand and the decision on it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.library import OpenAudit
from dashboard.parts import controls, decide, detail, frame, story, text
from dashboard.review import UNDECIDED, View, rows_in
from whodunit_core.arrays import Ints
from whodunit_core.presentation.formatting import count, listing
from whodunit_core.presentation.names import CONCEPTS
from whodunit_core.storage.decisions import ACTIONS

PAGE_ROWS = 10
SCOPES = {"suspects": "Suspects", "flags": "Suggested flags", "all": "All rows"}
ORDERS = {
    "size": "Influence, either way",
    "raising": "Raises the objective",
    "lowering": "Lowers the objective",
    "suspicion": "Suspicion",
    "row": "Row number",
}
HIGHLIGHT = "background-color: rgba(36, 135, 176, 0.18)"


def queue(audit: OpenAudit) -> None:
    suspects = rows_in(audit, View(frame.estimator(audit)))
    text.finding(_progress(audit, suspects))
    view, decision = _filters(audit, any_suspects=bool(len(suspects)))
    rows = rows_in(audit, view, decision)
    left, right = st.columns([4, 3], gap="medium")
    if not len(rows):
        with left:
            text.notice("No row matches. Change the list, the search or the filters.")
        with right:
            decide.undo_button(audit)
        return
    with left:
        grid = st.container()
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            page = _page(rows, f"page_{hash((view, decision))}")
            st.space("stretch")
            decide.in_bulk(audit, rows)
            decide.undo_button(audit)
        text.aside(f"{count(len(rows), 'row')} in this list. Click one to see it, or tick several.")
        with grid:
            row, ticked = _grid(audit, page, view.estimator)
    with right, st.container(border=True):
        detail.summary(audit, row, view.estimator)
        decide.panel(audit, row, ticked, rows)
    detail.evidence(audit, row)


def _page(rows: Ints, key: str) -> Ints:
    """A decision on the last row of a page turns to the next."""
    if st.session_state.pop(decide.MOVED_ON, False):
        position = int(np.argmax(rows == st.session_state[decide.IN_HAND]))
        st.session_state[key] = position // PAGE_ROWS + 1
    return rows[controls.pager(len(rows), PAGE_ROWS, key)]


def _progress(audit: OpenAudit, suspects: Ints) -> str:
    decisions = audit.decisions
    waiting = np.count_nonzero(~np.isin(suspects, decisions.current.index))
    if not len(suspects):
        state = "No row is a suspect."
    elif waiting:
        state = f"{waiting:,} of {count(len(suspects), 'suspect')} still to review."
    else:
        state = "Every suspect is reviewed."
    made = decisions.current["action"].value_counts()
    each = [f"{made[action]:,} to {action}" for action in ACTIONS if action in made]
    return f"{state} You marked {listing(each)}." if each else state


def _filters(audit: OpenAudit, any_suspects: bool) -> tuple[View, str | None]:
    def kept(name: str) -> dict:
        return {"key": f"{name}_{audit.id}", "persist_state": "session"}

    title, picked = st.session_state.get(f"picked_{audit.id}", (None, ()))
    scopes = SCOPES | ({"picked": title} if picked else {})
    st.session_state.setdefault(f"scope_{audit.id}", "suspects" if any_suspects else "all")
    boxes = st.columns([4, 4, 5, 4, 3], vertical_alignment="bottom")
    scope = boxes[0].selectbox(
        "List",
        list(scopes),
        format_func=scopes.__getitem__,
        help="Suspects have some evidence against them. A flag is suggested where it is strong.",
        **kept("scope"),
    )
    order = boxes[1].selectbox(
        "Order",
        list(ORDERS),
        format_func=ORDERS.__getitem__,
        help=CONCEPTS["influence"].explanation,
        **kept("order"),
    )
    search = boxes[2].text_input(
        "Search",
        placeholder="Any cell or reason, or #17",
        help="Finds text in the listed rows. `#17 #204` goes straight to those rows.",
        **kept("search"),
    )
    with boxes[3]:
        decide.reviewer_box(audit)
    summary = audit.result.summary
    kinds = audit.remember("kinds", lambda: sorted(set(audit.result.rows["kind"].unique()) - {""}))
    filters: dict[str, tuple[str, list[Any], Callable[[Any], str]]] = {
        "decision": ("Decision", [UNDECIDED, *ACTIONS], str.capitalize),
        "kind": ("Kind of suspect", kinds, str.capitalize),
        "label": ("Recorded outcome", [False, True], summary.outcome_names.__getitem__),
        "group": ("Group", [group.name for group in summary.baseline.groups], str),
    }
    in_use = sum(st.session_state.get(f"{name}_{audit.id}") is not None for name in filters)
    label = f"Filters ({in_use})" if in_use else "Filters"
    with boxes[4].popover(label, key="filters", icon=":material/filter_list:", width="stretch"):
        chosen = {
            name: st.selectbox(
                title, options, None, show, placeholder="Any", width=240, **kept(name)
            )
            for name, (title, options, show) in filters.items()
        }
    decision = chosen.pop("decision")
    picked = picked if scope == "picked" else ()
    return View(frame.estimator(audit), scope, order, picked, search, **chosen), decision


def _grid(audit: OpenAudit, page: Ints, estimator: str) -> tuple[int, list[int]]:
    """Returns the row in hand and the ticked rows.

    The grid knows only positions, so it gets a new key whenever its rows or the decisions change.
    """
    rows = page.tolist()
    key = f"grid_{hash((*rows, len(audit.decisions.steps)))}"

    def take_in_hand() -> None:
        selection = st.session_state[key]["selection"]
        positions = [position for position, _ in selection.get("cells", ())] or selection["rows"]
        if positions:
            st.session_state[decide.IN_HAND] = rows[positions[-1]]

    in_hand = st.session_state.get(decide.IN_HAND, rows[0])
    in_hand = in_hand if in_hand in rows else rows[0]
    lines = _lines(audit, page, estimator)
    event = st.dataframe(
        lines.style.map(lambda _: HIGHLIGHT, subset=pd.IndexSlice[[in_hand], :]),
        key=key,
        hide_index=True,
        placeholder="",
        height="content",
        on_select=take_in_hand,
        selection_mode=["multi-row", "single-cell"],
        column_config={
            "Row": st.column_config.NumberColumn(format="%d"),
            "Suspicion": st.column_config.ProgressColumn(
                min_value=0,
                max_value=1,
                format="%.2f",
                width=100,
                help=CONCEPTS["suspicion"].explanation,
            ),
            "Influence": st.column_config.TextColumn(
                help=f"{CONCEPTS['influence'].explanation} After ± comes its standard error."
            ),
        },
    )
    return in_hand, [rows[position] for position in event["selection"]["rows"]]


def _lines(audit: OpenAudit, page: Ints, estimator: str) -> pd.DataFrame:
    rows, scores = audit.result.rows.loc[page], audit.result.scores[estimator].loc[page]
    decided = audit.decisions.current["action"].reindex(page, fill_value="")
    lines = pd.DataFrame(
        {
            "Row": page,
            "Decision": decided.str.capitalize(),
            "Kind": rows["kind"].astype("str").str.capitalize(),
            "Suspicion": rows["suspicion"],
            "Influence": [detail.influence(each) for _, each in scores.iterrows()],
            "Flag": rows["flag"].map({True: "Suggested", False: ""}),
        },
        index=page,
    )
    if (planted := story.planted_rows(audit)) is not None:
        lines["Answer key"] = ["Planted" if row in planted else "" for row in page]
    return lines
