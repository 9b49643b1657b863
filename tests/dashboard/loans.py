"""A small table with awkward headers and cells, in which every decision can be checked."""

import numpy as np
import pandas as pd

from whodunit_core import AuditConfig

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


def as_csv(frame):
    return frame.to_csv(index=False).encode()
