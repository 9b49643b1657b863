"""The protected attribute, its groups, and what a person cannot change."""

from collections.abc import Sequence

import streamlit as st

from whodunit_core.facade import FEW_VALUES, NUMERIC_KINDS, ColumnProfile, InputError, understanding
from whodunit_dashboard.draft import Draft
from whodunit_dashboard.parts import write
from whodunit_dashboard.parts.controls import mirror
from whodunit_dashboard.question_page import inputs
from whodunit_dashboard.question_page.inputs import numbers

LARGEST = ""


def card(draft: Draft) -> None:
    inputs.optional_column(
        draft,
        "protected",
        "Protected attribute",
        draft.attributes,
        "Optional. Such as sex, race or age.",
    )
    guessed = "A guess from its name. " * draft.is_guess("protected")
    write.aside(f"{guessed}Its groups are compared. The model does not see it unless you ask.")


def fixed_columns(draft: Draft) -> None:
    applied = draft.applied
    protected, fixed = applied.settings["protected"], applied.settings["immutable"]

    def choose(chosen: list[str]) -> None:
        for name in set(chosen).symmetric_difference(fixed):
            draft.fix(name, name in chosen)

    st.multiselect(
        "What a person cannot change",
        [name for name in applied.used if name != protected],
        placeholder="Nothing is fixed",
        wrap=True,
        help="No plan alters these columns. Sex, race, age, marital status and the like start "
        "here.",
        **mirror(f"immutable_{draft.token}", fixed, choose),
    )


def groups(draft: Draft) -> None:
    settings = draft.applied.settings
    profile = draft.nameable[settings["protected"]]
    if profile.kind in NUMERIC_KINDS and (profile.distinct > 2 or settings["cut"] is not None):
        _bands(draft, profile)
    others = [name for name in draft.attributes if name not in (settings["person"], profile.name)]
    inputs.several(
        draft,
        "also_protected",
        "Also protected",
        others,
        placeholder="Nothing else",
        select_all=False,
        help="Each gets its own verdicts, and is kept from the model. Only the gap in the first "
        "attribute is traced to rows.",
    )
    inputs.several(
        draft,
        "crossed_with",
        "Cross with",
        others,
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
        **inputs.optional(draft, "reference", reference, LARGEST),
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
        **inputs.setting(draft, "groups"),
    )


def _bands(draft: Draft, profile: ColumnProfile) -> None:
    many = profile.distinct > FEW_VALUES
    numbers(
        draft,
        "bands",
        "Edges between bands",
        lambda typed: understanding.typed_number(typed, profile.decimal_mark),
        lambda edge: inputs.shown(edge, profile.decimal_mark),
        placeholder="The quartiles" if many else "None: each value is a group",
        help="Numbers with a semicolon between them, such as 25; 45; 65. An edge belongs to the "
        "band below it.",
    )
    inputs.number_setting(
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


def _group_names(draft: Draft, profile: ColumnProfile) -> Sequence[str]:
    """As the audit will name them, or the column's own values while the question is incomplete."""
    try:
        return understanding.group_choices(draft.table, draft.config())
    except InputError:
        return inputs.values_of(profile)
