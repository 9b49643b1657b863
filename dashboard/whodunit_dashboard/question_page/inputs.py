"""Controls that show and change a draft's settings."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from whodunit_core.facade import ColumnProfile, DecimalMark, Term, understanding
from whodunit_dashboard.draft import Draft
from whodunit_dashboard.draft_settings import DEFAULTS, Mistyped
from whodunit_dashboard.parts import write
from whodunit_dashboard.parts.controls import explained, mirror

NO_COLUMN = ""
"""No column has a blank name."""


def setting(draft: Draft, name: str) -> dict[str, Any]:
    """Arguments that tie a widget to one of the draft's settings."""
    return mirror(f"{name}_{draft.token}", draft.settings[name], partial(draft.set, name))


def optional(draft: Draft, name: str, shown: Any, unset: Any) -> dict[str, Any]:
    """As `setting`, for one that may be None. The widget's option `unset` stands for that."""
    key = f"{name}_{draft.token}"
    return mirror(key, shown or unset, lambda new: draft.set(name, None if new == unset else new))


def term_choice(draft: Draft, name: str, label: str, terms: Mapping[str, Term]) -> None:
    """A choice among the product's terms, with the chosen one explained beneath it.

    Help is Markdown, so it leaves out the user's own model, whose name may come from a file.
    """
    st.selectbox(
        label,
        list(terms),
        format_func=lambda key: terms[key].title,
        help=explained({key: term for key, term in terms.items() if not {":", "."} & set(key)}),
        **setting(draft, name),
    )
    write.aside(terms[draft.settings[name]].explanation)


def optional_column(draft: Draft, name: str, label: str, among: Sequence[str], help: str) -> None:
    """Having none is an option like the others, since Escape empties a box that may be empty."""
    chosen = draft.settings[name]
    st.selectbox(
        label,
        [NO_COLUMN, *among],
        format_func=lambda column: column or "(none)",
        help=help,
        **optional(draft, name, chosen if chosen in among else None, NO_COLUMN),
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
        understood = understanding.typed_number(typed, mark)
        if understood is None and typed.strip():
            change(Mistyped(typed, f"{label} for “{column.name}”" if column else label))
        else:
            change(understood)

    st.text_input(label, **options, **mirror(key, shown(value, mark), read))


def limit(
    label: str,
    key: str,
    value: float | str | Mistyped | None,
    change: Callable[[Any], None],
    *,
    column: ColumnProfile,
    **options: Any,
) -> None:
    """As `number`, but a percent sign makes it a share."""

    def read(typed: str) -> None:
        size = understanding.typed_number(typed, column.decimal_mark)
        if size is None:
            change(Mistyped(typed, f"{label} for “{column.name}”") if typed.strip() else None)
        else:
            change(f"{shown(size)}%" if "%" in typed else size)

    st.text_input(label, **options, **mirror(key, shown(value, column.decimal_mark), read))


def shown(value: float | str | Mistyped | None, mark: DecimalMark | None = None) -> str:
    if isinstance(value, str):
        return value.replace(".", mark or ".")
    if isinstance(value, Mistyped):
        return value.text
    return "" if value is None else understanding.as_typed(value, mark)


def number_setting(draft: Draft, name: str, label: str, **options: Any) -> None:
    """An emptied box goes back to the default."""
    number(
        label,
        f"{name}_{draft.token}",
        draft.settings[name],
        lambda value: draft.set(name, DEFAULTS[name] if value is None else value),
        **options,
    )


def numbers(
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
