"""What to trace, and the whole question in words."""

from whodunit_core.facade import (
    METHODS,
    OBJECTIVES,
    InputError,
    gap_causes,
    method_term,
    percent,
    understanding,
)
from whodunit_dashboard.draft import Draft
from whodunit_dashboard.parts import controls, write
from whodunit_dashboard.question_page import inputs

NEAR_EVEN = 0.1


def aim(draft: Draft) -> None:
    settings = draft.applied.settings
    objectives = {
        name: term
        for name, term in OBJECTIVES.items()
        if settings["protected"] or not term.gap or name == settings["objective"]
    }
    inputs.term_choice(draft, "objective", "Objective", objectives)


def method(draft: Draft) -> None:
    methods = {name: method_term(name) for name in (*METHODS, draft.settings["method"])}
    inputs.term_choice(draft, "method", "Counterfactual method", methods)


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


def suggest_acceptance_rate(draft: Draft) -> None:
    """A built-in model weighs both outcomes alike, so it may reject many who were approved."""
    try:
        config = draft.config()
        rate = gap_causes.as_setting(understanding.recorded_acceptance(draft.table, config))
    except InputError:
        return
    if config.acceptance_rate is not None:
        write.aside(f"The model is set to accept {percent(config.acceptance_rate)} of rows.")
    elif config.threshold is None and not config.has_own_model and abs(rate - 0.5) > NEAR_EVEN:
        controls.offer(
            f"The table accepts {percent(rate)} of its rows. Left alone, the model is likely to "
            f"reject {'more' if rate > 0.5 else 'fewer'} people than the table does.",
            "info",
            f"Accept {percent(rate)}, as the table does",
            on_click=draft.set,
            args=("acceptance_rate", rate),
            help="Sets the rate under *The model*, where you can also clear it.",
        )
