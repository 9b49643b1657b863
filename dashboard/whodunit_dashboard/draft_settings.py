"""The user's choices as a dictionary that may be incomplete, and its way to an `AuditConfig`.

No choice is erased because another one changed. It is set aside, with a word, and comes back
when it has a meaning again.
"""

import copy
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from whodunit_core.facade import (
    NUMERIC_KINDS,
    OBJECTIVES,
    STAND_IN,
    AuditConfig,
    ColumnProfile,
    ColumnRule,
    InputError,
    listing,
)

Profiles = Mapping[str, ColumnProfile]
Sets = Mapping[str, tuple[str, ...]]

NO_RULE = asdict(ColumnRule())
ROLES = ("label", "protected", "person")
BOUND_TO = {
    "label": ("favourable", "ignore_outcomes"),
    "protected": (
        *("groups", "cut", "bands", "crossed_with", "reference"),
        *("search_alternatives", "try_without", "try_acceptance_rates"),
    ),
}
"""Settings that are about one column, and are remembered for each column that has had the role."""
_NAME_COLUMNS = (
    *("also_protected", "crossed_with", "try_without", "ignore", "immutable", "allow_change"),
    *("kinds", "decimal_marks", "codes", "orders", "rules"),
)
_NEEDS_GROUPS = {
    "protected_is_feature": "letting the model see the protected attribute",
    "group_evidence": "letting the protected attribute raise suspicion",
}


@dataclass(frozen=True)
class Mistyped:
    """Stands in for a number that could not be read, until the user corrects it."""

    text: str
    box: str


def editable(config: AuditConfig) -> dict[str, Any]:
    settings = asdict(config).items()
    return {name: dict(each) if isinstance(each, dict) else each for name, each in settings}


DEFAULTS = editable(AuditConfig(label="", favourable=("",))) | {"label": None, "favourable": ()}


def as_config(settings: Mapping[str, Any], profiles: Profiles) -> AuditConfig:
    """Raise InputError, in words for the page, while the question is incomplete."""
    if (label := settings["label"]) is None:
        raise InputError("Choose the column that holds the outcome.")
    if profiles[label].distinct < 2:
        raise InputError(no_decision(label))
    if not settings["favourable"]:
        raise InputError(f"Choose which value of {label!r} is the favourable one.")
    if settings["model"] == STAND_IN and settings["score"] is None:
        raise InputError("Choose the column that holds the score.")
    for slip in _mistyped(settings):
        raise InputError(f"{slip.box}: “{slip.text}” is not a number. Correct or clear it.")
    rules = {name: _as_rule(name, rule) for name, rule in settings["rules"].items()}
    usable: dict[str, Any] = {**settings, "rules": rules}
    return AuditConfig(**usable)


def no_decision(label: str) -> str:
    return (
        f"The outcome {label!r} has fewer than two values, so there is no decision to explain. "
        "Upload both accepted and rejected rows, or choose another column."
    )


def _mistyped(settings: Mapping[str, Any]) -> Iterator[Mistyped]:
    for value in settings.values():
        if isinstance(value, Mistyped):
            yield value
        elif isinstance(value, Mapping):
            yield from _mistyped(value)


def _as_rule(column: str, rule: Mapping[str, Any]) -> ColumnRule:
    try:
        return ColumnRule(**rule)
    except InputError as error:
        raise InputError(f"The rule for {column!r}: {error}") from error


@dataclass(frozen=True)
class Applied:
    settings: dict[str, Any]
    features: list[str]
    used: list[str]
    """The features, and the categories that are spread over some of them."""
    set_aside: list[str]
    """A sentence for each choice that does not apply for now."""


def apply(
    chosen: Mapping[str, Any],
    profiles: Profiles,
    personal: Sequence[str],
    model_columns: Sequence[str],
    has_points: bool,
    ordered: Collection[str],
    sets: Sets,
) -> Applied:
    """`model_columns` are those that the user's own model was fitted with, if it names them.

    `profiles` include the `sets`: the categories that are spread over dummies.
    """
    settings = copy.deepcopy(dict(chosen))
    _drop_hidden_cut_offs(settings, has_points)
    reasons = [
        *_absent_columns(settings, profiles),
        *_roles(settings),
        *_groups(settings, profiles),
        *_sources(settings, profiles),
        *_estimator(settings),
        *_model_columns(settings, model_columns, sets),
    ]
    features = _features(settings, profiles, sets)
    used = [*features, *(name for name in sets if not {*sets[name]}.isdisjoint(features))]
    reasons += [
        *_orders(settings, ordered),
        *_rules(settings, profiles, used, ordered),
        *_remedies(settings, used),
    ]
    settings["immutable"] = _fixed(settings, personal, features)
    return Applied(
        settings, features, used, [f"Set aside for now: {reason}." for reason in reasons]
    )


def _drop_hidden_cut_offs(settings: dict[str, Any], has_points: bool) -> None:
    """Without a word, since the page offers only those that the chosen model takes."""
    settings["threshold" if has_points else "cut_off"] = None
    settings["acceptance_rate" if settings["model"] == STAND_IN else "score"] = None


def _absent_columns(settings: dict[str, Any], present: Collection[str]) -> Iterator[str]:
    """Another header row or encoding gives the columns other names."""
    absent = []
    for role in (*ROLES, "score"):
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


def _groups(settings: dict[str, Any], profiles: Profiles) -> Iterator[str]:
    protected = settings["protected"]
    if protected is None:
        settings.update({name: DEFAULTS[name] for name in BOUND_TO["protected"]})
        if settings["also_protected"]:
            settings["also_protected"] = ()
            yield "the other protected attributes, since none is traced"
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
    settings["also_protected"] = tuple(n for n in settings["also_protected"] if n not in taken)
    for name in (name for name in crossed if name in taken):
        yield f"crossing with {name!r}, since it has another role"


def _sources(settings: dict[str, Any], present: Collection[str]) -> Iterator[str]:
    if chosen := settings["sources"]:
        taken = {*map(settings.get, ROLES), *settings["also_protected"], *settings["crossed_with"]}
        settings["sources"] = tuple(n for n in chosen if n in present and n not in taken)
        for name in (name for name in chosen if name not in settings["sources"]):
            yield f"{name!r} as a source, since it has another role or is not in the file"


def _remedies(settings: dict[str, Any], features: list[str]) -> Iterator[str]:
    tried = settings["try_without"]
    settings["try_without"] = tuple(name for name in tried if name in features)
    for name in (name for name in tried if name not in features):
        yield f"trying without {name!r}, since the model does not use that column"


def _estimator(settings: dict[str, Any]) -> Iterator[str]:
    if settings["estimator"] not in (None, *OBJECTIVES[settings["objective"]].estimators):
        settings["estimator"] = None
        yield "your estimator, since it cannot trace this objective"


def _model_columns(settings: dict[str, Any], wanted: Sequence[str], sets: Sets) -> Iterator[str]:
    """A fitted model names its features. A list from an earlier audit yields to later choices."""
    if not wanted:
        unused = _unused(settings, sets)
        settings["features"] = tuple(name for name in settings["features"] if name not in unused)
        return
    protected = sets.get(settings["protected"], [settings["protected"]])
    settings.update(
        features=tuple(wanted), protected_is_feature=not {*wanted}.isdisjoint(protected)
    )
    for name in (name for name in settings["ignore"] if name in wanted):
        yield f"leaving out {name!r}, since your model was fitted with it"
    settings["ignore"] = tuple(name for name in settings["ignore"] if name not in wanted)


def _unused(settings: Mapping[str, Any], sets: Sets) -> set[str]:
    unused = {settings["label"], settings["person"], settings["score"], *settings["ignore"]}
    if not settings["protected_is_feature"]:
        unused |= {settings["protected"], *settings["also_protected"], *settings["crossed_with"]}
    return {each for name in unused for each in sets.get(name, [name])}


def _features(settings: Mapping[str, Any], profiles: Profiles, sets: Sets) -> list[str]:
    if settings["features"]:
        return [name for name in settings["features"] if name in profiles]
    unused = {*_unused(settings, sets), *sets}
    return [name for name, each in profiles.items() if each.can_be_feature and name not in unused]


def _fixed(
    settings: Mapping[str, Any], personal: Sequence[str], features: list[str]
) -> tuple[str, ...]:
    """A personal column is fixed until the user allows its change, or gives it a direction."""
    directed = (name for name, rule in settings["rules"].items() if rule["direction"] != "any")
    freed = {*settings["allow_change"], *directed}
    fixed = dict.fromkeys([*settings["immutable"], *(n for n in personal if n not in freed)])
    return tuple(name for name in fixed if name in features and name != settings["protected"])


def _orders(settings: dict[str, Any], ordered: Collection[str]) -> Iterator[str]:
    for name, levels in list(settings["orders"].items()):
        if levels and name not in ordered:
            del settings["orders"][name]
            yield f"the order of {name!r}, since it does not fit the column as it is read"


def _rules(
    settings: dict[str, Any], profiles: Profiles, features: list[str], ordered: Collection[str]
) -> Iterator[str]:
    rules = settings["rules"]
    for name, rule in list(rules.items()):
        if name not in features:
            del rules[name]
            yield f"the rule for {name!r}, since the model does not use that column"
        elif name in ordered:
            rules[name] = rule | {"low": None, "high": None}
            if rules[name] != rule:
                yield f"the range of {name!r}, since it is read as a category"
        elif profiles[name].kind not in NUMERIC_KINDS:
            direction = "fixed" if rule["direction"] == "fixed" else "any"
            rules[name] = NO_RULE | {"direction": direction, "weight": rule["weight"]}
            if rules[name] != rule:
                yield f"the direction and range of {name!r}, since it is read as a category"
            if rules[name] == NO_RULE:
                del rules[name]
