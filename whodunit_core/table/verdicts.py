"""What the words of an outcome suggest. They guide guesses and notices, and never decide."""

import re
from typing import Literal

from whodunit_core.reading.text import words

Verdict = Literal["good", "bad", "open"]
"""An open outcome, such as "withdrawn", is no decision either way."""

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


def answer(value: str) -> bool | None:
    """True for a yes, False for a no."""
    return True if value.lower() in _YES else False if value.lower() in _NO else None


def verdict_under(header: str, value: str) -> Verdict | None:
    """A yes or a no takes its sense from the header: 1 under `BAD` is bad."""
    said, asked = answer(value), verdict(header)
    if said is None:
        return verdict(value)
    if asked not in ("good", "bad"):
        return None
    return "good" if said == (asked == "good") else "bad"
