"""A small table with awkward headers and cells, in which every decision can be checked."""

from dataclasses import replace

import numpy as np
import pandas as pd

from whodunit_core import AuditConfig
from whodunit_core.records.culprits import Band, Culprit
from whodunit_core.records.estimates import Estimate

ROWS = 200
FLIPPED = 4
IMAGE_HEADER, BOLD_HEADER = "![](picture.png)", "<b>debt</b>"
GROUPS = ("<i>north</i>", "*south*")
CONFIG = AuditConfig(
    label="outcome",
    favourable=("approved",),
    protected="sex",
    model="logistic",
    effort="quick",
    folds=3,
)


def loans():
    """The outcome follows income and debt, but the clearest approvals are recorded as denied."""
    rng = np.random.default_rng(0)
    income, debt, weight = rng.normal(size=(3, ROWS))
    merit = income - debt + 0.2 * rng.normal(size=ROWS)
    approved = merit > 0
    approved[np.argsort(-merit)[:FLIPPED]] = False
    return pd.DataFrame(
        {
            "id": [f"{row:05}" for row in range(1, ROWS + 1)],
            "a.b": [f"{5_000 + 1_000 * value:.0f}" for value in income],
            BOLD_HEADER: [f"{40 + 9 * value:.2f}" for value in debt],
            "w [kg]": [f"{70 + 8 * value:.1f}" for value in weight],
            IMAGE_HEADER: rng.choice(["NA", "![](cell.png)", "it's"], ROWS),
            "Row": rng.choice(["front", "back"], ROWS),
            "sex": rng.choice(GROUPS, ROWS),
            "outcome": np.where(approved, "approved", "denied"),
        }
    )


def with_a_culprit(result):
    """The rows at the front were approved less often than expected, by a margin of ten rows."""
    rows = result.rows[result.table.cells["Row"] == "front"]
    rate = float(rows["label"].mean())
    months = (("2024-03-01", 0.6, False), ("2024-04-01", rate, True), ("2024-05-01", 0.6, False))
    culprit = Culprit(
        kind="source",
        rule="Row = front",
        name=f"desk {GROUPS[0]}",
        columns=("Row",),
        members=tuple(rows.index),
        conduct="stricter",
        observed=rate,
        expected=rate + 10 / len(rows),
        check=result.summary.without_flagged,
        chart=tuple(
            Band(day, 30, Estimate(y, y - 0.1, y + 0.1), 0.6, own) for day, y, own in months
        ),
        chart_by="decided",
    )
    return with_findings(result, culprits=(culprit,), groups=())


def with_findings(result, **findings):
    return replace(result, summary=replace(result.summary, **findings))


def as_csv(frame):
    return frame.to_csv(index=False).encode()
