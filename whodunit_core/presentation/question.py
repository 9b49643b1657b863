"""The question that an audit was asked, in words."""

from whodunit_core.config import AuditConfig, ColumnRule
from whodunit_core.presentation.audited import method_term, model_term
from whodunit_core.presentation.fairness.questions import reference_of
from whodunit_core.presentation.formatting import listing, percent
from whodunit_core.presentation.names import COSTS, ESTIMATORS, OBJECTIVES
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
        "Objective": OBJECTIVES[config.objective],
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
    columns = " by ".join(f"“{column}”" for column in config.protected_columns)
    groups = " against ".join(f"“{group.name}”" for group in result.summary.baseline.groups)
    if len(result.summary.by_group) > 2:
        traced = f"; the ranking traces {groups}" if config.traced.gap else ""
        groups = f"every group against “{reference_of(result.summary.by_group).name}”{traced}"
    return (
        f"{columns}: {groups}. The model "
        f"{'sees' if config.protected_is_feature else 'does not see'} it, and it "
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
    if rule.weight != 1:
        limits.append(f"has a cost weight of {rule.weight:g}")
    return limits
