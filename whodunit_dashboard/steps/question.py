"""Page 2: put the question, see what is wrong with the data, and run."""

from dataclasses import replace

import streamlit as st

from whodunit_core import AuditConfig, InputError
from whodunit_core.presentation.formatting import count
from whodunit_core.presentation.records import EFFORTS, ColumnFinding
from whodunit_dashboard import services, session
from whodunit_dashboard.draft import Draft
from whodunit_dashboard.parts import carry, fields, knobs, outcome, roles, sources, text


def main() -> None:
    sources.say_if_lost()
    draft = session.draft()
    if draft is None:
        text.finding("There is no table to ask about yet.")
        st.page_link(session.DATA, label="Choose a table", icon=":material/arrow_back:")
        return
    with st.container(gap="xsmall"):
        text.finding(roles.in_words(draft))
        text.aside(roles.what_recourse_is())
    cards = (outcome.card, roles.groups, roles.recourse)
    for column, card in zip(st.columns(len(cards), border=True), cards, strict=True):
        with column:
            card(draft)
    checks, start = st.container(), st.container()
    knobs.folded(draft)
    # Drawn last, so that a slow check on a large table holds up none of the controls.
    with checks:
        config = _checked(draft)
    with start:
        _start(draft, config)


def _checked(draft: Draft) -> AuditConfig | None:
    for sentence in draft.applied.set_aside:
        text.notice(sentence)
    try:
        config = draft.config()
        with st.spinner("Checking the columns and the model"):
            checks = draft.checks(config)
    except InputError as error:
        text.notice(str(error), "warning")
        return None
    outcome.sides(draft, checks.outcome)
    for obstacle in checks.obstacles:
        text.notice(obstacle, "error")
    for warning in checks.warnings:
        text.notice(warning, "warning")
    for leak in checks.leaks:
        _offer_to_drop(draft, leak, "Leak")
    for proxy in checks.proxies:
        _offer_to_drop(draft, proxy, "Proxy")
    if checks.notices:
        with st.expander(f"{count(len(checks.notices), 'note')} on how the table is read"):
            text.bullets(checks.notices)
    return None if checks.obstacles else config


def _offer_to_drop(draft: Draft, found: ColumnFinding, kind: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        text.notice(f"{kind}: {found.message}", "warning")
        st.button(
            "Leave it out",
            key=f"drop_{kind}_{found.column}",
            on_click=draft.include,
            args=("ignore", found.column, True),
            help="Bring it back under *Columns and evidence*.",
        )


def _start(draft: Draft, config: AuditConfig | None) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        clicked = st.button(
            "Run the audit",
            type="primary",
            icon=":material/play_arrow:",
            disabled=config is None,
            width=200,
        )
        st.segmented_control(
            "Effort",
            list(EFFORTS),
            format_func=str.capitalize,
            required=True,
            help="More effort fits on more rows and repeats more often, for narrower intervals.",
            **fields.setting(draft, "effort"),
        )
        if config:
            text.aside(_times(draft, config))
    copy_from = carry.offer(draft, config) if config else None
    if clicked and config:
        session.run(draft, copy_from)


def _times(draft: Draft, config: AuditConfig) -> str:
    checks, compute = draft.checks(config), services.current().compute
    times = {
        effort: _duration(checks.seconds(replace(config, effort=effort), compute))  # type: ignore[arg-type]
        for effort in EFFORTS
    }
    chosen = times.pop(config.effort)
    others = "; ".join(f"{effort}: {time}" for effort, time in times.items())
    basis = ", going by a trial fit of your model" if config.has_own_model else ""
    return f"This will take about {chosen}{basis} ({others})."


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(5, 5 * round(seconds / 5))} seconds"
    if seconds < 5400:
        return f"{seconds / 60:.0f} minutes"
    return f"{seconds / 3600:.1f} hours"


main()
