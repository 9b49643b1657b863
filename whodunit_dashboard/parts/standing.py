"""Where things stand before any removal: the gap between groups, and how good the model is."""

import pandas as pd
import streamlit as st

from whodunit_core.presentation import charts, effects, findings, tables
from whodunit_core.presentation.formatting import brief, percent, score
from whodunit_core.presentation.names import strategy_term
from whodunit_core.presentation.question import question
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import fairness, figures, frame, profiles, text
from whodunit_dashboard.parts.refits import remembered_chart


def gap(audit: OpenAudit) -> None:
    summary = audit.result.summary
    if summary.by_group:
        fairness.every_group(audit)
        with st.expander("The gap between two sides", expanded=audit.result.config.traced.gap):
            text.say(findings.main_gap(summary) or "")
            _two_sides(audit)
    else:  # Release 1 compared two groups only.
        text.lead(findings.main_gap(summary) or "There is no gap to measure.")
        text.say(findings.group_outcomes(summary) or "")
        _two_sides(audit)
        if summary.group_excess:
            text.notice(findings.group_excess(summary.group_excess))
    for proxy in summary.proxies:
        text.notice(proxy.message, "warning")


def _two_sides(audit: OpenAudit) -> None:
    result, summary, estimator = audit.result, audit.result.summary, frame.estimator(audit)
    text.table(tables.groups(summary.baseline))
    if summary.other_gap:
        text.aside(findings.gap(summary.other_gap, summary))
    left, right = st.columns(2)
    with left.card("The cost of recourse within each group"):
        _cost_spread(audit)
    with right.card("Each group's cost as the top rows are removed"):
        if effects.curve(result, estimator):
            remembered_chart(
                audit,
                f"groups_{estimator}",
                lambda: charts.group_costs(result, estimator).update_layout(height=340),
            )
            text.aside("A gap can close because one group is made worse off. That shows here.")
        else:
            text.aside(frame.checks_missing(audit))


def trust(audit: OpenAudit) -> None:
    result, estimator = audit.result, frame.estimator(audit)
    text.lead(effects.trust(result, estimator) or frame.checks_missing(audit))
    text.table(
        pd.DataFrame(
            {
                "Ranking": strategy_term(each.estimator).title,
                "Agreement with refits": brief(each.spearman),
                "Refits": f"{each.refits:,}",
            }
            for each in result.summary.trust
        )
    )
    text.aside(f"{strategy_term(estimator).title}: {strategy_term(estimator).explanation}")
    if overlap := effects.overlap(result, estimator):
        text.heading("Does Data-SHAP pick the same rows?")
        text.say(overlap)
        text.aside(f"Data-SHAP: {strategy_term('data-shap').explanation}")
        text.tiles(
            text.Tile(f"Of the top {percent(each.share)}", percent(each.overlap), "are shared")
            for each in result.summary.overlap
            if each.estimator == estimator
        )
    text.heading("How each estimator stopped")
    text.bullets(map(findings.convergence, result.summary.convergence))


def model(audit: OpenAudit) -> None:
    result, summary = audit.result, audit.result.summary
    text.lead(findings.model_fit(summary))
    for warning in summary.warnings:
        text.notice(warning, "warning")
    text.tiles(
        [
            figures.tile("Agreement with the outcome", summary.baseline.accuracy, percent),
            figures.tile("F1", summary.baseline.f1, score),
            figures.tile("AUC", summary.baseline.auc, score),
            figures.tile("Share rejected", summary.baseline.rejected, percent),
        ]
    )
    if sensitive := findings.importance(summary):
        with st.card("Feature importance"):
            text.say(sensitive)
            remembered_chart(audit, "importance", lambda: charts.importance(result))
    with st.expander("The question that was asked"):
        text.bullets(f"{heading}: {answer}" for heading, answer in question(result).items())


def _cost_spread(audit: OpenAudit) -> None:
    result = audit.result
    found = result.counterfactuals[result.counterfactuals["whodunit_found"]]
    member_of = result.rows["group"].loc[found["whodunit_row"]].to_numpy()
    groups = result.summary.baseline.groups
    costs = [found["whodunit_cost"].to_numpy(float)[member_of == group.name] for group in groups]
    if any(map(len, costs)):
        st.altair_chart(profiles.group_cost_chart(costs, groups))
    else:
        text.aside("No rejected row in either group has recourse.")
