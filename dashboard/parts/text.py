"""Sentences on the page. They may hold users' text, so none of them goes through Markdown."""

from collections.abc import Iterable, Mapping
from html import escape
from typing import Literal

import pandas as pd
import streamlit as st

from dashboard.jobs import explain

Tone = Literal["info", "good", "warning", "error"]


def finding(sentence: str) -> None:
    """The sentence that a page or a tab opens with."""
    st.html(f'<p class="wd-finding">{escape(sentence)}</p>')


def lead(sentences: str) -> None:
    """Open with the first sentence, and set the rest smaller beneath it."""
    first, stop, rest = sentences.partition(". ")
    with st.container(gap="xsmall"):
        finding(first + stop.strip())
        say(rest)


def say(sentence: str) -> None:
    st.html(f'<p class="wd-say">{escape(sentence)}</p>')


def aside(sentence: str) -> None:
    st.html(f'<p class="wd-aside">{escape(sentence)}</p>')


def heading(title: str) -> None:
    st.html(f'<h3 class="wd-heading">{escape(title)}</h3>')


def notice(sentence: str, tone: Tone = "info") -> None:
    role = "alert" if tone == "error" else "note"
    st.html(f'<p class="wd-notice wd-{tone}" role="{role}">{escape(sentence)}</p>')


def bullets(sentences: Iterable[str]) -> None:
    items = "".join(f"<li>{escape(sentence)}</li>" for sentence in sentences)
    st.html(f'<ul class="wd-list">{items}</ul>')


def facts(values: Mapping[str, str]) -> None:
    """A row of short labelled values."""
    items = "".join(
        f"<div><dt>{escape(name)}</dt><dd>{escape(value)}</dd></div>"
        for name, value in values.items()
    )
    st.html(f'<dl class="wd-facts">{items}</dl>')


def table(frame: pd.DataFrame) -> None:
    """A few lines of text. Its cells wrap, which a grid's cannot, and hold no Markdown."""
    if frame.empty:
        return
    head = "".join(f"<th>{escape(title)}</th>" for title in frame.columns)
    lines = ("".join(f"<td>{escape(cell)}</td>" for cell in line) for line in frame.to_numpy())
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    st.html(f'<table class="wd-table"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>')


def show_error(error: Exception) -> bool:
    """Show a message in place of a traceback. True tells Streamlit that it was handled."""
    notice(explain(error), "error")
    return True
