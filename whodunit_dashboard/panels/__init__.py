"""The controls that decide about rows, as HTML that reports each click with all that it means.

Streamlit's own widgets report a click apart from the values beside it, repeat a held key, and lose
a click that meets a restarted server. `panel.js` does none of these.
"""

import json
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from whodunit_core.presentation.formatting import count
from whodunit_core.storage import records
from whodunit_core.storage.decisions import LONGEST_NAME, LONGEST_NOTE, Decisions
from whodunit_dashboard import acts
from whodunit_dashboard.acts import Act
from whodunit_dashboard.jobs import explain
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import text

HERE = Path(__file__).parent

_TEMPLATES = Environment(
    loader=FileSystemLoader(HERE),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(
    acts=acts,
    count=count,
    local_time=text.local_time,
    longest_name=LONGEST_NAME,
    longest_note=LONGEST_NOTE,
)
_mount = st.components.v2.component(
    "panel",
    css=(HERE / "panel.css").read_text("utf-8"),
    js="\n".join((HERE / name).read_text("utf-8") for name in ("forms.js", "panel.js")),
    isolate_styles=False,
)


def show(
    template: str,
    name: str,
    audit: OpenAudit,
    decisions: Decisions,
    respond: Callable[[Act], str],
    *,
    width: Any = "stretch",
    **values: Any,
) -> None:
    """Draw a panel from `decisions`. `respond` carries out an act, and says what was done."""
    key, state = f"panel_{name}_{audit.id}", st.session_state

    def receive() -> None:
        sent = state[key]["act"]
        try:
            words, done = respond(records.from_json(Act, json.dumps(sent))), True
        except Exception as error:  # The browser waits for an answer, whatever it is.
            words, done = explain(error), False
        state[f"answer_{key}"] = {"key": sent["key"], "words": words, "done": done}

    data = {
        "name": key,
        "html": _TEMPLATES.get_template(template).render(login=acts.login(audit.owner), **values),
        "seen": len(decisions.steps),
        "answer": state.get(f"answer_{key}"),
        "session": state.setdefault("session_token", secrets.token_hex(4)),
    }
    _mount(key=key, data=data, on_act_change=receive, width=width)
