"""Which of the user's choices apply to the question as it stands.

No choice is erased because another one changed. It is set aside, with a word, and comes back
when it has a meaning again.
"""

import copy
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from whodunit_core.presentation.formatting import listing
from whodunit_core.presentation.names import OBJECTIVES
from whodunit_core.presentation.understanding import NUMERIC_KINDS, ColumnProfile
from whodunit_dashboard.settings import BOUND_TO, DEFAULTS, NO_RULE, ROLES

_NAME_COLUMNS = (
    *("crossed_with", "try_without", "ignore", "immutable", "allow_change"),
    *("kinds", "decimal_marks", "codes", "rules"),
)
_NEEDS_GROUPS = {
    "protected_is_feature": "letting the model see the protected attribute",
    "group_evidence": "letting the protected attribute raise suspicion",
}


@dataclass(frozen=True)
class Known:
    """What the table and the user's own model bring to the question."""

    profiles: Mapping[str, ColumnProfile]
    personal: Sequence[str]
    model_columns: Sequence[str]


@dataclass(frozen=True)
class Applied:
    settings: dict[str, Any]
    features: list[str]
    set_aside: list[str]
    """A sentence for each choice that does not apply for now."""


def apply(chosen: Mapping[str, Any], known: Known) -> Applied:
    settings = copy.deepcopy(dict(chosen))
    reasons = [
        *_absent_columns(settings, known.profiles),
        *_roles(settings),
        *_groups(settings, known.profiles),
        *_estimator(settings),
        *_model_columns(settings, known.model_columns),
    ]
    features = _features(settings, known.profiles)
    reasons += [*_rules(settings, known.profiles, features), *_remedies(settings, features)]
    settings["immutable"] = _fixed(settings, known.personal, features)
    return Applied(settings, features, [f"Set aside for now: {reason}." for reason in reasons])


def _absent_columns(settings: dict[str, Any], present: Collection[str]) -> Iterator[str]:
    """Another header row or encoding gives the columns other names."""
    absent = []
    for role in ROLES:
        if settings[role] is not None and settings[role] not in present:
            absent.append(settings[role])
            settings[role] = None
    for name in _NAME_COLUMNS:
        held = settings[name]
        absent += [column for column in held if column not in present]
        kept = tuple(column for column in held if column in present)
        settings[name] = {column: held[column] for column in kept} if type(held) is dict else kept
    if absent:
        named = listing([*map(repr, dict.fromkeys(absent))])
        yield f"your choices for {named}, since the file as it is read has no such column"


def _roles(settings: dict[str, Any]) -> Iterator[str]:
    label, protected, person = (settings[role] for role in ("label", "protected", "person"))
    settings["ignore"] = tuple(name for name in settings["ignore"] if name != label)
    if protected is not None and protected == label:
        settings["protected"] = None
        yield f"{protected!r} as the protected attribute, since it is the outcome"
    if person is not None and person in (label, protected):
        settings["person"] = None
        yield f"{person!r} as the person column, since it has another role"


def _groups(settings: dict[str, Any], profiles: Mapping[str, ColumnProfile]) -> Iterator[str]:
    protected = settings["protected"]
    if protected is None:
        settings.update({name: DEFAULTS[name] for name in BOUND_TO["protected"]})
        for name, choice in _NEEDS_GROUPS.items():
            if settings[name]:
                settings[name] = False
                yield f"{choice}, since there is none"
        return
    is_split = settings["cut"] is not None or settings["bands"]
    if is_split and profiles[protected].kind not in NUMERIC_KINDS:
        settings.update(cut=None, bands=())
        yield f"the split of {protected!r}, since it is not read as a number"
    crossed, taken = settings["crossed_with"], [settings[role] for role in ROLES]
    settings["crossed_with"] = tuple(name for name in crossed if name not in taken)
    for name in (name for name in crossed if name in taken):
        yield f"crossing with {name!r}, since it has another role"


def _remedies(settings: dict[str, Any], features: list[str]) -> Iterator[str]:
    tried = settings["try_without"]
    settings["try_without"] = tuple(name for name in tried if name in features)
    for name in (name for name in tried if name not in features):
        yield f"trying without {name!r}, since the model does not use that column"


def _estimator(settings: dict[str, Any]) -> Iterator[str]:
    if settings["estimator"] not in (None, *OBJECTIVES[settings["objective"]].estimators):
        settings["estimator"] = None
        yield "your estimator, since it cannot trace this objective"


def _model_columns(settings: dict[str, Any], wanted: Sequence[str]) -> Iterator[str]:
    """A fitted model names its features. A list from an earlier audit yields to later choices."""
    if not wanted:
        settings["features"] = tuple(n for n in settings["features"] if n not in _unused(settings))
        return
    settings.update(features=tuple(wanted), protected_is_feature=settings["protected"] in wanted)
    for name in (name for name in settings["ignore"] if name in wanted):
        yield f"leaving out {name!r}, since your model was fitted with it"
    settings["ignore"] = tuple(name for name in settings["ignore"] if name not in wanted)


def _unused(settings: Mapping[str, Any]) -> set[str]:
    unused = {settings["label"], settings["person"], *settings["ignore"]}
    if not settings["protected_is_feature"]:
        unused |= {settings["protected"], *settings["crossed_with"]}
    return unused


def _features(settings: Mapping[str, Any], profiles: Mapping[str, ColumnProfile]) -> list[str]:
    if settings["features"]:
        return [name for name in settings["features"] if name in profiles]
    unused = _unused(settings)
    return [name for name, each in profiles.items() if each.can_be_feature and name not in unused]


def _fixed(
    settings: Mapping[str, Any], personal: Sequence[str], features: list[str]
) -> tuple[str, ...]:
    """A personal column is fixed until the user allows its change, or gives it a direction."""
    directed = (name for name, rule in settings["rules"].items() if rule["direction"] != "any")
    freed = {*settings["allow_change"], *directed}
    fixed = dict.fromkeys([*settings["immutable"], *(n for n in personal if n not in freed)])
    return tuple(name for name in fixed if name in features and name != settings["protected"])


def _rules(
    settings: dict[str, Any], profiles: Mapping[str, ColumnProfile], features: list[str]
) -> Iterator[str]:
    rules = settings["rules"]
    for name, rule in list(rules.items()):
        if name not in features:
            del rules[name]
            yield f"the rule for {name!r}, since the model does not use that column"
        elif profiles[name].kind not in NUMERIC_KINDS:
            direction = "fixed" if rule["direction"] == "fixed" else "any"
            rules[name] = NO_RULE | {"direction": direction, "weight": rule["weight"]}
            if rules[name] != rule:
                yield f"the direction and range of {name!r}, since it is read as a category"
            if rules[name] == NO_RULE:
                del rules[name]
