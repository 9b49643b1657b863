"""One line of the memo."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from whodunit_core.presentation.formatting import listing

MOST_NAMED = 3

Sureness = Literal[
    "Unlikely to be chance",
    "Not ruled out",
    "Cannot tell",
    "True of the model",
    "Do not rely on it",
    "A reason to look",
    "Not checked",
]


@dataclass(frozen=True)
class Finding:
    question: str
    answer: str
    sureness: Sureness
    because: str


def first_few(names: Iterable[str], others: str) -> str:
    """For example: “a”, “b”, “c” and 4 other columns."""
    quoted = [f"“{name}”" for name in dict.fromkeys(names)]
    if len(quoted) > MOST_NAMED + 1:
        quoted[MOST_NAMED:] = [f"{len(quoted) - MOST_NAMED} other {others}"]
    return listing(quoted)
