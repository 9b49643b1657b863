"""The settings that most audits leave alone, folded away."""

from typing import Any

import streamlit as st

from whodunit_core.presentation.names import COSTS, ESTIMATORS, OBJECTIVES
from whodunit_core.presentation.records import EFFORTS
from whodunit_dashboard.draft import Draft
from whodunit_dashboard.parts import fields, group_controls, rules
from whodunit_dashboard.parts.controls import explained, mirror
from whodunit_dashboard.parts.fields import setting, term_choice

SCORINGS = {"auto": "Automatic", "exact": "Exact", "first-order": "First-order"}


def folded(draft: Draft) -> None:
    sections = {
        "Rules for each column: direction, range and cost": rules.editor,
        "Columns and evidence": _columns,
        "Acceptance and cost": _acceptance,
        "Estimator and checks": _estimator,
    }
    if draft.applied.settings["protected"] is not None:
        sections["Remedies for a gap"] = group_controls.remedies
    for title, section in sections.items():
        with st.expander(title, key=f"fold{section.__name__}"):
            section(draft)


def _columns(draft: Draft) -> None:
    settings, names = draft.settings, list(draft.table.cells)
    left, right = st.columns(2)
    with left:
        fields.several(
            draft,
            "ignore",
            "Columns to leave out",
            [name for name in names if name != settings["label"]],
            placeholder="None",
            help="The model does not see them. They are still exported.",
        )
    with right:
        fields.optional_column(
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


def _acceptance(draft: Draft) -> None:
    left, right = st.columns(2)
    with left:
        rate = draft.settings["acceptance_rate"]
        fields.number(
            "Acceptance rate, in percent",
            f"acceptance_rate_{draft.token}",
            _scaled(rate, 100),
            lambda given: draft.set("acceptance_rate", _scaled(given, 0.01)),
            placeholder="The model's own",
            help="Moves the model's threshold until it accepts as many people as you do.",
        )
        fields.number_setting(
            draft,
            "threshold",
            "Or a threshold, from 0 to 1",
            placeholder="The model's own",
            help="A person is accepted when the favourable outcome is at least this likely.",
        )
    with right:
        term_choice(draft, "cost", "Cost of a change", COSTS)
        st.toggle(
            "Treat whole numbers as continuous",
            help="A counterfactual may then ask for 3.4 where the column holds only 3 or 4.",
            **setting(draft, "continuous"),
        )


def _scaled(given: Any, factor: float) -> Any:
    return round(given * factor, 10) if isinstance(given, float) else given


def _estimator(draft: Draft) -> None:
    settings = draft.applied.settings
    able = OBJECTIVES[settings["objective"]].estimators
    default = able[0]
    first, second, third = st.columns(3)
    first.selectbox(
        "Estimator",
        able,
        format_func=lambda name: ESTIMATORS[name].title,
        help=explained(ESTIMATORS),
        **mirror(
            f"estimator_{draft.token}",
            settings["estimator"] or default,
            lambda name: draft.set("estimator", None if name == default else name),
        ),
    )
    first.selectbox(
        "Scoring",
        list(SCORINGS),
        format_func=SCORINGS.__getitem__,
        help="Gradient Monte-Carlo can rescore every step exactly, or use a faster first-order "
        "estimate. Automatic is first-order at every size.",
        **setting(draft, "scoring"),
    )
    with first:
        fields.number_setting(
            draft,
            "flag_top",
            "Suggest the top rows by influence as flags",
            placeholder="No: flag by suspicion",
            help="Give a number of rows. Influence does not say that a row is wrong.",
        )
    with second:
        fields.number_setting(
            draft,
            "orderings",
            "Orderings (N)",
            placeholder=f"Up to {EFFORTS[settings['effort']].orderings}",
            help="The most random orders of the rows that a Monte-Carlo estimator may try.",
        )
        fields.number_setting(
            draft, "passes", "Passes (K)", help="Passes over the rows in each ordering."
        )
    with third:
        fields.number_setting(
            draft,
            "folds",
            "Folds",
            help="Each fold ranks its own training rows, and is checked on the rows it held out.",
        )
        fields.number_setting(draft, "seed", "Seed", help="The same seed gives the same result.")
    st.toggle(
        "Check the ranking by refitting",
        help="Off gives the scores sooner, with no removal charts and no measure of trust.",
        **setting(draft, "verify"),
    )
