"""Every group beside the reference: the gaps, why they arise, and what would help."""

from collections.abc import Sequence

import streamlit as st

from whodunit_core.facade import (
    GroupStanding,
    charts,
    confidence,
    effects,
    gap_causes,
    group_questions,
    headlines,
    tables,
    verdicts,
)
from whodunit_dashboard import session
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import controls, frame, profiles, write
from whodunit_dashboard.parts.frame import remembered_chart
from whodunit_dashboard.results import alternatives

MOST_SAID = 4


def view(audit: OpenAudit) -> None:
    result, summary = audit.result, audit.result.summary
    write.finding(verdicts.worst_off(result) or "There is no gap to measure.")
    if not summary.by_group:  # Release 1 compared two groups only.
        write.say(headlines.group_outcomes(summary) or "")
        _two_sides(audit)
        for each in filter(None, (summary.group_excess, *summary.proxies)):
            write.notice(each.message)
        return
    attributes = list(verdicts.by_attribute(result))
    attribute = next((each.group.attribute for each in verdicts.adverse(result)), attributes[0])
    if len(attributes) > 1:
        key = f"attribute_{audit.id}"
        attribute = st.selectbox(
            "Protected attribute", attributes, attributes.index(attribute), key=key, width=320
        )
    _every_group(audit, attribute)
    _why(audit, attribute)
    with st.expander("The gap that is traced to rows"):
        _two_sides(audit)
    alternatives.view(audit)


def _two_sides(audit: OpenAudit) -> None:
    result, summary, estimator = audit.result, audit.result.summary, frame.estimator(audit)
    write.say(headlines.main_gap(summary) or "")
    write.table(tables.groups(summary.baseline))
    if summary.other_gap:
        write.aside(headlines.gap(summary.other_gap, summary))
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
            write.aside("A gap can close because one group is made worse off. That shows here.")
        else:
            write.aside(frame.checks_missing(audit))


def _cost_spread(audit: OpenAudit) -> None:
    result = audit.result
    found = result.counterfactuals[result.counterfactuals["whodunit_found"]]
    member_of = result.rows["group"].loc[found["whodunit_row"]].to_numpy()
    groups = result.summary.baseline.groups
    costs = [found["whodunit_cost"].to_numpy(float)[member_of == group.name] for group in groups]
    if any(map(len, costs)):
        st.altair_chart(profiles.group_cost_chart(costs, groups))
    else:
        write.aside("No rejected row in either group has recourse.")


def _every_group(audit: OpenAudit, attribute: str) -> None:
    result = audit.result
    groups = verdicts.by_attribute(result)[attribute]
    with st.card("Rates beside the highest; the rest beside the reference group"):
        _clickable_chart(audit, groups)
    others = [each for each in verdicts.adverse(result)[1:] if each.group.attribute == attribute]
    said = [verdicts.sentence(result, each) for each in others[:MOST_SAID]]
    write.bullets([*said, group_questions.proxies(result, attribute)])
    with st.expander("Every verdict, with its figures"):
        for answer in group_questions.answers(result, attribute):
            write.heading(answer.question)
            write.table(tables.judged(result, groups, answer.topic))
            write.aside(answer.limit)
        if whose := gap_causes.whose_recourse(result):
            write.heading("Whose recourse is this?")
            write.say(whose)
            rate = gap_causes.suggested_rate(result.summary)
            takes_a_rate = result.config.score is None
            if rate and takes_a_rate and st.button("Ask again at the table's own acceptance rate"):
                _ask_again(audit, acceptance_rate=rate, threshold=None, cut_off=None)


def _why(audit: OpenAudit, attribute: str) -> None:
    result, groups = audit.result, verdicts.by_attribute(audit.result)[attribute]
    others = {group.name: group for group in groups if not group.is_reference}
    first = gap_causes.focus(result, groups)
    assert first is not None
    with st.expander("Which columns make the gap in cost", bool(first.cost_gap_significant)):
        name, key = first.name, f"why_{audit.id}_{attribute}"
        if len(others) > 1:
            name = st.selectbox("Group", list(others), list(others).index(name), key=key, width=320)
        write.say(gap_causes.why(others[name], groups))
        write.table(tables.by_column(others[name]))
        write.aside(
            f"Among those with a plan, with {confidence(verdicts.level(result.summary))} intervals."
            " Plans take the cheapest way, so a column can make the gap without being its cause."
        )


def _clickable_chart(audit: OpenAudit, groups: Sequence[GroupStanding]) -> None:
    attribute = groups[0].attribute
    clicked = st.plotly_chart(
        audit.remember(("chart", "by group", attribute), lambda: charts.by_group(groups)),
        key=f"by_group_{audit.id}_{attribute}",
        config=controls.PLOTLY_CONFIG,
        on_select="rerun",
        selection_mode="points",
    )
    places = [round(point["y"]) for point in clicked["selection"]["points"]]
    if places and not groups[places[0]].is_reference:
        _trace_gap(audit, groups[places[0]], groups)
    write.aside(
        f"{group_questions.joint_intervals(audit.result)} Click a point to trace that group's "
        "cost in a new audit."
    )


def _trace_gap(audit: OpenAudit, group: GroupStanding, groups: Sequence[GroupStanding]) -> None:
    config = audit.result.config
    # A cut is a contrast of its own. As a band's edge it still makes the same groups.
    divided: dict[str, object] = {"bands": (*config.bands, *{config.cut} - {None})}
    if group.attribute != config.protected:
        others = (config.protected, *config.also_protected, *config.crossed_with)
        divided = {"protected": group.attribute, "bands": (), "crossed_with": (), "reference": None}
        divided["also_protected"] = tuple(name for name in others if name != group.attribute)
    _ask_again(
        audit,
        objective=config.objective if config.objective_term.gap else "mean-gap",
        groups=(group.name, verdicts.reference_of(groups).name),
        cut=None,
        estimator=config.estimator if config.objective_term.is_cost else None,
        **divided,
    )


def _ask_again(audit: OpenAudit, **settings: object) -> None:
    """Open the changed question. Nothing runs, and this audit stays, until the user says so."""
    draft = session.draft_of(audit)
    draft.settings.update(settings)
    session.use_draft(draft)
    session.go(session.QUESTION)
