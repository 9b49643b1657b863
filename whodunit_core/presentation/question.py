"""The question that an audit was asked, and which model its findings are about."""

from whodunit_core.presentation.names import COSTS
from whodunit_core.presentation.verdicts import reference_of
from whodunit_core.records.choices import ESTIMATORS, METHODS, MODELS, Term
from whodunit_core.records.settings import OWN, STAND_IN, AuditConfig, ColumnRule, is_model_file
from whodunit_core.records.wording import listing, named_list, percent
from whodunit_core.result import AuditResult

_DIRECTIONS = {"fixed": "cannot change", "up": "can only rise", "down": "can only fall"}


def question(result: AuditResult) -> dict[str, str]:
    """Each choice that was made, under a short heading."""
    config, summary = result.config, result.summary
    lines = {
        "Outcome": f"“{config.label}”, "
        f"{'a decision' if config.outcome_kind == 'decision' else 'an event'}. "
        f"The favourable outcome is “{summary.outcome_names[True]}”.",
        "Protected attribute": _protected(result),
    }
    terms = {
        "Objective": config.objective_term,
        "Counterfactuals": method_term(config.method),
        "Cost": COSTS[config.cost],
        "Ranking": ESTIMATORS[config.ranked_by],
        "Model": model_term(config.model),
    }
    lines |= {heading: f"{term.title}. {term.explanation}" for heading, term in terms.items()}
    if config.acceptance_rate is not None:
        lines["Model"] += f" It is set to accept {percent(config.acceptance_rate)} of rows."
    if config.threshold is not None:
        lines["Model"] += f" It accepts from a chance of {percent(config.threshold)}."
    if config.cut_off is not None:
        points = "The scorecard" if config.score is None else f"“{config.score}”"
        lines["Model"] += f" {points} has a cut-off of {config.cut_off:,.10g}."
    lines["Columns used"] = ", ".join(summary.features)
    if rules := _rules(config):
        lines["Rules for change"] = rules
    if config.person:
        lines["Person"] = f"Rows with the same “{config.person}” belong to one person."
    return lines


def _protected(result: AuditResult) -> str:
    config = result.config
    if config.protected is None:
        return "None."
    columns = " by ".join(f"“{column}”" for column in (config.protected, *config.crossed_with))
    groups = " against ".join(f"“{group.name}”" for group in result.summary.baseline.groups)
    if len(result.summary.by_group) > 2:
        traced = f"; the ranking traces {groups}" if config.objective_term.gap else ""
        groups = f"every group against “{reference_of(result.summary.by_group).name}”{traced}"
    if config.also_protected:
        groups += f". Likewise, but not traced: {named_list(config.also_protected)}"
    sees = config.protected_is_feature
    if config.has_own_model:  # It may be handed a column that it never reads.
        sees = any(getattr(each, "role", "") == "protected" for each in result.summary.cautions)
    return (
        f"{columns}: {groups}. The model {'sees' if sees else 'does not see'} it, and it "
        f"{'may raise' if config.group_evidence else 'is no evidence for'} suspicion."
    )


def _rules(config: AuditConfig) -> str:
    columns = dict.fromkeys([*config.immutable, *config.rules])
    limits = {column: _limits(config.rule_for(column)) for column in columns}
    return " ".join(f"“{column}” {listing(each)}." for column, each in limits.items() if each)


def _limits(rule: ColumnRule) -> list[str]:
    limits = [_DIRECTIONS[rule.direction]] if rule.direction in _DIRECTIONS else []
    if rule.low is not None:
        limits.append(f"has a floor of {rule.low:,.10g}")
    if rule.high is not None:
        limits.append(f"has a ceiling of {rule.high:,.10g}")
    if (most := rule.max_change) is not None:
        limits.append(f"changes by at most {most if isinstance(most, str) else f'{most:,.10g}'}")
    if rule.weight != 1:
        limits.append(f"has a cost weight of {rule.weight:g}")
    return limits


def model_term(name: str) -> Term:
    if name in MODELS:
        return MODELS[name]
    if name == STAND_IN:
        return Term(
            "A score in the table",
            "Verdicts are the score's own. Plans and rankings come from stand-ins fitted to it.",
        )
    if is_model_file(name):
        return Term(_own("model", name), "Read from its file, which is saved with the audit.")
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
    if config.model == STAND_IN:
        said = (
            f"Verdicts and rates are those of {the_model(result)}. Plans, the ranking and the "
            "refits come from stand-ins fitted to it. No change to this table moves the score."
        )
    elif result.summary.model_arrived_fitted:
        said = (
            f"The verdicts and plans are those of {_yours(config)}, as it was fitted. The "
            f"{'' if stands_in else 'ranking and the '}refits use clones of it, fitted to this "
            "table."
        )
    else:
        said = f"The findings on recourse are about {the_model(result)}."
    return said + " This ranking comes from a stand-in network." * stands_in


def the_model(result: AuditResult) -> str:
    config = result.config
    if config.model == STAND_IN:
        return f"the score “{config.score}”"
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
