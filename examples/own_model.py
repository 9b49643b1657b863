"""From a fitted LightGBM pipeline to a cleaned frame. It needs `pip install lightgbm`."""

from importlib.resources import files

import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder

from whodunit_core import Audit, AuditConfig, ColumnRule, audit


def fitted_pipeline(loans: pd.DataFrame) -> Pipeline:
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    pipeline = make_pipeline(
        make_column_transformer(
            (encoder, make_column_selector(dtype_exclude="number")), remainder="passthrough"
        ),
        LGBMClassifier(n_estimators=40, num_leaves=8, random_state=0, verbose=-1),
    )
    return pipeline.fit(loans.drop(columns=["credit_risk", "sex", "batch"]), loans["credit_risk"])


def audit_loans(loans: pd.DataFrame, pipeline: Pipeline) -> Audit:
    config = AuditConfig(
        label="credit_risk",
        favourable=("good",),
        immutable=("dependants", "foreign_worker"),
        rules={"age": ColumnRule(direction="up")},
        effort="quick",
        folds=3,
        verify=False,
    )
    return audit(loans, config, model=pipeline)


if __name__ == "__main__":
    loans = pd.read_csv(files("sample_data") / "poisoned_credit.csv")
    pipeline = fitted_pipeline(loans)
    result = audit_loans(loans, pipeline)

    print(result)
    print(pd.Series(pipeline.predict(result.plans())).value_counts())
    print(result.to_frame().query("whodunit_flag")["whodunit_reason"].head())
    cleaned = result.cleaned()
    print(f"{len(cleaned):,} of {len(loans):,} rows are left to fit the next model on.")
