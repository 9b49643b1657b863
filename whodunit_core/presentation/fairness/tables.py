"""Every group's figures as small tables of text. Brackets hold intervals."""

from collections.abc import Sequence

import pandas as pd

from whodunit_core.disparities import ColumnGap, GroupStanding, Remedy, Verdict
from whodunit_core.figures import Estimate
from whodunit_core.presentation.fairness.answer import points
from whodunit_core.presentation.fairness.causes import amount, remedy_outcome, remedy_title
from whodunit_core.presentation.formatting import Format, brief, number, percent, score, signed

VERDICTS: dict[Verdict, str] = {
    "reference": "Reference",
    "worse": "Worse off",
    "better": "Better off",
    "no gap found": "No gap found",
    "too few": "Too small to tell",
}


def acceptance(groups: Sequence[GroupStanding]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Group": group.name,
            "Rows": f"{group.rows:,}",
            "Recorded acceptance": brief(group.recorded_acceptance, percent),
            "Recorded ratio": _compared(group, group.recorded_ratio, number),
            "Verdict": VERDICTS[group.recorded_verdict],
            "Model's acceptance": brief(group.modelled_acceptance, percent),
            "Model's ratio": _compared(group, group.modelled_ratio, number),
        }
        for group in groups
    )


def unexplained(groups: Sequence[GroupStanding]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Group": group.name,
            "Unexplained, in percentage points": _compared(group, group.unexplained_gap, points),
            "Verdict": VERDICTS[group.unexplained_verdict],
        }
        for group in groups
    )


def cost(groups: Sequence[GroupStanding]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Group": group.name,
            "Mean cost": brief(group.mean_cost),
            "Gap": _compared(group, group.cost_gap, signed),
            "Verdict": VERDICTS[group.cost_verdict],
            "No recourse found": f"{group.no_recourse_rows:,} of {group.rejected_rows:,} rejected",
            "Cost if really denied": brief(group.denied_cost),
            "Gap if really denied": _compared(group, group.denied_cost_gap, signed),
        }
        for group in groups
    )


def by_column(group: GroupStanding) -> pd.DataFrame:
    """The parts add up to the gap."""
    lines = [_column(part) for part in group.cost_gap_by_column]
    parts = sum(part.cost_gap.value or 0 for part in group.cost_gap_by_column)
    if abs(rest := (group.cost_gap.value or 0) - parts) >= 0.0005:
        lines.append({"Column": "All others", "Part of the gap": signed(rest)})
    return pd.DataFrame(lines).fillna("")


def remedies(tried: Sequence[Remedy]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Remedy": remedy_title(remedy),
            "Gap in mean cost": brief(remedy.cost_gap, signed),
            "Narrower by": "" if remedy.kind == "none" else brief(remedy.narrowing),
            "Verdict": remedy_outcome(remedy),
            "Group's cost": number(remedy.mean_cost.value),
            "Reference's cost": number(remedy.reference_cost.value),
            "Model's ratio": number(remedy.modelled_ratio.value),
            "Rejected": percent(remedy.rejected.value),
            "Accuracy": score(remedy.accuracy.value),
            "AUC": score(remedy.auc.value),
        }
        for remedy in tried
    )


def _compared(group: GroupStanding, figure: Estimate, show: Format) -> str:
    return "" if group.is_reference else brief(figure, show)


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
