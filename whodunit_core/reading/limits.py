"""The largest input that is read. `docs/tables.md` states the same figures."""

import math

from whodunit_core.records.errors import InputError

MEGABYTE = 1_000_000

MAX_FILE_BYTES = 1_000 * MEGABYTE
MAX_UNPACKED_BYTES = 1_000 * MEGABYTE
MAX_INFLATION = 100
ALWAYS_UNPACKED_BYTES = 32 * MEGABYTE
MAX_WORKBOOK_TEXT_BYTES = 200 * MEGABYTE
MAX_WORKBOOK_RUN_BYTES = 20 * MEGABYTE
MAX_WORKBOOK_RUN_TAGS = 1_000_000
MAX_MODEL_BYTES = 50 * MEGABYTE
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 100_000_000
MAX_ROW_CHARACTERS = 1_000_000
MAX_CELL_CHARACTERS = 131_072

MAX_LEVELS = 60
"""Levels of one feature, placeholders included. Rarer values are pooled."""
MAX_CATEGORY_VALUES = 1_000
"""A text column with more different values is not a feature unless it is asked for."""
MAX_ENCODED_WIDTH = 2_000
"""Inputs of the model: one for each number, and one for each level of each category."""

MIN_CLASS_ROWS = 10

_SMALLER = "Audit a random sample of the rows, or leave out columns."


def check_file_size(size: int, name: str) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{name} is {megabytes(size)}; the limit is {megabytes(MAX_FILE_BYTES)}. {_SMALLER}"
        )


def check_unpacked_size(size: int, name: str, limit: int | None = None) -> None:
    limit = limit or MAX_UNPACKED_BYTES
    if size > limit:
        raise InputError(
            f"{name} unpacks to more than {megabytes(limit)}, the limit for this file. Save the "
            "table as plain CSV, or audit a random sample of the rows."
        )


def most_unpacked(packed_bytes: int, limit: int | None = None) -> int:
    """What a compressed file of this size may unpack to. Real tables shrink by far less."""
    allowed = max(ALWAYS_UNPACKED_BYTES, MAX_INFLATION * packed_bytes)
    return min(limit or MAX_UNPACKED_BYTES, allowed)


def check_shape(rows: int, columns: int, name: str) -> None:
    sizes = {
        "columns": (columns, MAX_COLUMNS),
        "rows": (rows, MAX_ROWS),
        "cells": (rows * columns, MAX_CELLS),
    }
    for what, (size, limit) in sizes.items():
        if size > limit:
            raise InputError(f"{name} has more than {limit:,} {what}, the limit. {_SMALLER}")


def megabytes(size: int) -> str:
    """Rounded up, so that a size just past a limit does not read as the limit."""
    return f"{math.ceil(size / MEGABYTE):,} MB"
