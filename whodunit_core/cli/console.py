"""What the command prints."""

import codecs
import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

QUIET_SECONDS = 1.5
"""The bar waits this long, so that a refusal is the only thing printed."""

_IN_ASCII = str.maketrans(
    {"−": "-", "–": "-", "×": "x", "≥": ">=", "≤": "<=", "±": "+/-", "→": "->", "…": "..."}
    | {"“": '"', "”": '"', "’": "'", "·": "-"}
)


def spell_out_what_cannot_be_shown() -> None:
    """A console in cp1252 has no minus sign, and no letters for many of a table's cells."""

    def spell(error: UnicodeError) -> tuple[str, int]:
        assert isinstance(error, UnicodeEncodeError)
        plain = error.object[error.start : error.end].translate(_IN_ASCII)
        return plain.encode("ascii", "backslashreplace").decode(), error.end

    codecs.register_error("spell-out", spell)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="spell-out")


def say(*paragraphs: str) -> None:
    print("\n\n".join(map(_printable, paragraphs)))


def warn(message: str) -> None:
    print(_printable(message), file=sys.stderr, flush=True)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    from tqdm import tqdm

    layout = "{percentage:3.0f}% |{bar:30}| {elapsed} {desc}"
    pause = 0.2 if sys.stderr.isatty() else 5
    with tqdm(
        total=1.0,
        bar_format=layout,
        leave=False,
        delay=QUIET_SECONDS,
        mininterval=pause,
        miniters=0,
    ) as bar:

        def show(text: str, share: float) -> None:
            bar.set_description_str(text, refresh=False)
            bar.update(min(share, 1.0) - bar.n)

        yield show


def _printable(text: str) -> str:
    """A cell's control characters must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
