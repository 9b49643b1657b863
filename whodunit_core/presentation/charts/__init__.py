"""Plotly figures. Their backgrounds are clear and their text takes the page's colour."""

from whodunit_core.presentation.charts.culprit import against_elsewhere
from whodunit_core.presentation.charts.curves import (
    group_costs,
    rejected_share,
    removal_curves,
    trade_off,
)
from whodunit_core.presentation.charts.frontier import remedies
from whodunit_core.presentation.charts.gaps_by_group import by_group
from whodunit_core.presentation.charts.rankings import (
    importance,
    influence_against_suspicion,
    top_rows,
)
from whodunit_core.presentation.charts.steps import waterfall

__all__ = [
    "against_elsewhere",
    "by_group",
    "group_costs",
    "importance",
    "influence_against_suspicion",
    "rejected_share",
    "remedies",
    "removal_curves",
    "top_rows",
    "trade_off",
    "waterfall",
]
