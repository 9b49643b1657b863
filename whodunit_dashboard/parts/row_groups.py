"""Readable rules whose rows are jointly suspicious or influential."""

import streamlit as st

from whodunit_core.presentation import effects
from whodunit_core.presentation.formatting import count
from whodunit_core.presentation.records import RowGroup
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import decide, figures, frame, jumps, text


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
    suspicious = group.kind == "suspicious"
    with st.container(horizontal=True, vertical_alignment="center"):
        text.heading(group.rule)
        st.badge(f"Jointly {group.kind}", color="orange" if suspicious else "blue")
        st.button(
            "Review",
            key=f"review_group_{position}",
            on_click=jumps.review_rows,
            args=(audit, group.members, f"Group {position + 1}"),
        )
        decide.flag_button(
            audit,
            "Flag {changed} row{s}",
            group.members,
            note=f"Group: {group.rule}",
            key=f"flag_group_{position}",
            primary=suspicious,
            label_some="Flag {changed} undecided row{s}",
        )
    if group.check is None:
        text.say(group.evidence)
        text.aside(f"Not checked by refitting. {frame.checks_missing(audit)}")
        return
    effect = figures.what_it_did(audit.result, group.check, "Removing them")
    if doubt := effects.chance_gap(audit.result):
        effect = f"{effect} {doubt}"
    text.say(" ".join([group.evidence, effect]))
    text.tiles(figures.comparison(audit.result, group.check))
    text.aside(" ".join(group.check.notes))
