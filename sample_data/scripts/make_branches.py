"""Write branches.csv: made-up loan decisions, in which one branch was harsh for one quarter.

Usage: python -m sample_data.scripts.make_branches
"""

from pathlib import Path

import numpy as np
import pandas as pd

SEED, ROWS = 0, 4_000
BRANCHES = {"Central": 0.24, "Eastside": 0.28, "Harbour": 0.16, "Hillcrest": 0.14, "Westgate": 0.18}
GUILTY, FIRST_DAY, LAST_DAY, PENALTY = "Eastside", "2024-04-01", "2024-06-30", 4.0
POORER, INCOME_SHORTFALL = "Harbour", 13_000
"""It approves few applicants, by the same rule as everyone else."""


def branches() -> pd.DataFrame:
    rng = np.random.default_rng(SEED)
    branch = rng.choice(list(BRANCHES), ROWS, p=list(BRANCHES.values()))
    sex = rng.choice(["female", "male"], ROWS)
    income = rng.normal(54_000, 12_000, ROWS) - INCOME_SHORTFALL * (branch == POORER)
    days = pd.to_timedelta(np.sort(rng.integers(0, 366, ROWS)), "D")
    frame = pd.DataFrame(
        {
            "application_id": [f"A{number:05}" for number in range(1, ROWS + 1)],
            "decided": (pd.Timestamp("2024-01-01") + days).strftime("%Y-%m-%d"),
            "branch": branch,
            "officer": np.char.add(branch.astype("U2"), rng.choice(["-1", "-2", "-3"], ROWS)),
            "sex": sex,
            "income": (income - 4_000 * (sex == "female")).clip(min=9_000).round(-2).astype(int),
            "debt": rng.gamma(4, 2_500, ROWS).round(-1).astype(int),
            "savings": rng.gamma(2, 4_000, ROWS).round(-1).astype(int),
            "years_employed": rng.poisson(6, ROWS),
            "late_payments": rng.poisson(0.8, ROWS),
            "housing": rng.choice(["own", "rent", "family"], ROWS, p=[0.45, 0.45, 0.1]),
        }
    )
    frame["officer"] = frame["officer"].str.upper()
    merit = (
        (frame["income"] - 50_000) / 6_000
        - (frame["debt"] - 10_000) / 7_000
        + (frame["savings"] - 8_000) / 14_000
        + (frame["years_employed"] - 6) / 6
        - 0.6 * frame["late_payments"]
        + 0.5 * (frame["housing"] == "own")
    )
    harsh = (branch == GUILTY) & frame["decided"].between(FIRST_DAY, LAST_DAY)
    approved = 1.2 + merit - PENALTY * harsh + rng.logistic(size=ROWS) > 0
    return frame.assign(decision=np.where(approved, "approved", "denied"))


if __name__ == "__main__":
    branches().to_csv(Path(__file__).parents[1] / "branches.csv", index=False, lineterminator="\n")
