"""What a user may say about how a file is read."""

import io
from dataclasses import dataclass
from typing import Literal

from whodunit_core.errors import InputError

HeaderRow = int | Literal["none"] | None


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """None leaves the choice to the reader."""

    encoding: str | None = None
    header_row: HeaderRow = None
    """The line that holds the columns' names, from 1, as an editor or a spreadsheet numbers it."""

    def __post_init__(self) -> None:
        row = self.header_row
        if row not in (None, "none") and not (type(row) is int and row >= 1):
            raise InputError(f"The header row must be a number from 1, or 'none'; got {row!r}.")
        if self.encoding is not None:
            try:
                io.TextIOWrapper(io.BytesIO(), self.encoding)
            except (LookupError, TypeError, ValueError):
                raise InputError(
                    f"There is no encoding {self.encoding!r}. Give a name such as utf-8, cp1250, "
                    "shift_jis or gb18030."
                ) from None
