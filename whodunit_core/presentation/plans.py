"""Plans in the table's own units: one row's, and the typical one."""

import pandas as pd

from whodunit_core.presentation.formatting import count, listing, percent
from whodunit_core.recourse.typical import TypicalChange, TypicalPlan
from whodunit_core.table.dataset import Dataset

NAMED_CHANGES = 3
RARE = 0.05

_VERBS = {"up": "raise", "down": "lower"}


def changes(dataset: Dataset, counterfactual: pd.Series) -> str:
    """For example "income: 1200 → 1450; housing: rent → own"."""
    schema, row = dataset.schema, dataset.row_numbers.searchsorted(counterfactual["whodunit_row"])
    derived = {link.columns[0] for link in schema.links if link.kind == "formula"}
    return "; ".join(
        f"{name}: {old or 'blank'} → {counterfactual[name] or 'blank'}"
        + " (follows from the others)" * (name in derived)
        for name, old in schema.texts(dataset.values[[row]]).iloc[0].items()
        if old != counterfactual.get(name, old)
    )


def typical(plan: TypicalPlan | None) -> str | None:
    if plan is None or not (own := [each for each in plan.changes if not each.derived]):
        return None
    common = [each for each in own[:NAMED_CHANGES] if each.plans >= RARE * plan.plans] or own[:1]
    asked = listing([f"{percent(each.plans / plan.plans)} {_asks(each)}" for each in common])
    return (
        f"A typical plan changes {count(plan.columns, 'column')}. "
        f"Of {count(plan.plans, 'plan')}, {asked}."
    )


def typical_table(plan: TypicalPlan) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Column": each.column + " (follows from the others)" * each.derived,
            "Share of plans": percent(each.plans / plan.plans),
            "Typical change": f"to {each.level or 'another value'}"
            if each.way == "switch"
            else f"{each.way} by {_amount(each.size)}",
            "Middle half": ""
            if each.way == "switch"
            else f"{_amount(each.low)} to {_amount(each.high)}",
        }
        for each in plan.changes
    )


def _asks(change: TypicalChange) -> str:
    if change.way == "switch":
        commonest = f" (most often to “{change.level}”)" if change.level else ""
        return f"change “{change.column}”{commonest}"
    return f"{_VERBS[change.way]} “{change.column}” (by about {_amount(change.size)})"


def _amount(size: float | None) -> str:
    """Two significant digits: 4,200 or 0.035."""
    rounded = float(f"{size or 0:.2g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:g}"
