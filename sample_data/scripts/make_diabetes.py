"""Write diabetes.csv from scikit-learn's copy of the study.

Usage: python -m sample_data.scripts.make_diabetes
"""

from pathlib import Path

import pandas as pd
from sklearn.datasets import load_diabetes

FAST_FROM = 150
NAMES = {
    "bp": "blood_pressure",
    "s1": "cholesterol",
    "s2": "ldl",
    "s3": "hdl",
    "s4": "cholesterol_to_hdl",
    "s5": "log_triglycerides",
    "s6": "blood_sugar",
}


def diabetes() -> pd.DataFrame:
    table = load_diabetes(as_frame=True, scaled=False).frame.rename(columns=NAMES)
    table["sex"] = table["sex"].map({1.0: "sex 1", 2.0: "sex 2"})
    table["progression"] = (table.pop("target") >= FAST_FROM).map({True: "fast", False: "slow"})
    return table


if __name__ == "__main__":
    target = Path(__file__).parents[1] / "diabetes.csv"
    diabetes().to_csv(target, index=False, float_format="%g", lineterminator="\n")
