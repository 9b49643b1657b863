"""Each culprit: what it did, what that does to the objective, and the ways to its rows."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import PurePath

import streamlit as st

from whodunit_core.facade import AuditResult, Culprit, charts, counted, exports, percent
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import figures, frame, write
from whodunit_dashboard.review import navigation, panels
from whodunit_dashboard.review.panels import Offer


def culprits(audit: OpenAudit) -> dict[str, Culprit]:
    """By their titles. Groups of rows that no culprit covers follow: in an older audit, all."""
    return audit.remember("culprits", lambda: {_title(each): each for each in _all(audit.result)})


def _all(result: AuditResult) -> Iterator[Culprit]:
    yield from result.summary.culprits
    told = {row for each in result.summary.culprits for row in each.members}
    for group in result.summary.groups:
        if len(told.intersection(group.members)) < len(group.members) / 2:
            yield Culprit(
                kind="profile",
                conduct="damaged" if group.kind == "suspicious" else "raises",
                rule=group.rule,
                name=group.rule,
                columns=group.columns,
                members=group.members,
                evidence=group.evidence,
                check=group.check,
            )


def _title(culprit: Culprit) -> str:
    joint = "from" if culprit.kind == "source" else "with"
    among = f" with {culprit.among}" if culprit.among else ""
    return f"{counted(len(culprit.members), 'row')} {joint} {culprit.name}{among}"


def sources(audit: OpenAudit) -> None:
    for key, culprit in _keyed(audit, innocent=False):
        words = st.container(border=True)
        if culprit.chart:
            words, picture = words.columns([4, 3], gap="medium")
            with picture:
                outcome = audit.result.summary.outcome_names[True]
                frame.remembered_chart(
                    audit, key, partial(charts.against_elsewhere, culprit, outcome)
                )
        with words, st.container(gap="xsmall"):
            write.heading(f"The {_title(culprit)}")
            write.tiles([_conduct(audit.result, culprit), _effect(audit, culprit)])
            rows, relabel = culprit.members, _relabel(audit.result, culprit)
            # Refer is the default: a source that decided differently recorded real decisions.
            refer = Offer("refer", "Refer {changed} row{s}", rows, primary=True)
            remove = Offer("remove", "Remove {changed}", rows)
            # Another outcome mends neither a forged row nor a damaged cell.
            has_bad_cells = culprit.conduct in ("forged", "damaged")
            offers = (refer, remove) if has_bad_cells else (refer, relabel, remove)
            with st.container(horizontal=True, gap="xsmall"):
                _ways_to_rows(audit, culprit, key)
                panels.decide(audit, key, culprit.rule, *offers)
            write.aside(
                "Refer lists them for someone to follow up. The other decisions change only the "
                f"corrected table that you export. {relabel.meaning}"
            )


def profiles(audit: OpenAudit) -> None:
    """They get no button that decides: nothing says that their rows are wrong."""
    for key, culprit in _keyed(audit, innocent=True):
        with st.container(border=True, horizontal=True, vertical_alignment="center", gap="xsmall"):
            with st.container(gap="xxsmall"):
                write.heading(f"Influential, which is no sign of error: the {_title(culprit)}")
                write.aside("{} {}. {}".format(*_effect(audit, culprit)))
            _ways_to_rows(audit, culprit, key)


def _keyed(audit: OpenAudit, *, innocent: bool) -> Iterator[tuple[str, Culprit]]:
    for place, culprit in enumerate(culprits(audit).values(), 1):
        if (culprit.conduct in ("raises", "lowers")) == innocent:
            yield f"culprit-{place}", culprit


def _conduct(result: AuditResult, culprit: Culprit) -> write.Tile:
    if culprit.observed is None or culprit.conduct == "inverted":
        return write.Tile("Do its records look wrong?", "Yes", culprit.evidence)
    return write.Tile(
        "Did it decide differently?",
        f"Yes: {percent(culprit.observed)} “{result.summary.outcome_names[True]}”",
        f"Against {percent(culprit.expected)} of similar applicants elsewhere.",
    )


def _effect(audit: OpenAudit, culprit: Culprit) -> write.Tile:
    objective = audit.result.config.objective_term
    what = "the gap" if objective.gap else "what rejected applicants need"
    asked = f"Did these rows move {what if objective.is_cost else 'the model'}?"
    if culprit.check is None:
        return write.Tile(asked, "Not measured", frame.checks_missing(audit))
    return figures.moved(audit.result, culprit.check, asked)


def _relabel(result: AuditResult, culprit: Culprit) -> Offer:
    """Reversing all of a harsh source's outcomes would reverse those that anyone would give."""
    if culprit.observed is None or culprit.expected is None or culprit.conduct == "inverted":
        return Offer("relabel", "Relabel {changed}", culprit.members)
    rows, lacking = result.rows.loc[list(culprit.members)], culprit.observed < culprit.expected
    surplus = round(len(rows) * abs(culprit.observed - culprit.expected))
    return Offer(
        "relabel",
        "Relabel {changed}",
        rows["suspicion"][rows["label"] != lacking].nlargest(surplus).index,
        f"Relabel turns the {surplus:,} most doubtful outcomes into "
        f"“{result.summary.outcome_names[lacking]}”, which gives the same rate as elsewhere.",
    )


def _ways_to_rows(audit: OpenAudit, culprit: Culprit, key: str) -> None:
    def content() -> bytes:
        sheet = exports.all_rows(audit.result, audit.decisions)
        return replace(sheet, frame=sheet.frame.loc[list(culprit.members)]).to_bytes("csv")

    st.button(
        f"Review {counted(len(culprit.members), 'row')}",
        key=f"review_{key}",
        on_click=navigation.review_rows,
        args=(audit, culprit.members, culprit.name),
    )
    st.download_button(
        "Download",
        content,
        file_name=f"{PurePath(audit.result.table.name).stem}-{key}.csv",
        key=f"download_{key}",
        on_click="ignore",
        help="These rows as CSV, with their scores and your decisions.",
    )
