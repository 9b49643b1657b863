"""Findings as small tables of text. Brackets hold intervals."""

from collections.abc import Sequence

import pandas as pd

from whodunit_core.presentation import verdicts
from whodunit_core.presentation.effects import caveat
from whodunit_core.presentation.gap_causes import amount
from whodunit_core.presentation.group_questions import QUESTIONS, verdict
from whodunit_core.records.choices import OBJECTIVES
from whodunit_core.records.estimates import Figures, GroupFigures
from whodunit_core.records.findings import ColumnGap, Comparison, GroupStanding, Topic
from whodunit_core.records.wording import (
    brief,
    confidence,
    estimate,
    number,
    percent,
    points,
    score,
    signed,
)
from whodunit_core.result import AuditResult

MOST_COMPARED = 4


def groups(figures: Figures) -> pd.DataFrame:
    """One line for each protected group."""
    return pd.DataFrame(
        {
            "Group": group.name,
            "Rows measured": f"{group.rows:,}",
            "Accepted": brief(group.acceptance, percent),
            "Mean cost": brief(group.mean_cost),
            "Highest cost": number(group.worst_cost),
            "No recourse found": f"{group.no_recourse_rows:,} of {group.rejected_rows:,} rejected",
        }
        for group in figures.groups
    )


def comparison(result: AuditResult, compared: Comparison) -> pd.DataFrame:
    """Each figure before a change, after it, and after its control."""
    columns = {"Before": _figures(result, compared.before)}
    for title, refit in {"After": compared.after, "Same-label control": compared.control}.items():
        marked = f"{title} (not a gain)" if caveat(refit) else title
        columns[marked] = _figures(result, refit.figures)
    return pd.DataFrame(columns).fillna("").rename_axis("Figure").reset_index()


def _compared_groups(result: AuditResult, figures: Figures) -> list[GroupFigures]:
    """Of many groups: the reference, those that are worst off, and then the largest."""
    standings, by_name = result.summary.by_group, {each.name: each for each in figures.by_group}
    if not by_name:
        return list(figures.groups)
    worse = [each.group for each in verdicts.adverse(result)]
    ordered = [
        verdicts.reference_of(standings),
        *(each for each in worse if each.attribute == result.config.protected),
        *sorted(standings, key=lambda each: -each.rows),
    ]
    names = list(dict.fromkeys(each.name for each in ordered))[:MOST_COMPARED]
    shown = [by_name[name] for name in names]
    return [*shown, *figures.groups] if result.config.objective_term.gap else shown


def _figures(result: AuditResult, figures: Figures) -> dict[str, str]:
    objective = result.config.objective_term
    lines = {objective.title: brief(figures.objective)}
    if objective.gap:
        title = f"{objective.title}: extra for {verdicts.shown_sides(result.summary)[0]}"
        gap = verdicts.as_shown(result.summary, figures.objective)
        lines = {title: brief(gap, signed)}
        if figures.objective == result.summary.baseline.objective:  # It is a verdict's interval.
            lines = {title: estimate(gap, signed, verdicts.level(result.summary))}
    lines.setdefault(OBJECTIVES["mean-recourse"].title, brief(figures.mean_cost))
    lines["No recourse found"] = brief(figures.no_recourse, percent)
    for group in _compared_groups(result, figures):
        lines[f"Mean cost, {group.name}"] = brief(group.mean_cost)
        if objective.worst:
            lines[f"Highest cost, {group.name}"] = number(group.worst_cost)
        lines[f"No recourse found, {group.name}"] = brief(group.no_recourse, percent)
    return lines | {
        "Rejected": brief(figures.rejected, percent),
        "F1": brief(figures.f1, score),
        "AUC": brief(figures.auc, score),
    }


def judged(result: AuditResult, groups: Sequence[GroupStanding], topic: Topic) -> pd.DataFrame:
    """One question's figures and verdicts, with a line for each of an attribute's groups."""
    question = QUESTIONS[topic]
    title = f"{question.figure} ({confidence(verdicts.level(result.summary))} interval)"
    return pd.DataFrame(
        {
            "Group": each.group.name,
            **_own_figures(each.group, topic),
            title: "" if each.verdict == "reference" else brief(each.figure, question.show),
            "Verdict": verdict(each)
            + (f": {verdicts.amount(result, each)}" if each.verdict in ("worse", "better") else ""),
        }
        for each in verdicts.judge(groups, topic)
    )


def every_verdict(groups: Sequence[GroupStanding]) -> pd.DataFrame:
    """All questions in one table. A cell has a figure, and on a second line its verdict."""
    columns = {"Group": [group.name for group in groups]}
    for topic, question in QUESTIONS.items():
        if found := verdicts.judge(groups, topic):
            columns[f"{question.title}\n{question.figure}"] = [
                f"{brief(each.figure, question.show)}\n" * (each.verdict != "reference")
                + verdict(each)
                for each in found
            ]
    return pd.DataFrame(columns)


def _own_figures(group: GroupStanding, topic: Topic) -> dict[str, str]:
    stuck = f"{group.no_recourse_rows:,} of {group.rejected_rows:,} rejected"
    return {
        "records": {"Rows": f"{group.rows:,}", "Rate": brief(group.recorded_acceptance, percent)},
        "model": {
            "Rows": f"{group.evaluated_rows:,}",
            "Rate": brief(group.modelled_acceptance, percent),
        },
        "unexplained": {},
        "no recourse": {"No recourse found": stuck, "Share": brief(group.no_recourse, percent)},
        "cost": {
            "No recourse found": stuck,
            "Mean cost": brief(group.mean_cost),
            "If really denied": brief(group.denied_cost),
        },
    }[topic]


def by_column(group: GroupStanding) -> pd.DataFrame:
    """The parts add up to the gap."""
    lines = [_column(part) for part in group.cost_gap_by_column]
    parts = sum(part.cost_gap.value or 0 for part in group.cost_gap_by_column)
    if abs(rest := (group.cost_gap.value or 0) - parts) >= 0.0005:
        lines.append({"Column": "All others", "Part of the gap": signed(rest)})
    return pd.DataFrame(lines).fillna("")


def _column(part: ColumnGap) -> dict[str, str]:
    is_number = part.kind == "number"

    def change(value: float) -> str:
        return amount(value) if is_number else f"{percent(value)} switch"

    extra = brief(part.extra_change, amount if is_number else points)
    return {
        "Column": part.column,
        "Part of the gap": brief(part.cost_gap, signed),
        "Group's mean change": change(part.change),
        "Reference's": change(part.reference_change),
        "Difference": extra if is_number else f"{extra} points",
    }
