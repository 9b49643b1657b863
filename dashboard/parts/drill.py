"""Plant known faults in a copy of the table, to learn what a clean result is worth."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from dashboard import services, session, work
from dashboard.library import OpenAudit
from dashboard.parts import progress, text
from whodunit_core import DrillOutcome
from whodunit_core.presentation import findings
from whodunit_core.presentation.formatting import brief, count, percent


def drill(audit: OpenAudit) -> None:
    job = session.job("drill")
    outcomes: Sequence[DrillOutcome] = (job.outcome if job else None) or ()
    planted = [outcome for outcome in outcomes if not outcome.skipped]
    if planted:
        caught, total = sum(each.caught for each in planted), sum(each.planted for each in planted)
        text.finding(
            f"The suggested flags caught {caught:,} of the {total:,} rows planted across "
            f"{count(len(planted), 'kind')} of fault."
        )
    else:
        text.finding("If this table had been tampered with, would the audit notice?")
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
    text.table(
        pd.DataFrame(
            {
                "Fault": outcome.description,
                "Caught": f"{outcome.caught:,} of {outcome.planted:,}",
                "Share caught": brief(outcome.recall, percent),
                "Flags that were planted": brief(outcome.precision, percent)
                if outcome.flagged
                else "No row was flagged",
            }
            for outcome in planted
        )
    )
    if planted:
        text.aside("Brackets hold 95% intervals.")
    for outcome in outcomes:
        if outcome.skipped:
            text.aside(findings.drill_outcome(outcome))
