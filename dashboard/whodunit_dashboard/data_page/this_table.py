"""How a table and each of its columns were read, with the user's corrections."""

from contextlib import suppress
from functools import partial

import pandas as pd
import streamlit as st

from whodunit_core.facade import (
    NUMERIC_KINDS,
    ColumnProfile,
    InputError,
    column_numbers,
    counted,
    understanding,
)
from whodunit_dashboard import session
from whodunit_dashboard.data_page import inferences
from whodunit_dashboard.draft import Draft
from whodunit_dashboard.parts import profiles, write
from whodunit_dashboard.parts.controls import mirror, titled

PREVIEW_ROWS = 50
BARS = 8
LEFT_OUT = "Left out"
KINDS = {
    "number": "Number",
    "integer": "Whole number",
    "category": "Category",
    "date": "Date",
    "id": "Identifier",
    "text": "Free text",
}
MARKS = {".": "Point: 1,234.5", ",": "Comma: 1.234,5"}
AS_DETECTED = "detected"


def view(draft: Draft) -> None:
    table, found = draft.table, draft.profiles
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap="xsmall"):
            write.finding(
                f"{table.name} has {counted(len(table.cells), 'row')} and "
                f"{counted(len(found), 'column')}. The model will use {len(draft.features):,}."
            )
            write.aside("Check what was inferred below. Exports keep every column.")
        if st.button("Next: the question", type="primary", icon=":material/arrow_forward:"):
            session.go(session.QUESTION)
    _sources(draft)
    inferences.listed(draft)
    left, right = st.columns([5, 3])
    with left:
        _column_list(draft, found)
    with right, st.container(border=True):
        _column_editor(draft, found)
    write.heading(f"The first {counted(min(PREVIEW_ROWS, len(table.cells)), 'row')}, as typed")
    st.dataframe(table.cells.head(PREVIEW_ROWS).rename_axis("Row"), height=280)


def _sources(draft: Draft) -> None:
    is_guess = draft.settings["sources"] is None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.multiselect(
            f"Who or what decided each row? ({'A guess' if is_guess else 'Your choice'})",
            list(draft.nameable),
            select_all=False,
            placeholder="No source: choose a branch, officer, channel, batch or date",
            help="The audit looks among these for a source that decided differently from the rest.",
            **mirror(f"sources_{draft.token}", draft.sources, partial(draft.set, "sources")),
        )
        st.button("Guess again", on_click=draft.set, args=("sources", None), disabled=is_guess)


def _role(draft: Draft, profile: ColumnProfile, features: set[str]) -> str:
    name = profile.name
    roles = {"label": "Outcome", "protected": "Protected", "person": "Person"}
    for setting, role in roles.items():
        if draft.settings[setting] == name:
            return role
    attributes = (draft.settings["protected"], *draft.settings["also_protected"])
    if any(name in draft.sets.get(each, [each]) for each in attributes):
        return roles["protected"]
    if profile.is_weight and name not in features:
        return "Weight"
    return "Feature" if name in features else LEFT_OUT


def _column_list(draft: Draft, found: dict[str, ColumnProfile]) -> None:
    features, names, key = set(draft.features), list(found), f"columns_{draft.token}"
    frame = pd.DataFrame(
        {
            "Column": each.name,
            "Read as": KINDS[each.kind],
            "Role": _role(draft, each, features),
            "Values": each.distinct,
            "Missing": each.missing,
        }
        for each in found.values()
    )

    def pick() -> None:
        for position, _ in st.session_state[key]["selection"]["cells"]:
            st.session_state[f"column_{draft.token}"] = names[position]

    st.dataframe(
        frame,
        key=key,
        hide_index=True,
        height=min(38 + 35 * len(frame), 458),
        column_config={
            name: st.column_config.NumberColumn(format="%,d") for name in ("Values", "Missing")
        },
        on_select=pick,
        selection_mode="single-cell",
    )


def _column_editor(draft: Draft, found: dict[str, ColumnProfile]) -> None:
    name = st.selectbox(
        "Check or correct a column",
        list(found),
        key=f"column_{draft.token}",
        help="Choose it here, or click it in the list.",
    )
    profile, settings, key = found[name], draft.settings, f"{draft.token}_{name}"
    if profile.kind in NUMERIC_KINDS:
        numbers = column_numbers(draft.table, name, settings["decimal_marks"].get(name))
        st.altair_chart(profiles.number_chart(profiles.histogram(numbers)))
    elif profile.commonest:
        st.altair_chart(profiles.category_chart(profile.commonest[:BARS]))
    if profile.note:
        write.aside(profile.note)
    with st.container(horizontal=True):
        _correction(
            draft,
            "kinds",
            name,
            "Read as",
            KINDS,
            "Make codes such as 1, 2, 3 a category. Identifiers, dates and free text are not "
            "features.",
        )
        # A wrong mark can leave the column without numbers, and must still be mendable.
        if profile.decimal_mark or name in settings["decimal_marks"]:
            _correction(
                draft,
                "decimal_marks",
                name,
                "Decimal mark",
                MARKS,
                "Decides whether 1,200 is twelve hundred or one and a fifth.",
            )
    if profile.kind in NUMERIC_KINDS:
        _codes(draft, profile)
    st.toggle(
        "Leave out of the model",
        help="The column is still exported, and can still describe a group of rows.",
        disabled=not profile.can_be_feature or name == settings["label"],
        **mirror(
            f"ignore_{key}", name in settings["ignore"], partial(draft.include, "ignore", name)
        ),
    )


def _codes(draft: Draft, profile: ColumnProfile) -> None:
    name, mark = profile.name, profile.decimal_mark
    codes = draft.settings["codes"].get(name)
    if codes is None:
        with suppress(InputError):  # The list of inferences shows it.
            codes = next((c.states for c in draft.inferred().codes if c.column == name), None)

    def choose(typed: list[str]) -> None:
        numbers = {text: understanding.typed_number(text, mark) for text in typed}
        st.session_state.not_codes = [text for text, number in numbers.items() if number is None]
        draft.correct("codes", name, tuple(n for n in numbers.values() if n is not None))

    chosen = [understanding.as_typed(code, mark) for code in codes or ()]
    common = [understanding.as_typed(float(value), mark) for value, _ in profile.commonest]
    st.multiselect(
        "Codes",
        list(dict.fromkeys([*chosen, *common])),
        accept_new_options=True,
        select_all=False,
        placeholder="None",
        wrap=True,
        help="Numbers that stand for a state and not an amount, such as −9 for *no file*.",
        **mirror(f"codes_{draft.token}_{name}", chosen, choose),
    )
    for typed in st.session_state.pop("not_codes", ()):
        write.notice(f"“{typed}” is not a number, so it cannot be a code.", "error")


def _correction(
    draft: Draft, setting: str, column: str, label: str, choices: dict[str, str], help_text: str
) -> None:
    st.selectbox(
        label,
        **titled({AS_DETECTED: "As detected", **choices}),
        help=help_text,
        **mirror(
            f"{setting}_{draft.token}_{column}",
            draft.settings[setting].get(column, AS_DETECTED),
            lambda value: draft.correct(setting, column, None if value == AS_DETECTED else value),
        ),
    )
