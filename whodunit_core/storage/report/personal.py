"""What the report says about single rows, and so drops when personal rows are left out."""

import pandas as pd

from whodunit_core.presentation.formatting import number, signed
from whodunit_core.presentation.plans import changes
from whodunit_core.result import AuditResult
from whodunit_core.storage.decisions import Decisions

SUSPECTS = 20
DECISIONS = 100
COUNTERFACTUALS = 5


def tables(result: AuditResult, decisions: Decisions) -> dict[str, pd.DataFrame]:
    return {
        "suspects": _suspects(result),
        "decisions": _decisions(decisions),
        "counterfactuals": _counterfactuals(result),
    }


def _suspects(result: AuditResult) -> pd.DataFrame:
    queue = result.review_queue()
    is_flagged = result.rows["flag"].loc[queue].to_numpy()
    first = queue[is_flagged].append(queue[~is_flagged])[:SUSPECTS]
    rows, scores = result.rows.loc[first], result.influence.loc[first]
    return pd.DataFrame(
        {
            "Row": first,
            "Outcome": result.table.cells.loc[first, result.config.label],
            "Suspicion": rows["suspicion"].map("{:.2f}".format),
            "Influence": scores["influence"].map(signed),
            "Standard error": scores["influence_se"].map(number),
            "Kind": rows["kind"],
            "Flag": rows["flag"].map({True: "flagged", False: ""}),
            "Why": rows["reason"],
        }
    )


def _decisions(decisions: Decisions) -> pd.DataFrame:
    first = decisions.current.head(DECISIONS)
    return pd.DataFrame(
        {
            "Row": first.index,
            "Decision": first["action"],
            "Reviewer": first["reviewer"],
            "Time (UTC)": first["time"].dt.strftime("%Y-%m-%d %H:%M"),
            "Note": first["note"],
        }
    )


def _counterfactuals(result: AuditResult) -> pd.DataFrame:
    """Examples spread from cheap to dear."""
    evaluated = result.counterfactuals
    found = evaluated[evaluated["whodunit_found"]].sort_values("whodunit_cost", kind="stable")
    spread = {len(found) * (2 * k + 1) // (2 * COUNTERFACTUALS) for k in range(COUNTERFACTUALS)}
    examples = found.iloc[sorted(spread)] if len(found) else found
    return pd.DataFrame(
        {
            "Row": example["whodunit_row"],
            "Cost": number(example["whodunit_cost"]),
            "What would have to change": changes(result.dataset, example),
        }
        for _, example in examples.iterrows()
    ).drop_duplicates("What would have to change")
