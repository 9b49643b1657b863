"""The settings that most audits leave alone, folded away."""

from functools import partial

import pandas as pd
import streamlit as st

from dashboard.draft import NO_RULE, Draft
from dashboard.parts import text
from dashboard.parts.controls import explained, mirror
from dashboard.parts.roles import setting, term_choice
from whodunit_core.config import EFFORTS
from whodunit_core.presentation.names import COSTS, ESTIMATORS, MODELS

DIRECTIONS = {"any": "Either way", "fixed": "Fixed", "up": "Up only", "down": "Down only"}
SCORINGS = {"auto": "Automatic", "exact": "Exact", "first-order": "First-order"}


def folded(draft: Draft) -> None:
    sections = {
        "Rules for each column: direction, range and cost": _rules,
        "Columns and evidence": _columns,
        "Model and cost": _model,
        "Estimator and checks": _estimator,
    }
    for title, section in sections.items():
        with st.expander(title, key=f"fold{section.__name__}"):
            section(draft)


def _rules(draft: Draft) -> None:
    features = [name for name in draft.features if name != draft.settings["protected"]]
    if not features:
        text.aside("No column is a feature yet.")
        return
    boxes = st.columns([3, 2, 2, 2, 2])
    name = boxes[0].selectbox(
        "Column", features, key=f"ruled_{draft.token}", help="All three methods keep these rules."
    )
    rule, is_category = draft.rule(name), draft.profiles[name].kind == "category"

    def part(which: str) -> dict:
        return mirror(
            f"{which}_{draft.token}_{name}", rule[which], partial(draft.set_rule, name, which)
        )

    boxes[1].selectbox(
        "May change",
        ["any", "fixed"] if is_category else list(DIRECTIONS),
        format_func=DIRECTIONS.__getitem__,
        help="Years at an address, for example, can only go up.",
        **part("direction"),
    )
    fixed = rule["direction"] == "fixed"
    for box, end, label in ((boxes[2], "low", "Lowest"), (boxes[3], "high", "Highest")):
        box.number_input(
            label,
            value=None,
            format="%g",
            placeholder="As observed",
            disabled=is_category or fixed,
            help="In the column's own units.",
            **part(end),
        )
    boxes[4].number_input(
        "Cost weight",
        step=0.5,
        format="%g",
        disabled=fixed,
        help="At 2, changing this column counts twice as much as changing another.",
        **part("weight"),
    )
    rules = {name: draft.rule(name) for name in features if draft.rule(name) != NO_RULE}
    if rules:
        listed = pd.DataFrame(
            [name, DIRECTIONS[rule["direction"]], rule["low"], rule["high"], rule["weight"]]
            for name, rule in rules.items()
        ).set_axis(["Column", "May change", "Lowest", "Highest", "Cost weight"], axis=1)
        st.dataframe(listed, hide_index=True, placeholder="")


def _columns(draft: Draft) -> None:
    settings, names = draft.settings, list(draft.table.cells)
    left, right = st.columns(2)
    left.multiselect(
        "Columns to leave out",
        names,
        placeholder="None",
        help="The model does not see them. They are still exported.",
        **setting(draft, "ignore"),
    )
    right.selectbox(
        "Person or account column",
        [name for name in names if name not in (settings["label"], settings["protected"])],
        index=None,
        placeholder="None",
        help="Keeps a repeat customer's rows in one fold, and out of the evidence for poison.",
        **setting(draft, "person"),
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


def _model(draft: Draft) -> None:
    left, right = st.columns(2)
    with left:
        term_choice(draft, "model", "Model", MODELS)
        rate = draft.settings["acceptance_rate"]
        st.number_input(
            "Acceptance rate, in percent",
            value=None,
            step=1.0,
            format="%g",
            placeholder="The model's own",
            help="Moves the model's threshold until it accepts as many people as you do.",
            **mirror(
                f"acceptance_rate_{draft.token}",
                None if rate is None else round(100 * rate, 6),
                lambda given: draft.set("acceptance_rate", None if given is None else given / 100),
            ),
            min_value=0.1,
            max_value=99.9,
        )
    with right:
        term_choice(draft, "cost", "Cost of a change", COSTS)
        st.toggle(
            "Treat whole numbers as continuous",
            help="A counterfactual may then ask for 3.4 where the column holds only 3 or 4.",
            **setting(draft, "continuous"),
        )


def _estimator(draft: Draft) -> None:
    settings = draft.settings
    only_gradient = settings["objective"] == "feature-importance"
    default = "gradient-shapley" if only_gradient else "influence"
    first, second, third = st.columns(3)
    first.selectbox(
        "Estimator",
        [default] if only_gradient else list(ESTIMATORS),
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
        "estimate. Automatic uses that on large tables.",
        **setting(draft, "scoring"),
    )
    second.number_input(
        "Orderings (N)",
        2,
        100_000,
        value=None,
        placeholder=f"Up to {EFFORTS[settings['effort']].orderings}",
        help="The most random orders of the rows that a Monte-Carlo estimator may try.",
        **setting(draft, "orderings"),
    )
    second.number_input(
        "Passes (K)",
        1,
        100,
        help="Passes over the rows in each ordering.",
        **setting(draft, "passes"),
    )
    third.number_input(
        "Folds",
        3,
        10,
        help="Each fold ranks its own training rows, and is checked on the rows it held out.",
        **setting(draft, "folds"),
    )
    third.number_input(
        "Seed", 0, 2**32 - 1, help="The same seed gives the same result.", **setting(draft, "seed")
    )
    first.number_input(
        "Suggest the top rows by influence as flags",
        0,
        1_000_000_000,
        value=None,
        placeholder="No: flag by suspicion",
        help="Give a number of rows. Influence does not say that a row is wrong.",
        **setting(draft, "flag_top"),
    )
    st.toggle(
        "Check the ranking by refitting",
        help="Off gives the scores sooner, with no removal charts and no measure of trust.",
        **setting(draft, "verify"),
    )
