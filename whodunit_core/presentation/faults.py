"""Leaks, proxies and groups of rows, in words."""

from whodunit_core.figures import ColumnFinding, Grounds, RowGroup


def leak(found: ColumnFinding, outcome: str) -> str:
    if found.together_with:
        return (
            f"The columns {found.together_with!r} and {found.column!r} together give away "
            f"{outcome!r} (AUC {found.strength:.2f}). If one was recorded after the outcome, or "
            "the outcome was worked out from them, leave it out."
        )
    return (
        f"{_subject(found)} gives away {outcome!r} (AUC {found.strength:.2f} on its own). If it "
        "was recorded after the outcome, or the outcome was worked out from it, leave it out."
    )


def proxy(found: ColumnFinding, attribute: str) -> str:
    return (
        f"{_subject(found)} stands in for {attribute!r} (AUC {found.strength:.2f} on its own), so "
        "a model can treat the groups differently without being told who is in which."
    )


def evidence(grounds: Grounds) -> str:
    searched = f"Of {grounds.rows:,} searched rows with {grounds.rule}"
    if grounds.kind == "copies":
        return (
            f"{searched}, {grounds.observed:.0%} look forged or copied, against "
            f"{grounds.expected:.0%} elsewhere."
        )
    if grounds.kind == "flips":
        what = "go against what the other columns point to"
        what = f"have the outcome {grounds.outcome!r}" if grounds.outcome else what
        return (
            f"{searched}, {grounds.observed * grounds.rows:,.0f} {what}, where about "
            f"{grounds.expected * grounds.rows:,.0f} would be expected. Their outcomes may have "
            "been recorded wrongly, or they may really differ in a way that the other columns do "
            "not record."
        )
    verb, way = ("raise", "upward") if grounds.kind == "raises" else ("lower", "downward")
    return (
        f"They {verb} the objective: they are {grounds.expected:.1%} of the rows searched, and "
        f"carry {grounds.observed:.0%} of all {way} influence. That is no sign that they are wrong."
    )


def bad_batch(group: RowGroup) -> str:
    """The warning for a suspicious group."""
    return f"Some rows may be a bad batch. {group.evidence}"


def _subject(found: ColumnFinding) -> str:
    name = found.column
    return f"The column {name!r}" if found.through == "values" else f"Whether {name!r} is blank"
