"""The settings that most audits leave alone, folded away."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from whodunit_core.facade import (
    COSTS,
    EFFORTS,
    ESTIMATORS,
    OBJECTIVES,
    ColumnProfile,
    ColumnRule,
    understanding,
)
from whodunit_dashboard import session
from whodunit_dashboard.draft import Draft
from whodunit_dashboard.draft_settings import NO_RULE
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import write
from whodunit_dashboard.parts.controls import explained, mirror, titled
from whodunit_dashboard.question_page import inputs, model_card, outcome_card, people_card
from whodunit_dashboard.question_page.inputs import numbers, setting, term_choice

SCORINGS = {"auto": "Automatic", "exact": "Exact", "first-order": "First-order"}
DIRECTIONS = {"any": "Either way", "fixed": "Fixed", "up": "Up only", "down": "Down only"}


def sections(draft: Draft) -> None:
    sections = {
        model_card.title(draft): model_card.card,
        "What a person can change, and at what cost": _changes,
        "Groups, and remedies for a gap": _groups,
        "Columns and evidence": _columns,
        "Estimator and checks": _estimator,
    }
    if draft.applied.settings["protected"] is None:
        del sections["Groups, and remedies for a gap"]
    for title, section in sections.items():
        is_open = section is _changes and st.session_state.get("limited_draft") == draft.token
        with st.expander(title, is_open, key=f"fold{section.__name__}"):
            section(draft)


def _columns(draft: Draft) -> None:
    settings, names = draft.settings, list(draft.table.cells)
    left, right = st.columns(2)
    with left:
        inputs.several(
            draft,
            "ignore",
            "Columns to leave out",
            [name for name in draft.nameable if name != settings["label"]],
            placeholder="None",
            help="The model does not see them. They are still exported.",
        )
    with right:
        inputs.optional_column(
            draft,
            "person",
            "Person or account column",
            [name for name in names if name not in (settings["label"], settings["protected"])],
            "Keeps a repeat customer's rows in one fold, and out of the evidence for poison.",
        )
    left.toggle(
        "Let the model see the protected attribute",
        disabled=settings["protected"] is None,
        help="Turn this on if your own decisions used it. No counterfactual changes it.",
        **setting(draft, "protected_is_feature"),
    )
    right.toggle(
        "Let the protected attribute raise suspicion",
        disabled=settings["protected"] is None,
        help="Group evidence finds labels that were flipped against one group. But it cannot tell "
        "that from a real difference between groups, and may then flag one group's true outcomes.",
        **setting(draft, "group_evidence"),
    )
    outcome_card.kind(draft)


def _changes(draft: Draft) -> None:
    left, right = st.columns(2)
    with left:
        people_card.fixed_columns(draft)
    with right:
        term_choice(draft, "cost", "Cost of a change", COSTS)
        st.toggle(
            "Treat whole numbers as continuous",
            help="A counterfactual may then ask for 3.4 where the column holds only 3 or 4.",
            **setting(draft, "continuous"),
        )
    _rules(draft)


def _estimator(draft: Draft) -> None:
    settings = draft.applied.settings
    able = OBJECTIVES[settings["objective"]].estimators
    first, second, third = st.columns(3)
    first.selectbox(
        "Estimator",
        able,
        format_func=lambda name: ESTIMATORS[name].title,
        help=explained(ESTIMATORS),
        **inputs.optional(draft, "estimator", settings["estimator"], able[0]),
    )
    first.selectbox(
        "Scoring",
        **titled(SCORINGS),
        help="Gradient Monte-Carlo can rescore every step exactly, or use a faster first-order "
        "estimate. Automatic is first-order at every size.",
        **setting(draft, "scoring"),
    )
    with first:
        inputs.number_setting(
            draft,
            "flag_top",
            "Suggest the top rows by influence as flags",
            placeholder="No: flag by suspicion",
            help="Give a number of rows. Influence does not say that a row is wrong.",
        )
    with second:
        inputs.number_setting(
            draft,
            "orderings",
            "Orderings (N)",
            placeholder=f"Up to {EFFORTS[settings['effort']].orderings}",
            help="The most random orders of the rows that a Monte-Carlo estimator may try.",
        )
        inputs.number_setting(
            draft, "passes", "Passes (K)", help="Passes over the rows in each ordering."
        )
    with third:
        inputs.number_setting(
            draft,
            "folds",
            "Folds",
            help="Each fold ranks its own training rows, and is checked on the rows it held out.",
        )
        inputs.number_setting(draft, "seed", "Seed", help="The same seed gives the same result.")
    st.toggle(
        "Check the ranking by refitting",
        help="Off gives the scores sooner, with no removal charts and no measure of trust.",
        **setting(draft, "verify"),
    )


def _rules(draft: Draft) -> None:
    features = [name for name in draft.applied.used if name != draft.settings["protected"]]
    if not features:
        write.aside("No column is a feature yet.")
        return
    boxes = st.columns([3, 2, 2, 2, 2, 2])
    name = boxes[0].selectbox(
        "Column", features, key=f"ruled_{draft.token}", help="All three methods keep these rules."
    )
    rules, profile = draft.rules, draft.nameable[name]
    rule = rules.get(name, NO_RULE)
    is_category = profile.kind == "category"
    is_unordered = is_category and name not in draft.orders

    def part(which: str) -> tuple[str, Any, Callable[[Any], None]]:
        def change(value: Any) -> None:
            draft.set_rule(name, which, NO_RULE[which] if value is None else value)

        return f"{which}_{draft.token}_{name}", rule[which], change

    boxes[1].selectbox(
        "May change",
        [*dict.fromkeys(["any", "fixed", rule["direction"]])] if is_unordered else [*DIRECTIONS],
        format_func=DIRECTIONS.__getitem__,
        help="Years at an address, for example, can only go up.",
        **mirror(*part("direction")),
    )
    fixed = rule["direction"] == "fixed"
    for box, end, label in ((boxes[2], "low", "Lowest"), (boxes[3], "high", "Highest")):
        with box:
            inputs.number(
                label,
                *part(end),
                column=profile,
                placeholder="As observed",
                disabled=(is_category or fixed) and rule[end] is None,
                help="In the column's own units.",
            )
    with boxes[4]:
        inputs.limit(
            "Largest change",
            *part("max_change"),
            column=profile,
            placeholder="No limit",
            disabled=(is_unordered or fixed) and rule["max_change"] is None,
            help="For any one person: a share of their own value, such as 20%, or an amount. "
            "For an ordered category, a number of steps.",
        )
    with boxes[5]:
        inputs.number(
            "Cost weight",
            *part("weight"),
            disabled=fixed and rule["weight"] == NO_RULE["weight"],
            help="At 2, changing this column counts twice as much as changing another.",
        )
    if is_category:
        _order(draft, profile)
    write.table(
        pd.DataFrame(
            [
                _rule_line(each, rules[name])
                for name, each in draft.nameable.items()
                if name in rules
            ],
            columns=["Column", "May change", "Lowest", "Highest", "Largest change", "Cost weight"],
        )
    )


def _order(draft: Draft, profile: ColumnProfile) -> None:
    chosen = draft.settings["orders"].get(profile.name, draft.orders.get(profile.name, ()))
    st.multiselect(
        "Its values, from low to high",
        inputs.values_of(profile, *chosen),
        placeholder="No order: every switch costs the same",
        select_all=False,
        wrap=True,
        help="Pick them in order. A step then costs by its distance, and it can be up-only. "
        "No plan moves to a value that you leave out.",
        **mirror(
            f"order_{draft.token}_{profile.name}",
            list(chosen),
            lambda levels: draft.correct("orders", profile.name, tuple(levels)),
        ),
    )


def offer_limits(audit: OpenAudit) -> None:
    """For each column of which plans ask too much, a button that sets a limit and shows it."""
    for warning in audit.result.summary.diagnostics:
        if warning.kind != "plans-ask-too-much":
            continue
        column, limit = vars(warning)["column"], vars(warning)["limit"]
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            write.notice(str(warning), "warning")
            if st.button("Set that limit", key=f"limit_{column}") and (draft := session.draft()):
                draft.set_rule(column, "max_change", ColumnRule(max_change=limit).max_change)
                st.session_state.update(
                    {"limited_draft": draft.token, f"ruled_{draft.token}": column}
                )
                session.go(session.QUESTION)


def _rule_line(column: ColumnProfile, rule: dict[str, Any]) -> list[str]:
    ends = (inputs.shown(rule[end], column.decimal_mark) for end in ("low", "high", "max_change"))
    return [column.name, DIRECTIONS[rule["direction"]], *ends, inputs.shown(rule["weight"])]


def _groups(draft: Draft) -> None:
    for column, part in zip(st.columns(2), (people_card.groups, _remedies), strict=True):
        with column:
            part(draft)


def _remedies(draft: Draft) -> None:
    write.aside("After any adverse verdict, the audit searches for a less discriminatory model.")
    st.toggle("Search in any case", **inputs.setting(draft, "search_alternatives"))
    inputs.several(
        draft, "try_without", "Try leaving out", draft.applied.used, placeholder="No further column"
    )
    numbers(
        draft,
        "try_acceptance_rates",
        "Try accepting, in percent",
        lambda typed: understanding.typed_number(typed.removesuffix("%"), None),
        lambda rate: inputs.shown(round(100 * rate, 8)),
        scale=0.01,
        placeholder="For example 60; 75",
    )
