"""Controls that show and change a draft's settings."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from whodunit_core.presentation.names import Term
from whodunit_core.presentation.understanding import (
    ColumnProfile,
    DecimalMark,
    as_typed,
    typed_number,
)
from whodunit_dashboard.draft import Draft
from whodunit_dashboard.parts import text
from whodunit_dashboard.parts.controls import explained, mirror
from whodunit_dashboard.settings import DEFAULTS, Mistyped

NO_COLUMN = ""
"""No column has a blank name."""


def setting(draft: Draft, name: str) -> dict[str, Any]:
    """Arguments that tie a widget to one of the draft's settings."""
    return mirror(f"{name}_{draft.token}", draft.settings[name], partial(draft.set, name))


def term_choice(draft: Draft, name: str, label: str, terms: Mapping[str, Term]) -> None:
    """A choice among the product's terms, with the chosen one explained beneath it.

    Help is Markdown, so it leaves out the user's own code, whose name may come from a file.
    """
    st.selectbox(
        label,
        list(terms),
        format_func=lambda key: terms[key].title,
        help=explained({key: term for key, term in terms.items() if ":" not in key}),
        **setting(draft, name),
    )
    text.aside(terms[draft.settings[name]].explanation)


def optional_column(draft: Draft, name: str, label: str, among: Sequence[str], help: str) -> None:
    """Having none is an option like the others, since Escape empties a box that may be empty."""
    chosen = draft.settings[name]
    st.selectbox(
        label,
        [NO_COLUMN, *among],
        format_func=lambda column: column or "(none)",
        help=help,
        **mirror(
            f"{name}_{draft.token}",
            chosen if chosen in among else NO_COLUMN,
            lambda column: draft.set(name, column or None),
        ),
    )


def several(draft: Draft, name: str, label: str, among: Sequence[str], **options: Any) -> None:
    """Entries of the setting that are not `among` the options are left as they are."""
    chosen = [each for each in draft.settings[name] if each in among]
    change = partial(draft.choose_among, name, among)
    st.multiselect(label, among, **options, **mirror(f"{name}_{draft.token}", chosen, change))


def values_of(profile: ColumnProfile, *chosen: str) -> list[str]:
    return list(dict.fromkeys([*(value for value, _ in profile.commonest), *chosen]))


def number(
    label: str,
    key: str,
    value: float | Mistyped | None,
    change: Callable[[Any], None],
    *,
    column: ColumnProfile | None = None,
    **options: Any,
) -> None:
    """A box for a number, typed as `column`'s are. It then shows the number that was understood.

    A browser's own number box drops a decimal comma, and so makes 35005 of `3500,5`.
    """
    mark = column.decimal_mark if column else None

    def read(typed: str) -> None:
        understood = typed_number(typed, mark)
        if understood is None and typed.strip():
            change(Mistyped(typed, f"{label} for “{column.name}”" if column else label))
        else:
            change(understood)

    st.text_input(label, **options, **mirror(key, shown(value, mark), read))


def shown(value: float | Mistyped | None, mark: DecimalMark | None = None) -> str:
    if isinstance(value, Mistyped):
        return value.text
    return "" if value is None else as_typed(value, mark)


def number_setting(draft: Draft, name: str, label: str, **options: Any) -> None:
    """An emptied box goes back to the default."""
    number(
        label,
        f"{name}_{draft.token}",
        draft.settings[name],
        lambda value: draft.set(name, DEFAULTS[name] if value is None else value),
        **options,
    )
