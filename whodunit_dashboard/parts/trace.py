"""Why recourse costs what it does for one rejected person, or a subgroup."""

import numpy as np
import pandas as pd
import streamlit as st

from whodunit_core import PersonTrace
from whodunit_core.presentation.formatting import count, number
from whodunit_core.presentation.records import Bools, Ints
from whodunit_dashboard import services, session, work
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import counterfactuals, detail, figures, frame, jumps, progress, text

SUBGROUP = "A subgroup"
EXAMPLES = 5
DRIVERS = 5


def trace(audit: OpenAudit) -> None:
    job = session.job("trace")
    found: PersonTrace | None = job.outcome if job else None
    if job and found:
        text.finding(_in_words(found, job.subject))
    else:
        text.finding(
            "Which training rows make recourse expensive, or cheap, for one rejected person?"
        )
    if not frame.can_refit(audit, "A trace"):
        return
    if found and len(found.rows) == 1:  # After a reload, the box names the row that is shown.
        st.session_state.setdefault(f"trace_row_{audit.id}", found.rows[0])
    _form(audit, busy=bool(job and job.active))
    progress.follow(session.job("trace"))
    if found:
        _outcome(audit, found)


def _in_words(found: PersonTrace, who: str) -> str:
    return (
        f"For {who}, the cost of recourse goes from {number(found.cost_before.value)} to "
        f"{number(found.cost_after.value)} without the "
        f"{count(len(found.removed), 'training row')} that raise it most."
    )


def _form(audit: OpenAudit, busy: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        mode = st.selectbox(
            "Trace",
            [jumps.ONE_PERSON, SUBGROUP],
            key="trace_mode",
            persist_state="session",
            width=150,
            help="Only rows that the model rejects need recourse.",
        )
        rows, who = _one_person(audit) if mode == jumps.ONE_PERSON else _subgroup(audit)
        remove = st.number_input(
            "Rows to remove",
            1,
            max(1, audit.result.summary.usable_rows // 4),
            min(10, max(1, audit.result.summary.usable_rows // 4)),
            width=150,
            key=f"trace_remove_{audit.id}",
            persist_state="session",
            help="The model is refitted without this many of the rows that raise their cost most.",
        )
        # Not in a callback, which would have the numbers from before they were last typed.
        if st.button("Trace", type="primary", disabled=busy or not len(rows)) and len(rows):
            work.start_trace(services.current(), audit, rows.tolist(), remove, who)
            st.rerun()
    if not len(rows):
        text.notice("The model rejects nobody there, so there is no recourse to trace.")
    elif mode == jumps.ONE_PERSON:
        text.aside(counterfactuals.for_row(audit, int(rows[0])))


def _rejected(audit: OpenAudit) -> Bools:
    """For each row of the table."""
    return ~audit.result.rows["accepted"].to_numpy(bool, na_value=True)


def _one_person(audit: OpenAudit) -> tuple[Ints, str]:
    found = audit.result.counterfactuals
    costs = found["whodunit_cost"][found["whodunit_found"]]
    costliest = int(found.at[costs.idxmax(), "whodunit_row"]) if len(costs) else 1
    st.session_state.setdefault(f"trace_row_{audit.id}", costliest)
    row = st.number_input(
        "Row",
        1,
        len(audit.result.rows),
        width=150,
        key=f"trace_row_{audit.id}",
        persist_state="session",
        help="1 is the first data row. It starts at the row whose recourse costs most.",
    )
    return np.array([row] if _rejected(audit)[row - 1] else []), f"row {row}"


def _subgroup(audit: OpenAudit) -> tuple[Ints, str]:
    dataset = audit.result.dataset
    columns = {
        feature.name: (feature, values[:, position])
        for features, values in (
            (dataset.context, dataset.context_values),
            (dataset.features, dataset.values),
        )
        for position, feature in enumerate(features)
    }
    name = st.selectbox(
        "Where", list(columns), key=f"trace_column_{audit.id}", persist_state="session"
    )
    (feature, values), key = columns[name], f"trace_{audit.id}_{name}"
    if feature.is_category:
        level = st.selectbox("Is", feature.levels, key=key, persist_state="session")
        inside, rule = values == feature.levels.index(level), f"{name} = {level}"
    else:
        low, high = (
            st.number_input(label, value=float(end), format="%g", key=f"{key}_{label}", width=140)
            for label, end in (("From", np.nanmin(values)), ("To", np.nanmax(values)))
        )
        inside, rule = (low <= values) & (values <= high), f"{name} from {low:g} to {high:g}"
    rows = dataset.row_numbers[inside]
    rows = rows[_rejected(audit)[rows - 1]]
    return rows, f"the {count(len(rows), 'rejected row')} with {rule}"


def _outcome(audit: OpenAudit, found: PersonTrace) -> None:
    text.tiles(figures.trace(found))
    before = found.before.head(EXAMPLES)
    after = found.after[found.after["whodunit_row"].isin(before["whodunit_row"])]
    left, right = st.columns(2, gap="medium")
    with left:
        text.heading("Before")
        counterfactuals.table(audit, before)
    with right:
        text.heading(f"After a refit without {count(len(found.removed), 'row')}")
        counterfactuals.table(audit, after)
        if accepted := sorted(set(before["whodunit_row"]) - set(after["whodunit_row"])):
            text.say(f"Now accepted with no change: row {', '.join(map(str, accepted))}.")
    drivers = found.drivers
    ends = {
        "Training rows that make it expensive": drivers[drivers["influence"] > 0].head(DRIVERS),
        "Training rows that make it cheap": drivers[drivers["influence"] < 0].tail(DRIVERS)[::-1],
    }
    for column, (title, rows) in zip(st.columns(2, gap="medium"), ends.items(), strict=True):
        with column:
            text.heading(title)
            _drivers(audit, rows)
    st.button(
        f"Review the {count(len(found.removed), 'removed row')}",
        on_click=jumps.review_rows,
        args=(audit, found.removed, "From the trace"),
        disabled=not found.removed,
    )
    for note in found.notes:
        text.aside(note)


def _drivers(audit: OpenAudit, drivers: pd.DataFrame) -> None:
    rows = audit.result.rows
    text.table(
        pd.DataFrame(
            {
                "Row": str(row),
                "Recorded": detail.outcome(audit, rows.at[row, "label"]),
                "Influence on this cost": detail.influence(scores),
                "Suspicion": f"{rows.at[row, 'suspicion']:.2f} {rows.at[row, 'kind']}",
            }
            for row, scores in drivers.iterrows()
        )
    )
