"""Counterfactuals as lists of changes, in the user's own units."""

import pandas as pd
import streamlit as st

from whodunit_core.presentation import findings, plans
from whodunit_core.presentation.audited import method_term
from whodunit_core.presentation.formatting import number
from whodunit_core.presentation.names import CONCEPTS
from whodunit_core.presentation.records import Dataset
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import controls, text

PAGE_ROWS = 8
NONE_FOUND = "No recourse found"
ORDERS = ("In row order", "Cheapest first", "Costliest first", NONE_FOUND)


def changes(dataset: Dataset, counterfactual: pd.Series) -> str:
    """For example "income: 1200 → 1450; housing: rent → own"."""
    if not counterfactual["whodunit_found"]:
        return NONE_FOUND
    return plans.changes(dataset, counterfactual)


def for_row(audit: OpenAudit, row: int) -> str:
    result = audit.result
    if result.rows.at[row, "accepted"]:
        return f"The model accepts row {row}, whatever was recorded, so it needs no recourse."
    found = result.counterfactuals[result.counterfactuals["whodunit_row"] == row]
    if found.empty:
        return f"The model rejects row {row}. Trace it to see its counterfactual."
    if not found.iloc[0]["whodunit_found"]:
        return f"The model rejects row {row}, and no allowed change was found that it accepts."
    cost, needed = number(found.iloc[0]["whodunit_cost"]), changes(result.dataset, found.iloc[0])
    return f"The model rejects row {row}. It would accept it, at a cost of {cost}, with {needed}."


def table(audit: OpenAudit, counterfactuals: pd.DataFrame) -> None:
    result = audit.result
    names, labels = result.summary.outcome_names, result.rows["label"]
    text.table(
        pd.DataFrame(
            {
                "Row": str(each["whodunit_row"]),
                "Recorded": names[bool(labels.at[each["whodunit_row"]])],
                "Cost": number(each["whodunit_cost"]) if each["whodunit_found"] else "",
                "What would have to change": changes(result.dataset, each),
            }
            for _, each in counterfactuals.iterrows()
        )
    )


def examples(audit: OpenAudit) -> None:
    result, method = audit.result, method_term(audit.result.config.method)
    text.lead(findings.recourse(result.summary))
    if (typical := result.summary.typical_plan) and (sentence := plans.typical(typical)):
        text.lead(sentence)
        with st.expander("What plans ask for, column by column"):
            text.table(plans.typical_table(typical))
    text.aside(
        f"A counterfactual is {CONCEPTS['counterfactual'].explanation.lower()} "
        f"{method.title}: {method.explanation}"
    )
    order = st.segmented_control(
        "Show", ORDERS, default=ORDERS[0], required=True, label_visibility="collapsed"
    )
    chosen = _ordered(result.counterfactuals, order)
    if chosen.empty:
        text.notice("There is no such row.")
        return
    lines = st.container()
    page = chosen.iloc[controls.pager(len(chosen), PAGE_ROWS, f"examples_{order}")]
    with lines:
        table(audit, page)


def _ordered(counterfactuals: pd.DataFrame, order: str) -> pd.DataFrame:
    found = counterfactuals["whodunit_found"]
    if order == NONE_FOUND:
        return counterfactuals[~found]
    if order == ORDERS[0]:
        return counterfactuals
    return counterfactuals[found].sort_values("whodunit_cost", ascending=order == ORDERS[1])
