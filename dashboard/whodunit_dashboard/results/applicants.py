"""The rejected people: their reasons and plans, and the training rows behind their cost."""

from pathlib import PurePath

import numpy as np
import pandas as pd
import streamlit as st

from whodunit_core.facade import (
    CONCEPTS,
    Advice,
    Bools,
    Ints,
    Traced,
    counted,
    exports,
    headlines,
    id_columns,
    number,
    plans,
)
from whodunit_dashboard import session, work
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import (
    controls,
    counterfactuals,
    figures,
    frame,
    progress,
    write,
)
from whodunit_dashboard.parts.counterfactuals import NONE_FOUND, table
from whodunit_dashboard.review import detail, navigation

SUBGROUP = "A subgroup"
DRIVERS = 5
PAGE_ROWS = 8
ORDERS = ("In row order", "Cheapest first", "Costliest first", NONE_FOUND)


def view(audit: OpenAudit) -> None:
    summary = audit.result.summary
    write.lead(plans.opening(summary.typical_plan) or headlines.recourse(summary))
    found = audit.ledger.log.trace
    with st.container(border=True):
        write.heading("Why is someone rejected, and what could they change?")
        if frame.can_refit(audit, "Advice, or a trace,"):
            if found and len(found.rows) == 1:  # After a reload, the box names the row shown.
                st.session_state.setdefault(f"trace_row_{audit.id}", found.rows[0])
            rows, who = _choose(audit)
            _advice(audit, rows)
            write.heading("Which past decisions make it hard for them?")
            _trace(audit, rows, who)
            if found and len(found.rows) == 1 and found.rows != tuple(rows):
                found = None  # It is somebody else's.
        if found:
            _outcome(audit, found)
    _examples(audit)


def _advice(audit: OpenAudit, rows: Ints) -> None:
    job = session.job("advice")
    advice: Advice | None = job.outcome if job else None
    if advice is None:
        st.button(
            "Give reasons and lasting plans",
            on_click=work.start_advice,
            args=(audit,),
            disabled=bool(job and job.active),
            help="For every rejected row: its reasons, and a plan that outlasts a retraining.",
        )
        if fragile := plans.fragility(audit.result.summary.plan_survival):
            write.aside(fragile)
        progress.follow(job)
        return
    row = rows[0] if len(rows) == 1 else None
    for line in advice.table[advice.table["whodunit_row"] == row].to_dict("records"):
        write.bullets(plans.advice_for_one(line))
        if line["whodunit_warning"]:
            write.notice(line["whodunit_warning"], "warning")
    st.download_button(
        "Download the advice for everyone",
        lambda: exports.advice(advice).to_bytes(),
        file_name=f"{PurePath(audit.result.table.name).stem}-advice.csv",
        on_click="ignore",
        icon=":material/download:",
    )
    write.aside(" ".join([plans.advised(advice.table), *advice.warnings]))


def _in_words(found: Traced) -> str:
    return (
        f"For {found.who}, the cost of recourse goes from {number(found.cost_before.value)} to "
        f"{number(found.cost_after.value)} without the "
        f"{counted(len(found.removed), 'training row')} that raise it most."
    )


def _choose(audit: OpenAudit) -> tuple[Ints, str]:
    """The rejected among the rows that are chosen, and their name."""
    modes = [navigation.ONE_PERSON, SUBGROUP]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        mode = st.selectbox("Look at", modes, key="trace_mode", persist_state="session", width=150)
        rows, who = _subgroup(audit) if mode == SUBGROUP else _one_person(audit)
    rejected = rows[_rejected(audit)[rows - 1]]
    if mode == SUBGROUP:
        who = f"the {counted(len(rejected), 'rejected row')} with {who}"
        if not len(rejected):
            write.notice("The model rejects nobody there, so there is no recourse to trace.")
    elif not len(rows):
        write.notice("No row has that id.", "warning")
    elif pd.isna(audit.result.rows.at[rows[0], "accepted"]):
        write.notice(f"Row {rows[0]} was left out of the audit.")
    else:
        write.say(counterfactuals.for_row(audit, int(rows[0])))
        detail.cells(audit, rows.tolist(), {}, compared=False)
    return rejected, who


def _trace(audit: OpenAudit, rows: Ints, who: str) -> None:
    job, most = session.job("trace"), max(1, audit.result.summary.usable_rows // 4)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        remove = st.number_input(
            "Rows to leave out",
            1,
            most,
            min(10, most),
            width=150,
            key=f"trace_remove_{audit.id}",
            persist_state="session",
            help="The model is retrained without this many of the rows that raise their cost most.",
        )
        # Not in a callback, which would have the numbers from before they were last typed.
        disabled = bool(job and job.active) or not len(rows)
        if st.button("Trace", type="primary", disabled=disabled) and len(rows):
            work.start_trace(audit, rows.tolist(), remove, who)
            st.rerun()
    progress.follow(job)


def _rejected(audit: OpenAudit) -> Bools:
    """For each row of the table."""
    return ~audit.result.rows["accepted"].to_numpy(bool, na_value=True)


def _one_person(audit: OpenAudit) -> tuple[Ints, str]:
    found = audit.result.counterfactuals
    costs = found["whodunit_cost"][found["whodunit_found"]]
    costliest = int(found.at[costs.idxmax(), "whodunit_row"]) if len(costs) else 1
    st.session_state.setdefault(f"trace_row_{audit.id}", costliest)
    if ids := audit.remember("ids", lambda: id_columns(audit.result.table, audit.result.config)):
        st.text_input("Find by id", key="person_id", on_change=_find, args=(audit, ids), width=180)
    row = st.number_input(
        "Row",
        1,
        len(audit.result.rows),
        width=150,
        key=f"trace_row_{audit.id}",
        persist_state="session",
        on_change=lambda: st.session_state.update(person_id=""),
        help="1 is the first data row. It starts at the row whose recourse costs most.",
    )
    is_unknown = st.session_state.get("person_id", "").strip() and st.session_state.unknown_id
    return np.array([] if is_unknown else [row], int), f"row {row}"


def _find(audit: OpenAudit, ids: tuple[str, ...]) -> None:
    """Of a person's several rows, the first that is rejected."""
    if typed := st.session_state.person_id.strip().casefold():
        cells = audit.result.table.cells
        same = np.any([cells[name].str.strip().str.casefold() == typed for name in ids], axis=0)
        st.session_state.unknown_id = not same.any()
        if same.any():
            place = np.argmax(same * (1 + _rejected(audit)))
            st.session_state[f"trace_row_{audit.id}"] = int(place) + 1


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
    return dataset.row_numbers[inside], rule


def _outcome(audit: OpenAudit, found: Traced) -> None:
    write.heading(_in_words(found))
    write.tiles(
        [
            figures.tile("Cost of recourse", found.cost_before),
            figures.tile("Without the rows that raise it most", found.cost_after),
            figures.tile("Without as many random rows, to compare", found.cost_control),
        ]
    )
    columns = audit.result.counterfactuals.columns
    before, after = (
        pd.DataFrame(list(each), columns=columns) for each in (found.before, found.after)
    )
    left, right = st.columns(2, gap="medium")
    with left:
        write.heading("Before")
        counterfactuals.table(audit, before)
    with right:
        write.heading(f"After a refit without {counted(len(found.removed), 'row')}")
        counterfactuals.table(audit, after)
        if accepted := sorted(set(before["whodunit_row"]) - set(after["whodunit_row"])):
            write.say(f"Now accepted with no change: row {', '.join(map(str, accepted))}.")
    drivers = (
        pd.DataFrame(list(found.drivers), dtype=float)
        .astype({"whodunit_row": int})
        .set_index("whodunit_row")
    )
    ends = {
        "Training rows that make it expensive": drivers[drivers["influence"] > 0].head(DRIVERS),
        "Training rows that make it cheap": drivers[drivers["influence"] < 0].tail(DRIVERS)[::-1],
    }
    for column, (title, rows) in zip(st.columns(2, gap="medium"), ends.items(), strict=True):
        with column:
            write.heading(title)
            _drivers(audit, rows)
    st.button(
        f"Review the {counted(len(found.removed), 'row')} that the refit left out",
        on_click=navigation.review_rows,
        args=(audit, found.removed, "From the trace"),
        disabled=not found.removed,
    )
    for note in found.notes:
        write.aside(note)


def _drivers(audit: OpenAudit, drivers: pd.DataFrame) -> None:
    rows = audit.result.rows
    write.table(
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


def _examples(audit: OpenAudit) -> None:
    result = audit.result
    write.heading("Those whom the model rejects, whatever was recorded")
    order = st.segmented_control(
        "Show", ORDERS, default=ORDERS[0], required=True, label_visibility="collapsed"
    )
    chosen = _ordered(result.counterfactuals, order)
    if chosen.empty:
        write.notice("There is no such row.")
        return
    lines = st.container()
    page = chosen.iloc[controls.pager(len(chosen), PAGE_ROWS, f"examples_{order}")]
    with lines:
        table(audit, page)
    write.aside(f"Cost: {CONCEPTS['recourse'].explanation}")
    if typical := result.summary.typical_plan:
        with st.expander("What plans ask for, column by column"):
            write.table(plans.typical_table(typical))


def _ordered(counterfactuals: pd.DataFrame, order: str) -> pd.DataFrame:
    found = counterfactuals["whodunit_found"]
    if order == NONE_FOUND:
        return counterfactuals[~found]
    if order == ORDERS[0]:
        return counterfactuals
    return counterfactuals[found].sort_values("whodunit_cost", ascending=order == ORDERS[1])
