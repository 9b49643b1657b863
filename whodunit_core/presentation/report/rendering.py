"""Fills the report's template with the findings, the review and, if allowed, single rows."""

import base64
import hashlib
from dataclasses import replace
from datetime import date
from importlib.resources import files

import pandas as pd
import plotly.graph_objects as go
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from whodunit_core.presentation import (
    alternatives,
    charts,
    check_answer,
    effects,
    plans,
    tables,
    verdicts,
)
from whodunit_core.presentation import gap_causes as causes
from whodunit_core.presentation import group_questions as questions
from whodunit_core.presentation import headlines as findings
from whodunit_core.presentation.command_line import repeat_command
from whodunit_core.presentation.memo import memo, review_of, worst_first
from whodunit_core.presentation.question import question, which_model
from whodunit_core.presentation.report.impersonal import LEFT_OUT, Scrubber
from whodunit_core.records import diagnostics
from whodunit_core.records import wording as formatting
from whodunit_core.records.batches import BatchCheck
from whodunit_core.records.decisions import LONGEST_NAME, NO_DECISIONS, Decisions, WhatIf
from whodunit_core.records.remedies import contests
from whodunit_core.records.wording import with_error
from whodunit_core.result import AuditResult

_TEMPLATES = Environment(
    loader=PackageLoader(__package__, "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(
    alternatives=alternatives,
    causes=causes,
    effects=effects,
    findings=findings,
    formatting=formatting,
    plans=plans,
    questions=questions,
    verdicts=verdicts,
    tables=tables,
    which_model=which_model,
    LEFT_OUT=LEFT_OUT,
)

LISTED_SUSPECTS = 10
LISTED_STEPS = 30
LISTED_ROWS = 8
CHARTED_GROUPS = 6
CHART_HEIGHT = 280


def render_report(
    result: AuditResult,
    decisions: Decisions = NO_DECISIONS,
    what_if: WhatIf | None = None,
    personal_rows: bool = True,
    *,
    complete: bool = True,
    author: str = "",
) -> str:
    """Without `personal_rows`, the page is filled from a copy that holds nothing personal."""
    if not complete:
        result = result.headed_by(diagnostics.unfinished())
    review, row_tables = review_of(result, decisions, what_if, names=personal_rows), {}
    if personal_rows:
        row_tables = {"suspects": _suspects(result, decisions), "decisions": _decisions(decisions)}
    else:
        scrubber = Scrubber(result)
        result, review = scrubber.result(), replace(review, what_if=scrubber.record(review.what_if))
    figures, (first, caption) = _appendix_charts(result, personal_rows), _memo_chart(result)
    return _TEMPLATES.get_template("report.html").render(
        result=result,
        summary=result.summary,
        review=review,
        memo=memo(result, review),
        date=f"{(today := date.today()).day} {today:%B %Y}",
        author=author.strip()[:LONGEST_NAME],
        fingerprint=result.summary.model_fingerprint or "Not recorded",
        question=question(result),
        contests=contests(result.summary.remedies),
        charts={name: each.to_json() for name, each in (figures | {"memo": first}).items()},
        memo_caption=caption,
        personal=row_tables,
        command=repeat_command(result.config, result.table.name, result.table.options),
        **_scripts(),
    )


def render_check(result: BatchCheck, title: str) -> str:
    measures = check_answer.measures(result.change)[:2] if result.change else []
    return _TEMPLATES.get_template("check.html").render(
        result=result,
        title=title,
        words=check_answer,
        charts=[charts.waterfall(each, result.culprits).to_json() for each in measures],
        **_scripts(),
    )


def _scripts() -> dict[str, list[str]]:
    scripts = [get_plotlyjs(), files(__package__).joinpath("draw.js").read_text("utf-8")]
    scripts = [script.replace("\r\n", "\n") for script in scripts]
    return {"scripts": scripts, "script_hashes": [_policy_hash(script) for script in scripts]}


def _memo_chart(result: AuditResult) -> tuple[go.Figure, str]:
    """Who did it; or else who is worst off; or else what the model goes by."""
    summary = result.summary
    if summary.culprits and summary.culprits[0].chart:
        figure = charts.against_elsewhere(summary.culprits[0], summary.outcome_names[True])
        caption = "The first culprit's outcomes, beside those of similar applicants elsewhere."
    elif groups := worst_first(result):
        attribute = next((each.group for each in verdicts.adverse(result)), groups[0]).attribute
        figure = charts.by_group([g for g in groups if g.attribute == attribute][:CHARTED_GROUPS])
        caption = f"Groups of “{attribute}”. Lines are intervals."
    else:
        figure = charts.importance(result, CHARTED_GROUPS)
        caption = "The columns that the model goes by most."
    return figure.update_layout(height=min(figure.layout.height, CHART_HEIGHT)), caption


def _appendix_charts(result: AuditResult, personal_rows: bool) -> dict[str, go.Figure]:
    tried = contests(result.summary.remedies)
    figures = {"remedies": charts.remedies(tried[0])} if tried else {}
    if personal_rows:
        figures["top_rows"] = charts.top_rows(result, count=LISTED_SUSPECTS)
    if result.summary.removal:
        figures |= {"removal": charts.removal_curves(result), "trade_off": charts.trade_off(result)}
    return {name: each.update_layout(height=CHART_HEIGHT) for name, each in figures.items()}


def _policy_hash(script: str) -> str:
    """The page's content security policy lets only these scripts run."""
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


def _suspects(result: AuditResult, decisions: Decisions) -> pd.DataFrame:
    queue, flags = result.review_queue(), decisions.flags(result.rows["flag"])
    is_flagged = flags.loc[queue].to_numpy()
    first = queue[is_flagged].append(queue[~is_flagged])[:LISTED_SUSPECTS]
    rows, scores = result.rows.loc[first], result.influence.loc[first]
    return pd.DataFrame(
        {
            "Row": first,
            "Outcome": result.table.cells.loc[first, result.config.label],
            "Suspicion": rows["suspicion"].map("{:.2f}".format),
            "Influence": list(map(with_error, scores["influence"], scores["influence_se"])),
            "Kind": rows["kind"],
            "Flag": flags.loc[first].map({True: "flagged", False: ""}),
            "Why": rows["reason"],
        }
    )


def _decisions(decisions: Decisions) -> pd.DataFrame:
    """A line for each step that stands, however many rows it decided."""
    return pd.DataFrame(
        {
            "Decision": step.action,
            "Rows": ", ".join(map(str, step.rows[:LISTED_ROWS]))
            + f" and {len(step.rows) - LISTED_ROWS:,} more" * (len(step.rows) > LISTED_ROWS),
            "Reviewer": step.reviewer,
            "Time (UTC)": f"{step.time:%Y-%m-%d %H:%M}",
            "Note": step.note,
        }
        for step in list(decisions.standing.values())[-LISTED_STEPS:]
    )
