"""Which patients taught the model to lean on body-mass index?"""

import pandas as pd
from sklearn.datasets import load_diabetes

from whodunit_core import AuditConfig, Model, signed_difference, trace_explanation


def bmi_penalty(model: Model) -> float:
    """The explanation: the log-odds of a good outcome that one more point of BMI takes away."""
    heavier = model.probes.copy()
    heavier[:, model.columns.index("bmi")] += 1
    return float((model.margins(model.probes) - model.margins(heavier)).mean())


def top_patients() -> pd.DataFrame:
    patients = load_diabetes(as_frame=True, scaled=False).frame
    patients.index += 1  # Rows are numbered from 1.
    config = AuditConfig(label="target", favourable=("<150",), folds=3, orderings=4)
    trace = trace_explanation(patients, config, bmi_penalty, psi=signed_difference)
    return trace.scores.join(patients[["bmi", "target"]]).sort_values("rank").head()


if __name__ == "__main__":
    print(top_patients())
