"""Sorts typed columns into features, context and neither, and says why."""

from dataclasses import replace

import numpy as np
import pandas as pd

from whodunit_core.arrays import Bools, Floats
from whodunit_core.config import AuditConfig
from whodunit_core.errors import InputError
from whodunit_core.reading.text import BLANK
from whodunit_core.table.categories import BLANK_LEVEL, as_feature
from whodunit_core.table.column_typing import FEATURE_KINDS, Column
from whodunit_core.table.feature import Feature
from whodunit_core.table.sources import Sources
from whodunit_core.wording import listed, quoted

NAMED_COLUMNS = 20
ASKED_DECIMALS = 2
"""The precision of a column of whole numbers that the user has made a `number`."""


def is_wanted(name: str, config: AuditConfig) -> bool:
    """Whether the settings ask for a column as a feature, whatever it holds."""
    if config.features:
        return name in config.features
    hidden = () if config.protected_is_feature else config.protected_columns
    return name not in (config.label, config.person, *config.ignore, *hidden)


class Inputs:
    def __init__(self, config: AuditConfig, usable: Bools, sources: Sources) -> None:
        self.features: dict[Feature, Column] = {}
        self.context: dict[Feature, Column] = {}
        self._config, self._usable, self._sources = config, usable, sources
        self._notes: list[str] = []
        self._constant: list[str] = []
        self._gaps: list[str] = []

    def add(self, column: Column) -> None:
        config, profile = self._config, column.profile
        name = profile.name
        protected = name in config.protected_columns
        if name in config.features:
            self._add_named(column)
            return
        wanted = is_wanted(name, config)
        if wanted and profile.kind in FEATURE_KINDS:
            self._add_feature(column)
            return
        if wanted or (protected and profile.kind in FEATURE_KINDS):
            self._note(name, profile.note)
        if profile.kind not in ("id", "text"):
            feature, values, _ = self._encode(column)
            if _varies(values):
                self.context[feature] = column

    def matrix(self, columns: dict[Feature, Column]) -> Floats:
        """Encode again, so that no second copy of every column waits beside the matrix."""
        values = np.empty((np.count_nonzero(self._usable), len(columns)))
        for position, column in enumerate(columns.values()):
            values[:, position] = self._encode(column)[1]
        return values

    def notices(self) -> list[str]:
        notices = list(self._notes)
        if self._constant:
            names = listed(self._constant, NAMED_COLUMNS)
            notices.append(f"Constant or empty, so not a feature: {names}.")
        if self._gaps:
            more = len(self._gaps) - NAMED_COLUMNS
            seen = ", and a built-in model sees which were blank" * (self._config.edition > 1)
            notices.append(
                f"Missing numbers are filled in from each model's training rows{seen}: "
                + ", ".join(self._gaps[:NAMED_COLUMNS])
                + (f" and some in {more:,} more columns." if more > 0 else ".")
            )
        return notices

    def _add_feature(self, column: Column) -> None:
        name = column.profile.name
        is_number = column.numbers is not None
        if is_number and name in self._config.kinds and not column.profile.distinct:
            raise InputError(f"{quoted(name)} holds no numbers. Make it a category, or ignore it.")
        feature, values, pooled = self._encode(column)
        if not _varies(values):
            self._constant.append(name)
            return
        self._keep(feature, values, column)
        if pooled:
            level = feature.levels[feature.placeholders[0]]
            self._note(name, f"Its {pooled:,} rarest values are pooled as {quoted(level)}.")

    def _add_named(self, column: Column) -> None:
        """A column that a model asks for is a feature, whatever it holds."""
        feature, values, _ = self._encode(column)
        fixed = column.profile.kind not in FEATURE_KINDS or not _varies(values)
        self._keep(replace(feature, fixed=fixed), values, column)

    def _keep(self, feature: Feature, values: Floats, column: Column) -> None:
        name = feature.name
        if column.categories is None:
            source = self._sources.number(name)
        else:
            source = self._sources.category(name, values)
        self.features[replace(feature, sources=(source,))] = column
        if not feature.fixed:
            self._note(name, column.profile.note)
        if gaps := np.count_nonzero(np.isnan(values)):
            self._gaps.append(f"{gaps:,} in {quoted(name)}")

    def _note(self, name: str, note: str) -> None:
        if note:
            self._notes.append(f"{quoted(name)}: {note}")

    def _encode(self, column: Column) -> tuple[Feature, Floats, int]:
        name = column.profile.name
        if column.categories is not None and name in self._config.features:
            return *self._as_spelled(column), 0
        if column.categories is not None:
            return as_feature(name, column.categories, self._usable)
        assert column.numbers is not None
        asked = ASKED_DECIMALS if self._config.kinds.get(name) == "number" else 0
        return Feature(name, decimals=column.decimals or asked), column.numbers[self._usable], 0

    def _as_spelled(self, column: Column) -> tuple[Feature, Floats]:
        """A fitted model tells every spelling apart, so none is merged or pooled."""
        assert column.categories is not None
        name, merged = column.profile.name, column.categories.codes[self._usable]
        spelling, spellings = self._sources.texts(name).factorize(sort=True)
        rank = np.empty(len(spellings))
        rank[spelling] = np.where(merged == BLANK, np.inf, merged)
        order = np.argsort(rank, kind="stable")
        values = np.argsort(order)[spelling].astype(float)
        if column.profile.kind != "category":
            return Feature(name), values
        tidy = pd.Index(spellings[order]).str.strip()
        levels = tidy if tidy.is_unique else spellings[order]
        blanks = tuple(np.flatnonzero(np.isinf(rank[order])).tolist())
        named = tuple(level or BLANK_LEVEL for level in levels)
        return Feature(name, named, placeholders=blanks), values


def _varies(values: Floats) -> bool:
    return bool(np.fmin.reduce(values) < np.fmax.reduce(values))
