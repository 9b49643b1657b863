"""Ghorbani and Zou's gradient Data-SHAP: the Monte-Carlo walk, following accuracy."""

from functools import partial

from whodunit_core.attribution.estimators import Estimator
from whodunit_core.attribution.kernel import ACCURACY
from whodunit_core.attribution.walk import follow, kernel_seconds
from whodunit_core.records.choices import BASELINE

ENTRY = Estimator(score=partial(follow, BASELINE, ACCURACY), seconds=kernel_seconds)
