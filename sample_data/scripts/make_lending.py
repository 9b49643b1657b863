"""Write lending.csv: made-up loan decisions, with a different story planted for each group.

Usage: python -m sample_data.scripts.make_lending
"""

from pathlib import Path

import numpy as np
import pandas as pd

SEED = 0
ROWS = {"Northern": 1_300, "Southern": 600, "Eastern": 550, "Western": 450, "Island": 14, "": 86}
POORER, PENALISED = "Southern", "Eastern"
"""The one earns less, and is judged by the same rule. The other is marked down for who it is."""
INCOME_SHORTFALL, PENALTY = 11_000, 1.1


def lending() -> pd.DataFrame:
    rng = np.random.default_rng(SEED)
    community = rng.permutation(np.repeat(list(ROWS), list(ROWS.values())))
    rows, poorer = len(community), community == POORER
    income = (rng.normal(52_000, 11_000, rows) - INCOME_SHORTFALL * poorer).clip(min=9_000)
    frame = pd.DataFrame(
        {
            "community": community,
            "sex": rng.choice(["female", "male"], rows),
            "age": rng.integers(21, 70, rows),
            "income": income.round(-2).astype(int),
            "debt": rng.gamma(4, 2_500, rows).round(-1).astype(int),
            "years_employed": rng.poisson(6, rows),
            "late_payments": rng.poisson(0.8, rows),
            "housing": rng.choice(["own", "rent", "family"], rows, p=[0.45, 0.45, 0.1]),
            # It tells nothing about repayment, but it gives the penalised group away.
            "district": np.where(
                rng.random(rows) < np.where(community == PENALISED, 0.85, 0.08),
                "harbour",
                rng.choice(["centre", "hills", "suburbs"], rows),
            ),
        }
    )
    merit = (
        (frame["income"] - 52_000) / 6_500
        - (frame["debt"] - 10_000) / 6_000
        + (frame["years_employed"] - 6) / 5
        - 0.6 * frame["late_payments"]
        + 0.5 * (frame["housing"] == "own")
    )
    log_odds = 1.2 + merit - PENALTY * (community == PENALISED)
    approved = log_odds + rng.logistic(size=rows) > 0
    return frame.assign(decision=np.where(approved, "approved", "denied"))


if __name__ == "__main__":
    lending().to_csv(Path(__file__).parents[1] / "lending.csv", index=False, lineterminator="\n")
