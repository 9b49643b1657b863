"""Plotly figures. Backgrounds are clear and text takes the page's colour, so they suit any theme."""

from whodunit_core.presentation.charts.curves import (
    group_costs,
    rejected_share,
    removal_curves,
    trade_off,
)
from whodunit_core.presentation.charts.rankings import (
    importance,
    influence_against_suspicion,
    top_rows,
)

__all__ = [
    "group_costs",
    "importance",
    "influence_against_suspicion",
    "rejected_share",
    "removal_curves",
    "top_rows",
    "trade_off",
]
