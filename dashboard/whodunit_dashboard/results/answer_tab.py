"""The first view of an audit: the answer, who did it, and the rows that matter most."""

import streamlit as st

from whodunit_core.facade import (
    CONCEPTS,
    ESTIMATORS,
    NEUTRAL_COLOUR,
    Ints,
    answer,
    charts,
    counted,
    headlines,
    verdicts,
)
from whodunit_dashboard import session
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import frame, write
from whodunit_dashboard.question_page.folded import offer_limits
from whodunit_dashboard.results import culprit_cards
from whodunit_dashboard.review import detail, navigation, panels
from whodunit_dashboard.review.lists import View, rows_in
from whodunit_dashboard.review.panels import Offer
from whodunit_dashboard.samples import planted_rows

MOST_POINTS = 1_200
TOP_ROWS = 10
ROWS_REVIEWED = 100
TOOL_COLOURS = {"bgcolor": "rgba(0,0,0,0)", "color": NEUTRAL_COLOUR, "activecolor": "#2487b0"}
SELECTION_TOOLS = {
    "modeBarButtons": [["select2d", "lasso2d", "zoom2d", "resetScale2d"]],
    "displaylogo": False,
}


def view(audit: OpenAudit) -> None:
    result, estimator = audit.result, frame.estimator(audit)
    named = [each.name for each in result.summary.culprits if each.kind == "source"]
    write.answer(audit.remember("answer", lambda: answer(result)), named)
    culprit_cards.sources(audit)
    if len(flagged := rows_in(audit, View(estimator, scope="flags"))):
        _flags(audit, flagged, primary=not named)
    elif not named:
        _onwards(audit)
    if warnings := result.summary.warnings:
        with st.expander(counted(len(warnings), "warning"), icon=":material/warning:"):
            write.bullets(warnings)
    offer_limits(audit)
    _top_rows(audit, estimator)
    culprit_cards.profiles(audit)
    with st.card(
        "What each row does, and whether it looks wrong",
        caption="Drag a box round some points to review just those.",
    ):
        _scatter(audit, estimator)


def _onwards(audit: OpenAudit) -> None:
    """The next action when there are no rows to review."""
    if verdicts.adverse(audit.result):
        if st.button("See why that group fares worse", type="primary"):
            session.go(session.EFFECT, "Groups")
    elif st.button("Get the report", type="primary"):
        session.go(session.EXPORT)


def _flags(audit: OpenAudit, flagged: Ints, *, primary: bool) -> None:
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        st.button(
            f"Review the {counted(len(flagged), 'flagged row')}",
            type="primary" if primary else "secondary",
            on_click=navigation.review_rows,
            args=(audit, flagged, "Flagged rows"),
        )
        panels.decide(
            audit, "flags", "Suggested flag", Offer("remove", "Remove {changed}", flagged)
        )
        if (planted := planted_rows(audit.result.table)) is not None:
            caught = int(planted.isin(flagged).sum())
            write.aside(
                f"This sample's answer key: the flags catch {caught:,} of the {len(planted):,} "
                f"planted rows, and {counted(len(flagged) - caught, 'other row')}."
            )


def _top_rows(audit: OpenAudit, estimator: str) -> None:
    result, scores = audit.result, audit.result.scores[estimator]
    scored = audit.remember(("scored", estimator), lambda: int(scores["influence"].count()))
    if not scored:
        return
    ranked = rows_in(audit, View(estimator, scope="all", order="raising"))[:scored]
    top = ranked[:TOP_ROWS].tolist()
    with st.container(gap="xxsmall"):
        write.heading(f"The rows that raise {result.config.objective_term.phrase} most")
        write.aside("An influential row need not be wrong. After ± comes the standard error.")
    margin = {
        "Influence": [detail.influence(scores.loc[row]) for row in top],
        "Suspect": [kind.capitalize() or "No" for kind in result.rows["kind"].loc[top]],
    }
    detail.cells(audit, top, margin, compared=False)
    with st.container(horizontal=True, gap="xsmall"):
        st.button(
            f"Review the top {len(ranked[:ROWS_REVIEWED])}",
            on_click=navigation.review_rows,
            args=(audit, ranked[:ROWS_REVIEWED], "Top rows", "raising"),
        )
        some = "Remove {changed} more of the top {first}"
        remove = Offer("remove", "Remove the top {first}", ranked, label_some=some)
        note = f"Top {{first}} by {ESTIMATORS[estimator].title}"
        panels.decide(audit, "top", note, remove, first=len(top))


def _scatter(audit: OpenAudit, estimator: str) -> None:
    figure = audit.remember(
        ("scatter", estimator),
        lambda: charts.influence_against_suspicion(
            audit.result, estimator, most_suspects=MOST_POINTS
        ).update_layout(dragmode="select", height=340, modebar=TOOL_COLOURS),
    )
    write.say(audit.remember("suspects", lambda: headlines.suspects(audit.result)))
    event = st.plotly_chart(
        figure, key=f"scatter_{audit.id}_{estimator}", on_select="rerun", config=SELECTION_TOOLS
    )
    if selected := [int(point["customdata"][0]) for point in event["selection"]["points"]]:
        st.button(
            f"Review the {counted(len(selected), 'selected row')}",
            type="primary",
            on_click=navigation.review_rows,
            args=(audit, selected, "Selected in the chart"),
        )
    for term in (CONCEPTS["influence"], CONCEPTS["suspicion"]):
        write.aside(f"{term.title}: {term.explanation}")
