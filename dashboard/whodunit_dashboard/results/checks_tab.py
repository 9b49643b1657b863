"""How far to trust an audit: its ranking, its model, and the faults that it would catch."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from whodunit_core.facade import (
    DrillOutcome,
    brief,
    charts,
    drill_outcomes,
    effects,
    headlines,
    percent,
    question,
    score,
    strategy_term,
)
from whodunit_dashboard import session, work
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import figures, frame, progress, write
from whodunit_dashboard.parts.frame import remembered_chart


def view(audit: OpenAudit) -> None:
    result, summary, start = audit.result, audit.result.summary, audit.result.summary.baseline
    trust, how = write.split_first(
        effects.trust(result, frame.estimator(audit)) or frame.checks_missing(audit)
    )
    write.finding(trust)
    write.tiles(
        [
            figures.tile("Mean cost of recourse", start.mean_cost),
            figures.tile("Share rejected", start.rejected, percent),
            figures.tile("Accuracy", start.accuracy, percent),
            figures.tile("F1", start.f1, score),
            figures.tile("AUC; guessing gives 0.5", start.auc, score),
        ]
    )
    if summary.model_arrived_fitted:
        write.aside(headlines.agreement(summary))
    _drill(audit)
    with st.expander("How the ranking was tested"):
        write.say(how)
        _ranking(audit)
    if sensitive := headlines.importance(summary):
        with st.expander("The columns that the model relies on"):
            write.say(sensitive)
            remembered_chart(audit, "importance", lambda: charts.importance(result))
    with st.expander("The question that was asked"):
        write.bullets(f"{heading}: {answer}" for heading, answer in question(result).items())
    with st.expander("Every finding in full, and how it was reached"):
        topics = audit.remember(
            ("topics", len(summary.remedies)), lambda: headlines.by_topic(result)
        )
        write.table(pd.DataFrame(topics.items(), columns=["Topic", "Finding"]))
        excess = [summary.group_excess.message] if summary.group_excess else []
        write.bullets([*excess, *summary.notices])
    with st.expander("What this audit cannot tell you"):
        write.bullets(headlines.limits(result))


def _ranking(audit: OpenAudit) -> None:
    result, estimator = audit.result, frame.estimator(audit)
    write.table(
        pd.DataFrame(
            {
                "Ranking": strategy_term(each.estimator).title,
                "Agreement with refits": brief(each.spearman),
                "Refits": f"{each.refits:,}",
            }
            for each in result.summary.trust
        )
    )
    if overlap := effects.overlap(result, estimator):
        write.say(f"{overlap} Data-SHAP: {strategy_term('data-shap').explanation}")
        write.tiles(
            write.Tile(f"Of the top {percent(each.share)}", percent(each.overlap), "are shared")
            for each in result.summary.overlap
            if each.estimator == estimator
        )
    write.bullets(map(headlines.convergence, result.summary.convergence))


def _drill(audit: OpenAudit) -> None:
    job = session.job("drill")
    outcomes: Sequence[DrillOutcome] = (job.outcome if job else None) or ()
    caught = drill_outcomes.headline(outcomes)
    write.heading("If this table had been tampered with, would the audit notice?")
    write.say(
        caught or "The drill plants known faults in a copy of your table, and counts those caught."
    )
    if not frame.can_refit(audit, "The drill"):
        return
    st.button(
        "Run the drill",
        type="secondary" if outcomes else "primary",
        disabled=bool(job and job.active),
        on_click=work.start_drill,
        args=(audit,),
    )
    progress.follow(job)
    write.table(drill_outcomes.table(outcomes))
    if caught:
        write.aside(f"Brackets hold 95% intervals. {drill_outcomes.left_out(outcomes)}".strip())
    for outcome in outcomes:
        if outcome.skipped:
            write.aside(drill_outcomes.sentences(outcome))
