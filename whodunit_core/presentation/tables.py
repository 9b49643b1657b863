"""Findings as small tables of text. Brackets hold 95% intervals."""

import pandas as pd

from whodunit_core.figures import Comparison, Figures
from whodunit_core.presentation.effects import caveat
from whodunit_core.presentation.formatting import brief, number, percent, score, signed
from whodunit_core.presentation.names import OBJECTIVES
from whodunit_core.result import AuditResult


def groups(figures: Figures) -> pd.DataFrame:
    """One line for each protected group."""
    return pd.DataFrame(
        {
            "Group": group.name,
            "Held-out rows": f"{group.rows:,}",
            "Accepted": brief(group.acceptance, percent),
            "Mean cost": brief(group.mean_cost),
            "Highest cost": number(group.worst_cost),
            "No recourse found": f"{group.no_recourse_rows:,} of {group.rejected_rows:,} rejected",
        }
        for group in figures.groups
    )


def comparison(result: AuditResult, compared: Comparison) -> pd.DataFrame:
    """Each figure before a change, after it, and after its control."""
    objective = result.config.objective
    columns = {"Before": _figures(compared.before, objective)}
    for title, refit in {"After": compared.after, "Same-label control": compared.control}.items():
        marked = f"{title} (not a gain)" if caveat(refit) else title
        columns[marked] = _figures(refit.figures, objective)
    return pd.DataFrame(columns).fillna("").rename_axis("Figure").reset_index()


def _figures(figures: Figures, objective: str) -> dict[str, str]:
    show = signed if OBJECTIVES[objective].gap else number
    lines = {OBJECTIVES[objective].title: brief(figures.objective, show)}
    lines.setdefault(OBJECTIVES["mean-recourse"].title, brief(figures.mean_cost))
    lines["No recourse found"] = brief(figures.no_recourse, percent)
    for group in figures.groups:
        lines[f"Mean cost, {group.name}"] = brief(group.mean_cost)
        if OBJECTIVES[objective].worst:
            lines[f"Highest cost, {group.name}"] = number(group.worst_cost)
        lines[f"No recourse found, {group.name}"] = brief(group.no_recourse, percent)
    return lines | {
        "Rejected": brief(figures.rejected, percent),
        "F1": brief(figures.f1, score),
        "AUC": brief(figures.auc, score),
    }
