"""Counts and lists for messages."""

from collections.abc import Iterable

LONGEST_QUOTE = 60


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(text: str) -> str:
    return repr(text if len(text) <= LONGEST_QUOTE else text[: LONGEST_QUOTE - 1] + "…")


def listed(texts: Iterable[str], most: int = 6) -> str:
    """The first few, quoted, and how many more there are."""
    texts = list(texts)
    shown = ", ".join(quoted(text) for text in texts[:most])
    return f"{shown} and {len(texts) - most:,} more" if len(texts) > most else shown
