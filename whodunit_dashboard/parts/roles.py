"""The parts of the question beside the outcome: the people, and what to trace."""

import streamlit as st

from whodunit_core.presentation.audited import method_term, model_term
from whodunit_core.presentation.names import CONCEPTS, METHODS, MODELS, OBJECTIVES
from whodunit_dashboard.draft import Draft
from whodunit_dashboard.parts import fields, group_controls, text
from whodunit_dashboard.parts.controls import mirror


def groups(draft: Draft) -> None:
    applied, found = draft.applied, draft.profiles
    protected = applied.settings["protected"]
    text.heading("The people")
    fields.optional_column(
        draft,
        "protected",
        "Protected attribute",
        [name for name in found if name != draft.settings["label"]],
        "Optional. Its groups are compared. The model does not see it unless you ask.",
    )
    if protected is not None:
        group_controls.controls(draft, found[protected])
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
    models = filter(None, (draft.served.name, *MODELS, settings["model"]))
    fields.term_choice(draft, "model", "Model", {name: model_term(name) for name in models})
    fields.term_choice(draft, "objective", "Objective", objectives)
    methods = {name: method_term(name) for name in (*METHODS, settings["method"])}
    fields.term_choice(draft, "method", "Counterfactual method", methods)
    group_controls.suggest_acceptance_rate(draft)


def in_words(draft: Draft) -> str:
    settings = draft.applied.settings
    if settings["label"] is None or not settings["favourable"]:
        return "Say which column holds the outcome, and which value a person would hope for."
    values = " or ".join(settings["favourable"])
    goal = f"“{settings['label']}: {values}”"
    between = "between groups"
    if settings["protected"]:
        between = f"between the groups of “{settings['protected']}”"
        if len(settings["groups"]) == 2:
            between = "between “{}” and “{}”".format(*settings["groups"])
    asked = OBJECTIVES[settings["objective"]].aim.format(goal=goal, between=between)
    return f"Which of the {len(draft.table.cells):,} rows drive {asked}?"


def what_recourse_is() -> str:
    return f"{CONCEPTS['recourse'].title}: {CONCEPTS['recourse'].explanation}"
