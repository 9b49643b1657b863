"""Sentences on the page. They may hold users' text, so none of them goes through Markdown."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta, timezone
from html import escape
from typing import Literal, NamedTuple

import pandas as pd
import streamlit as st

from whodunit_dashboard.worker import explain

Tone = Literal["info", "good", "warning", "error"]

_FIRST_SENTENCE = re.compile(r"((?:“[^”]*”|[^“])*?\.) ")


class Tile(NamedTuple):
    """One figure, what it is, and what must be read beside it."""

    title: str
    figure: str
    beside: str


def finding(sentence: str) -> None:
    """The sentence that a page or a tab opens with."""
    st.html(f'<p class="wd-finding">{escape(sentence)}</p>')


def answer(sentences: Iterable[str], names: Sequence[str]) -> None:
    """A sentence that names a culprit is bold."""
    lines = "".join(
        f"<p{' class=named' * any(name in each for name in names)}>{escape(each)}</p>"
        for each in sentences
    )
    st.html(f'<div class="wd-finding wd-answer">{lines}</div>')


def lead(sentences: str) -> None:
    """Open with the first sentence, and set the rest smaller beneath it."""
    first, rest = split_first(sentences)
    with st.container(gap="xsmall"):
        finding(first)
        if rest:
            say(rest)


def split_first(sentences: str) -> tuple[str, str]:
    """A full stop inside a quoted name ends no sentence."""
    first = _FIRST_SENTENCE.match(sentences)
    return (first[1], sentences[first.end() :]) if first else (sentences, "")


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


def tiles(figures: Iterable[Tile]) -> None:
    items = "".join(
        f"<div><dt>{escape(title)}</dt><dd>{escape(figure)}</dd><dd>{escape(beside)}</dd></div>"
        for title, figure, beside in figures
    )
    st.html(f'<dl class="wd-tiles">{items}</dl>')


def steps(explained: Mapping[str, str]) -> None:
    """Steps, side by side."""
    items = "".join(
        f"<li><b>{escape(title)}</b>{escape(sentence)}</li>"
        for title, sentence in explained.items()
    )
    st.html(f'<ol class="wd-steps">{items}</ol>')


def subject(name: str, about: Iterable[str]) -> None:
    """A name, followed by short facts about it."""
    chips = "".join(f"<span>{escape(fact)}</span>" for fact in about if fact)
    st.html(f'<p class="wd-subject"><b>{escape(name)}</b>{chips}</p>')


def table(frame: pd.DataFrame) -> None:
    """A few lines of text. Its cells wrap, which a grid's cannot, and hold no Markdown."""
    if frame.empty:
        return
    head = "".join(f"<th>{escape(title)}</th>" for title in frame.columns)
    lines = ("".join(f"<td>{escape(cell)}</td>" for cell in line) for line in frame.to_numpy())
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    st.html(
        f'<div class="wd-scroll"><table class="wd-table"><thead><tr>{head}</tr></thead>'
        f"<tbody>{body}</tbody></table></div>"
    )


def cells(cells: pd.DataFrame, margin: Mapping[str, Sequence[str]], *, compared: bool) -> None:
    """Rows of the user's table, named by `margin`. If `compared`, shaded where unlike the first."""
    values = cells.to_numpy()
    head = "".join(f"<th>{escape(title)}</th>" for title in [*margin, *cells.columns])
    body = ""
    for line, *names in zip(values, *margin.values(), strict=True):
        body += "<tr>" + "".join(f"<th>{escape(name)}</th>" for name in names)
        for cell, first in zip(line, values[0], strict=True):
            shade = ' class="differs"' if compared and cell != first else ""
            body += f'<td{shade} title="{escape(cell)}">{escape(cell)}</td>'
        body += "</tr>"
    st.html(
        f'<div class="wd-cells{" compared" * compared}" tabindex="0"><table>'
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
    )


def local_time(moment: datetime) -> str:
    offset = st.context.timezone_offset
    zone = UTC if offset is None else timezone(timedelta(minutes=-offset))
    return moment.astimezone(zone).strftime("%d %b %Y, %H:%M" + (" UTC" if offset is None else ""))


def show_error(error: Exception) -> bool:
    """Show a message in place of a traceback. True tells Streamlit that it was handled."""
    notice(explain(error), "error")
    return True
