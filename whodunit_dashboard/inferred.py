"""Everything that was inferred about a draft's table, each with what undoes it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from whodunit_core import InputError
from whodunit_core.presentation import inferred as words
from whodunit_core.presentation.formatting import count, listing
from whodunit_core.presentation.understanding import (
    NUMERIC_KINDS,
    ColumnProfile,
    Inferred,
    kind_as_feature,
    stray_rows,
)
from whodunit_dashboard import session
from whodunit_dashboard.draft import Draft
from whodunit_dashboard.settings import DEFAULTS, ROLES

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


def entries_for(draft: Draft) -> list[Entry]:
    parts = (_about_roles, _about_rows, _about_columns, _about_values, _inherited, _corrections)
    return [entry for part in parts for entry in part(draft)]


def _about_roles(draft: Draft) -> Iterator[Entry]:
    label, favourable, protected = map(draft.applied.settings.get, _QUESTION)
    said = [f"The outcome is {label!r}."] if label else []
    if label and favourable:
        said.append(f"Favourable: {listing([*map(repr, favourable)])}.")
    if protected:
        said.append(f"The protected attribute is {protected!r}.")
    if said:
        yield Entry(" ".join(said), "roles", "Change", page=session.QUESTION)


def _about_rows(draft: Draft) -> Iterator[Entry]:
    for cause, rows in stray_rows(draft.table, draft.settings["edition"]).items():
        first = f"{'' if len(rows) == 1 else 'the first is '}row {rows[0]:,}"
        yield Entry(
            f"{count(len(rows), 'row')} left out as {cause} ({first}), but kept for export."
        )


def _about_columns(draft: Draft) -> Iterator[Entry]:
    settings = draft.applied.settings
    for name, profile in draft.profiles.items():
        if not profile.note:
            continue
        said, is_idle = f"{name!r}: {profile.note}", name not in map(settings.get, ROLES)
        if profile.ambiguous and name not in settings["decimal_marks"]:
            other = "," if profile.decimal_mark == "." else "."
            swap = partial(draft.correct, "decimal_marks", name, other)
            yield Entry(said, name, "Swap the decimal mark", swap, doubtful=True)
        elif is_idle and _is_set_apart(profile) and name not in settings["kinds"]:
            yield Entry(said, name, "Make it a feature", partial(_make_feature, draft, name))
        else:
            yield Entry(said)


def _is_set_apart(profile: ColumnProfile) -> bool:
    return profile.kind not in (*NUMERIC_KINDS, "category")


def _make_feature(draft: Draft, name: str) -> None:
    draft.correct("kinds", name, kind_as_feature(draft.table, draft.profiles[name]))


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
        yield from _links(draft, inferred)
    fixed = draft.applied.settings["immutable"]
    for each in draft.personal:
        if each.column in fixed:
            yield Entry(
                f"{each.column!r} is taken for a person's {words.TRAITS[each.trait]}, so no plan "
                "changes it.",
                each.column,
                "Let plans change it",
                partial(draft.fix, each.column, False),
            )


def _codes(draft: Draft, inferred: Inferred) -> Iterator[Entry]:
    for each in inferred.codes:
        choose = partial(draft.correct, "codes", each.column)
        if each.states:
            said = words.coded(each.column, each.states)
            yield Entry(said, each.column, "Read as amounts", partial(choose, ()))
        if each.likely:
            said = words.likely_codes(each.column, each.likely)
            yield Entry(said, each.column, "Read as a code", partial(choose, each.values), True)


def _links(draft: Draft, inferred: Inferred) -> Iterator[Entry]:
    said = {
        each.rule: words.linked(each.kind, each.columns, each.rule, each.exceptions)
        for each in inferred.links
    } | {rule: words.idle_link(rule) for rule in inferred.idle_links}
    for rule, sentence in said.items():
        drop = partial(draft.include, "drop_links", rule, True)
        yield Entry(sentence, rule, "Drop this link", drop)


def _inherited(draft: Draft) -> Iterator[Entry]:
    """Settings of a saved audit for which the pages have no control."""
    if draft.settings["edition"] != DEFAULTS["edition"]:
        said = "The table is read by release 1's rules, as its audit was: with no codes or links."
        renew = partial(draft.set, "edition", DEFAULTS["edition"])
        yield Entry(said, "edition", "Read it afresh", renew)
    if named := draft.settings["features"]:
        said = f"The audit named its {count(len(named), 'feature')}, so no other column is used."
        yield Entry(said, "features", "Use every column", partial(draft.set, "features", ()))


def _corrections(draft: Draft) -> Iterator[Entry]:
    """What the user overruled, so that each undo can itself be undone."""
    settings = draft.applied.settings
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
    for rule in settings["drop_links"]:
        back = partial(draft.include, "drop_links", rule, False)
        yield Entry(f"You dropped the link {rule}.", f"link_{rule}", "Restore", back)
    for name in settings["allow_change"]:
        back = partial(draft.fix, name, True)
        yield Entry(f"You let plans change {name!r}.", f"change_{name}", "Restore", back)
