"""The tables that an audit hands over. `Sheet.to_bytes` turns each into CSV or xlsx.

Given `decisions`, a row is flagged when it is to be removed or relabelled. Without them, the flags
are the audit's own suggestions.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from whodunit_core.presentation.effects import control_of
from whodunit_core.reading.cells import RELABELLED_TO
from whodunit_core.records.decisions import Decisions
from whodunit_core.records.diagnostics import ranked_another_way
from whodunit_core.records.wording import counted
from whodunit_core.result import Advice, AuditResult
from whodunit_core.storage.sheets import Sheet
from whodunit_core.table.columns import columns_of


def all_rows(result: AuditResult, decisions: Decisions | None = None) -> Sheet:
    """Every input row as typed, with its scores and any decision."""
    scores, rows = result.influence, result.rows
    added = {
        "whodunit_row": rows.index.to_series(),
        "whodunit_influence": scores["influence"],
        "whodunit_influence_se": scores["influence_se"],
        "whodunit_rank": scores["rank"].astype("Int64"),
        "whodunit_suspicion": rows["suspicion"],
        "whodunit_flag": flags(result, decisions),
        "whodunit_reason": rows["reason"],
        "whodunit_kind": rows["kind"],
        "whodunit_cell": rows["cell"],
        "whodunit_expected": rows["expected"],
    }
    if decisions is not None:
        decided = decisions.current.assign(time=_timestamps(decisions.current["time"]))
        decided = decided.reindex(rows.index)
        added |= {
            "whodunit_suggested": rows["flag"],
            "whodunit_decision": decided["action"],
            "whodunit_note": decided["note"],
            "whodunit_reviewer": decided["reviewer"],
            "whodunit_decided_at": decided["time"],
        }
    table = result.table
    return Sheet(_own(result, table.cells.assign(**added)), (*table.headers, *added), table.types)


def flagged_rows(result: AuditResult, decisions: Decisions | None = None) -> Sheet:
    """The flagged rows of `all_rows`, in input order."""
    sheet = all_rows(result, decisions)
    return replace(sheet, frame=sheet.frame[sheet.frame["whodunit_flag"]])


def referred_rows(result: AuditResult, decisions: Decisions) -> Sheet:
    """The rows of `all_rows` that wait for someone else's decision."""
    sheet = all_rows(result, decisions)
    return replace(sheet, frame=sheet.frame[sheet.frame["whodunit_decision"] == "refer"])


def table_without_flagged(result: AuditResult, decisions: Decisions | None = None) -> Sheet:
    table = result.table
    return Sheet(_own(result, table.cells[~flags(result, decisions)]), table.headers, table.types)


def corrected_table(result: AuditResult, decisions: Decisions) -> Sheet:
    """The table without the removed rows, and with the other outcome in the relabelled ones.

    Where that outcome is not one value, the cell is blanked and an added column names the outcome.
    """
    frame, headers = result.table.cells.copy(deep=False), result.table.headers
    unspelled = frame.get(RELABELLED_TO, pd.Series("", frame.index, "str")).copy()
    for favourable, rows in _relabelled(result, decisions).items():
        spelling = _spelling(result, favourable)
        frame.loc[rows, result.config.label] = spelling or ""
        unspelled.loc[rows] = "" if spelling else result.summary.outcome_names[favourable]
    if RELABELLED_TO in frame:
        frame[RELABELLED_TO] = unspelled
    elif (unspelled != "").any():
        frame[RELABELLED_TO], headers = unspelled, (*headers, RELABELLED_TO)
    return Sheet(
        _own(result, frame.drop(index=decisions.rows("remove"))), headers, result.table.types
    )


def relabel_notes(result: AuditResult, decisions: Decisions) -> list[str]:
    """What `corrected_table` does with the relabelled rows, to show beside it."""
    notes, column = [], result.config.label
    relabelled = _relabelled(result, decisions)
    for favourable, rows in relabelled.items():
        name, spelling = result.summary.outcome_names[favourable], _spelling(result, favourable)
        subject = f"Rows relabelled as “{name}” ({len(rows):,})"
        if spelling is None:
            notes.append(
                f"{subject} get a blank “{column}”, because that outcome covers several values "
                f"and Whodunit does not invent one. The column {RELABELLED_TO} names it."
            )
        elif spelling == name:
            notes.append(f"In {counted(len(rows), 'row')}, “{column}” becomes “{name}”.")
        else:
            notes.append(f"{subject} get “{spelling}” in “{column}”.")
    if unlabelled := len(decisions.rows("relabel")) - sum(map(len, relabelled.values())):
        notes.append(f"Relabelled rows with no outcome to reverse ({unlabelled:,}) stay as typed.")
    return notes


def history(decisions: Decisions) -> Sheet:
    """Every step, with one line for each of its rows. An undo has one line, and no row."""
    log = decisions.log().reset_index()
    log["time"] = _timestamps(log["time"])
    lines = log.take(np.repeat(log.index, log["rows"].clip(lower=1).to_numpy(int)))
    rows = [row for step in decisions.steps for row in step.rows or [None]]
    lines["whodunit_row"] = pd.array(rows, dtype="Int64")
    headers = ("step", "time", "reviewer", "action", "whodunit_row", "note", "undone")
    return Sheet(lines[list(headers)], headers)


def counterfactuals(result: AuditResult) -> Sheet:
    return Sheet(result.counterfactuals, tuple(result.counterfactuals))


def advice(given: Advice) -> Sheet:
    return Sheet(given.table, tuple(given.table))


def flags(result: AuditResult, decisions: Decisions | None) -> pd.Series:
    if decisions is None:
        return result.rows["flag"].astype(bool)
    return pd.Series(result.rows.index.isin(decisions.flagged), result.rows.index)


def own_rows(result: AuditResult) -> int:
    """How many rows are exported. A check leaves out its reference, which comes last."""
    return result.check.rows if result.check else len(result.rows)


def _own(result: AuditResult, frame: pd.DataFrame) -> pd.DataFrame:
    return frame.loc[: own_rows(result)]


def _relabelled(result: AuditResult, decisions: Decisions) -> dict[bool, pd.Index]:
    """The relabelled rows, by whether their new outcome is the favourable one."""
    recorded = result.rows["label"].loc[decisions.rows("relabel")].dropna().astype(bool)
    moves = {True: recorded.index[~recorded], False: recorded.index[recorded]}
    return {favourable: rows for favourable, rows in moves.items() if len(rows)}


def _spelling(result: AuditResult, favourable: bool) -> str | None:
    """The commonest way to type an outcome, or None if it covers different values."""
    column = result.config.label
    has_it = result.rows["label"].eq(favourable).to_numpy(bool, na_value=False)
    has_it = has_it & (result.table.cells[column].str.strip() != "").to_numpy()
    columns = columns_of(result.table, result.config)
    values = columns.values(column, result.config.decimal_marks.get(column))
    if len(np.unique(values.codes[has_it[columns.rows]])) != 1:
        return None
    return str(result.table.cells[column][has_it].value_counts().idxmax())


def _timestamps(times: pd.Series) -> pd.Series:
    """ISO 8601 in UTC. A bulk decision repeats one time, which is written out once."""
    codes, distinct = pd.factorize(times)
    return pd.Series(distinct.strftime("%Y-%m-%dT%H:%M:%SZ").take(codes), times.index, "str")


def ranked_by(result: AuditResult, estimator: str) -> AuditResult:
    """The same findings, with `estimator` as the chosen one in every table, chart and command."""
    original = result.config.ranked_by
    if estimator == original:
        return result
    view = replace(result, config=replace(result.config, estimator=estimator))
    renamed = {control_of(result, each): control_of(view, each) for each in (original, estimator)}
    removal = tuple(
        replace(point, strategy=renamed.get(point.strategy, point.strategy))
        for point in result.summary.removal
    )
    note = ranked_another_way(original, chose_flags=result.config.flag_top is not None)
    return view.with_findings(removal=removal).headed_by(note)
