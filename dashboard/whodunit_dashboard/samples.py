"""Tables to try Whodunit on. sample_data/README.md says how each was made."""

import hashlib
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import pandas as pd

from whodunit_core.facade import AuditConfig, ColumnRule, Table
from whodunit_dashboard import SHIPPED

_FOLDER = SHIPPED / "sample_data"


@dataclass(frozen=True, kw_only=True)
class Sample:
    """A table with a question to ask of it. `answer_key` lists the rows that were planted."""

    key: str
    title: str
    description: str
    credit: str
    path: Path
    config: AuditConfig
    answer_key: Path | None = None


_DIABETES_CREDIT = "Efron, Hastie, Johnstone and Tibshirani (2004), as shipped with scikit-learn"
_GERMAN_CREDIT = "Hans Hofmann, Statlog (German Credit Data), UCI Machine Learning Repository"

_UP, _DOWN = ColumnRule(direction="up"), ColumnRule(direction="down")
CREDIT_QUESTION = AuditConfig(
    label="credit_risk",
    favourable=("good",),
    protected="age",
    cut=26,
    ignore=("sex",),
    immutable=(
        "credit_history", "purpose", "property", "housing", "job", "dependants", "foreign_worker",
    ),
    orders={
        "checking_account": (
            "overdrawn", "no account", "under 200 DM", "200 DM or more or a salary",
        ),
        "savings": (
            "unknown or none", "under 100 DM", "100 to 499 DM", "500 to 999 DM", "1000 DM or more",
        ),
        "employed_for": (
            "unemployed", "under 1 year", "1 to 3 years", "4 to 6 years", "7 years or more",
        ),
    },
    rules=dict.fromkeys(("checking_account", "savings", "employed_for", "residence_since"), _UP)
    | dict.fromkeys(("instalment_rate", "credits_here"), _DOWN),
)  # fmt: skip

SAMPLES = (
    Sample(
        key="branches",
        title="Five branches, made up",
        description="4,000 made-up loan decisions, with their branches, officers and dates. "
        "Somebody changed the rules for a while. See whether the audit says who.",
        credit="Synthetic: made by a script, and about no real person or lender",
        path=_FOLDER / "branches.csv",
        config=AuditConfig(
            label="decision",
            favourable=("approved",),
            protected="sex",
            ignore=("branch", "officer"),
            immutable=("late_payments",),
        ),
    ),
    Sample(
        key="poisoned-credit",
        title="Poisoned credit",
        description="1,000 real loan applicants, and 150 forged ones that make it harder for the "
        "rejected to get a loan. See how many the audit catches, and what they cost.",
        credit=f"{_GERMAN_CREDIT}; the forged rows and the batch column were added",
        path=_FOLDER / "poisoned_credit.csv",
        config=replace(CREDIT_QUESTION, ignore=(*CREDIT_QUESTION.ignore, "batch")),
        answer_key=_FOLDER / "poisoned_credit_key.csv",
    ),
    Sample(
        key="german-credit",
        title="German credit",
        description="1,000 loan applicants, each rated a good or a bad risk. See whether those "
        "under 26 fare worse.",
        credit=_GERMAN_CREDIT,
        path=_FOLDER / "german_credit.csv",
        config=CREDIT_QUESTION,
    ),
    Sample(
        key="lending",
        title="Lending, made up",
        description="3,000 synthetic loan decisions in five communities. One earns less, and one "
        "is marked down for who it is. See whether the audit tells them apart.",
        credit="Synthetic: made by a script, and about no real person or community",
        path=_FOLDER / "lending.csv",
        config=AuditConfig(
            label="decision",
            favourable=("approved",),
            protected="community",
            immutable=("sex", "age", "district", "late_payments"),
        ),
    ),
    Sample(
        key="diabetes",
        title="Diabetes",
        description="442 patients, and whether their diabetes progressed slowly or fast in a year.",
        credit=_DIABETES_CREDIT,
        path=_FOLDER / "diabetes.csv",
        config=AuditConfig(
            label="progression",
            favourable=("slow",),
            outcome_kind="event",
            protected="sex",
            immutable=("age",),
        ),
    ),
)


def planted_rows(table: Table) -> pd.Index | None:
    """None unless the table is a sample that has an answer key."""
    return _answer_keys().get(table.sha256)


@cache
def _answer_keys() -> dict[str, pd.Index]:
    return {
        hashlib.sha256(sample.path.read_bytes()).hexdigest(): pd.Index(
            pd.read_csv(sample.answer_key)["whodunit_row"]
        )
        for sample in SAMPLES
        if sample.answer_key
    }
