"""A review as a whole, in words. Nothing here names a row."""

from collections.abc import Mapping
from dataclasses import dataclass

from whodunit_core.figures import Comparison
from whodunit_core.presentation.formatting import count, listing

_ACTIONS = {
    "remove": "remove {}",
    "relabel": "give {} the other outcome",
    "keep": "keep {} unchanged",
    "refer": "refer {} to someone else",
}


@dataclass(frozen=True)
class Review:
    decided: Mapping[str, int]
    """The number of rows for each action."""
    flags_left: int
    """Flagged rows on which no decision stands."""
    by_whom: str
    what_if: Comparison | None
    outdated: str
    """Says so, if the decisions have changed since the what-if."""


def what_was_decided(review: Review) -> str:
    made = [
        words.format(count(review.decided[action], "row"))
        for action, words in _ACTIONS.items()
        if review.decided[action]
    ]
    if not made:
        return "No reviewer's decision stands on any row."
    left = f" No decision stands on {count(review.flags_left, 'flagged row')}."
    return f"To {listing(made)}. {review.by_whom}{left if review.flags_left else ''}"
