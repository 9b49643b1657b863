"""A table and the question being written for it, which may not yet make sense."""

import copy
import secrets
import threading
from collections.abc import Callable, Collection, Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from whodunit_core import facade
from whodunit_core.facade import (
    STAND_IN,
    AuditConfig,
    ColumnProfile,
    Guess,
    Inferred,
    InputError,
    PersonalColumn,
    Table,
    columns_of,
    describe_columns,
    guess_favourable,
    guess_roles,
    guess_sources,
    infer,
    personal_columns,
    read_table,
    understanding,
)
from whodunit_dashboard.draft_settings import (
    BOUND_TO,
    DEFAULTS,
    NO_RULE,
    Applied,
    apply,
    as_config,
    editable,
)
from whodunit_dashboard.library import Recent
from whodunit_dashboard.served_model import NO_MODEL, ServedModel, check_data

_RIVALS = {"favourable": "ignore_outcomes", "ignore_outcomes": "favourable"}
# These leave the checks on the data as they are.
_UNCHECKED = ("method", "cost", "estimator", "effort", "orderings", "passes", "scoring", "verify")
_TYPING = ("kinds", "decimal_marks", "edition")
_READING = (
    *("protected", "also_protected", "crossed_with", "protected_is_feature", "person"),
    *("ignore", "features", "score", "codes", "orders", "links", "drop_links", *_TYPING),
)
DRAFTS_KEPT = 500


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
    model_file: "facade.ModelFile | None" = None
    """The one that was uploaded last, or that the audit holds."""
    source: str | None = None
    """The saved audit that the table was taken from, if it was not uploaded."""
    guess: Guess = field(default_factory=Guess)
    """The roles that were guessed. Those of a sample or a saved audit were not."""
    token: str = field(init=False, default_factory=lambda: secrets.token_hex(8))
    remembered: dict[tuple[str, str | None], dict[str, Any]] = field(default_factory=dict)
    derived: Recent[Any] = field(default_factory=lambda: Recent(32))

    @classmethod
    def guessed(
        cls, table: Table, upload: bytes | None = None, served: ServedModel = NO_MODEL
    ) -> "Draft":
        settings = copy.deepcopy(DEFAULTS) | asdict(guess := guess_roles(table))
        settings["model"] = served.name or settings["model"]
        return cls(table, settings, upload=upload, served=served, guess=guess)

    @classmethod
    def of(
        cls,
        table: Table,
        config: AuditConfig,
        audit_id: str | None = None,
        served: ServedModel = NO_MODEL,
        model_file: "facade.ModelFile | None" = None,
    ) -> "Draft":
        draft = cls(table, editable(config), served=served, model_file=model_file)
        if audit_id:
            draft.source = audit_id
            draft.mark_run(audit_id)
        return draft

    def copy(self) -> "Draft":
        settings, remembered = copy.deepcopy((self.settings, self.remembered))
        return replace(self, settings=settings, remembered=remembered)

    def read_again(self, **options: Any) -> "Draft":
        """The same choices, for the file read another way. Untouched guesses are made anew."""
        assert self.upload is not None
        table = read_table(self.upload, self.table.name, **options)
        again = Draft(table, self.copy().settings, upload=self.upload, served=self.served)
        before, guess = self.guess, guess_roles(table)
        again.model_file, again.guess = self.model_file, guess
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
    def model(self) -> Any:
        """What `audit` takes as its model: a file, the server's classifier, or None."""
        if self.model_file and self.model_file.name == self.settings["model"]:
            return self.model_file
        return self.served.named(self.settings["model"])

    @property
    def has_points(self) -> bool:
        """Whether the model takes a cut-off in points, and no threshold."""
        return self.settings["model"] == STAND_IN or getattr(self.model, "is_scorecard", False)

    def use_model_file(self, file: "facade.ModelFile") -> None:
        """No audit holds it yet, though one may hold another of its name."""
        self.model_file, self.audited = file, None
        self.settings.update(model=file.name, features=(), acceptance_rate=None, threshold=None)

    @property
    def _typing(self) -> AuditConfig:
        """The settings that type the columns, which need no question."""
        chosen = {name: self.settings[name] for name in _TYPING}
        return self.derived.fetch(
            repr(chosen), lambda: AuditConfig(label="", favourable=("",), **chosen)
        )

    @property
    def profiles(self) -> dict[str, ColumnProfile]:
        return {each.name: each for each in describe_columns(self.table, self._typing)}

    @property
    def sets(self) -> dict[str, tuple[str, ...]]:
        """The categories that are spread over dummies, and those dummies."""
        return columns_of(self.table, self._typing).sets

    @property
    def nameable(self) -> dict[str, ColumnProfile]:
        """Every column, and every category that is spread over dummies."""
        columns = columns_of(self.table, self._typing)
        return self.profiles | {name: columns.get(name).profile for name in columns.sets}

    @property
    def attributes(self) -> list[str]:
        """What could be protected: a set of dummies as a whole, or one that is already chosen."""
        settings = self.settings
        chosen = {settings["protected"], *settings["also_protected"], *settings["crossed_with"]}
        dummies = {name for each in self.sets.values() for name in each} - chosen
        return [name for name in self.nameable if name not in (settings["label"], *dummies)]

    def is_guess(self, role: str) -> bool:
        """Whether the setting is as it was guessed, and no audit has been run with it."""
        guessed = getattr(self.guess, role)
        return bool(guessed) and self.settings[role] == guessed and self.audit_id is None

    @property
    def applied(self) -> Applied:
        personal = [each.column for each in self.personal]
        return apply(
            self.settings,
            self.nameable,
            personal,
            self._fitted_with,
            self.has_points,
            self.orders,
            self.sets,
        )

    @property
    def _fitted_with(self) -> list[str]:
        return self.derived.fetch(
            ("fitted with", self.settings["model"], self.model_file),
            lambda: understanding.model_columns(self.model, self.table),
        )

    @property
    def orders(self) -> dict[str, tuple[str, ...]]:
        """The values of each ordered category, from low to high, whatever its role."""
        typing, given = self._typing, self.settings["orders"]
        return self.derived.fetch(
            f"orders {typing} {given}",
            lambda: understanding.orders_in(self.table, replace(typing, orders=given)),
        )

    @property
    def personal(self) -> tuple[PersonalColumn, ...]:
        """Columns such as sex and age, which are fixed unless the user allows their change."""
        typing = self._typing
        return self.derived.fetch(
            f"personal {typing}", lambda: personal_columns(self.table, typing)
        )

    @property
    def _reading(self) -> AuditConfig:
        """The settings that read the columns. The question need not be complete."""
        settings = self.applied.settings
        reading = {name: settings[name] for name in _READING}
        return AuditConfig(label=settings["label"] or "", favourable=("",), **reading)

    def inferred(self) -> Inferred:
        """The codes, orders and links among the features."""
        config = self._reading
        return self.derived.fetch(repr(config), lambda: infer(self.table, config))

    @property
    def sources(self) -> tuple[str, ...]:
        """Those that the user chose, or else the guess."""
        chosen = self.applied.settings["sources"]
        return guess_sources(self.table, self._reading) if chosen is None else chosen

    @property
    def features(self) -> list[str]:
        return self.applied.features

    def set(self, name: str, value: Any) -> None:
        settings = self.settings
        if name == "ignore":
            value = tuple(dict.fromkeys(columns_of(self.table, self._typing).spread(value)))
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
        for name in self.sets.get(column, [column]):
            self.include("immutable", name, fixed)
            is_personal = any(each.column == name for each in self.personal)
            self.include("allow_change", name, is_personal and not fixed)

    @property
    def rules(self) -> dict[str, dict[str, Any]]:
        """The rule that the user chose for each column that has one."""
        rules, fixed = self.settings["rules"], self.applied.settings["immutable"]
        fixed = (*fixed, *(name for name, dummies in self.sets.items() if {*dummies} <= {*fixed}))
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

    def checks(self, config: AuditConfig) -> "facade.DataChecks":
        model = self.model
        key = repr([each for name, each in vars(config).items() if name not in _UNCHECKED])
        return self.derived.fetch(
            (key, self.model_file), lambda: check_data(self.table, config, model)
        )

    def _move_role(self, role: str, column: str | None) -> None:
        settings = self.settings
        self.remembered[role, settings[role]] = {name: settings[name] for name in BOUND_TO[role]}
        fresh = {name: DEFAULTS[name] for name in BOUND_TO[role]}
        if role == "label" and column is not None:
            fresh["favourable"] = guess_favourable(self.profiles[column])
        settings.update(self.remembered.get((role, column), fresh))


class Drafts:
    """In memory: the drafts used last, while their tables fit `cells`, and always the newest."""

    def __init__(self, cells: int) -> None:
        self._cells = cells
        self._kept: list[tuple[str, Draft]] = []
        self._lock = threading.Lock()

    def keep(self, owner: str, draft: Draft) -> None:
        with self._lock:
            kept = [(owner, draft), *(each for each in self._kept if each[1] is not draft)]
            del kept[DRAFTS_KEPT:]
            while len(kept) > 1 and _cells_in(kept) > self._cells:
                kept.pop()
            self._kept = kept

    def resume(self, owner: str, token: str, audit_id: str | None) -> Draft | None:
        """The draft that an address names, or the latest for a bare address.

        It is a copy, since another tab may have the same address and go its own way.
        """
        found = self._of(owner)
        if token:
            found = [draft for draft in found if draft.token == token]
        elif audit_id:
            found = [draft for draft in found if draft.audit_id == audit_id and not draft.pending]
        return found[0].copy() if found else None

    def drop(self, owner: str, unwanted: Callable[[Draft], bool]) -> None:
        with self._lock:
            self._kept = [each for each in self._kept if each[0] != owner or not unwanted(each[1])]

    def _of(self, owner: str) -> list[Draft]:
        return [draft for holder, draft in self._kept if holder == owner]


def _cells_in(kept: list[tuple[str, Draft]]) -> int:
    """A model file counts as a cell for every ten bytes."""
    tables, files = {draft.table for _, draft in kept}, {draft.model_file for _, draft in kept}
    return sum(each.cells.size for each in tables) + sum(len(f.data) // 10 for f in files if f)
