"""One list of everything that was inferred about the table, each with its undo."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import partial

import streamlit as st

from whodunit_core.facade import (
    NUMERIC_KINDS,
    TRAITS,
    ColumnProfile,
    Inferred,
    InputError,
    counted,
    diagnostics,
    listing,
    understanding,
)
from whodunit_dashboard import session
from whodunit_dashboard.data_page import uploads
from whodunit_dashboard.draft import Draft
from whodunit_dashboard.draft_settings import DEFAULTS, ROLES, no_decision
from whodunit_dashboard.parts import write
from whodunit_dashboard.parts.controls import pager

ENTRIES_A_PAGE = 12
BUTTON_PIXELS = 190
_QUESTION = ("label", "favourable", "protected")


@dataclass(frozen=True)
class Entry:
    """`key` names the subject, so that a second click cannot land on the entry that moves up."""

    sentence: str
    key: str = ""
    undo: str = ""
    act: Callable[[], None] | None = None
    doubtful: bool = False
    page: str | None = None
    """Where the button leads, if the undo is on another page."""


def listed(draft: Draft) -> None:
    write.heading("What was inferred")
    with st.container(border=True, gap="small"):
        _file(draft)
        with st.spinner("Looking for codes and links"):
            entries = _entries(draft)
        lines = st.container(gap="xsmall")
        for entry in entries[pager(len(entries), ENTRIES_A_PAGE, f"inferred_{draft.token}")]:
            with lines:
                _line(entry)
        _new_link(draft)


def _line(entry: Entry) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        write.notice(entry.sentence, "warning" if entry.doubtful else "info")
        if not entry.undo:
            return
        key = f"{entry.undo}_{entry.key}"
        if st.button(entry.undo, key=key, on_click=entry.act, width=BUTTON_PIXELS) and entry.page:
            session.go(entry.page)


def _file(draft: Draft) -> None:
    table = draft.table
    write.say(table.reading)
    for notice in table.notices:
        write.notice(notice)
    if draft.upload is None:
        return

    def read_again(options: uploads.Options) -> None:
        try:
            session.use_draft(draft.read_again(**options))
        except InputError as error:
            st.session_state.unreadable = f"{error} The table is still read as it was."

    uploads.file_options(draft.token, asdict(table.options), read_again, table.opening)
    if message := st.session_state.pop("unreadable", None):
        write.notice(message, "error")


def _new_link(draft: Draft) -> None:
    """A form, so that the button takes what is typed. A link that is refused stays in the box."""
    key = f"link_{draft.token}"

    def add() -> None:
        try:
            draft.add_link(understanding.link_rule(st.session_state[key], draft.table))
        except InputError as error:
            st.session_state.bad_link = str(error)
        else:
            st.session_state[key] = ""

    with (
        st.form(f"new_{key}", border=False),
        st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"),
    ):
        st.text_input(
            "A link of your own, which every plan must keep",
            key=key,
            placeholder="ltv = loan / price",
            help="Write `c = a / b`, `c = (a > 2)`, `a <= b` or `one_of(a, b, c)`, "
            "with columns, numbers, `+ - * /` and brackets. It is parsed, and never run.",
        )
        st.form_submit_button("Add the link", on_click=add, width=BUTTON_PIXELS)
    if message := st.session_state.pop("bad_link", None):
        write.notice(message, "error")


def _entries(draft: Draft) -> list[Entry]:
    parts = (_about_roles, _about_rows, _about_columns, _about_values, _inherited, _corrections)
    return [entry for part in parts for entry in part(draft)]


def _about_roles(draft: Draft) -> Iterator[Entry]:
    label, favourable, protected = map(draft.applied.settings.get, _QUESTION)
    doubt = {role: " (a guess)" * draft.is_guess(role) for role in _QUESTION}
    said = [f"The outcome is {label!r}{doubt['label']}."] if label else []
    if label and draft.profiles[label].distinct < 2:
        yield Entry(no_decision(label), "outcome", "Change", doubtful=True, page=session.QUESTION)
        said = []
    elif label and favourable:
        said.append(f"Favourable: {listing([*map(repr, favourable)])}{doubt['favourable']}.")
    if protected:
        dummies = draft.sets.get(protected, ())
        spread = f", read from {counted(len(dummies), 'column')}" * bool(dummies)
        said.append(f"The protected attribute is {protected!r}{doubt['protected']}{spread}.")
    if said:
        yield Entry(" ".join(said), "roles", "Change", page=session.QUESTION)


def _about_rows(draft: Draft) -> Iterator[Entry]:
    for cause, rows in understanding.stray_rows(draft.table).items():
        first = f"{'' if len(rows) == 1 else 'the first is '}row {rows[0]:,}"
        yield Entry(
            f"{counted(len(rows), 'row')} left out as {cause} ({first}), but kept for export."
        )


def _about_columns(draft: Draft) -> Iterator[Entry]:
    settings = draft.applied.settings
    for name, profile in draft.profiles.items():
        if not profile.note or (name == settings["label"] and profile.distinct < 2):
            continue
        said, is_idle = f"{name!r}: {profile.note}", name not in map(settings.get, ROLES)
        if profile.ambiguous and name not in settings["decimal_marks"]:
            other = "," if profile.decimal_mark == "." else "."
            swap = partial(draft.correct, "decimal_marks", name, other)
            yield Entry(said, name, "Swap the decimal mark", swap, doubtful=True)
        elif is_idle and _is_set_apart(profile) and name not in settings["kinds"]:
            yield Entry(said, name, "Make it a feature", partial(_make_feature, draft, name))
        else:
            yield Entry(said, doubtful=profile.out_of_range)


def _is_set_apart(profile: ColumnProfile) -> bool:
    return profile.is_weight or profile.kind not in (*NUMERIC_KINDS, "category")


def _make_feature(draft: Draft, name: str) -> None:
    draft.correct("kinds", name, understanding.kind_as_feature(draft.table, draft.profiles[name]))


def _about_values(draft: Draft) -> Iterator[Entry]:
    try:
        inferred = draft.inferred()
    except InputError as error:
        yield Entry(str(error), doubtful=True)
        for rule in draft.settings["links"]:
            forget = partial(draft.include, "links", rule, False)
            yield Entry(f"The settings hold the link {rule}.", rule, "Remove this link", forget)
    else:
        yield from _codes(draft, inferred)
        for order in inferred.orders:
            said = str(diagnostics.ordered(order.column, order.levels, order.codes, False))
            drop = partial(draft.correct, "orders", order.column, ())
            yield Entry(said, order.column, "Drop this order", drop)
        yield from _links(draft, inferred)
    fixed = draft.applied.settings["immutable"]
    for each in draft.personal:
        if each.column in fixed:
            yield Entry(
                f"{each.column!r} is taken for a person's {TRAITS[each.trait]}, so no plan "
                "changes it.",
                each.column,
                "Let plans change it",
                partial(draft.fix, each.column, False),
            )


def _codes(draft: Draft, inferred: Inferred) -> Iterator[Entry]:
    for each in inferred.codes:
        choose = partial(draft.correct, "codes", each.column)
        if each.states:
            said = str(diagnostics.coded(each.column, each.states))
            yield Entry(said, each.column, "Read as amounts", partial(choose, ()))
        if each.likely:
            said = diagnostics.still_amounts(each.column, each.likely)
            yield Entry(said, each.column, "Read as a code", partial(choose, each.values), True)


def _links(draft: Draft, inferred: Inferred) -> Iterator[Entry]:
    said = {
        each.rule: str(diagnostics.linked(each.kind, each.columns, each.rule, each.exceptions))
        for each in inferred.links
    } | {rule: str(diagnostics.idle_link(rule)) for rule in inferred.idle_links}
    for rule, sentence in said.items():
        drop = partial(draft.include, "drop_links", rule, True)
        yield Entry(sentence, rule, "Drop this link", drop)


def _inherited(draft: Draft) -> Iterator[Entry]:
    """Settings of a saved audit for which the pages have no control."""
    if (edition := draft.settings["edition"]) != DEFAULTS["edition"]:
        lacks = "codes or links" if edition == 1 else "orders"
        said = f"The table is read by release {edition}'s rules, as its audit was: with no {lacks}."
        renew = partial(draft.set, "edition", DEFAULTS["edition"])
        yield Entry(said, "edition", "Read it afresh", renew)
    if named := draft.settings["features"]:
        said = f"The audit named its {counted(len(named), 'feature')}, so no other column is used."
        yield Entry(said, "features", "Use every column", partial(draft.set, "features", ()))


def _corrections(draft: Draft) -> Iterator[Entry]:
    """What the user overruled, so that each undo can itself be undone."""
    settings = draft.applied.settings
    whole = {name: held for name, held in draft.sets.items() if {*held} <= {*settings["ignore"]}}
    folded = {dummy: name for name, held in whole.items() for dummy in held}
    for name in dict.fromkeys(folded.get(name, name) for name in settings["ignore"]):
        back = partial(draft.choose_among, "ignore", whole.get(name, [name]), [])
        yield Entry(f"You left {name!r} out of the model.", f"ignore_{name}", "Restore", back)
    for name, kind in settings["kinds"].items():
        back = partial(draft.correct, "kinds", name, None)
        yield Entry(f"You set the kind of {name!r} to {kind}.", f"kind_{name}", "Restore", back)
    for name, mark in settings["decimal_marks"].items():
        said = f"You set the decimal mark of {name!r} to a {'comma' if mark == ',' else 'point'}."
        back = partial(draft.correct, "decimal_marks", name, None)
        yield Entry(said, f"mark_{name}", "Restore", back)
    for name in (name for name, codes in settings["codes"].items() if not codes):
        back = partial(draft.correct, "codes", name, None)
        yield Entry(f"You said that {name!r} has no codes.", f"codes_{name}", "Restore", back)
    for name in (name for name, levels in settings["orders"].items() if not levels):
        back = partial(draft.correct, "orders", name, None)
        yield Entry(f"You said that {name!r} has no order.", f"order_{name}", "Restore", back)
    for rule in settings["drop_links"]:
        back = partial(draft.include, "drop_links", rule, False)
        yield Entry(f"You dropped the link {rule}.", f"link_{rule}", "Restore", back)
    for name in settings["allow_change"]:
        back = partial(draft.fix, name, True)
        yield Entry(f"You let plans change {name!r}.", f"change_{name}", "Restore", back)
