"""Plans in the table's own units: one row's, and the typical one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from whodunit_core.records.arrays import Floats
from whodunit_core.records.estimates import Survival
from whodunit_core.records.settings import ColumnRule
from whodunit_core.records.wording import (
    counted,
    estimate,
    listing,
    named_list,
    number,
    percent,
    show_number,
)
from whodunit_core.recourse.typical import TypicalChange, TypicalPlan
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.schema import Schema

NAMED_CHANGES = 3
RARE = 0.05
TELLING = 0.25
"""A cost is said in the units of a column only if this share of the plans change it."""

_VERBS = {"up": "raise", "down": "lower"}
_MORE = {"up": "more", "down": "less"}


def changes(dataset: Dataset, counterfactual: pd.Series) -> str:
    """For example "income: 1200 → 1450; housing: rent → own"."""
    schema, row = dataset.schema, dataset.row_numbers.searchsorted(counterfactual["whodunit_row"])
    return _changes(schema, schema.texts(dataset.values[[row]]).iloc[0], counterfactual)


def changes_between(schema: Schema, start: Floats, plans: Floats) -> list[str]:
    before, after = (schema.texts(each).to_dict("records") for each in (start, plans))
    return [_changes(schema, *pair) for pair in zip(before, after, strict=True)]


def _changes(schema: Schema, before: Any, after: Any) -> str:
    return "; ".join(
        f"{name}: {old or 'blank'} → {after[name] or 'blank'}"
        + " (follows from the others)" * (name in schema.derived)
        for name, old in before.items()
        if old != after.get(name, old)
    )


def no_plan(model_accepts_one: bool, limits: Sequence[str]) -> str:
    lacking = "No plan that outlasts a retraining" if model_accepts_one else "No plan"
    if not limits:
        return f"{lacking} was found among the table's values, and no limit of yours is the cause."
    return f"{lacking} was found. There would be one without {', or without '.join(limits)}."


def limit(column: str, rule: ColumnRule) -> str:
    """For example "the limit on “income” (only up, by at most 20%)"."""
    ways = {"fixed": "fixed", "up": "only up", "down": "only down"}
    ends = {"no lower than": rule.low, "no higher than": rule.high, "by at most": rule.max_change}
    parts = [ways[rule.direction]] if rule.direction in ways else []
    parts += [
        f"{word} {end if isinstance(end, str) else show_number(end)}"
        for word, end in ends.items()
        if end is not None
    ]
    return f"the limit on “{column}” ({', '.join(parts)})"


def all_limits(columns: Sequence[str]) -> str:
    return f"the limits on {named_list(columns)} together"


def advice_for_one(line: Mapping[Any, Any]) -> list[str]:
    """From one line of a table of advice."""
    reasons = [cell for name, cell in line.items() if name.startswith("whodunit_reason_") and cell]
    why = f"Principal reasons: {'; '.join(reasons) or 'no one column stands out'}."
    if not line["whodunit_found"]:
        return [why, line["whodunit_plan"]]
    cost, lasts = number(line["whodunit_cost"]), percent(line["whodunit_survival"])
    return [
        why,
        f"A lasting plan: {line['whodunit_plan']}.",
        f"It has a cost of {cost}, and was still accepted in {lasts} of trial retrainings.",
    ]


def advised(table: pd.DataFrame) -> str:
    """What a table of advice amounts to."""
    if table.empty:
        return "The model rejects nobody, so there is no advice to give."
    found, people = table["whodunit_found"].sum(), counted(len(table), "rejected row")
    if not found:
        return f"No plan that outlasts a retraining was found for any of the {people}."
    some = "each" if found == len(table) else f"{found:,}"
    return (
        f"There is a lasting plan for {some} of the {people}. In trial retrainings, "
        f"{percent(table['whodunit_survival'].mean())} of these plans were still accepted."
    )


def survival(found: Sequence[Survival]) -> str | None:
    """Everyone comes first."""
    if not (found and found[0].plans):
        return None
    shares = [estimate(each.share, percent) for each in found]
    groups = [
        f"{share} for {each.group}"
        for each, share in zip(found, shares, strict=True)
        if each.group and each.plans
    ]
    return (
        f"Refits without a random tenth of their rows still accept {shares[0]} of the cheapest "
        f"plans{': ' * bool(groups)}{', '.join(groups)}. Advice aims for nine in ten."
    )


def fragility(found: Sequence[Survival]) -> str | None:
    """`survival` in short: the reason to ask for advice."""
    if not (found and found[0].plans):
        return None
    return (
        f"About {percent(found[0].share.value)} of the cheapest plans outlast a retraining of the "
        "model. Lasting plans aim for nine in ten."
    )


def opening(plan: TypicalPlan | None) -> str | None:
    """`typical`, after the commonest change and before what a cost is worth."""
    if plan is None or not (said := typical(plan)):
        return None
    first = next(each for each in plan.changes if not each.derived)
    unit = f" A cost of 1 is as much as {worth}." if (worth := in_units(1, plan)) else ""
    verb = _VERBS.get(first.way, "change")
    return f"To be accepted, the rejected most often have to {verb} “{first.column}”. {said}{unit}"


def typical(plan: TypicalPlan | None) -> str | None:
    if plan is None or not (own := [each for each in plan.changes if not each.derived]):
        return None
    common = [each for each in own[:NAMED_CHANGES] if each.plans >= RARE * plan.plans] or own[:1]
    asked = listing([f"{percent(each.plans / plan.plans)} {_asks(each)}" for each in common])
    return (
        f"A typical plan changes {counted(plan.columns, 'column')}. "
        f"Of {counted(plan.plans, 'plan')}, {asked}."
    )


def in_units(cost: float | None, plan: TypicalPlan | None) -> str | None:
    """A cost as the change that costs as much in the number that most plans move.

    For example "14,000 more “income”". None where plans seldom move a number.
    """
    change = telling_change(plan)
    if change is None or change.unit is None or cost is None:
        return None
    return needed(replace(change, size=cost * change.unit))


def telling_change(plan: TypicalPlan | None) -> TypicalChange | None:
    """The change whose `unit` costs are said in."""
    for change in plan.changes if plan else ():
        if plan and change.unit and not change.derived and change.plans >= TELLING * plan.plans:
            return change
    return None


def needed(change: TypicalChange) -> str:
    """For example "14,000 more “income”", or "another “job”"."""
    if change.way == "switch":
        return f"another “{change.column}”"
    return f"{_amount(change.size)} {_MORE[change.way]} “{change.column}”"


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
