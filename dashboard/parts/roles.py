"""The parts of the question beside the outcome: the people, and what to trace."""

import streamlit as st

from dashboard.draft import Draft
from dashboard.parts import fields, text
from dashboard.parts.controls import mirror
from dashboard.parts.fields import setting
from whodunit_core.presentation.audited import method_term
from whodunit_core.presentation.names import CONCEPTS, METHODS, OBJECTIVES
from whodunit_core.presentation.understanding import FEW_VALUES, NUMERIC_KINDS, ColumnProfile


def groups(draft: Draft) -> None:
    applied, found = draft.applied, draft.profiles
    protected = applied.settings["protected"]
    text.heading("The people")
    fields.optional_column(
        draft,
        "protected",
        "Protected attribute",
        [name for name in found if name != draft.settings["label"]],
        "Optional. Its two groups are compared. The model does not see it unless you ask.",
    )
    if protected is not None:
        _groups(draft, found[protected])
    fixed = applied.settings["immutable"]

    def choose(chosen: list[str]) -> None:
        for name in set(chosen).symmetric_difference(fixed):
            draft.fix(name, name in chosen)

    st.multiselect(
        "What a person cannot change",
        [name for name in applied.features if name != protected],
        placeholder="Nothing is fixed",
        wrap=True,
        help="No plan alters these columns. Sex, race, age, marital status and the like start "
        "here. Finer rules are folded away below.",
        **mirror(f"immutable_{draft.token}", fixed, choose),
    )


def recourse(draft: Draft) -> None:
    settings = draft.applied.settings
    objectives = {
        name: term
        for name, term in OBJECTIVES.items()
        if settings["protected"] or not term.gap or name == settings["objective"]
    }
    text.heading("What to trace")
    fields.term_choice(draft, "objective", "Objective", objectives)
    methods = {name: method_term(name) for name in (*METHODS, settings["method"])}
    fields.term_choice(draft, "method", "Counterfactual method", methods)


def in_words(draft: Draft) -> str:
    settings = draft.applied.settings
    if settings["label"] is None or not settings["favourable"]:
        return "Say which column holds the outcome, and which value a person would hope for."
    values = " or ".join(settings["favourable"])
    goal = f"“{settings['label']}: {values}”"
    between = "between groups"
    if settings["protected"]:
        between = f"between the groups of “{settings['protected']}”"
    asked = OBJECTIVES[settings["objective"]].aim.format(goal=goal, between=between)
    return f"Which of the {len(draft.table.cells):,} rows drive {asked}?"


def what_recourse_is() -> str:
    return f"{CONCEPTS['recourse'].title}: {CONCEPTS['recourse'].explanation}"


def _groups(draft: Draft, profile: ColumnProfile) -> None:
    settings = draft.settings
    numeric = profile.kind in NUMERIC_KINDS
    if numeric and (profile.distinct > 2 or settings["cut"] is not None):
        fields.number_setting(
            draft,
            "cut",
            "Split at",
            column=profile,
            placeholder="The median" if profile.distinct > FEW_VALUES else "Or choose groups below",
            help="The first group is at or below this number, and the second above it.",
        )
        if profile.distinct > FEW_VALUES and not settings["groups"]:
            return
    st.multiselect(
        "Groups to compare",
        fields.values_of(profile, *settings["groups"]),
        max_selections=2,
        select_all=False,
        accept_new_options=profile.distinct > len(profile.commonest),
        placeholder="The largest against the rest",
        help="One value is set against the rest. With two, a gap is the first minus the second.",
        **setting(draft, "groups"),
    )
