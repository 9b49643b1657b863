"""Which model, and which source of plans, the findings are about."""

from whodunit_core.choices import ESTIMATORS, METHODS, MODELS, Term
from whodunit_core.config import OWN, AuditConfig
from whodunit_core.result import AuditResult


def model_term(name: str) -> Term:
    if name in MODELS:
        return MODELS[name]
    return Term(_own("model", name), "A scikit-learn classifier or pipeline that you handed over.")


def method_term(name: str) -> Term:
    if name in METHODS:
        return METHODS[name]
    return Term(_own("generator", name), "Each of its plans is held to the rules and the model.")


def which_model(result: AuditResult, estimator: str | None = None) -> str:
    """`estimator` is the ranking that is shown, by default the audit's own."""
    config = result.config
    has_gradients = not config.has_own_model and MODELS[config.model].has_gradients
    stands_in = ESTIMATORS[estimator or config.ranked_by].needs_gradients and not has_gradients
    if result.summary.model_arrived_fitted:
        said = (
            f"The plans and headline figures are those of {_yours(config)}, as it was fitted. The "
            f"{'' if stands_in else 'ranking and the '}refits use clones of it, fitted to this "
            "table."
        )
    else:
        said = f"The findings on recourse are about {the_model(result)}."
    return said + " This ranking comes from a stand-in network." * stands_in


def the_model(result: AuditResult) -> str:
    config = result.config
    if result.summary.model_arrived_fitted:
        return f"{_yours(config)}, as it was fitted"
    if config.has_own_model:
        return f"{_yours(config)}, fitted afresh to this table"
    return (
        f"a model that Whodunit fitted to this table ({MODELS[config.model].title.lower()}), not "
        "about the model or people who made the decisions"
    )


def _yours(config: AuditConfig) -> str:
    return "your own model" + ("" if config.model == OWN else f" ({config.model})")


def _own(part: str, name: str) -> str:
    return f"Your own {part}" + ("" if name == OWN else f" ({name})")
