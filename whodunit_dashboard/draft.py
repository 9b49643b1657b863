"""A table and the question being written for it, which may not yet make sense."""

import copy
import secrets
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import whodunit_core as core
from whodunit_core import AuditConfig, InputError, Table, read_table
from whodunit_core.presentation.understanding import (
    ColumnProfile,
    Inferred,
    PersonalColumn,
    describe_columns,
    guess_favourable,
    guess_roles,
    infer,
    model_columns,
    personal_columns,
)
from whodunit_dashboard.applying import Applied, Known, apply
from whodunit_dashboard.memory import Recent
from whodunit_dashboard.served_model import NO_MODEL, ServedModel
from whodunit_dashboard.settings import BOUND_TO, DEFAULTS, NO_RULE, as_config, editable

_RIVALS = {"favourable": "ignore_outcomes", "ignore_outcomes": "favourable"}
# These leave the checks on the data as they are.
_UNCHECKED = ("method", "cost", "estimator", "effort", "orderings", "passes", "scoring", "verify")
_READING = (
    *("protected", "crossed_with", "protected_is_feature", "person", "ignore", "features"),
    *("kinds", "decimal_marks", "codes", "links", "drop_links", "edition"),
)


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
    upload: bytes | None = None
    """The file, for reading it another way. A saved audit does not hold it."""
    served: ServedModel = NO_MODEL
    token: str = field(init=False, default_factory=lambda: secrets.token_hex(8))
    _remembered: dict[tuple[str, str | None], dict[str, Any]] = field(default_factory=dict)
    _derived: Recent[Any] = field(default_factory=lambda: Recent(32))

    @classmethod
    def guessed(
        cls, table: Table, upload: bytes | None = None, served: ServedModel = NO_MODEL
    ) -> "Draft":
        settings = copy.deepcopy(DEFAULTS) | asdict(guess_roles(table))
        settings["model"] = served.name or settings["model"]
        return cls(table, settings, upload=upload, served=served)

    @classmethod
    def of(
        cls,
        table: Table,
        config: AuditConfig,
        audit_id: str | None = None,
        served: ServedModel = NO_MODEL,
    ) -> "Draft":
        draft = cls(table, editable(config), served=served)
        if audit_id:
            draft.mark_run(audit_id)
        return draft

    def copy(self) -> "Draft":
        settings, remembered = copy.deepcopy((self.settings, self._remembered))
        return replace(self, settings=settings, _remembered=remembered)

    def read_again(self, **options: Any) -> "Draft":
        """The same choices, for the file read another way. Untouched guesses are made anew."""
        assert self.upload is not None
        table = read_table(self.upload, self.table.name, **options)
        again = Draft(table, self.copy().settings, upload=self.upload, served=self.served)
        before, guess = guess_roles(self.table), guess_roles(table)
        outcome = (self.settings["label"], self.settings["favourable"])
        if outcome == (before.label, before.favourable):
            again.settings.update(label=guess.label, favourable=guess.favourable)
        if self.settings["protected"] == before.protected:
            again.settings["protected"] = guess.protected
        return again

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
        known = Known(
            profiles=self.profiles,
            personal=[each.column for each in self.personal],
            model_columns=model_columns(self.served.named(self.settings["model"]), self.table),
        )
        return apply(self.settings, known)

    @property
    def personal(self) -> tuple[PersonalColumn, ...]:
        """Columns such as sex and age, which are fixed unless the user allows their change."""
        reading = [self.settings[name] for name in ("kinds", "decimal_marks", "edition")]
        return self._derived.fetch(repr(reading), lambda: personal_columns(self.table, *reading))

    def inferred(self) -> Inferred:
        """The codes and links among the features. The question need not be complete."""
        settings = self.applied.settings
        reading = {name: settings[name] for name in _READING}
        config = AuditConfig(label=settings["label"] or "", favourable=("",), **reading)
        return self._derived.fetch(repr(config), lambda: infer(self.table, config))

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

    def add_link(self, rule: str) -> None:
        """Raise InputError, and change nothing, if the columns cannot be linked so."""
        trial = self.copy()
        trial.include("drop_links", rule, False)
        trial.include("links", rule, True)
        trial.inferred()
        self.settings = trial.settings

    def fix(self, column: str, fixed: bool) -> None:
        self.include("immutable", column, fixed)
        is_personal = any(each.column == column for each in self.personal)
        self.include("allow_change", column, is_personal and not fixed)

    @property
    def rules(self) -> dict[str, dict[str, Any]]:
        """The rule that the user chose for each column that has one."""
        rules, fixed = self.settings["rules"], self.applied.settings["immutable"]
        return rules | {name: rules.get(name, NO_RULE) | {"direction": "fixed"} for name in fixed}

    def set_rule(self, column: str, part: str, value: Any) -> None:
        """A fixed column goes into `immutable`, so that both controls for it agree."""
        if part == "direction":
            self.fix(column, value == "fixed")
            value = "any" if value == "fixed" else value
        rule = self.settings["rules"].get(column, NO_RULE) | {part: value}
        self.correct("rules", column, None if rule == NO_RULE else rule)

    def config(self) -> AuditConfig:
        config = as_config(self.applied.settings, self.profiles)
        if lacking := self.served.lacking(config):
            raise InputError(f"These settings need {lacking}. Or choose a built-in one here.")
        return config

    def checks(self, config: AuditConfig) -> "core.DataChecks":
        model = self.served.named(config.model)
        key = repr([each for name, each in vars(config).items() if name not in _UNCHECKED])
        return self._derived.fetch(key, lambda: core.check_data(self.table, config, model=model))

    def _move_role(self, role: str, column: str | None) -> None:
        settings = self.settings
        self._remembered[role, settings[role]] = {name: settings[name] for name in BOUND_TO[role]}
        fresh = {name: DEFAULTS[name] for name in BOUND_TO[role]}
        if role == "label" and column is not None:
            fresh["favourable"] = guess_favourable(self.profiles[column])
        settings.update(self._remembered.get((role, column), fresh))
