"""An `AuditConfig` as a dictionary that can be edited, and may be incomplete, and the way back."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from whodunit_core import AuditConfig, ColumnRule, InputError
from whodunit_core.presentation.understanding import ColumnProfile

NO_RULE = asdict(ColumnRule())
ROLES = ("label", "protected", "person")
BOUND_TO = {
    "label": ("favourable", "ignore_outcomes"),
    "protected": (
        *("groups", "cut", "bands", "crossed_with", "reference"),
        *("try_without", "try_acceptance_rates"),
    ),
}
"""Settings that are about one column, and are remembered for each column that has had the role."""


@dataclass(frozen=True)
class Mistyped:
    """Stands in for a number that could not be read, until the user corrects it."""

    text: str
    box: str


def editable(config: AuditConfig) -> dict[str, Any]:
    settings = asdict(config).items()
    return {name: dict(each) if isinstance(each, dict) else each for name, each in settings}


DEFAULTS = editable(AuditConfig(label="", favourable=("",))) | {"label": None, "favourable": ()}


def as_config(settings: Mapping[str, Any], profiles: Mapping[str, ColumnProfile]) -> AuditConfig:
    """Raise InputError, in words for the page, while the question is incomplete."""
    if (label := settings["label"]) is None:
        raise InputError("Choose the column that holds the outcome.")
    if profiles[label].distinct < 2:
        raise InputError(
            f"The outcome {label!r} has fewer than two values, so there is no decision to "
            "explain. Upload both accepted and rejected rows, or choose another column."
        )
    if not settings["favourable"]:
        raise InputError(f"Choose which value of {label!r} is the favourable one.")
    for slip in _mistyped(settings):
        raise InputError(f"{slip.box}: “{slip.text}” is not a number. Correct or clear it.")
    rules = {name: _as_rule(name, rule) for name, rule in settings["rules"].items()}
    usable: dict[str, Any] = {**settings, "rules": rules}
    return AuditConfig(**usable)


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
