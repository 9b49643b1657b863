"""First guesses at the question, from the headers and values. The user confirms them."""

from collections.abc import Iterable
from dataclasses import dataclass

from whodunit_core.reading.cells import Table
from whodunit_core.reading.text import words
from whodunit_core.table.column_typing import FEATURE_KINDS, NUMERIC_KINDS, ColumnProfile
from whodunit_core.table.columns import describe_columns
from whodunit_core.table.kinds import FEW_VALUES


def _vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


_OUTCOME = _vocabulary("label target outcome decision class result y")
_GOOD_EVENT = _vocabulary(
    "approved approval accepted admitted admit hired promoted granted pass passed repaid eligible"
)
_BAD_EVENT = _vocabulary(
    "default defaulted fraud churn churned rejected denied declined failed recid delinquent"
)
_GOOD_VALUE = _GOOD_EVENT | _vocabulary("approve accept good paid success favourable favorable")
_BAD_VALUE = _BAD_EVENT | _vocabulary("reject deny decline bad fail refused unfavourable")
_YES = _vocabulary("1 yes y true t ja oui")
_NO = _vocabulary("0 no n false f nein non")
_PROTECTED = ("sex", "gender", "race", "ethnicity", "religion", "disability", "nationality", "age")
_IMMUTABLE = frozenset(_PROTECTED) | _vocabulary(
    "male female birth born native foreign citizenship marital ethnic"
)


@dataclass(frozen=True)
class Guess:
    label: str | None = None
    favourable: tuple[str, ...] = ()
    protected: str | None = None
    immutable: tuple[str, ...] = ()


def guess_roles(table: Table) -> Guess:
    profiles = [
        profile
        for profile in describe_columns(table)
        if profile.kind in FEATURE_KINDS and profile.distinct > 1
    ]
    label = _label(profiles)
    others = [profile.name for profile in profiles if profile is not label]
    protected = _protected(others)
    return Guess(
        label=label.name if label else None,
        favourable=_favourable(label) if label else (),
        protected=protected,
        immutable=tuple(
            name for name in others if name != protected and _IMMUTABLE.intersection(words(name))
        ),
    )


def _label(profiles: list[ColumnProfile]) -> ColumnProfile | None:
    """Outcomes have few values, a telling name or values, and tend to come last."""

    def evidence(profile: ColumnProfile) -> int:
        header = set(words(profile.name))
        if header & _IMMUTABLE:
            return 0
        named = bool(header & (_OUTCOME | _GOOD_EVENT | _BAD_EVENT))
        binary = profile.distinct == 2
        if not (binary or named):
            return 0
        verdicts = profile.distinct <= FEW_VALUES and bool(_among(profile, _GOOD_VALUE))
        return 2 * named + 2 * verdicts + binary + 2 * (profile is profiles[-1])

    best = max(reversed(profiles), key=evidence, default=None)
    return best if best and evidence(best) else None


def _favourable(label: ColumnProfile) -> tuple[str, ...]:
    if good := _among(label, _GOOD_VALUE):
        return good
    if label.distinct != 2:
        return ()
    values = [value for value, _ in label.commonest]
    if len(bad := _among(label, _BAD_VALUE)) == 1:
        return tuple(value for value in values if value not in bad)
    answers = _NO if _BAD_EVENT.intersection(words(label.name)) else _YES
    if answer := _among(label, answers):
        return answer
    if label.kind in NUMERIC_KINDS:
        return ()
    return tuple(value for value in values if value.startswith(">"))


def _among(profile: ColumnProfile, vocabulary: Iterable[str]) -> tuple[str, ...]:
    return tuple(value for value, _ in profile.commonest if value.lower() in vocabulary)


def _protected(names: list[str]) -> str | None:
    """A header that is just the word wins over one that holds it, such as `age_of_car`."""
    exact = (name for word in _PROTECTED for name in names if words(name) == [word])
    partial = (
        name
        for word in _PROTECTED
        if word != "age"
        for name in names
        if word in words(name) and len(words(name)) == 2
    )
    found = [*exact, *partial]
    return min(found, key=lambda name: words(name) == ["age"], default=None)
