"""A table and the question being written for it, which may not yet make sense."""

import copy
import secrets
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from dashboard.applying import NO_RULE, Applied, apply
from dashboard.memory import Recent
from whodunit_core import AuditConfig, ColumnRule, InputError, check_data
from whodunit_core.followups.data_checks import DataChecks
from whodunit_core.presentation.understanding import (
    ColumnProfile,
    describe_columns,
    guess_favourable,
    guess_roles,
)
from whodunit_core.reading.cells import Table

BOUND_TO = {"label": ("favourable", "ignore_outcomes"), "protected": ("groups", "cut")}
"""Settings that are about one column, and are remembered for each column that has had the role."""

_RIVALS = {"favourable": "ignore_outcomes", "ignore_outcomes": "favourable"}
# These leave the checks on the data as they are.
_UNCHECKED = ("method", "cost", "estimator", "effort", "orderings", "passes", "scoring", "verify")


@dataclass(frozen=True)
class Mistyped:
    """Stands in for a number that could not be read, until the user corrects it."""

    text: str
    box: str


def _editable(config: AuditConfig) -> dict[str, Any]:
    settings = asdict(config).items()
    return {name: dict(each) if isinstance(each, dict) else each for name, each in settings}


DEFAULTS = _editable(AuditConfig(label="", favourable=("",))) | {"label": None, "favourable": ()}


@dataclass(eq=False)
class Draft:
    """`settings` holds the user's choices under the names of `AuditConfig`'s fields, with each
    rule as a plain dictionary. `applied` holds those of them that have a meaning now."""

    table: Table
    settings: dict[str, Any]
    audit_id: str | None = None
    """The audit that was last run from this draft, or that it came from."""
    audited: dict[str, Any] | None = None
    """The settings as they were for that audit."""
    token: str = field(init=False, default_factory=lambda: secrets.token_hex(8))
    _remembered: dict[tuple[str, str | None], dict[str, Any]] = field(default_factory=dict)
    _checks: Recent[DataChecks] = field(default_factory=lambda: Recent(16))

    @classmethod
    def guessed(cls, table: Table) -> "Draft":
        return cls(table, copy.deepcopy(DEFAULTS) | asdict(guess_roles(table)))

    @classmethod
    def of(cls, table: Table, config: AuditConfig, audit_id: str | None = None) -> "Draft":
        draft = cls(table, _editable(config))
        if audit_id:
            draft.mark_run(audit_id)
        return draft

    def copy(self) -> "Draft":
        settings, remembered = copy.deepcopy((self.settings, self._remembered))
        return replace(self, settings=settings, _remembered=remembered)

    def mark_run(self, audit_id: str) -> None:
        self.audit_id, self.audited = audit_id, copy.deepcopy(self.settings)

    @property
    def pending(self) -> bool:
        """Whether it holds a table or a choice that no audit does."""
        return self.settings != self.audited

    @property
    def profiles(self) -> dict[str, ColumnProfile]:
        kinds, marks = self.settings["kinds"], self.settings["decimal_marks"]
        described = describe_columns(self.table, kinds, marks, self.settings["edition"])
        return {each.name: each for each in described}

    @property
    def applied(self) -> Applied:
        return apply(self.settings, self.profiles, _defaults("protected"))

    @property
    def features(self) -> list[str]:
        return self.applied.features

    def set(self, name: str, value: Any) -> None:
        settings = self.settings
        if name in BOUND_TO:
            self._move_role(name, value)
        settings[name] = tuple(value) if isinstance(value, list) else value
        if rival := _RIVALS.get(name):
            settings[rival] = tuple(each for each in settings[rival] if each not in value)
        if name == "groups" and value:
            settings["cut"] = None
        if name == "cut" and value is not None:
            settings["groups"] = ()

    def include(self, name: str, entry: str, included: bool) -> None:
        """Put an entry into a list such as `ignore`, or take it out."""
        self.choose_among(name, [entry], [entry] if included else [])

    def choose_among(self, name: str, offered: Collection[str], chosen: Iterable[str]) -> None:
        """Change a list, and keep its entries that the control did not offer."""
        self.set(name, [*(each for each in self.settings[name] if each not in offered), *chosen])

    def correct(self, name: str, column: str, value: Any) -> None:
        """Set a column's entry in a setting such as `kinds`. None goes back to the guess."""
        self.settings[name].pop(column, None)
        if value is not None:
            self.settings[name][column] = value

    def rule(self, column: str) -> dict[str, Any]:
        rule = self.settings["rules"].get(column, NO_RULE)
        return rule | {"direction": "fixed"} if column in self.settings["immutable"] else rule

    def set_rule(self, column: str, part: str, value: Any) -> None:
        """A fixed column goes into `immutable`, so that both controls for it agree."""
        if part == "direction":
            self.include("immutable", column, value == "fixed")
            value = "any" if value == "fixed" else value
        rule = self.settings["rules"].get(column, NO_RULE) | {part: value}
        self.correct("rules", column, None if rule == NO_RULE else rule)

    def config(self) -> AuditConfig:
        """Raise InputError, in words for the page, while the question is incomplete."""
        settings = self.applied.settings
        if (label := settings["label"]) is None:
            raise InputError("Choose the column that holds the outcome.")
        if self.profiles[label].distinct < 2:
            raise InputError(
                f"The outcome “{label}” has fewer than two values, so there is no decision to "
                "explain. Upload both accepted and rejected rows, or choose another column."
            )
        if not settings["favourable"]:
            raise InputError(f"Choose which value of “{label}” is the favourable one.")
        for slip in _mistyped(settings):
            raise InputError(f"{slip.box}: “{slip.text}” is not a number. Correct or clear it.")
        rules = {name: _as_rule(name, rule) for name, rule in settings["rules"].items()}
        return AuditConfig(**settings | {"rules": rules})

    def checks(self, config: AuditConfig) -> DataChecks:
        key = repr([each for name, each in vars(config).items() if name not in _UNCHECKED])
        return self._checks.fetch(key, lambda: check_data(self.table, config))

    def _move_role(self, role: str, column: str | None) -> None:
        settings = self.settings
        self._remembered[role, settings[role]] = {name: settings[name] for name in BOUND_TO[role]}
        fresh = _defaults(role)
        if role == "label" and column is not None:
            fresh["favourable"] = guess_favourable(self.profiles[column])
        settings.update(self._remembered.get((role, column), fresh))


def _defaults(role: str) -> dict[str, Any]:
    return {name: DEFAULTS[name] for name in BOUND_TO[role]}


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
        raise InputError(f"The rule for “{column}”: {error}") from error
