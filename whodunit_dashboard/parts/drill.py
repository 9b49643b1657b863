"""Plant known faults in a copy of the table, to learn what a clean result is worth."""

from collections.abc import Sequence

import streamlit as st

from whodunit_core import DrillOutcome
from whodunit_core.presentation import drill as words
from whodunit_dashboard import services, session, work
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import progress, text


def drill(audit: OpenAudit) -> None:
    job = session.job("drill")
    outcomes: Sequence[DrillOutcome] = (job.outcome if job else None) or ()
    caught = words.headline(outcomes)
    text.finding(caught or "If this table had been tampered with, would the audit notice?")
    text.say(
        "The drill plants known faults in a copy of your table, one kind at a time, and counts "
        "how many the suggested flags catch. Where it catches few, a clean result says little "
        "about that fault. Your table and decisions are not touched."
    )
    st.button(
        "Run the drill",
        type="secondary" if outcomes else "primary",
        disabled=bool(job and job.active),
        on_click=work.start_drill,
        args=(services.current(), audit),
    )
    progress.follow(job)
    text.table(words.table(outcomes))
    if caught:
        notes = (words.left_out(outcomes), words.stand_in(audit.result.config))
        text.aside(" ".join(["Brackets hold 95% intervals.", *filter(None, notes)]))
    for outcome in outcomes:
        if outcome.skipped:
            text.aside(words.sentences(outcome))
