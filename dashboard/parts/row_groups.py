"""Readable rules whose rows are jointly suspicious or influential."""

import streamlit as st

from dashboard.library import OpenAudit
from dashboard.parts import decide, frame, queue, text
from whodunit_core.figures import RowGroup
from whodunit_core.presentation import effects
from whodunit_core.presentation.formatting import count
from whodunit_core.storage.decisions import LONGEST_NOTE


def row_groups(audit: OpenAudit) -> None:
    groups = audit.result.summary.groups
    if not groups:
        text.finding("No short rule picks out rows that are jointly suspicious or influential.")
        return
    suspicious = sum(group.kind == "suspicious" for group in groups)
    text.finding(
        f"{count(len(groups), 'group')} of rows can be described by a short rule: "
        f"{suspicious:,} jointly suspicious and {len(groups) - suspicious:,} jointly influential."
    )
    text.aside(
        "A suspicious group may be a bad batch. An influential group moves the objective, which "
        "does not make its rows wrong. Each rule is checked on rows that were not used to find it."
    )
    for position, group in enumerate(groups):
        with st.container(border=True):
            _card(audit, group, position)


def _card(audit: OpenAudit, group: RowGroup, position: int) -> None:
    flagged = set(group.members) <= set(audit.decisions.flagged)
    with st.container(horizontal=True, vertical_alignment="center"):
        text.heading(group.rule)
        st.badge(f"Jointly {group.kind}", color="orange" if group.kind == "suspicious" else "blue")
        st.button(
            "Review",
            key=f"review_group_{position}",
            on_click=queue.show_rows,
            args=(audit, group.members, f"Group {position + 1}"),
        )
        st.button(
            "Flagged" if flagged else f"Flag {count(group.rows, 'row')}",
            key=f"flag_group_{position}",
            type="primary" if group.kind == "suspicious" else "secondary",
            disabled=flagged,
            on_click=decide.record,
            args=(audit, group.members, "remove", f"Group: {group.rule}"[:LONGEST_NOTE]),
            help="Marks them for removal, as one step that you can undo.",
        )
    text.say(group.evidence)
    if group.check:
        text.aside(effects.comparison(audit.result, group.check, "Removing these rows"))
        for note in group.check.notes:
            text.aside(note)
    else:
        text.aside(f"Not checked by refitting. {frame.checks_missing(audit)}")
