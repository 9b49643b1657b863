"""Counterfactuals as lists of changes, in the user's own units."""

import pandas as pd

from whodunit_core.facade import Dataset, number, plans
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import write

NONE_FOUND = "No recourse found"


def changes(dataset: Dataset, counterfactual: pd.Series) -> str:
    """For example "income: 1200 → 1450; housing: rent → own"."""
    if not counterfactual["whodunit_found"]:
        return NONE_FOUND
    return plans.changes(dataset, counterfactual)


def for_row(audit: OpenAudit, row: int) -> str:
    result = audit.result
    if result.rows.at[row, "accepted"]:
        return f"The model accepts row {row}, whatever was recorded, so it needs no recourse."
    found = result.counterfactuals[result.counterfactuals["whodunit_row"] == row]
    if found.empty:
        return f"The model rejects row {row}. Trace it to see its counterfactual."
    if not found.iloc[0]["whodunit_found"]:
        return f"The model rejects row {row}, and no allowed change was found that it accepts."
    cost, needed = number(found.iloc[0]["whodunit_cost"]), changes(result.dataset, found.iloc[0])
    return f"The model rejects row {row}. It would accept it, at a cost of {cost}, with {needed}."


def table(audit: OpenAudit, counterfactuals: pd.DataFrame) -> None:
    result = audit.result
    names, labels = result.summary.outcome_names, result.rows["label"]
    write.table(
        pd.DataFrame(
            {
                "Row": str(each["whodunit_row"]),
                "Recorded": names[bool(labels.at[each["whodunit_row"]])],
                "Cost": number(each["whodunit_cost"]) if each["whodunit_found"] else "",
                "What would have to change": changes(result.dataset, each),
            }
            for _, each in counterfactuals.iterrows()
        )
    )
