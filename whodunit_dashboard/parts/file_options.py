"""Overruling how a file was read: its header row and its encoding."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from whodunit_dashboard.parts.controls import mirror

DETECTED = "detected"
LINES_OFFERED = 20
PREVIEW_CHARACTERS = 60
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western European (cp1252)",
    "cp1250": "Central European (cp1250)",
    "cp1251": "Cyrillic (cp1251)",
    "cp1253": "Greek (cp1253)",
    "cp1254": "Turkish (cp1254)",
    "shift_jis": "Japanese (shift_jis)",
    "gb18030": "Simplified Chinese (gb18030)",
    "big5": "Traditional Chinese (big5)",
    "euc_kr": "Korean (euc_kr)",
    "mac_roman": "Old Mac (mac_roman)",
}

Options = dict[str, Any]
"""The keyword arguments of `read_table`."""


def controls(
    key: str,
    options: Options,
    change: Callable[[Options], None],
    opening: Sequence[tuple[int, list[str]]] | None = None,
) -> None:
    """`opening` holds the file's first lines: none if it has no header row, None if unknown."""

    def choice(name: str, label: str, titles: dict[Any, str], **more: Any) -> None:
        titles, chosen = {DETECTED: "As detected", **titles}, options.get(name) or DETECTED
        st.selectbox(
            label,
            list(dict.fromkeys([*titles, chosen])),
            format_func=lambda value: titles.get(value, str(value)),
            **more,
            **mirror(
                f"{name}_{key}",
                chosen,
                lambda value: change(options | {name: None if value == DETECTED else value}),
            ),
        )

    lines: dict[Any, str] = {line: f"Line {line}" for line in range(1, LINES_OFFERED + 1)}
    if opening:
        lines = {line: f"Line {line}: {_preview(cells)}" for line, cells in opening}
    left, right = st.columns(2)
    if opening is None or opening:
        with left:
            titles = {"none": "No header: every line is data", **lines}
            choice("header_row", "Header row", titles, help="The line with the columns' names.")
    with right:
        choice(
            "encoding",
            "Encoding",
            ENCODINGS,
            accept_new_options=True,
            help="Choose or type another if letters are garbled. xlsx and Parquet have no need.",
        )


def _preview(cells: list[str]) -> str:
    line = ", ".join(cells)
    return line if len(line) <= PREVIEW_CHARACTERS else line[: PREVIEW_CHARACTERS - 1] + "…"
