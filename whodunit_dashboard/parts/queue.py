"""The review queue: a filtered page of rows, beside the row in hand and the decision on it."""

import zlib

import numpy as np
import pandas as pd
import streamlit as st

from whodunit_core.presentation.formatting import count, listing
from whodunit_core.presentation.names import CONCEPTS
from whodunit_core.presentation.records import Ints
from whodunit_core.storage.decisions import ACTIONS, Decisions
from whodunit_dashboard import acts, panels
from whodunit_dashboard.acts import Act, Batch
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import detail, frame, place, story, text
from whodunit_dashboard.review import Page, View, rows_in

TABS_WITH_UNDO = 20
KEYS = (
    "Keys: X, L, K and R decide; W writes a note, and Enter or Escape leaves it; N and P move; "
    "U undoes."
)
MEANINGS = {
    "Suspicion": CONCEPTS["suspicion"].explanation,
    "Influence": f"{CONCEPTS['influence'].explanation} After ± comes its standard error.",
}


def queue(audit: OpenAudit) -> None:
    decisions = audit.decisions
    suspects = rows_in(audit, View(frame.estimator(audit)))
    text.finding(_progress(decisions, suspects))
    view, decision = place.filters(audit, any_suspects=bool(len(suspects)))
    listed = Batch.of(rows_in(audit, view, decision), decisions)
    page = Page(listed.rows, _position(listed))
    if page.row:
        place.hold(page.row)
    on_page = np.isin(page.rows, st.session_state.get("ticked", ()))
    ticked = Batch.of(page.rows[on_page], decisions)
    desk = st.container()
    text.aside(f"{count(len(listed.rows), 'row')} in this list. {KEYS}")
    if page.row and len(ticked.rows) < 2:
        detail.evidence(audit, page.row)
    # Drawn last, so that no row can be decided before its evidence has been sent.
    with desk:
        panels.show(
            "desk.html",
            "desk",
            audit,
            decisions,
            lambda act: _respond(audit, act, (view, decision), listed),
            list_name=f"{zlib.crc32(repr((view, decision)).encode()):08x}",
            listed=listed,
            ticked=ticked,
            page=page,
            in_hand=ticked.rows if len(ticked.rows) > 1 else [page.row],
            card=page.row and detail.card(audit, decisions, page.row, view.estimator),
            lines=_lines(audit, decisions, page.rows, view.estimator),
            meanings=MEANINGS,
            undoable=_undoable(decisions),
        )


def _position(listed: Batch) -> int:
    wanted = place.row()
    found = listed.rows == int(wanted) if wanted.isdecimal() else ~listed.decided & (not wanted)
    return int(np.argmax(found)) if len(found) else 0


def _respond(audit: OpenAudit, act: Act, shown: tuple[View, str | None], listed: Batch) -> str:
    if act.action in ("show", "tick"):
        # A row that is ticked alone is the row in hand.
        row = act.rows[0] if act.rows else place.row()
        place.move_to(row, act.rows if act.action == "tick" else ())
        return ""
    if act.rows:  # After a restart, the server has another row in hand.
        place.move_to(act.rows[0], act.rows if act.batch else ())
    step = acts.save(audit, act, listed)
    if step.action == "undo":
        undone = audit.decisions.step(step.undoes)
        _return_to(undone.rows, rows_in(audit, *shown))
        return f"Undone: {acts.in_words(undone)}."
    if not act.batch and step.action != "clear":
        later = listed.rows[1:][listed.rows[:-1] == act.rows[0]]
        place.move_to(int(later[0]) if len(later) else act.rows[0])
    else:
        place.move_to(place.row())
    return f"Saved: {acts.in_words(step)}."


def _return_to(rows: tuple[int, ...], listed: Ints) -> None:
    in_list = listed[np.isin(listed, rows)]
    if not len(in_list):
        place.search_for(rows[0])
    place.move_to(int(in_list[0]) if len(in_list) else rows[0])


def _undoable(decisions: Decisions) -> dict[str, tuple]:
    """The latest step that still stands of each recent tab. The browser knows which tab it is."""
    latest: dict[str, tuple] = {}
    for key, step in reversed(decisions.standing.items()):
        if step.origin and len(latest) < TABS_WITH_UNDO:
            latest.setdefault(step.origin, (key, step))
    return latest


def _progress(decisions: Decisions, suspects: Ints) -> str:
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


def _lines(audit: OpenAudit, decisions: Decisions, page: Ints, estimator: str) -> pd.DataFrame:
    rows, scores = audit.result.rows.loc[page], audit.result.scores[estimator].loc[page]
    lines = pd.DataFrame(
        {
            "Row": page,
            "Decision": decisions.current["action"].reindex(page, fill_value="").str.capitalize(),
            "Kind": rows["kind"].astype("str").str.capitalize(),
            "Suspicion": ["" if pd.isna(each) else f"{each:.2f}" for each in rows["suspicion"]],
            "Influence": [detail.influence(each) for _, each in scores.iterrows()],
            "Flag": rows["flag"].map({True: "Suggested", False: ""}),
        },
        index=page,
    )
    if (planted := story.planted_rows(audit)) is not None:
        lines["Answer key"] = ["Planted" if row in planted else "" for row in page]
    return lines
