"""How a person may change each column: its direction, range and cost."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from whodunit_core.presentation.understanding import ColumnProfile
from whodunit_dashboard.draft import Draft
from whodunit_dashboard.parts import fields, text
from whodunit_dashboard.parts.controls import mirror
from whodunit_dashboard.settings import NO_RULE

DIRECTIONS = {"any": "Either way", "fixed": "Fixed", "up": "Up only", "down": "Down only"}


def editor(draft: Draft) -> None:
    features = [name for name in draft.features if name != draft.settings["protected"]]
    if not features:
        text.aside("No column is a feature yet.")
        return
    boxes = st.columns([3, 2, 2, 2, 2])
    name = boxes[0].selectbox(
        "Column", features, key=f"ruled_{draft.token}", help="All three methods keep these rules."
    )
    rules, profile = draft.rules, draft.profiles[name]
    rule = rules.get(name, NO_RULE)
    is_category = profile.kind == "category"

    def part(which: str) -> tuple[str, Any, Callable[[Any], None]]:
        def change(value: Any) -> None:
            draft.set_rule(name, which, NO_RULE[which] if value is None else value)

        return f"{which}_{draft.token}_{name}", rule[which], change

    boxes[1].selectbox(
        "May change",
        [*dict.fromkeys(["any", "fixed", rule["direction"]])] if is_category else [*DIRECTIONS],
        format_func=DIRECTIONS.__getitem__,
        help="Years at an address, for example, can only go up.",
        **mirror(*part("direction")),
    )
    fixed = rule["direction"] == "fixed"
    for box, end, label in ((boxes[2], "low", "Lowest"), (boxes[3], "high", "Highest")):
        with box:
            fields.number(
                label,
                *part(end),
                column=profile,
                placeholder="As observed",
                disabled=(is_category or fixed) and rule[end] is None,
                help="In the column's own units.",
            )
    with boxes[4]:
        fields.number(
            "Cost weight",
            *part("weight"),
            disabled=fixed and rule["weight"] == NO_RULE["weight"],
            help="At 2, changing this column counts twice as much as changing another.",
        )
    text.table(
        pd.DataFrame(
            [
                _rule_line(each, rules[name])
                for name, each in draft.profiles.items()
                if name in rules
            ],
            columns=["Column", "May change", "Lowest", "Highest", "Cost weight"],
        )
    )


def _rule_line(column: ColumnProfile, rule: dict[str, Any]) -> list[str]:
    ends = (fields.shown(rule[end], column.decimal_mark) for end in ("low", "high"))
    return [column.name, DIRECTIONS[rule["direction"]], *ends, fields.shown(rule["weight"])]
