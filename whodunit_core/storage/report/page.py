"""Fills the report's template."""

import base64
import hashlib
from dataclasses import replace
from importlib.resources import files

import pandas as pd
import plotly.graph_objects as go
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from whodunit_core.cautions import Unfinished
from whodunit_core.presentation import (
    charts,
    effects,
    faults,
    findings,
    formatting,
    inferred,
    names,
    plans,
    tables,
)
from whodunit_core.presentation.cautions import with_caution
from whodunit_core.presentation.fairness import causes, questions
from whodunit_core.presentation.fairness import tables as group_tables
from whodunit_core.presentation.memo import memo
from whodunit_core.presentation.question import question
from whodunit_core.presentation.review import Review
from whodunit_core.result import AuditResult
from whodunit_core.storage.command_line import repeat_command
from whodunit_core.storage.decisions import NO_DECISIONS, Decisions, WhatIf
from whodunit_core.storage.report import personal
from whodunit_core.storage.report.impersonal import LEFT_OUT, Scrubber
from whodunit_core.storage.report.review import review_of

MOST_CHARTED_SUSPECTS = 3_000

_TEMPLATES = Environment(
    loader=PackageLoader(__package__, "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(
    causes=causes,
    effects=effects,
    faults=faults,
    findings=findings,
    formatting=formatting,
    group_tables=group_tables,
    inferred=inferred,
    names=names,
    plans=plans,
    questions=questions,
    tables=tables,
    LEFT_OUT=LEFT_OUT,
)


def render_report(
    result: AuditResult,
    decisions: Decisions = NO_DECISIONS,
    what_if: WhatIf | None = None,
    personal_rows: bool = True,
    *,
    complete: bool = True,
) -> str:
    """Without `personal_rows`, the page is filled from a copy that holds nothing personal."""
    if not complete:
        result = with_caution(result, Unfinished())
    review = review_of(result, decisions, what_if, names=personal_rows)
    if personal_rows:
        return _page(result, review, _row_charts(result), personal.tables(result, decisions))
    scrubber = Scrubber(result)
    return _page(
        scrubber.result(), replace(review, what_if=scrubber.record(review.what_if)), {}, {}
    )


def _page(
    result: AuditResult,
    review: Review,
    row_charts: dict[str, go.Figure],
    row_tables: dict[str, pd.DataFrame],
) -> str:
    figures = _summary_charts(result) | row_charts
    scripts = [get_plotlyjs(), files(__package__).joinpath("draw.js").read_text("utf-8")]
    scripts = [script.replace("\r\n", "\n") for script in scripts]
    return _TEMPLATES.get_template("report.html").render(
        result=result,
        summary=result.summary,
        review=review,
        memo=memo(result, review),
        question=question(result),
        charts={name: figure.to_json() for name, figure in figures.items()},
        personal=row_tables,
        command=repeat_command(result.config, result.table.name, result.table.options),
        scripts=scripts,
        script_hashes=[_policy_hash(script) for script in scripts],
    )


def _summary_charts(result: AuditResult) -> dict[str, go.Figure]:
    summary, figures = result.summary, {}
    if summary.importance:
        figures["importance"] = charts.importance(result)
    if summary.by_group:
        figures["by_group"] = charts.by_group(summary.by_group)
    if len(summary.remedies) > 1:
        figures["remedies"] = charts.remedies(summary.remedies)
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
