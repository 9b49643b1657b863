"""What the report says about a review as a whole. It names no row."""

from whodunit_core.presentation.formatting import count, listing
from whodunit_core.presentation.review import Review
from whodunit_core.result import AuditResult
from whodunit_core.storage.decisions import ACTIONS, Decisions, WhatIf


def review_of(
    result: AuditResult, decisions: Decisions, what_if: WhatIf | None, *, names: bool
) -> Review:
    flagged = result.rows.index[result.rows["flag"]]
    return Review(
        decided={action: len(decisions.rows(action)) for action in ACTIONS},
        flags_left=len(flagged.difference(decisions.current.index)),
        by_whom=_by_whom(decisions, names),
        what_if=what_if.comparison if what_if else None,
        outdated=_outdated(what_if) if what_if and not what_if.matches(decisions) else "",
    )


def _by_whom(decisions: Decisions, names: bool) -> str:
    rows = dict(decisions.reviewers)
    unnamed = rows.pop("", 0)
    who = [f"{name} ({count(each, 'row')})" for name, each in rows.items()]
    if rows and not names:
        who = [count(len(rows), "named reviewer")]
    if unnamed:
        who.append(f"someone who gave no name ({count(unnamed, 'row')})")
    return f"Decided by {listing(who)}." if who else ""


def _outdated(what_if: WhatIf) -> str:
    return (
        "The decisions have changed since this refit, which removed "
        f"{count(len(what_if.remove), 'row')} and relabelled {len(what_if.relabel):,}."
    )
