"""The outcome: its column, and how each of its values is counted."""

import re
from collections.abc import Sequence
from functools import partial

import streamlit as st

from whodunit_core.facade import (
    FEW_VALUES,
    NUMERIC_KINDS,
    ColumnProfile,
    OutcomeValue,
    counted,
    understanding,
)
from whodunit_dashboard.draft import Draft
from whodunit_dashboard.draft_settings import Mistyped
from whodunit_dashboard.parts import write
from whodunit_dashboard.parts.controls import mirror, offer, titled
from whodunit_dashboard.question_page import inputs

OUTCOME_KINDS = {"decision": "A decision", "event": "An event"}
BY_VALUE = "="
TESTS = {
    BY_VALUE: "is one of",
    ">=": "is at least",
    ">": "is above",
    "<=": "is at most",
    "<": "is below",
}
SIDES = {"good": "Favourable", "bad": "Rejections", "ignored": "Left out"}
_THRESHOLD = re.compile(r"(>=|<=|>|<)(.*)")
_SOUNDS = {
    "open": ("is no decision", "Leave these rows out", "ignore_outcomes"),
    "good": ("is what a person would hope for", "Count as favourable", "favourable"),
}


def card(draft: Draft) -> None:
    found, label = draft.profiles, draft.applied.settings["label"]
    st.selectbox(
        "Outcome column",
        list(found),
        index=None,
        required=True,
        placeholder="Choose a column",
        help="What was decided, or what happened, in each row.",
        **mirror(f"label_{draft.token}", label, partial(draft.set, "label")),
    )
    if label is not None:
        _values(draft, found[label])
    if draft.is_guess("label"):
        write.aside("A guess from the table's words. Check it before you run.")


def kind(draft: Draft) -> None:
    st.radio(
        "The outcome is",
        **titled(OUTCOME_KINDS),
        horizontal=True,
        help="A **decision**, such as *approved*, can be recorded wrongly. An **event**, such as "
        "*defaulted*, can simply be unlikely, so it is called surprising and not mislabelled.",
        **inputs.setting(draft, "outcome_kind"),
    )


def sides(values: Sequence[OutcomeValue]) -> None:
    """What each value counts as."""
    listed = {
        title: ", ".join(_named(each) for each in values if each.side == side)
        for side, title in SIDES.items()
    }
    write.aside(" ".join(f"{title}: {named}." for title, named in listed.items() if named))


def _named(value: OutcomeValue) -> str:
    name = counted(value.others, "other value") if value.others else f"“{value.value}”"
    return f"{name} ({counted(value.rows, 'row')})"


def offer_to_recount(draft: Draft, doubted: OutcomeValue) -> None:
    counts = "favourable" if doubted.side == "good" else "a rejection"
    said = f"{doubted.value!r} counts as {counts}, but it sounds as if it"
    if doubted.sounds not in _SOUNDS:
        write.notice(f"{said} is not what a person would hope for.", "warning")
        return
    sense, label, setting = _SOUNDS[doubted.sounds]
    recount = partial(draft.include, setting, doubted.value, True)
    offer(f"{said} {sense}.", "warning", label, key=f"recount_{doubted.value}", on_click=recount)


def _values(draft: Draft, profile: ColumnProfile) -> None:
    def choose(name: str, label: str, placeholder: str, help: str) -> None:
        st.multiselect(
            label,
            inputs.values_of(profile, *draft.settings[name]),
            accept_new_options=profile.distinct > len(profile.commonest),
            select_all=False,
            placeholder=placeholder,
            wrap=True,
            help=help,
            **inputs.setting(draft, name),
        )

    many = profile.distinct > 2
    if not (many and profile.kind in NUMERIC_KINDS and _by_threshold(draft, profile)):
        hope = "What a person would hope for. Any value that is not chosen counts as a rejection."
        choose("favourable", "Favourable value", "Choose a value", hope)
    if many or draft.settings["ignore_outcomes"]:
        kept = "Such as *withdrawn*. Their rows are left out of the audit, and kept for export."
        choose("ignore_outcomes", "Values that are no decision", "None", kept)


def _by_threshold(draft: Draft, profile: ColumnProfile) -> bool:
    """Offer a threshold, and say whether the user wants one."""
    chosen, key = draft.settings["favourable"], f"{draft.token}_{profile.name}"
    threshold = _THRESHOLD.fullmatch(chosen[0]) if chosen else None
    by_value = bool(chosen) or profile.distinct <= FEW_VALUES
    default = threshold[1] if threshold else BY_VALUE if by_value else ">="
    bound: float | Mistyped | None = None
    if threshold and (bound := understanding.typed_number(threshold[2])) is None:
        bound = Mistyped(threshold[2], "Threshold")

    def choose(test: str, number: float | Mistyped | None) -> None:
        if test == BY_VALUE or number is None:
            draft.set("favourable", [])
        else:
            draft.set("favourable", [test + inputs.shown(number)])

    test = st.selectbox(
        "Favourable when the number",
        **titled(TESTS),
        help="Choose values, or a threshold.",
        **mirror(
            f"test_{key}",
            default if chosen else st.session_state.get(f"test_{key}", default),
            lambda test: choose(test, bound),
        ),
    )
    if test != BY_VALUE:
        inputs.number(
            "Threshold",
            f"threshold_{key}",
            bound,
            lambda number: choose(test, number),
            column=profile,
            help="Type the number as the file does.",
        )
    return test != BY_VALUE
