"""A table and the question being written for it, which may not yet make sense."""

import copy
import secrets
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from dashboard.memory import Recent
from whodunit_core import check_data
from whodunit_core.config import GAP_OBJECTIVES, AuditConfig, ColumnRule
from whodunit_core.errors import InputError
from whodunit_core.followups.data_checks import DataChecks
from whodunit_core.reading.cells import Table
from whodunit_core.table.columns import ColumnProfile, describe_columns
from whodunit_core.table.guessing import guess_roles

NO_RULE = asdict(ColumnRule())
# The other settings leave the checks on the data as they are.
_CHECKED = (
    *("label", "favourable", "protected", "groups", "cut", "protected_is_feature", "person"),
    *("ignore_outcomes", "ignore", "kinds", "decimal_marks", "folds", "seed"),
)


def _editable(config: AuditConfig) -> dict[str, Any]:
    settings = asdict(config)
    return settings | {
        name: dict(each) for name, each in settings.items() if isinstance(each, dict)
    }


@dataclass(eq=False)
class Draft:
    """`settings` holds the fields of an `AuditConfig`, with each rule as a plain dictionary."""

    table: Table
    settings: dict[str, Any]
    audit_id: str | None = None
    """The audit that was last run from this draft, or that it came from."""
    audited: dict[str, Any] | None = None
    """The settings as they were for that audit."""
    token: str = field(init=False, default_factory=lambda: secrets.token_hex(8))
    _checks: Recent[DataChecks] = field(default_factory=lambda: Recent(16))

    @classmethod
    def guessed(cls, table: Table) -> "Draft":
        defaults = _editable(AuditConfig(label="", favourable=("",)))
        return cls(table, defaults | asdict(guess_roles(table)))

    @classmethod
    def of(cls, table: Table, config: AuditConfig, audit_id: str | None = None) -> "Draft":
        draft = cls(table, _editable(config))
        if audit_id:
            draft.mark_run(audit_id)
        return draft

    def mark_run(self, audit_id: str) -> None:
        self.audit_id, self.audited = audit_id, copy.deepcopy(self.settings)

    @property
    def pending(self) -> bool:
        """Whether it holds a table or a choice that no audit does."""
        return self.settings != self.audited

    def copy(self) -> "Draft":
        return replace(self, settings=copy.deepcopy(self.settings))

    @property
    def profiles(self) -> dict[str, ColumnProfile]:
        kinds, marks = self.settings["kinds"], self.settings["decimal_marks"]
        return {each.name: each for each in describe_columns(self.table, kinds, marks)}

    @property
    def features(self) -> list[str]:
        settings = self.settings
        unused = {settings["label"], settings["person"], *settings["ignore"]}
        if not settings["protected_is_feature"]:
            unused.add(settings["protected"])
        usable = (name for name, profile in self.profiles.items() if profile.can_be_feature)
        return [name for name in usable if name not in unused]

    def set(self, name: str, value: Any) -> None:
        """Change a setting, and clear those that the change leaves without meaning."""
        settings = self.settings
        settings[name] = tuple(value) if isinstance(value, list) else value
        if name == "label":
            guess = guess_roles(self.table)
            settings["favourable"] = guess.favourable if value == guess.label else ()
            self.include("ignore", value, False)
        if name in ("label", "protected") and value is not None:
            for other in ("protected", "person"):
                if other != name and settings[other] == value:
                    self.set(other, None)
        if name == "protected":
            settings.update(groups=(), cut=None)
            if value is None:
                settings.update(group_evidence=False, protected_is_feature=False)
                if settings["objective"] in GAP_OBJECTIVES:
                    settings["objective"] = "mean-recourse"
        if name == "groups":
            settings["cut"] = None
        if name == "cut":
            settings["groups"] = ()
        if name == "objective" and value == "feature-importance":
            settings["estimator"] = None

    def include(self, name: str, column: str, included: bool) -> None:
        """Put a column into a list such as `ignore`, or take it out."""
        others = [each for each in self.settings[name] if each != column]
        self.set(name, [*others, column] if included else others)

    def correct(self, name: str, column: str, value: str | None) -> None:
        """Set a column's entry in `kinds` or `decimal_marks`. None goes back to the guess."""
        self.settings[name].pop(column, None)
        if value is not None:
            self.settings[name][column] = value
        if name == "kinds":
            self.settings["rules"].pop(column, None)
            if column == self.settings["protected"]:
                self.set("protected", column)

    def rule(self, column: str) -> dict[str, Any]:
        rule = self.settings["rules"].get(column, NO_RULE)
        return rule | {"direction": "fixed"} if column in self.settings["immutable"] else rule

    def set_rule(self, column: str, part: str, value: Any) -> None:
        """A fixed column goes into `immutable`, so that both controls for it agree."""
        if part == "direction":
            self.include("immutable", column, value == "fixed")
            value = "any" if value == "fixed" else value
        rule = self.settings["rules"].pop(column, NO_RULE) | {part: value}
        if rule != NO_RULE:
            self.settings["rules"][column] = rule

    def config(self) -> AuditConfig:
        """Raise InputError, in words for the page, while the question is incomplete."""
        settings, features = self.settings, self.features
        if settings["label"] is None:
            raise InputError("Choose the column that holds the outcome.")
        if not settings["favourable"]:
            raise InputError(f"Choose which value of “{settings['label']}” is the favourable one.")
        rules = {name: self._rule_of(name) for name in features if name in settings["rules"]}
        immutable = tuple(name for name in settings["immutable"] if name in features)
        usable: dict[str, Any] = {"rules": rules, "immutable": immutable}
        return AuditConfig(**settings | usable)

    def checks(self, config: AuditConfig) -> DataChecks:
        key = repr([getattr(config, name) for name in _CHECKED])
        return self._checks.fetch(key, lambda: check_data(self.table, config))

    def _rule_of(self, column: str) -> ColumnRule:
        try:
            return ColumnRule(**self.settings["rules"][column])
        except InputError as error:
            raise InputError(f"The rule for “{column}”: {error}") from error
