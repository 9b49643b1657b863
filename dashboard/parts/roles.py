"""The three parts of the question that every audit needs: outcome, groups and recourse."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from dashboard.draft import Draft
from dashboard.parts import text
from dashboard.parts.controls import explained, mirror
from whodunit_core.config import GAP_OBJECTIVES
from whodunit_core.presentation.names import CONCEPTS, METHODS, OBJECTIVES, Term
from whodunit_core.table.column_typing import NUMERIC_KINDS
from whodunit_core.table.columns import ColumnProfile
from whodunit_core.table.kinds import FEW_VALUES

OUTCOME_KINDS = {"decision": "A decision", "event": "An event"}
BY_VALUE = "="
TESTS = {
    BY_VALUE: "is one of",
    ">=": "is at least",
    ">": "is above",
    "<=": "is at most",
    "<": "is below",
}
_THRESHOLD = re.compile(r"(>=|<=|>|<)(.*)")


def setting(draft: Draft, name: str) -> dict[str, Any]:
    """Arguments that tie a widget to one of the draft's settings."""
    return mirror(f"{name}_{draft.token}", draft.settings[name], partial(draft.set, name))


def term_choice(draft: Draft, name: str, label: str, terms: Mapping[str, Term]) -> None:
    """A choice among the product's terms, with the chosen one explained beneath it."""
    st.selectbox(
        label,
        list(terms),
        format_func=lambda key: terms[key].title,
        help=explained(terms),
        **setting(draft, name),
    )
    text.aside(terms[draft.settings[name]].explanation)


def outcome(draft: Draft) -> None:
    found = draft.profiles
    text.heading("The outcome")
    st.selectbox(
        "Outcome column",
        list(found),
        index=None,
        required=True,
        placeholder="Choose a column",
        help="What was decided, or what happened, in each row.",
        **setting(draft, "label"),
    )
    if (label := draft.settings["label"]) is not None:
        _favourable(draft, found[label])
    st.radio(
        "The outcome is",
        list(OUTCOME_KINDS),
        format_func=OUTCOME_KINDS.__getitem__,
        horizontal=True,
        help="A **decision**, such as *approved*, can be recorded wrongly. An **event**, such as "
        "*defaulted*, can simply be unlikely, so it is called surprising and not mislabelled.",
        **setting(draft, "outcome_kind"),
    )


def groups(draft: Draft) -> None:
    settings, found = draft.settings, draft.profiles
    text.heading("The people")
    st.selectbox(
        "Protected attribute",
        [name for name in found if name != settings["label"]],
        index=None,
        placeholder="None",
        help="Optional. Its two groups are compared. The model does not see it unless you ask.",
        **setting(draft, "protected"),
    )
    if settings["protected"] is not None:
        _groups(draft, found[settings["protected"]])
    st.multiselect(
        "What a person cannot change",
        list(dict.fromkeys([*draft.features, *settings["immutable"]])),
        placeholder="Nothing is fixed",
        wrap=True,
        help="No counterfactual alters these columns. Finer rules are folded away below.",
        **setting(draft, "immutable"),
    )


def recourse(draft: Draft) -> None:
    has_groups = draft.settings["protected"] is not None
    objectives = {
        name: term for name, term in OBJECTIVES.items() if has_groups or name not in GAP_OBJECTIVES
    }
    text.heading("What to trace")
    term_choice(draft, "objective", "Objective", objectives)
    term_choice(draft, "method", "Counterfactual method", METHODS)


def in_words(draft: Draft) -> str:
    settings = draft.settings
    if settings["label"] is None or not settings["favourable"]:
        return "Say which column holds the outcome, and which value a person would hope for."
    values = " or ".join(settings["favourable"])
    goal = f"“{settings['label']}: {values}”"
    between = f"between the groups of “{settings['protected']}”"
    asked = {
        "mean-recourse": f"the cost of reaching {goal}",
        "mean-gap": f"the gap {between} in the mean cost of reaching {goal}",
        "worst-gap": f"the gap {between} in the highest cost of reaching {goal}",
        "feature-importance": f"the columns that the model relies on for {goal}",
    }[settings["objective"]]
    return f"Which of the {len(draft.table.cells):,} rows drive {asked}?"


def what_recourse_is() -> str:
    return f"{CONCEPTS['recourse'].title}: {CONCEPTS['recourse'].explanation}"


def _values(profile: ColumnProfile, chosen: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*(value for value, _ in profile.commonest), *chosen]))


def _favourable(draft: Draft, profile: ColumnProfile) -> None:
    chosen, key = draft.settings["favourable"], f"{draft.token}_{profile.name}"
    if profile.kind in NUMERIC_KINDS and profile.distinct > 2:
        threshold = _THRESHOLD.fullmatch(chosen[0]) if chosen else None
        by_value = bool(chosen) or profile.distinct <= FEW_VALUES
        default = threshold[1] if threshold else BY_VALUE if by_value else ">="
        test = st.selectbox(
            "Favourable when the number",
            list(TESTS),
            format_func=TESTS.__getitem__,
            help="Choose values, or a threshold.",
            **mirror(
                f"test_{key}",
                default if chosen else st.session_state.get(f"test_{key}", default),
                lambda test: _set_threshold(draft, test, threshold[2] if threshold else ""),
            ),
        )
        if test != BY_VALUE:
            st.text_input(
                "Threshold",
                help="Type the number as the file does.",
                **mirror(
                    f"threshold_{key}",
                    threshold[2] if threshold else "",
                    partial(_set_threshold, draft, test),
                ),
            )
            return
    st.multiselect(
        "Favourable value",
        _values(profile, chosen),
        accept_new_options=profile.distinct > len(profile.commonest),
        select_all=False,
        placeholder="Choose a value",
        help="What a person would hope for. Every other value counts as a rejection.",
        **setting(draft, "favourable"),
    )


def _set_threshold(draft: Draft, test: str, number: str) -> None:
    complete = test != BY_VALUE and number.strip()
    draft.set("favourable", [f"{test}{number.strip()}"] if complete else [])


def _groups(draft: Draft, profile: ColumnProfile) -> None:
    settings = draft.settings
    numeric = profile.kind in NUMERIC_KINDS
    if numeric and (profile.distinct > 2 or settings["cut"] is not None):
        st.number_input(
            "Split at",
            value=None,
            format="%g",
            placeholder="The median" if profile.distinct > FEW_VALUES else "Or choose groups below",
            help="The first group is at or below this number, and the second above it.",
            **setting(draft, "cut"),
        )
        if profile.distinct > FEW_VALUES and not settings["groups"]:
            return
    st.multiselect(
        "Groups to compare",
        _values(profile, settings["groups"]),
        max_selections=2,
        select_all=False,
        accept_new_options=profile.distinct > len(profile.commonest),
        placeholder="The largest against the rest",
        help="One value is set against the rest. With two, a gap is the first minus the second.",
        **setting(draft, "groups"),
    )
