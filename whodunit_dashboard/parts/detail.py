"""One row: its evidence, its values against their columns, and the rows most like it."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import streamlit as st

from whodunit_core.presentation.formatting import number, with_error
from whodunit_core.presentation.records import nearest_rows
from whodunit_core.storage.decisions import Decision, Decisions
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import controls, counterfactuals, jumps, profiles, text, thumbnails

COLUMNS_A_PAGE = 12


class Card(NamedTuple):
    """What is said of the row in hand, above the buttons that decide it."""

    row: int
    kind: str
    reason: str
    facts: dict[str, str]
    decision: Decision | None


def influence(scores: pd.Series) -> str:
    """A row's influence with its standard error; blank for a row with no score."""
    if pd.isna(scores["influence"]):
        return ""
    return with_error(scores["influence"], scores["influence_se"])


def outcome(audit: OpenAudit, favourable: object) -> str:
    return "None" if pd.isna(favourable) else audit.result.summary.outcome_names[bool(favourable)]


def card(audit: OpenAudit, decisions: Decisions, row: int, estimator: str) -> Card:
    found, scores = audit.result.rows.loc[row], audit.result.scores[estimator].loc[row]
    facts = {}
    if not pd.isna(found["suspicion"]):
        facts = {
            "Recorded": outcome(audit, found["label"]),
            "The model": "accepts" if found["accepted"] else "rejects",
            "Influence rank": "None" if pd.isna(scores["rank"]) else f"{scores['rank']:,.0f}",
            "Group": found["group"],
        }
    if found["cell"]:
        facts |= {"Bad cell": found["cell"], "Expected": found["expected"]}
    reason = found["reason"] or "There is no evidence that this row is wrong."
    shown = {name: value for name, value in facts.items() if value}
    return Card(row, found["kind"], reason, shown, decisions.of(row))


def evidence(audit: OpenAudit, row: int) -> None:
    result = audit.result
    if pd.isna(result.rows.at[row, "suspicion"]):
        st.dataframe(result.table.cells.loc[[row]].rename_axis("Row"))
        return
    if cited := [int(other) for other in result.rows.at[row, "cited"].split()]:
        text.heading(f"Row {row} beside the rows that its reason rests on")
        _beside(audit, row, cited, {})
    with st.container(gap="xxsmall"):
        text.heading(f"Row {row} beside its nearest rows of each outcome")
        text.aside("Shaded cells differ from this row's. Distances are in standard deviations.")
    _neighbours(audit, row)
    with st.container(horizontal=True, vertical_alignment="center"):
        text.say(counterfactuals.for_row(audit, row))
        if not result.rows.at[row, "accepted"]:
            st.button("Trace this person", on_click=jumps.trace_row, args=(audit, row))
    text.heading(f"Row {row} against each column")
    _against_columns(audit, row)


def _neighbours(audit: OpenAudit, row: int) -> None:
    result = audit.result
    near = audit.remember(("nearest", row), lambda: nearest_rows(result.dataset, row))
    near = near.sort_values("label", kind="stable")
    distances = ["This row", *map(number, near["distance"])]
    _beside(audit, row, near["whodunit_row"].tolist(), {"Distance": distances})


def _beside(audit: OpenAudit, row: int, others: list[int], margin: dict[str, list[str]]) -> None:
    cells, label = audit.result.table.cells.loc[[row, *others]], audit.result.config.label
    cells = cells[[label, *cells.columns.drop(label)]]
    text.differences(cells, {"Row": list(map(str, cells.index)), **margin})


def _against_columns(audit: OpenAudit, row: int) -> None:
    dataset = audit.result.dataset
    values = dataset.values[np.searchsorted(dataset.row_numbers, row)]
    weight = {each.column: each.share.value or 0 for each in audit.result.summary.importance}
    order = sorted(range(len(values)), key=lambda at: -weight.get(dataset.features[at].name, 0))
    pictures = st.container()
    with st.container(horizontal=True, vertical_alignment="center"):
        text.aside("The columns that matter most to the model come first. Orange marks this row.")
        page = order[controls.pager(len(order), COLUMNS_A_PAGE, "columns_page")]
    with pictures:
        thumbnails.show(_thumbnail(audit, position, values[position]) for position in page)


def _thumbnail(audit: OpenAudit, position: int, value: float) -> str:
    dataset = audit.result.dataset
    feature, column = dataset.features[position], dataset.values[:, position]
    if feature.is_category:
        counts = audit.remember(("levels", position), lambda: np.bincount(column.astype(int)))
        return thumbnails.of_category(feature, value, counts)
    # A code such as 99999999 would squeeze every other value into one bar.
    amounts = dataset.amounts[:, position]
    bins = audit.remember(("bins", position), lambda: profiles.histogram(amounts))
    return thumbnails.of_number(feature, value, bins)
