"""The controls that decide about rows, as HTML that reports each click with all that it means.

Streamlit's own widgets report a click apart from the values beside it, repeat a held key, and lose
a click that meets a restarted server. `panel.js` does none of these.
"""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import streamlit as st
from jinja2 import Environment, StrictUndefined

from whodunit_core.facade import LONGEST_NAME, LONGEST_NOTE, Decisions, counted, stored_json
from whodunit_dashboard import session
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import controls, write
from whodunit_dashboard.review import acts
from whodunit_dashboard.review.acts import Act, Selection
from whodunit_dashboard.worker import explain

HERE = Path(__file__).parent
HISTORY_LINES = 15

_MACROS = (
    Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    .from_string((HERE / "panels.html").read_text("utf-8"))
    .make_module(
        {
            "count": counted,
            "local_time": write.local_time,
            "longest_name": LONGEST_NAME,
            "longest_note": LONGEST_NOTE,
        }
    )
)
_mount = st.components.v2.component(
    "panel",
    css=(HERE / "panel.css").read_text("utf-8"),
    js="\n".join((HERE / name).read_text("utf-8") for name in ("forms.js", "panel.js")),
    isolate_styles=False,
)


def show(
    macro: str,
    name: str,
    audit: OpenAudit,
    decisions: Decisions,
    respond: Callable[[Act], str],
    *,
    width: Any = "stretch",
    place: dict[str, Any] | None = None,
    **values: Any,
) -> None:
    """Draw a panel from `decisions`. `respond` carries out an act, and says what was done.

    `place` names the list that is shown, and the act that would bring back the rows in hand.
    """
    key, state = f"panel_{name}_{audit.id}", st.session_state

    def receive() -> None:
        sent = state[key]["act"]
        try:
            words, done = respond(stored_json.from_json(Act, json.dumps(sent))), True
        except Exception as error:  # The browser waits for an answer, whatever it is.
            words, done = explain(error), False
        state[f"answer_{key}"] = {"key": sent["key"], "words": words, "done": done}

    data = {
        "name": key,
        "html": getattr(_MACROS, macro)(acts.login(audit.owner), **values),
        "place": place,
        "seen": len(decisions.steps),
        "answer": state.get(f"answer_{key}"),
        "session": session.token(),
    }
    _mount(key=key, data=data, on_act_change=receive, width=width)


class Offer(NamedTuple):
    """A button that decides the undecided ones of `rows`.

    In a label, `{changed}` is how many those are, and `{s}` its plural ending. `label_some` is for
    when others are decided.
    """

    action: str
    label: str
    rows: Any
    meaning: str = ""
    primary: bool = False
    label_some: str = ""


def decide(audit: OpenAudit, key: str, note: str, *offers: Offer, first: int | None = None) -> None:
    """Buttons for many rows at once, and the Undo of the latest step that bears their note.

    With `first`, a box sets how many rows to take from the top: `{first}` in a label or the note.
    """
    decisions, note = audit.decisions, note[:LONGEST_NOTE]
    selections = {each.action: Selection.of(np.asarray(each.rows), decisions) for each in offers}
    own = re.compile(re.escape(note).replace(re.escape("{first}"), r"\d+"))
    made = [step for step in decisions.standing.values() if own.fullmatch(step.note)]
    show(
        "decide",
        key,
        audit,
        decisions,
        lambda act: f"Saved: {acts.in_words(acts.save(audit, act, selections.get(act.action)))}.",
        width="content",
        offers=[(each, selections[each.action]) for each in offers],
        note=note,
        first=first,
        undo=made and (made[-1].key, f"Undo: {acts.in_words(made[-1])}"),
    )


def history(audit: OpenAudit) -> None:
    decisions = audit.decisions
    if not decisions.steps:
        write.finding(
            "No decision has been made yet. Each will be listed here, with its time and reviewer."
        )
        return
    write.finding(
        f"You have decided on {counted(len(decisions.current), 'row')}, in "
        f"{counted(len(decisions.steps), 'step')}."
    )
    numbers = {step.key: number for number, step in enumerate(decisions.steps, 1)}

    def undo(act: Act) -> str:
        return f"Step {numbers[acts.save(audit, act).undoes]} is undone."

    table = st.container()
    page = [*reversed(numbers.items())][controls.pager(len(numbers), HISTORY_LINES, "history_page")]
    with table:
        show(
            "history",
            "history",
            audit,
            decisions,
            undo,
            lines=[(number, key, decisions.steps[number - 1]) for key, number in page],
            numbers=numbers,
            standing=decisions.standing,
        )
