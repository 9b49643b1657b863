"""Checks that the columns which a configuration names exist and can play their roles."""

from collections.abc import Iterable, Sequence
from itertools import combinations

from whodunit_core.config import AuditConfig
from whodunit_core.errors import InputError
from whodunit_core.reading.limits import MAX_ENCODED_WIDTH
from whodunit_core.table.columns import Columns
from whodunit_core.table.dataset import Feature
from whodunit_core.wording import listed, quoted


def check_names(columns: Columns, config: AuditConfig) -> None:
    single = {
        "the outcome": config.label,
        "the protected attribute": config.protected,
        "the person column": config.person,
    }
    roles = {role: name for role, name in single.items() if name is not None}
    named: dict[str, Iterable[str]] = {
        **{role: [name] for role, name in roles.items()},
        "a column to ignore": config.ignore,
        "an immutable column": config.immutable,
        "a column with a rule": config.rules,
        "a column with a kind": config.kinds,
        "a column with a decimal mark": config.decimal_marks,
    }
    for role, names in named.items():
        for name in names:
            columns.check_name(name, role)
    for (role, name), (other_role, other) in combinations(roles.items(), 2):
        if name == other:
            raise InputError(
                f"{quoted(name)} cannot be both {role} and {other_role}. Choose another column "
                "for one of them."
            )


def check_features(features: Sequence[Feature], config: AuditConfig) -> None:
    if not features:
        raise InputError(
            f"No column is left to predict {quoted(config.label)} from: each is ignored, constant, "
            "an identifier, a date or free text, or has another role. Ignore fewer columns, or "
            "change a column's kind."
        )
    for feature in features:
        rule = config.rules.get(feature.name)
        if not rule or not feature.is_category:
            continue
        if rule.direction in ("up", "down") or (rule.low, rule.high) != (None, None):
            raise InputError(
                f"{quoted(feature.name)} is a category, so it has no up, down or range. Make it "
                "fixed, drop the rule, or change the column's kind to a number."
            )
    width = sum(len(feature.levels) or 1 for feature in features)
    if width > MAX_ENCODED_WIDTH:
        widest = sorted(features, key=lambda feature: -len(feature.levels))
        raise InputError(
            f"The features need {width:,} model inputs (one a number, one a level of a category); "
            f"the limit is {MAX_ENCODED_WIDTH:,}. Ignore some columns; the widest come first: "
            f"{listed(feature.name for feature in widest)}."
        )
