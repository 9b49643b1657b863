"""Codes, links and personal columns, in words."""

import shlex
from collections.abc import Mapping, Sequence

from whodunit_core import cautions
from whodunit_core.presentation.formatting import count, listing, percent
from whodunit_core.table.inferred import Trait
from whodunit_core.table.numbers import show_number

NAMED_DUMMIES = 6

TRAITS: Mapping[Trait, str] = {
    "sex": "sex",
    "race": "race or ethnicity",
    "origin": "nationality or origin",
    "religion": "religion",
    "disability": "disability",
    "age": "age",
    "marital": "marital status",
    "family": "family role",
}


def coded(column: str, codes: Sequence[float]) -> str:
    what = "is a code, read as a state" if len(codes) == 1 else "are codes, each read as a state"
    return (
        f"In {column!r}, {_values(codes)} {what} of its own and not as an amount. No plan moves "
        "to a code or from one."
    )


def likely_codes(column: str, codes: Sequence[float]) -> str:
    """Without how to set them, which differs between the page and the command."""
    what = "is likely to be a code" if len(codes) == 1 else "are likely to be codes"
    return (
        f"In {column!r}, {_values(codes)} {what} for a state such as 'unknown', but "
        f"{'is still read as an amount' if len(codes) == 1 else 'are still read as amounts'}."
    )


def linked(kind: str, columns: Sequence[str], rule: str, exceptions: int) -> str:
    if kind == "dummies":
        more = len(columns) - NAMED_DUMMIES
        names = [*map(repr, columns[:NAMED_DUMMIES]), *[f"{more:,} more"] * (more > 0)]
        said = f"{listing(names)} are dummies of one category: no plan sets two of them."
    elif kind == "formula":
        said = f"Every plan keeps {rule}, and {columns[0]!r} costs nothing by itself."
    else:
        said = f"Every plan keeps {rule}."
    return f"{said} The table breaks this in {count(exceptions, 'row')}." if exceptions else said


def idle_link(rule: str) -> str:
    return f"Plans do not keep {rule}, since the model does not use all of its columns."


def about_columns(caution: cautions.AboutColumns) -> str:
    match caution:
        case cautions.Coded(column, codes):
            return coded(column, codes)
        case cautions.LikelyCodes(column, codes):
            setting = shlex.quote(f"{column}={','.join(map(show_number, codes))}")
            return (
                f"{likely_codes(column, codes)} Set it on the Data page, or with --codes {setting}."
            )
        case cautions.Linked(link, columns, rule, exceptions):
            return linked(link, columns, rule, exceptions)
        case cautions.IdleLink(rule):
            return idle_link(rule)
        case cautions.EveryColumnFixed():
            return (
                "Every column that the model uses is fixed, so nobody has any recourse. Let a "
                "person change at least one."
            )
        case cautions.NoGroups(column, distinct):
            return (
                f"The protected attribute {column!r} holds identifiers or free text "
                f"({count(distinct, 'different value')}), not groups of people. Choose another "
                "column, or change its kind."
            )
        case cautions.TellingBlanks(column, rows, blank_rate, filled_rate):
            return (
                f"Blanks in {column!r} predict the outcome: it is favourable in "
                f"{percent(blank_rate)} of the {count(rows, 'row')} with a blank, and in "
                f"{percent(filled_rate)} of the others. Check that the cell is not left blank "
                "because of the decision."
            )
        case cautions.RangeBeyondData(column, above):
            return (
                f"The range set for {column!r} lies {'above' if above else 'below'} the table's "
                "values. Plans use it, but the model has seen nothing there."
            )
        case cautions.PersonalChanges(columns, ages):
            asks = [f"another {name!r}" for name in columns] + [f"a lower {age!r}" for age in ages]
            flags = ["--immutable"] * bool(columns) + ["--up-only"] * bool(ages)
            return (
                f"Plans may ask for {listing(asks)}, which no person should be asked for. Rule "
                f"that out with {' and '.join(flags)}, or accept it with --allow-change."
            )


def _values(codes: Sequence[float]) -> str:
    return listing([show_number(code).replace("-", "−") for code in codes])
