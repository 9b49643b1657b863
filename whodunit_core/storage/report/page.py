"""Fills the report's template."""

import base64
import hashlib
from importlib.resources import files

import plotly.graph_objects as go
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from whodunit_core.presentation import charts, effects, findings, formatting, names, tables
from whodunit_core.presentation.question import question
from whodunit_core.result import AuditResult
from whodunit_core.storage.command_line import repeat_command
from whodunit_core.storage.decisions import ACTIONS, NO_DECISIONS, Decisions, WhatIf
from whodunit_core.storage.report import personal

MOST_CHARTED_SUSPECTS = 3_000

_TEMPLATES = Environment(
    loader=PackageLoader(__package__, "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(
    effects=effects, findings=findings, formatting=formatting, names=names, tables=tables
)


def render_report(
    result: AuditResult,
    decisions: Decisions = NO_DECISIONS,
    what_if: WhatIf | None = None,
    personal_rows: bool = True,
) -> str:
    """Without `personal_rows`, nothing about any single row reaches the page."""
    figures = _summary_charts(result) | (_row_charts(result) if personal_rows else {})
    scripts = [get_plotlyjs(), files(__package__).joinpath("draw.js").read_text("utf-8")]
    scripts = [script.replace("\r\n", "\n") for script in scripts]
    return _TEMPLATES.get_template("report.html").render(
        result=result,
        summary=result.summary,
        question=question(result),
        charts={name: figure.to_json() for name, figure in figures.items()},
        personal=personal.tables(result, decisions) if personal_rows else None,
        notices=result.summary.notices if personal_rows else personal.impersonal_notices(result),
        decided={action: len(decisions.rows(action)) for action in ACTIONS},
        reviewers=sorted(set(decisions.current["reviewer"].unique()) - {""}),
        decisions=decisions,
        what_if=what_if,
        command=repeat_command(result.config, result.table.name),
        scripts=scripts,
        script_hashes=[_policy_hash(script) for script in scripts],
    )


def _summary_charts(result: AuditResult) -> dict[str, go.Figure]:
    summary, figures = result.summary, {}
    if summary.importance:
        figures["importance"] = charts.importance(result)
    if summary.removal:
        figures["removal"] = charts.removal_curves(result)
        figures["trade_off"] = charts.trade_off(result)
        figures["rejected"] = charts.rejected_share(result)
        if summary.baseline.groups:
            figures["group_costs"] = charts.group_costs(result)
    return figures


def _row_charts(result: AuditResult) -> dict[str, go.Figure]:
    return {
        "scatter": charts.influence_against_suspicion(result, most_suspects=MOST_CHARTED_SUSPECTS),
        "top_rows": charts.top_rows(result),
    }


def _policy_hash(script: str) -> str:
    """The page's content security policy lets only these scripts run."""
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
