"""First guesses at the question, from the headers and values. The user confirms them."""

from dataclasses import dataclass

from whodunit_core.reading.cells import Table
from whodunit_core.reading.text import words
from whodunit_core.table.column_typing import FEATURE_KINDS, ColumnProfile
from whodunit_core.table.columns import describe_columns
from whodunit_core.table.kinds import FEW_VALUES
from whodunit_core.table.verdicts import answer, verdict, verdict_under


def _vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


_OUTCOME = _vocabulary("label target outcome decision class result y")
_PROTECTED = ("sex", "gender", "race", "ethnicity", "religion", "disability", "nationality", "age")
_PERSONAL = frozenset(_PROTECTED) | _vocabulary(
    "male female birth born native foreign citizenship marital ethnic"
)


@dataclass(frozen=True)
class Guess:
    label: str | None = None
    favourable: tuple[str, ...] = ()
    protected: str | None = None


def guess_roles(table: Table) -> Guess:
    profiles = [profile for profile in describe_columns(table) if profile.kind in FEATURE_KINDS]
    label = _label(profiles)
    others = [profile.name for profile in profiles if profile is not label and profile.distinct > 1]
    return Guess(
        label=label.name if label else None,
        favourable=guess_favourable(label) if label else (),
        protected=_protected(others),
    )


def guess_favourable(label: ColumnProfile) -> tuple[str, ...]:
    if label.distinct > FEW_VALUES:
        return ()
    verdicts = {value: verdict_under(label.name, value) for value, _ in label.commonest}
    if good := tuple(value for value, found in verdicts.items() if found == "good"):
        return good
    decided = [value for value, found in verdicts.items() if found != "open"]
    if len(decided) != 2:
        return ()
    if len(not_bad := tuple(value for value in decided if verdicts[value] != "bad")) == 1:
        return not_bad
    return tuple(value for value in decided if answer(value) or value.startswith(">"))


def _label(profiles: list[ColumnProfile]) -> ColumnProfile | None:
    """Outcomes have few values, a telling name or values, and tend to come last.

    One with a single value is still chosen, so that the user hears why it cannot be audited.
    """

    def evidence(profile: ColumnProfile) -> tuple[int, bool]:
        header, few = set(words(profile.name)), profile.distinct <= FEW_VALUES
        named = bool(header & _OUTCOME) or (few and verdict(profile.name) in ("good", "bad"))
        said = {verdict(value) for value, _ in profile.commonest} if few else set()
        verdicts = len(said & {"good", "bad"}) if "good" in said else 0
        if header & _PERSONAL or not (named or verdicts or profile.distinct == 2):
            return 0, False
        is_last = profile is profiles[-1]
        return 2 * (named + verdicts + is_last) + (profile.distinct <= 2), named

    best = max(reversed(profiles), key=evidence, default=None)
    return best if best and evidence(best)[0] else None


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
