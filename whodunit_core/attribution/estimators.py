"""Every estimator, by name."""

from whodunit_core.attribution.gradient_shapley import data_shap, gradient_shapley
from whodunit_core.attribution.influence import influence
from whodunit_core.attribution.refit_shapley import refit_shapley
from whodunit_core.attribution.scores import Estimator

BASELINE = "data-shap"

ESTIMATORS: dict[str, Estimator] = {
    "influence": influence,
    "gradient-shapley": gradient_shapley,
    "refit-shapley": refit_shapley,
    BASELINE: data_shap,
}
