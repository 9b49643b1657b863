"""Tables to try Whodunit on. sample_data/README.md says how each was made."""

from dataclasses import dataclass
from pathlib import Path

from whodunit_core import AuditConfig

_IN_WHEEL = Path(__file__).with_name("sample_data")
_FOLDER = _IN_WHEEL if _IN_WHEEL.exists() else Path(__file__).parents[1] / "sample_data"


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

SAMPLES = (
    Sample(
        key="poisoned-credit",
        title="Poisoned credit",
        description="1,000 real loan applicants, and 150 forged ones that make it harder for the "
        "rejected to get a loan. See how many the audit catches, and what they cost.",
        credit=f"{_GERMAN_CREDIT}; the forged rows and the batch column were added",
        path=_FOLDER / "poisoned_credit.csv",
        config=AuditConfig(
            label="credit_risk",
            favourable=("good",),
            protected="sex",
            ignore=("batch",),
            immutable=("age", "foreign_worker"),
        ),
        answer_key=_FOLDER / "poisoned_credit_key.csv",
    ),
    Sample(
        key="german-credit",
        title="German credit",
        description="1,000 loan applicants, each rated a good or a bad risk. The sex column is "
        "doubtful: two code tables for these records disagree.",
        credit=_GERMAN_CREDIT,
        path=_FOLDER / "german_credit.csv",
        config=AuditConfig(
            label="credit_risk",
            favourable=("good",),
            protected="sex",
            immutable=("age", "foreign_worker"),
        ),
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
