"""The question that an audit answers, and how hard it works on it."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Literal

from whodunit_core.arguments import check_fields
from whodunit_core.choices import ESTIMATORS, METHODS, MODELS, OBJECTIVES
from whodunit_core.errors import InputError
from whodunit_core.frozen import FrozenDict

if TYPE_CHECKING:
    from whodunit_core.recourse.objectives import Objective

CostName = Literal["l1", "l2", "changes"]
EffortName = Literal["quick", "standard", "thorough"]
ScoringName = Literal["auto", "exact", "first-order"]
OutcomeKind = Literal["decision", "event"]
ColumnKind = Literal["number", "integer", "category", "date", "id", "text"]
DecimalMark = Literal[".", ","]
Direction = Literal["any", "fixed", "up", "down"]

EDITION = 2
"""The rules by which a table is read. Edition 1, release 1's, infers no codes, links or blanks."""

OWN = "own"
"""Stands for a model or a generator that was handed over as an object."""


@dataclass(frozen=True)
class Effort:
    """Budgets for each fold. A table with more rows than a budget is sampled down to it."""

    fit_rows: int
    probe_rows: int
    held_out_rows: int
    seeds: int
    orderings: int
    trust_refits: int


EFFORTS: Mapping[str, Effort] = {
    "quick": Effort(2_000, 1_000, 1_000, seeds=1, orderings=16, trust_refits=20),
    "standard": Effort(8_000, 2_000, 2_000, seeds=2, orderings=64, trust_refits=40),
    "thorough": Effort(32_000, 8_000, 8_000, seeds=4, orderings=256, trust_refits=80),
}


@dataclass(frozen=True, kw_only=True)
class ColumnRule:
    """How a person may change one column. `low` and `high` are in the column's own units."""

    direction: Direction = "any"
    low: float | None = None
    high: float | None = None
    weight: float = 1.0

    def __post_init__(self) -> None:
        check_fields(self)
        if not 0 < self.weight < math.inf:
            raise InputError(f"A cost weight must be above 0; got {self.weight}.")
        if any(end is not None and math.isnan(end) for end in (self.low, self.high)):
            raise InputError("The ends of a range must be numbers; got nan.")
        if self.low is not None and self.high is not None and self.low > self.high:
            raise InputError(f"A range must run from low to high; got {self.low} to {self.high}.")


@dataclass(frozen=True, kw_only=True)
class AuditConfig:
    """Every setting that can change an audit's result. `docs/command.md` explains each.

    `favourable` holds the outcome's favourable values, or one threshold such as ">=150".
    Rows whose outcome is in `ignore_outcomes` are left out; any other value is a rejection.
    `groups` holds one value of the protected attribute (set against the rest) or two; a numeric
    attribute is split at `cut` instead. Those make the gap's two sides; besides, every group is
    compared with `reference`. `bands` holds the edges between a number's groups.
    Without `estimator`, the objective's default is used.
    `codes` and `links` add to what is inferred from the table; a column with an entry in `codes`,
    even an empty one, has those codes alone.
    """

    label: str
    favourable: tuple[str, ...]
    ignore_outcomes: tuple[str, ...] = ()
    outcome_kind: OutcomeKind = "decision"
    protected: str | None = None
    groups: tuple[str, ...] = ()
    cut: float | None = None
    bands: tuple[float, ...] = ()
    crossed_with: tuple[str, ...] = ()
    reference: str | None = None
    protected_is_feature: bool = False
    person: str | None = None

    ignore: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    kinds: Mapping[str, ColumnKind] = field(default_factory=dict)
    decimal_marks: Mapping[str, DecimalMark] = field(default_factory=dict)
    codes: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    links: tuple[str, ...] = ()
    drop_links: tuple[str, ...] = ()
    edition: int = EDITION

    objective: str = "mean-recourse"
    method: str = "wachter"
    cost: CostName = "l1"
    immutable: tuple[str, ...] = ()
    allow_change: tuple[str, ...] = ()
    rules: Mapping[str, ColumnRule] = field(default_factory=dict)
    continuous: bool = False

    model: str = "network"
    acceptance_rate: float | None = None
    threshold: float | None = None

    estimator: str | None = None
    effort: EffortName = "standard"
    orderings: int | None = None
    passes: int = 1
    scoring: ScoringName = "auto"
    folds: int = 5
    seed: int = 0

    verify: bool = True
    group_evidence: bool = False
    flag_top: int | None = None
    try_without: tuple[str, ...] = ()
    try_acceptance_rates: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        for name in ("favourable", "ignore_outcomes", "groups", "ignore", "immutable"):
            object.__setattr__(self, name, _as_texts(getattr(self, name)))
        for name in ("features", "links", "drop_links", "allow_change"):
            object.__setattr__(self, name, _as_texts(getattr(self, name)))
        for name in ("crossed_with", "try_without"):
            object.__setattr__(self, name, tuple(dict.fromkeys(_as_texts(getattr(self, name)))))
        for name in ("bands", "try_acceptance_rates"):
            object.__setattr__(self, name, _as_numbers(name, getattr(self, name)))
        if self.reference is not None:
            object.__setattr__(self, "reference", str(self.reference))
        if isinstance(self.codes, Mapping):
            codes = {
                column: _as_numbers(f"The codes of {column!r}", given)
                for column, given in self.codes.items()
            }
            object.__setattr__(self, "codes", codes)
        # Own copies, or a caller's later edit would rewrite a finished audit's settings.
        for setting in fields(self):
            if isinstance(given := getattr(self, setting.name), Mapping):
                object.__setattr__(self, setting.name, FrozenDict(given))
        check_fields(self)
        self._check_named_parts()
        self._check_numbers()
        self._check_combinations()

    @property
    def budget(self) -> Effort:
        effort = EFFORTS[self.effort]
        if not self.has_own_model and MODELS[self.model].has_gradients:
            return effort
        # Each search asks such a model some hundred times a row, and a second seed adds little.
        return replace(effort, seeds=1, probe_rows=effort.probe_rows // 2)

    @property
    def ranked_by(self) -> str:
        """The estimator whose scores are exported as `whodunit_influence`."""
        return self.estimator or self.traced.estimators[0]

    @property
    def traced(self) -> "Objective":
        return OBJECTIVES[self.objective]

    @property
    def has_own_model(self) -> bool:
        return self.model not in MODELS

    @property
    def has_own_generator(self) -> bool:
        return self.method not in METHODS

    @property
    def protected_columns(self) -> tuple[str, ...]:
        return () if self.protected is None else (self.protected, *self.crossed_with)

    def with_built_in_parts(self) -> "AuditConfig":
        """For work that a stand-in can do: the defaults in place of the user's own code."""
        return replace(
            self,
            model=AuditConfig.model if self.has_own_model else self.model,
            method=AuditConfig.method if self.has_own_generator else self.method,
        )

    def rule_for(self, column: str) -> ColumnRule:
        if column in self.immutable or column in self.protected_columns:
            return ColumnRule(direction="fixed")
        return self.rules.get(column, ColumnRule())

    def _check_named_parts(self) -> None:
        _check_choice("objective", self.objective, tuple(OBJECTIVES))
        if self.estimator is not None:
            _check_choice("estimator", self.estimator, tuple(ESTIMATORS))
        for name, choices in (("method", METHODS), ("model", MODELS)):
            if not re.fullmatch(rf"{OWN}|[\w.]+:\w+", str(value := getattr(self, name))):
                _check_choice(name, value, (*choices, "MODULE:FUNCTION"))

    def _check_numbers(self) -> None:
        for name, (least, most) in _WHOLE_NUMBERS.items():
            value = getattr(self, name)
            if value is None:
                continue
            if not (least <= value <= most and value == int(value)):
                raise InputError(
                    f"{name} must be a whole number from {least} to {most:,}; got {value}."
                )
            object.__setattr__(self, name, int(value))
        for rate in (self.acceptance_rate, *self.try_acceptance_rates):
            if rate is not None and not 0 < rate < 1:
                raise InputError(f"acceptance_rate must lie between 0 and 1; got {rate}.")
        if self.threshold is not None and not 0 < self.threshold < 1:
            raise InputError(f"threshold must lie between 0 and 1; got {self.threshold}.")

    def _check_combinations(self) -> None:
        if not self.favourable:
            raise InputError(f"Say which value of {self.label!r} is the favourable one.")
        if self.protected is None:
            needs_groups = {
                f"The objective {self.objective}": self.traced.gap,
                "Group evidence": self.group_evidence,
                "A choice of groups": bool(self.groups) or self.cut is not None,
                "A band or a crossing": bool(self.bands or self.crossed_with),
                "A reference group": self.reference is not None,
                "A remedy": bool(self.try_without or self.try_acceptance_rates),
            }
            for setting, chosen in needs_groups.items():
                if chosen:
                    raise InputError(f"{setting} needs a protected attribute; choose one.")
        if taken := {self.label, self.protected, self.person}.intersection(self.crossed_with):
            raise InputError(f"{taken.pop()!r} has another role, so it cannot be crossed with.")
        if len(self.groups) > 2:
            raise InputError(f"Choose one group or two; got {len(self.groups)}.")
        if self.groups and self.cut is not None:
            raise InputError("Choose either groups or a cut for the protected attribute, not both.")
        if self.acceptance_rate is not None and self.threshold is not None:
            raise InputError("Choose either an acceptance rate or a threshold, not both.")
        if self.ranked_by not in (able := self.traced.estimators):
            raise InputError(
                f"{self.objective} is traced by {' or '.join(able)} only; got {self.estimator}."
            )


_WHOLE_NUMBERS = {
    "edition": (1, EDITION),
    "orderings": (2, 100_000),
    "passes": (1, 100),
    "folds": (3, 10),
    "seed": (0, 2**32 - 1),
    "flag_top": (0, 1_000_000_000),
}


def _as_texts(given: object) -> tuple[str, ...]:
    """Let callers write `favourable=1` or `ignore="id"` for a tuple of one."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return tuple(str(item) for item in given)
    return (str(given),)


def _as_numbers(name: str, given: object) -> tuple[float, ...]:
    try:
        numbers = {float(text) for text in _as_texts(given)}
    except ValueError:
        numbers = {math.nan}
    if not all(map(math.isfinite, numbers)):
        raise InputError(f"{name} must be numbers; got {given!r}.")
    return tuple(sorted(numbers))


def _check_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")
