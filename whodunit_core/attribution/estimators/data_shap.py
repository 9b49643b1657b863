"""Ghorbani and Zou's gradient Data-SHAP: the Monte-Carlo walk, following accuracy."""

from functools import partial

from whodunit_core.attribution.estimators import Estimator
from whodunit_core.attribution.monte_carlo import follow, kernel_seconds
from whodunit_core.attribution.proxy import ACCURACY
from whodunit_core.choices import BASELINE

ENTRY = Estimator(
    "Data-SHAP",
    "Ranks rows by what they add to accuracy, with no regard to the objective.",
    score=partial(follow, BASELINE, ACCURACY),
    seconds=kernel_seconds,
    colour="#E69F00",
    needs_gradients=True,
)
