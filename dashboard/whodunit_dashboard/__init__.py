"""The Streamlit dashboard. It asks, shows and records; `whodunit_core` does the statistics."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
SHIPPED = _PACKAGE if (_PACKAGE / ".streamlit").is_dir() else _PACKAGE.parents[1]
"""Holds `.streamlit` and `sample_data`: the package in a wheel, and the top level in a clone."""
