"""The question that an audit answers, and how hard it works on it."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NoReturn

from whodunit_core.records.arguments import check_fields, hints_of
from whodunit_core.records.choices import ESTIMATORS, METHODS, MODELS, OBJECTIVES, ObjectiveTerm
from whodunit_core.records.errors import InputError

CostName = Literal["l1", "l2", "changes"]
EffortName = Literal["quick", "standard", "thorough"]
ScoringName = Literal["auto", "exact", "first-order"]
OutcomeKind = Literal["decision", "event"]
ColumnKind = Literal["number", "integer", "category", "date", "id", "text"]
DecimalMark = Literal[".", ","]
Direction = Literal["any", "fixed", "up", "down"]

EDITION = 3
"""The rules by which a table is read. Editions 1 and 2 are those releases': see `conventions`."""

OWN = "own"
"""Stands for a model or a generator that was handed over as an object."""
STAND_IN = "stand-in"
"""The model of an audit of a `score`."""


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
    """How a person may change one column. `low` and `high` are in the column's own units.

    `max_change` is an amount in those units, or a share of the person's own value, such as "20%".
    """

    direction: Direction = "any"
    low: float | None = None
    high: float | None = None
    weight: float = 1.0
    max_change: float | str | None = None

    def __post_init__(self) -> None:
        check_fields(self)
        if self.max_change is not None:
            object.__setattr__(self, "max_change", _as_limit(self.max_change))
        if not 0 < self.weight < math.inf:
            raise InputError(f"A cost weight must be above 0; got {self.weight}.")
        if any(end is not None and math.isnan(end) for end in (self.low, self.high)):
            raise InputError("The ends of a range must be numbers; got nan.")
        if self.low is not None and self.high is not None and self.low > self.high:
            raise InputError(f"A range must run from low to high; got {self.low} to {self.high}.")

    @property
    def most(self) -> tuple[float, float]:
        """The largest change as an amount, and as a share. Infinite where there is no limit."""
        if isinstance(self.max_change, str):
            return math.inf, float(self.max_change.removesuffix("%")) / 100
        return self.max_change or math.inf, math.inf


def _as_limit(given: float | str) -> float | str:
    text = str(given).strip()
    try:
        size = float(text.removesuffix("%"))
    except ValueError:
        size = math.nan
    if not 0 < size < math.inf:
        raise InputError(
            f"The largest change must be an amount above 0, or a share such as 20%; got {given!r}."
        )
    return f"{size:.15g}%" if text.endswith("%") else size


@dataclass(frozen=True, kw_only=True)
class AuditConfig:
    """Every setting that can change an audit's result. `docs/command.md` leads to each.

    `favourable` holds the outcome's favourable values, or one threshold such as ">=150".
    Rows whose outcome is in `ignore_outcomes` are left out; any other value is a rejection.
    Given several attributes, `protected` keeps the last, which is traced, and the others join
    `also_protected`. Those get verdicts too; the settings below are about the traced one.
    `groups` holds one value of the protected attribute (set against the rest) or two; a numeric
    attribute is split at `cut` instead. Those make the gap's two sides; besides, every group is
    compared with `reference`. `bands` holds the edges between a number's groups.
    `sources` name the columns that say where a row came from: guessed if None, and none if empty.
    `score` names a column that is audited in place of a model. It, or a scorecard, accepts from
    `cut_off` points. A model file's name in `model` is only shown: `audit` takes the file itself.
    Without `estimator`, the objective's default is used.
    `codes` and `links` add to what is inferred from the table; a column with an entry in `codes`,
    even an empty one, has those codes alone. Likewise `orders`, which holds a category's values
    from low to high.
    """

    label: str
    favourable: tuple[str, ...]
    ignore_outcomes: tuple[str, ...] = ()
    outcome_kind: OutcomeKind = "decision"
    also_protected: tuple[str, ...] = ()
    protected: str | None = None
    groups: tuple[str, ...] = ()
    cut: float | None = None
    bands: tuple[float, ...] = ()
    crossed_with: tuple[str, ...] = ()
    reference: str | None = None
    protected_is_feature: bool = False
    person: str | None = None
    sources: tuple[str, ...] | None = None

    ignore: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    kinds: Mapping[str, ColumnKind] = field(default_factory=dict)
    decimal_marks: Mapping[str, DecimalMark] = field(default_factory=dict)
    codes: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    orders: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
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
    score: str | None = None
    cut_off: float | None = None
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
    search_alternatives: bool = False
    try_without: tuple[str, ...] = ()
    try_acceptance_rates: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        self._part_attributes()
        for name, hint in hints_of(AuditConfig).items():
            object.__setattr__(self, name, _tidied(name, getattr(self, name), hint))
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
        return self.estimator or self.objective_term.estimators[0]

    @property
    def objective_term(self) -> ObjectiveTerm:
        return OBJECTIVES[self.objective]

    @property
    def has_own_model(self) -> bool:
        return self.model not in MODELS

    @property
    def has_own_generator(self) -> bool:
        return self.method not in METHODS

    @property
    def protected_columns(self) -> tuple[str, ...]:
        if self.protected is None:
            return ()
        return tuple(dict.fromkeys((self.protected, *self.crossed_with, *self.also_protected)))

    def with_built_in_parts(self) -> "AuditConfig":
        """For work that a stand-in can do: the defaults in place of the user's own code."""
        return replace(
            self,
            model=AuditConfig.model if self.has_own_model else self.model,
            method=AuditConfig.method if self.has_own_generator else self.method,
        )

    def without_limits_on(self, columns: Collection[str]) -> "AuditConfig":
        """These columns may change in any way, at their own weights."""
        freed = {name: ColumnRule(weight=self.rule_for(name).weight) for name in columns}
        immutable = tuple(name for name in self.immutable if name not in columns)
        return replace(self, immutable=immutable, rules={**self.rules, **freed})

    def without_max_change(self) -> "AuditConfig":
        rules = {column: replace(rule, max_change=None) for column, rule in self.rules.items()}
        return replace(self, rules=rules)

    def rule_for(self, column: str) -> ColumnRule:
        if column in self.immutable or column in self.protected_columns:
            return ColumnRule(direction="fixed")
        return self.rules.get(column, ColumnRule())

    def _part_attributes(self) -> None:
        given: object = self.protected
        others = _as_texts(self.also_protected)
        if isinstance(given, list | tuple):
            *earlier, given = given or [None]
            others += _as_texts(earlier)
            object.__setattr__(self, "protected", given)
        kept = dict.fromkeys(name for name in others if name != given)
        object.__setattr__(self, "also_protected", tuple(kept))

    def _check_named_parts(self) -> None:
        _check_choice("objective", self.objective, tuple(OBJECTIVES))
        if self.estimator is not None:
            _check_choice("estimator", self.estimator, tuple(ESTIMATORS))
        if not names_code(self.method):
            _check_choice("method", self.method, (*METHODS, "MODULE:FUNCTION"))
        stands_in = self.model == STAND_IN and self.score is not None
        if not (names_code(self.model) or is_model_file(self.model) or stands_in):
            _check_choice("model", self.model, (*MODELS, "MODULE:FUNCTION", "FILE.EXTENSION"))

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
        if self.cut_off is not None and not math.isfinite(self.cut_off):
            raise InputError(f"cut_off must be a number; got {self.cut_off}.")

    def _check_combinations(self) -> None:
        if not self.favourable:
            raise InputError(f"Say which value of {self.label!r} is the favourable one.")
        if self.protected is None:
            needs_groups = {
                f"The objective {self.objective}": self.objective_term.gap,
                "Group evidence": self.group_evidence,
                "Also protecting a column": bool(self.also_protected),
                "A choice of groups": bool(self.groups) or self.cut is not None,
                "A band or a crossing": bool(self.bands or self.crossed_with),
                "A reference group": self.reference is not None,
                "A remedy": bool(self.try_without or self.try_acceptance_rates),
                "A search for alternatives": self.search_alternatives,
            }
            for setting, chosen in needs_groups.items():
                if chosen:
                    raise InputError(f"{setting} needs a protected attribute; choose one.")
        if taken := {self.label, self.protected, self.person}.intersection(self.crossed_with):
            raise InputError(f"{taken.pop()!r} has another role, so it cannot be crossed with.")
        if taken := {self.label, self.person}.intersection(self.also_protected):
            raise InputError(f"{taken.pop()!r} has another role, so it cannot be protected.")
        if taken := {self.label, self.person, *self.protected_columns} & {*(self.sources or ())}:
            raise InputError(f"{taken.pop()!r} has another role, so it cannot be a source.")
        if len(self.groups) > 2:
            raise InputError(f"Choose one group or two; got {len(self.groups)}.")
        if self.groups and self.cut is not None:
            raise InputError("Choose either groups or a cut for the protected attribute, not both.")
        if self.acceptance_rate is not None and self.threshold is not None:
            raise InputError("Choose either an acceptance rate or a threshold, not both.")
        if self.ranked_by not in (able := self.objective_term.estimators):
            raise InputError(
                f"{self.objective} is traced by {' or '.join(able)} only; got {self.estimator}."
            )


def names_code(name: str) -> bool:
    return bool(re.fullmatch(rf"{OWN}|[\w.]+:\w+", name))


def is_model_file(name: str) -> bool:
    return bool(re.fullmatch(r".*\.\w+", name))


_WHOLE_NUMBERS = {
    "edition": (1, EDITION),
    "orderings": (2, 100_000),
    "passes": (1, 100),
    "folds": (3, 10),
    "seed": (0, 2**32 - 1),
    "flag_top": (0, 1_000_000_000),
}


class FrozenDict(dict):
    """Unlike a mapping proxy it can be pickled, and `asdict` and JSON writers know it."""

    def _refuse(self, *_args: Any, **_kwargs: Any) -> NoReturn:
        raise TypeError("Settings cannot be changed in place; use dataclasses.replace.")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[type, tuple[dict]]:
        return type(self), (dict(self),)


def _tidied(name: str, given: Any, hint: Any) -> Any:
    """A setting in the one form in which it is kept, from the looser ones that callers write."""
    if hint == tuple[str, ...]:
        texts = _as_texts(given)
        return tuple(dict.fromkeys(texts)) if name in ("crossed_with", "try_without") else texts
    if name == "sources" and given is not None:
        return tuple(dict.fromkeys(_as_texts(given)))
    if hint == tuple[float, ...]:
        return _as_numbers(name, given)
    if name == "reference" and given is not None:
        return str(given)
    if not isinstance(given, Mapping):
        return given
    if name == "codes":
        given = {key: _as_numbers(f"The codes of {key!r}", given[key]) for key in given}
    if name == "orders":
        given = {key: _as_texts(given[key]) for key in given}
    return FrozenDict(given)  # A copy, or a later edit would rewrite a finished audit's settings.


def _as_texts(given: object) -> tuple[str, ...]:
    """Let callers write `favourable=1` or `ignore="id"` for a tuple of one, and None for none."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return tuple(str(item) for item in given)
    return () if given is None else (str(given),)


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
