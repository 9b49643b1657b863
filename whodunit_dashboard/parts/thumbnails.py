"""Small pictures of where one row lies in each column.

They are plain HTML. They change at every decision, and a chart library takes longer to redraw a
dozen than a reviewer takes to decide.
"""

from collections.abc import Iterable
from html import escape

import numpy as np
import pandas as pd
import streamlit as st

from whodunit_core.presentation.records import Feature, Ints

BARS = 4


def show(pictures: Iterable[str]) -> None:
    st.html(f'<div class="wd-thumbnails">{"".join(pictures)}</div>')


def of_number(feature: Feature, value: float, bins: pd.DataFrame) -> str:
    """A histogram, with a line at the row's value."""
    low, high = bins["low"].min(), bins["high"].max()
    heights = bins["rows"] / bins["rows"].max()
    bars = "".join(f'<div style="height:{_length(height)}"></div>' for height in heights)
    if np.isfinite(value) and value not in feature.codes:
        place = (value - low) / (high - low) if high > low else 0.5
        bars += f'<span style="left:{place:.1%}"></span>'
    # Bins for whole numbers reach half a step past the values.
    ends = (low, high) if feature.decimals else (np.ceil(low), np.floor(high))
    scale = "".join(f"<span>{feature.show(round(end, feature.decimals))}</span>" for end in ends)
    return _figure(feature, value, f'<div class="bins">{bars}</div><div class="ends">{scale}</div>')


def of_category(feature: Feature, value: float, counts: Ints) -> str:
    """The commonest levels, always with the row's own."""
    levels, own = np.argsort(-counts, kind="stable")[:BARS].tolist(), int(value)
    if own not in levels:
        levels[-1] = own
    bars = "".join(
        f"<span>{escape(feature.levels[level])}</span>"
        f'<div class="{"own" if level == own else ""}" title="{counts[level]:,} rows" '
        f'style="width:{_length(counts[level] / counts.max())}"></div>'
        for level in levels
    )
    return _figure(feature, value, f'<div class="levels">{bars}</div>')


def _figure(feature: Feature, value: float, body: str) -> str:
    caption = escape(f"{feature.name}: {feature.show(value) or 'missing'}")
    caption += " (a code)" * (value in feature.codes)
    return f'<figure><figcaption title="{caption}">{caption}</figcaption>{body}</figure>'


def _length(share: float) -> str:
    """A bar for a single row stays visible."""
    return f"max(1px, {share:.1%})" if share else "0"
