"""A small audit result whose every figure is chosen here, so that tests know the answers."""

from dataclasses import replace

import numpy as np
import pandas as pd

from whodunit_core.reading.files import from_frame
from whodunit_core.records.diagnostics import plain_notice, plain_warning
from whodunit_core.records.estimates import (
    Convergence,
    Estimate,
    Figures,
    Gap,
    GroupFigures,
    Importance,
    Overlap,
    Trust,
)
from whodunit_core.records.findings import Comparison, Refit, RemovalPoint, RowGroup
from whodunit_core.records.settings import AuditConfig
from whodunit_core.result import AuditResult, Summary
from whodunit_core.table.preparation import prepare

ROWS = 40
SUSPECTS = (3, 8, 20)
FLAGGED = (3, 8)
CONFIG = AuditConfig(label="outcome", favourable=("Approved",), protected="sex", ignore=("name",))


def near(value, margin=0.05):
    return Estimate(value, value - margin, value + margin)


def figures(objective=2.0, f1=0.8, auc=0.85, costs=(2.5, 1.5)):
    groups = (
        GroupFigures("women", 20, 10, 2, near(0.5), near(0.2), near(costs[0]), 4.0),
        GroupFigures("men", 19, 5, 0, near(0.75), Estimate(0.0, 0.0, 0.4), near(costs[1]), 3.0),
    )
    quality = (near(f1, 0.02), near(0.78, 0.02), near(auc, 0.02))
    return Figures(near(objective), near(2.0), near(0.4), near(2 / 15), *quality, 39, 15, 2, groups)


def refit(change, start=2.0, caveat=None, collapsed=False, **others):
    return Refit(figures(start + change, **others), near(change, 0.1), collapsed, caveat)


def curves(ranking=None, control=None):
    """By default the ranking clearly beats its control at 10%, and collapses at 30%."""
    collapse = refit(-2.0, caveat="The model accepts everyone.", collapsed=True)
    at_tenth = {
        "influence": ranking or refit(-0.8, f1=0.76, auc=0.83),
        "same-labels": control or refit(-0.2),
        "random": refit(0.0),
    }
    beyond = near(at_tenth["influence"].change.value - at_tenth["same-labels"].change.value, 0.2)
    return (
        *(RemovalPoint(strategy, 0.0, refit(0.0)) for strategy in at_tenth),
        *(
            RemovalPoint(strategy, 0.1, each, beyond if strategy == "influence" else None)
            for strategy, each in at_tenth.items()
        ),
        RemovalPoint("influence", 0.3, collapse),
    )


COMPARISON = Comparison(figures(), refit(-0.5), refit(-0.1), near(-0.4), ("Chosen by sight.",))
SUMMARY = Summary(
    usable_rows=ROWS - 1,
    features=("income", "job"),
    outcome_names=("Denied", "Approved"),
    warnings=("A warning.",),
    notices=("A notice.",),
    diagnostics=(plain_warning("A warning."), plain_notice("A notice.")),
    baseline=figures(),
    gap=Gap("mean-gap", 1.0, 0.4, 1.6, 0.004, True),
    other_gap=Gap("worst-gap", None, None, None, None, None, "A group has no rejected member."),
    acceptance_ratio=near(2 / 3),
    importance=(Importance("job", near(0.3)), Importance("income", near(0.7))),
    convergence=(Convergence("gradient-shapley", "budget spent", 64, 0.71),),
    leaks=(),
    proxies=(),
    group_excess=None,
    groups=(
        RowGroup("job = clerk", ("job",), 2, (3, 8), "suspicious", "Odd.", 0.9, 1.5, COMPARISON),
    ),
    versions={"numpy": "2.4.6"},
    removal=curves(),
    trust=(Trust("influence", Estimate(0.93, 0.88, 0.96), 40),),
    overlap=(Overlap("influence", 0.1, 0.25),),
    without_flagged=COMPARISON,
)


def applicants(**columns):
    """Odd rows are approved and even rows denied. The last has no outcome."""
    rows = range(1, ROWS + 1)
    frame = {
        "name": [f"Person {row:05}" for row in rows],
        "income": [str(7_000 + 137 * (row * 7 % 23)) for row in rows],
        "job": [("clerk", "nurse", "smith")[row % 3] for row in rows],
        "sex": [("women", "women", "men", "men")[row % 4] for row in rows],
        "outcome": [*(("Denied", "Approved")[row % 2] for row in rows[:-1]), ""],
    }
    return pd.DataFrame(frame | columns)


def handmade(table=None, config=CONFIG, **findings):
    """Influence falls with the row number. Keywords replace parts of the summary."""
    table = table or from_frame(applicants(), "loans.csv")
    index, dataset = table.cells.index, prepare(table, config).dataset
    usable, suspect = index.isin(dataset.row_numbers), index.isin(SUSPECTS)
    labels = pd.Series(dataset.labels, dataset.row_numbers, "boolean").reindex(index)
    reasons = np.where(suspect, "Unlike its neighbours.", np.where(usable, "", "No outcome."))
    rows = pd.DataFrame(
        {
            "suspicion": np.where(usable, np.where(suspect, 0.9, 0.1), np.nan),
            "flag": index.isin(FLAGGED),
            "kind": np.where(suspect, "likely mislabelled", ""),
            "reason": reasons,
            "label": labels,
            "accepted": labels,
            "group": "",
            **dict.fromkeys(("cell", "expected", "cited"), ""),
        },
        index,
    )
    influence = pd.Series((10 - index.to_numpy()) / 8, index).where(usable)
    counterfactuals = pd.DataFrame(
        {
            "whodunit_row": [2, 4],
            "whodunit_found": [True, False],
            "whodunit_cost": [1.25, np.nan],
            "income": ["98765", ""],
            "job": ["smith", ""],
        }
    )
    return AuditResult(
        table=table,
        config=config,
        rows=rows,
        scores={"influence": scores(influence), "gradient-shapley": scores(-influence)},
        counterfactuals=counterfactuals,
        summary=replace(SUMMARY, **findings),
    )


def scores(influence):
    rank = influence.rank(ascending=False, method="first").astype("Int64")
    return pd.DataFrame({"influence": influence, "influence_se": influence * 0 + 0.5, "rank": rank})
