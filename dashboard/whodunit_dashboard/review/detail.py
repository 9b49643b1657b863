"""One row: its evidence, its values against their columns, and the rows most like it."""

from html import escape
from typing import NamedTuple

import numpy as np
import pandas as pd
import streamlit as st

from whodunit_core.facade import (
    Decision,
    Decisions,
    Feature,
    Ints,
    nearest_rows,
    number,
    with_error,
)
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import controls, counterfactuals, profiles, write
from whodunit_dashboard.review import navigation

COLUMNS_A_PAGE = 12
LEVELS_SHOWN = 4


class Card(NamedTuple):
    """What is said of the row in hand, above the buttons that decide it."""

    row: int
    kind: str
    reason: str
    facts: dict[str, str]
    values: dict[str, str]
    """The applicant's cells, as typed."""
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
    reason = found["reason"] or "Nothing in this row alone looks wrong."
    shown = {name: value for name, value in facts.items() if value}
    values = audit.result.table.cells.loc[row].drop(audit.result.config.label).to_dict()
    return Card(row, found["kind"], reason, shown, values, decisions.of(row))


def evidence(audit: OpenAudit, row: int) -> None:
    result = audit.result
    if pd.isna(result.rows.at[row, "suspicion"]):
        return
    if cited := [int(other) for other in result.rows.at[row, "cited"].split()]:
        write.heading(f"Row {row} beside the rows that its reason rests on")
        cells(audit, [row, *cited], {})
    with st.container(gap="xxsmall"):
        write.heading(f"Row {row} beside its nearest rows of each outcome")
        write.aside("Shaded cells differ from this row's. Distances are in standard deviations.")
    _neighbours(audit, row)
    with st.container(horizontal=True, vertical_alignment="center"):
        write.say(counterfactuals.for_row(audit, row))
        if not result.rows.at[row, "accepted"]:
            st.button("Trace this person", on_click=navigation.trace_row, args=(audit, row))
    write.heading(f"Row {row} against each column")
    _against_columns(audit, row)


def _neighbours(audit: OpenAudit, row: int) -> None:
    result = audit.result
    near = audit.remember(("nearest", row), lambda: nearest_rows(result.dataset, row))
    near = near.sort_values("label", kind="stable")
    distances = ["This row", *map(number, near["distance"])]
    cells(audit, [row, *near["whodunit_row"]], {"Distance": distances})


def cells(
    audit: OpenAudit, rows: list[int], margin: dict[str, list[str]], *, compared: bool = True
) -> None:
    shown, label = audit.result.table.cells.loc[rows], audit.result.config.label
    shown = shown[[label, *shown.columns.drop(label)]]
    write.cells(shown, {"Row": list(map(str, rows)), **margin}, compared=compared)


def _against_columns(audit: OpenAudit, row: int) -> None:
    dataset = audit.result.dataset
    values = dataset.values[np.searchsorted(dataset.row_numbers, row)]
    weight = {each.column: each.share.value or 0 for each in audit.result.summary.importance}
    order = sorted(range(len(values)), key=lambda at: -weight.get(dataset.features[at].name, 0))
    pictures = st.container()
    with st.container(horizontal=True, vertical_alignment="center"):
        write.aside("The columns that matter most to the model come first. Orange marks this row.")
        page = order[controls.pager(len(order), COLUMNS_A_PAGE, "columns_page")]
    thumbnails = "".join(_thumbnail(audit, position, values[position]) for position in page)
    pictures.html(f'<div class="wd-thumbnails">{thumbnails}</div>')


def _thumbnail(audit: OpenAudit, position: int, value: float) -> str:
    """Plain HTML: a chart library takes longer to redraw a dozen than a reviewer to decide."""
    dataset = audit.result.dataset
    feature, column = dataset.features[position], dataset.values[:, position]
    if feature.is_category:
        counts = audit.remember(("levels", position), lambda: np.bincount(column.astype(int)))
        body = _levels(feature, int(value), counts)
    else:
        # A code such as 99999999 would squeeze every other value into one bar.
        amounts = dataset.amounts[:, position]
        bins = audit.remember(("bins", position), lambda: profiles.histogram(amounts))
        body = _histogram(feature, value, bins)
    caption = escape(f"{feature.name}: {feature.show(value) or 'missing'}")
    caption += " (a code)" * (value in feature.codes)
    return f'<figure><figcaption title="{caption}">{caption}</figcaption>{body}</figure>'


def _histogram(feature: Feature, value: float, bins: pd.DataFrame) -> str:
    """A histogram, with a line at the row's value."""
    low, high = bins["low"].min(), bins["high"].max()
    heights = bins["rows"] / bins["rows"].max()
    bars = "".join(f'<div style="height:{_length(height)}"></div>' for height in heights)
    if np.isfinite(value) and value not in feature.codes:
        place = (value - low) / (high - low) if high > low else 0.5
        bars += f'<span style="left:{place:.1%}"></span>'
    # Bins for whole numbers reach half a step past the values.
    ends = (low, high) if feature.decimals else (np.ceil(low), np.floor(high))
    scale = "".join(f"<span>{feature.show(round(end, feature.decimals))}</span>" for end in ends)
    return f'<div class="bins">{bars}</div><div class="ends">{scale}</div>'


def _levels(feature: Feature, own: int, counts: Ints) -> str:
    """The commonest levels, always with the row's own."""
    levels = np.argsort(-counts, kind="stable")[:LEVELS_SHOWN].tolist()
    if own not in levels:
        levels[-1] = own
    bars = "".join(
        f"<span>{escape(feature.levels[level])}</span>"
        f'<div class="{"own" if level == own else ""}" title="{counts[level]:,} rows" '
        f'style="width:{_length(counts[level] / counts.max())}"></div>'
        for level in levels
    )
    return f'<div class="levels">{bars}</div>'


def _length(share: float) -> str:
    """A bar for a single row stays visible."""
    return f"max(1px, {share:.1%})" if share else "0"
