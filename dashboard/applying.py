"""Which of the user's choices apply to the question as it stands.

No choice is erased because another one changed. It is set aside, with a word, and comes back
when it has a meaning again.
"""

import copy
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from whodunit_core import ColumnRule
from whodunit_core.presentation.names import OBJECTIVES
from whodunit_core.presentation.understanding import NUMERIC_KINDS, ColumnProfile

NO_RULE = asdict(ColumnRule())

_NEEDS_GROUPS = {
    "protected_is_feature": "letting the model see the protected attribute",
    "group_evidence": "letting the protected attribute raise suspicion",
}


@dataclass(frozen=True)
class Applied:
    settings: dict[str, Any]
    features: list[str]
    set_aside: list[str]
    """A sentence for each choice that does not apply for now."""


def apply(
    chosen: Mapping[str, Any], profiles: Mapping[str, ColumnProfile], unbound: Mapping[str, Any]
) -> Applied:
    """`unbound` holds the defaults of the settings that belong to one protected attribute."""
    settings = copy.deepcopy(dict(chosen))
    reasons = [*_roles(settings), *_groups(settings, profiles, unbound), *_estimator(settings)]
    features = _features(settings, profiles)
    reasons += _rules(settings, profiles, features)
    return Applied(settings, features, [f"Set aside for now: {reason}." for reason in reasons])


def _roles(settings: dict[str, Any]) -> Iterator[str]:
    label, protected, person = (settings[role] for role in ("label", "protected", "person"))
    settings["ignore"] = tuple(name for name in settings["ignore"] if name != label)
    if protected is not None and protected == label:
        settings["protected"] = None
        yield f"“{protected}” as the protected attribute, since it is the outcome"
    if person is not None and person in (label, protected):
        settings["person"] = None
        yield f"“{person}” as the person column, since it has another role"


def _groups(
    settings: dict[str, Any], profiles: Mapping[str, ColumnProfile], unbound: Mapping[str, Any]
) -> Iterator[str]:
    protected = settings["protected"]
    if protected is None:
        settings.update(unbound)
        for name, choice in _NEEDS_GROUPS.items():
            if settings[name]:
                settings[name] = False
                yield f"{choice}, since there is none"
    elif settings["cut"] is not None and profiles[protected].kind not in NUMERIC_KINDS:
        settings["cut"] = None
        yield f"the split of “{protected}”, since it is not read as a number"


def _estimator(settings: dict[str, Any]) -> Iterator[str]:
    if settings["estimator"] not in (None, *OBJECTIVES[settings["objective"]].estimators):
        settings["estimator"] = None
        yield "your estimator, since it cannot trace this objective"


def _features(settings: Mapping[str, Any], profiles: Mapping[str, ColumnProfile]) -> list[str]:
    unused = {settings["label"], settings["person"], *settings["ignore"]}
    if not settings["protected_is_feature"]:
        unused.add(settings["protected"])
    return [name for name, each in profiles.items() if each.can_be_feature and name not in unused]


def _rules(
    settings: dict[str, Any], profiles: Mapping[str, ColumnProfile], features: list[str]
) -> Iterator[str]:
    changeable = set(features) - {settings["protected"]}
    settings["immutable"] = tuple(name for name in settings["immutable"] if name in changeable)
    rules = settings["rules"]
    for name, rule in list(rules.items()):
        if name not in features:
            del rules[name]
            yield f"the rule for “{name}”, since the model does not use that column"
        elif profiles[name].kind not in NUMERIC_KINDS:
            direction = "fixed" if rule["direction"] == "fixed" else "any"
            rules[name] = NO_RULE | {"direction": direction, "weight": rule["weight"]}
            if rules[name] != rule:
                yield f"the direction and range of “{name}”, since it is read as a category"
            if rules[name] == NO_RULE:
                del rules[name]
