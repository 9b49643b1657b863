"""How the protected attribute is divided into groups, and which of them are compared."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from whodunit_core import InputError
from whodunit_core.presentation.fairness.causes import as_setting
from whodunit_core.presentation.formatting import percent
from whodunit_core.presentation.understanding import (
    FEW_VALUES,
    NUMERIC_KINDS,
    ColumnProfile,
    group_choices,
    recorded_acceptance,
    typed_number,
)
from whodunit_dashboard.draft import Draft
from whodunit_dashboard.parts import fields, text
from whodunit_dashboard.parts.controls import mirror
from whodunit_dashboard.settings import Mistyped

LARGEST = ""
NEAR_EVEN = 0.1


def controls(draft: Draft, profile: ColumnProfile) -> None:
    settings = draft.applied.settings
    if profile.kind in NUMERIC_KINDS and (profile.distinct > 2 or settings["cut"] is not None):
        _bands(draft, profile)
    taken = (settings["label"], settings["person"], profile.name)
    fields.several(
        draft,
        "crossed_with",
        "Cross with",
        [name for name in draft.profiles if name not in taken],
        placeholder="Nothing",
        select_all=False,
        help="Divides each group again, as in race by sex. The model does not see these either.",
    )
    names = _group_names(draft, profile)
    reference = settings["reference"] or LARGEST
    st.selectbox(
        "Reference group",
        list(dict.fromkeys([LARGEST, *names, reference])),
        format_func=lambda name: name or "The largest",
        help="Every other group is compared with it.",
        **mirror(
            f"reference_{draft.token}", reference, lambda name: draft.set("reference", name or None)
        ),
    )
    st.multiselect(
        "Groups whose gap is traced",
        list(dict.fromkeys([*names, *settings["groups"]])),
        max_selections=2,
        select_all=False,
        accept_new_options=profile.distinct > len(profile.commonest),
        placeholder="The two halves"
        if _is_halved(draft, profile)
        else "Reference against the rest",
        help="One group is set against the rest. With two, a gap is the first minus the second.",
        **fields.setting(draft, "groups"),
    )


def remedies(draft: Draft) -> None:
    text.aside("Where recourse is dearer for a group, the audit refits a few remedies. Add yours.")
    fields.several(
        draft, "try_without", "Try leaving out", draft.features, placeholder="No further column"
    )
    _numbers(
        draft,
        "try_acceptance_rates",
        "Try accepting, in percent",
        lambda typed: typed_number(typed.removesuffix("%"), None),
        lambda rate: fields.shown(round(100 * rate, 8)),
        scale=0.01,
        placeholder="For example 60; 75",
    )


def suggest_acceptance_rate(draft: Draft) -> None:
    """A built-in model weighs both outcomes alike, so it may reject many who were approved."""
    try:
        config = draft.config()
        rate = as_setting(recorded_acceptance(draft.table, config))
    except InputError:
        return
    if config.acceptance_rate is not None:
        text.aside(f"The model is set to accept {percent(config.acceptance_rate)} of rows.")
    elif config.threshold is None and not config.has_own_model and abs(rate - 0.5) > NEAR_EVEN:
        text.aside(
            f"The table accepts {percent(rate)} of its rows. Left alone, the model is likely to "
            f"reject {'more' if rate > 0.5 else 'fewer'} people than the table does."
        )
        st.button(
            f"Accept {percent(rate)}, as the table does",
            on_click=draft.set,
            args=("acceptance_rate", rate),
            help="Sets the rate under *Acceptance and cost*, where you can also clear it.",
        )


def _bands(draft: Draft, profile: ColumnProfile) -> None:
    many = profile.distinct > FEW_VALUES
    _numbers(
        draft,
        "bands",
        "Edges between bands",
        lambda typed: typed_number(typed, profile.decimal_mark),
        lambda edge: fields.shown(edge, profile.decimal_mark),
        placeholder="The quartiles" if many else "None: each value is a group",
        help="Numbers with a semicolon between them, such as 25; 45; 65. An edge belongs to the "
        "band below it.",
    )
    fields.number_setting(
        draft,
        "cut",
        "Split at",
        column=profile,
        placeholder="The median" if _is_halved(draft, profile) else "Or choose groups below",
        help="For the gap that is traced: the first side is at or below this number.",
    )


def _is_halved(draft: Draft, profile: ColumnProfile) -> bool:
    many = profile.kind in NUMERIC_KINDS and profile.distinct > FEW_VALUES
    return draft.settings["cut"] is not None or (many and not draft.settings["bands"])


def _numbers(
    draft: Draft,
    name: str,
    label: str,
    read: Callable[[str], float | None],
    show: Callable[[float], str],
    scale: float = 1.0,
    **options: Any,
) -> None:
    """A box for several numbers. A bare comma may be a decimal mark, so it parts none."""

    def change(typed: str) -> None:
        numbers = [read(each) for each in typed.replace(", ", " ").replace(";", " ").split()]
        known = [round(scale * each, 10) for each in numbers if each is not None]
        draft.set(name, known if len(known) == len(numbers) else Mistyped(typed, label))

    value = draft.settings[name]
    shown = value.text if isinstance(value, Mistyped) else "; ".join(map(show, value))
    st.text_input(label, **options, **mirror(f"{name}_{draft.token}", shown, change))


def _group_names(draft: Draft, profile: ColumnProfile) -> Sequence[str]:
    """As the audit will name them, or the column's own values while the question is incomplete."""
    try:
        return group_choices(draft.table, draft.config())
    except InputError:
        return fields.values_of(profile)
