"""First guesses at the question, from the words of headers and values. The user confirms them."""

import re
from dataclasses import dataclass

from whodunit_core.reading.cells import Table
from whodunit_core.reading.text import words
from whodunit_core.records.column_facts import FEATURE_KINDS, ColumnProfile, Verdict
from whodunit_core.table.column_typing import FEW_VALUES
from whodunit_core.table.columns import columns_of, describe_columns

_OUTCOME = {"label", "target", "outcome", "decision", "class", "result", "y"}
_STATUS = {"status", "loan", "application", "approval", "credit", "claim", "admission"}
_PROTECTED = ("sex", "gender", "race", "ethnicity", "religion", "disability", "nationality", "age")
_PERSONAL = {*_PROTECTED, "male", "female", "birth", "born", "native", "foreign", "citizenship"}
_PERSONAL |= {"marital", "ethnic"}
_OPEN = re.compile(
    r"withdr[ae]w\w*|incomplete\w*|pending|cancell?ed|abandoned|expired|lapsed|undecided"
    r"|referred|deferred|awaiting|unknown|duplicate|progress|review"
)
_GOOD = re.compile(
    r"approv\w+|accept(ed)?|admit(ted)?|hired?|promoted|granted|pass(ed)?|(re)?paid|eligible|good"
    r"|success(ful)?|favou?rable|distinction|merit|originated|funded|awarded|selected"
)
_BAD = re.compile(
    r"default\w*|fraud\w*|churn\w*|reject\w*|den(y|ied|ial)|declined?|fail(ed|ure)?|refus\w+"
    r"|recid\w*|reoffend\w*|delinq\w*|bad|bankrupt\w*|arrears|attrit\w+|charged|chargeoff|dropout"
    r"|un(favou?rable|approved|paid|successful)|disapproved|ineligible"
)
_NEGATIONS = {"no", "non", "not", "never"}
_NEGATION_REACH = 2
_YES = {"1", "yes", "y", "true", "t", "ja", "oui"}
_NO = {"0", "no", "n", "false", "f", "nein", "non"}


@dataclass(frozen=True)
class Guess:
    label: str | None = None
    favourable: tuple[str, ...] = ()
    protected: str | None = None


def guess_roles(table: Table) -> Guess:
    profiles = [profile for profile in describe_columns(table) if profile.kind in FEATURE_KINDS]
    label = _label(profiles)
    others = [profile.name for profile in profiles if profile is not label and profile.distinct > 1]
    sets = columns_of(table).sets
    folded = {dummy: name for name in sets if {*sets[name]} <= {*others} for dummy in sets[name]}
    return Guess(
        label=label.name if label else None,
        favourable=guess_favourable(label) if label else (),
        protected=_protected([folded.get(name, name) for name in others]),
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
    return tuple(value for value in decided if value.lower() in _YES or value.startswith(">"))


def _label(profiles: list[ColumnProfile]) -> ColumnProfile | None:
    """Outcomes have few values, a telling name or values, and tend to come last.

    One with a single value is still chosen, so that the user hears why it cannot be audited.
    """

    def evidence(profile: ColumnProfile) -> tuple[int, bool]:
        header, few = set(words(profile.name)), profile.distinct <= FEW_VALUES
        titled = bool(header & _OUTCOME) or ("status" in header and header <= _STATUS)
        named = titled or (few and verdict(profile.name) in ("good", "bad"))
        said = {verdict(value) for value, _ in profile.commonest} if few else set()
        verdicts = len(said & {"good", "bad"}) if "good" in said else 0
        if header & _PERSONAL or not (named or verdicts or profile.distinct == 2):
            return 0, False
        is_last = profile is profiles[-1]
        # A single value cannot give the evidence that two would.
        verdicts = 2 if titled and profile.distinct == 1 else verdicts
        return 2 * (named + verdicts + is_last) + (profile.distinct <= 2), named

    best = max(reversed(profiles), key=evidence, default=None)
    return best if best and evidence(best)[0] else None


def _protected(names: list[str]) -> str | None:
    """A header that is just the word wins over one of two words. Age comes last, and only alone."""
    *traits, age = _PROTECTED
    for word, length in [*((trait, length) for length in (1, 2) for trait in traits), (age, 1)]:
        for name in names:
            if word in words(name) and len(words(name)) == length:
                return name
    return None


def verdict(text: str) -> Verdict | None:
    """The first telling word counts: "Approved, not taken up" is good, "not fully paid" bad."""
    found = words(text)
    if any(map(_OPEN.fullmatch, found)):
        return "open"
    for place, word in enumerate(found):
        good = bool(_GOOD.fullmatch(word))
        if good or _BAD.fullmatch(word):
            negated = bool(_NEGATIONS.intersection(found[max(0, place - _NEGATION_REACH) : place]))
            return "good" if good != negated else "bad"
    return None


def verdict_under(header: str, value: str) -> Verdict | None:
    """A yes or a no takes its sense from the header: 1 under `BAD` is bad."""
    if value.lower() not in _YES | _NO:
        return verdict(value)
    if (asked := verdict(header)) not in ("good", "bad"):
        return None
    return "good" if (value.lower() in _YES) == (asked == "good") else "bad"
