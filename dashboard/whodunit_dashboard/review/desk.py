"""The Review tab: a filtered page of rows, beside the row in hand and the decision on it."""

import zlib

import numpy as np
import pandas as pd
import streamlit as st

from whodunit_core.facade import ACTIONS, CONCEPTS, Decisions, Ints, counted, listing
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import controls, frame, write
from whodunit_dashboard.review import acts, detail, navigation, panels
from whodunit_dashboard.review.acts import Act, Selection
from whodunit_dashboard.review.lists import Page, View, rows_in
from whodunit_dashboard.samples import planted_rows

TABS_WITH_UNDO = 20
MEANINGS = {
    "Suspicion": CONCEPTS["suspicion"].explanation,
    "Influence": f"{CONCEPTS['influence'].explanation} After ± comes its standard error.",
}


def review(audit: OpenAudit) -> None:
    decisions = audit.decisions
    suspects = rows_in(audit, View(frame.estimator(audit)))
    opening = st.container()
    view, decision = navigation.filters(audit, any_suspects=bool(len(suspects)))
    with opening:
        todo = (np.array(view.picked), "chosen row") if view.picked else (suspects, "suspect")
        write.finding(_progress(decisions, *todo))
    listed = Selection.of(rows_in(audit, view, decision), decisions)
    with st.container():
        _matches_elsewhere(audit, view, len(listed.rows))
    page = Page(listed.rows, _position(listed))
    if page.row:
        navigation.hold(page.row)
    ticks = list(navigation.ticked())
    ticked = Selection.of(np.array(ticks), decisions)
    many = 0 if ticks == [page.row] else len(ticks)
    list_name = f"{zlib.crc32(repr((view, decision)).encode()):08x}"
    in_hand = {"action": "show", "rows": [page.row or 0], "ticked": ticks}
    desk = st.container()
    write.aside(f"{counted(len(listed.rows), 'row')} in this list.")
    if page.row and not many:
        detail.evidence(audit, page.row)
    # Drawn last, so that no row can be decided before its evidence has been sent.
    with desk:
        panels.show(
            "desk",
            "desk",
            audit,
            decisions,
            lambda act: _respond(audit, act, (view, decision), listed),
            place={"list": list_name, "act": in_hand},
            list_name=list_name,
            listed=listed,
            ticked=ticked,
            many=many,
            page=page,
            card=page.row and detail.card(audit, decisions, page.row, view.estimator),
            lines=_lines(audit, decisions, page.rows, view.estimator),
            meanings=MEANINGS,
            undoable=_undoable(decisions),
        )


def _matches_elsewhere(audit: OpenAudit, view: View, listed: int) -> None:
    everywhere = View(view.estimator, "all", view.order, search=view.search)
    if view.search.strip() and (hidden := len(rows_in(audit, everywhere)) - listed):
        said = (
            f"The search {'also ' * bool(listed)}finds {counted(hidden, 'row')} outside this list."
        )
        controls.offer(said, "info", "Search all rows", on_click=navigation.list_all)


def _position(listed: Selection) -> int:
    wanted = navigation.row_in_hand()
    found = listed.rows == int(wanted) if wanted.isdecimal() else ~listed.decided & (not wanted)
    return int(np.argmax(found)) if len(found) else 0


def _respond(audit: OpenAudit, act: Act, shown: tuple[View, str | None], listed: Selection) -> str:
    if act.action in ("show", "tick"):
        # A row that is ticked alone is the row in hand.
        row = act.rows[0] if act.rows else navigation.row_in_hand()
        navigation.move_to(row, act.ticked)
        return ""
    if act.rows:  # After a restart, the server has another row in hand.
        navigation.move_to(act.rows[0], act.rows if act.fingerprint else ())
    step = acts.save(audit, act, listed)
    if step.action == "undo":
        undone = audit.decisions.step(step.undoes)
        _return_to(undone.rows, rows_in(audit, *shown))
        return f"Undone: {acts.in_words(undone)}."
    if act.action == "annotate":
        return f"Saved: the note on row {act.rows[0]}."
    if not act.fingerprint and step.action != "clear":
        later = listed.rows[1:][listed.rows[:-1] == act.rows[0]]
        navigation.move_to(int(later[0]) if len(later) else act.rows[0])
    else:
        navigation.move_to(navigation.row_in_hand())
    return f"Saved: {acts.in_words(step)}."


def _return_to(rows: tuple[int, ...], listed: Ints) -> None:
    in_list = listed[np.isin(listed, rows)]
    if not len(in_list):
        navigation.search_for(rows[0])
    navigation.move_to(int(in_list[0]) if len(in_list) else rows[0])


def _undoable(decisions: Decisions) -> dict[str, dict[str, str]]:
    """The latest step that still stands of each recent tab. The browser knows which tab it is."""
    latest: dict[str, dict[str, str]] = {}
    for key, step in reversed(decisions.standing.items()):
        if step.origin and len(latest) < TABS_WITH_UNDO:
            latest.setdefault(step.origin, {"key": key, "label": f"Undo: {acts.in_words(step)}"})
    return latest


def _progress(decisions: Decisions, rows: Ints, noun: str) -> str:
    waiting = np.count_nonzero(~np.isin(rows, decisions.current.index))
    if not len(rows):
        state = "No row is a suspect."
    elif waiting:
        state = f"{waiting:,} of {counted(len(rows), noun)} still to review."
    else:
        state = f"Every {noun} is reviewed."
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
    if (planted := planted_rows(audit.result.table)) is not None:
        lines["Answer key"] = ["Planted" if row in planted else "" for row in page]
    return lines
