"""Page 2: put the question, see what is wrong with the data, and run."""

import streamlit as st

from whodunit_core.facade import counted
from whodunit_dashboard import session
from whodunit_dashboard.data_page import uploads
from whodunit_dashboard.parts import write
from whodunit_dashboard.question_page import (
    folded,
    objective_card,
    outcome_card,
    people_card,
    run_button,
)


def main() -> None:
    uploads.say_if_lost()
    draft = session.draft()
    if draft is None:
        write.finding("There is no table to ask about yet.")
        st.page_link(session.DATA, label="Choose a table", icon=":material/arrow_back:")
        return
    write.finding(objective_card.in_words(draft))
    warnings = st.container(gap="xsmall")
    with st.container(border=True):
        cards = (outcome_card.card, people_card.card, objective_card.aim, objective_card.method)
        for column, card in zip(st.columns(len(cards), gap="medium"), cards, strict=True):
            with column:
                card(draft)
        button = st.container()
    folded.sections(draft)
    # Drawn last, so that a slow check on a large table holds up none of the controls.
    with warnings:
        config, checks = run_button.checked(draft)
        objective_card.suggest_acceptance_rate(draft)
    with button:
        outcome_card.sides(checks.outcome if checks else ())
        run_button.start(draft, config)
    if checks and checks.notices:
        with st.expander(f"{counted(len(checks.notices), 'note')} on how the table is read"):
            write.bullets(checks.notices)


main()
