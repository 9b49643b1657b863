"""From a table and a question to the numbers that the models see."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.config import AuditConfig
from whodunit_core.errors import InputError
from whodunit_core.table.categories import as_feature
from whodunit_core.table.cells import Table
from whodunit_core.table.column import FEATURE_KINDS, Column
from whodunit_core.table.columns import Columns, columns_of
from whodunit_core.table.dataset import Dataset, Feature
from whodunit_core.table.groups import read_groups
from whodunit_core.table.outcome import read_outcome
from whodunit_core.table.roles import check_features, check_names
from whodunit_core.table.text import BLANK, says_missing
from whodunit_core.table.wording import counted, listed, quoted

NO_OUTCOME = "a row with no outcome"
ASKED_DECIMALS = 2
"""The precision of a column of whole numbers that the user has made a `number`."""


@dataclass(frozen=True, eq=False)
class Prepared:
    dataset: Dataset
    notices: tuple[str, ...]
    """How the file and its columns were read; the table's own notices come first."""
    unusable: pd.Series
    """Why each row that is not in the dataset was left out, indexed by `whodunit_row`."""


def prepare(table: Table, config: AuditConfig) -> Prepared:
    columns = columns_of(table)
    check_names(columns, config)
    outcome = read_outcome(columns, config)
    usable = outcome.known
    groups = read_groups(columns, config, usable)
    inputs = _Inputs(config, usable)
    for name in columns.names:
        if name not in (config.label, config.person):
            inputs.add(columns.get(name, config.kinds.get(name), config.decimal_marks.get(name)))
    check_features(list(inputs.features), config)

    row_numbers = table.cells.index.to_numpy()
    dataset = Dataset(
        features=tuple(inputs.features),
        values=inputs.matrix(inputs.features),
        labels=outcome.favourable[usable],
        groups=groups.members,
        row_numbers=row_numbers[columns.rows[usable]],
        persons=_persons(columns, config.person, usable),
        context=tuple(inputs.context),
        context_values=inputs.matrix(inputs.context),
        label_name=config.label,
        outcome_names=outcome.names,
        protected_name=config.protected,
        group_names=groups.names,
    )
    left_out = columns.strays | dict.fromkeys(columns.rows[~usable].tolist(), NO_OUTCOME)
    causes = pd.Series(left_out.values(), table.cells.index[list(left_out)], "str").sort_index()
    notices = (
        *table.notices,
        *_row_notices(causes),
        *outcome.notices,
        *groups.notices,
        *inputs.all_notices(),
    )
    return Prepared(dataset, notices, "Left out as " + causes + ".")


@dataclass
class _Inputs:
    """Sorts columns into features, context and neither, noting why."""

    config: AuditConfig
    usable: Bools
    features: dict[Feature, Column] = field(default_factory=dict)
    context: dict[Feature, Column] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    constant: list[str] = field(default_factory=list)

    def add(self, column: Column) -> None:
        config, profile = self.config, column.profile
        name, kind = profile.name, profile.kind
        wanted = name not in config.ignore and (
            name != config.protected or config.protected_is_feature
        )
        if wanted and name in config.kinds and column.numbers is not None and not profile.distinct:
            raise InputError(f"{quoted(name)} holds no numbers. Make it a category, or ignore it.")
        if profile.note and (wanted or name == config.protected):
            self.notices.append(f"{quoted(name)}: {profile.note}")
        if kind in ("id", "text"):
            return
        feature, values, pooled = self._encode(column)
        if not _varies(values):
            if wanted and kind in FEATURE_KINDS:
                self.constant.append(name)
        elif wanted and kind in FEATURE_KINDS:
            self.features[feature] = column
            if pooled:
                other = feature.levels[feature.placeholders[0]]
                self.notices.append(
                    f"{quoted(name)}: Its {pooled:,} rarest values are pooled as {quoted(other)}."
                )
        else:
            self.context[feature] = column

    def all_notices(self) -> list[str]:
        if not self.constant:
            return self.notices
        return [*self.notices, f"Constant or empty, so not a feature: {listed(self.constant, 20)}."]

    def matrix(self, columns: dict[Feature, Column]) -> Floats:
        """Encode again, so that no second copy of every column waits beside the matrix."""
        values = np.empty((np.count_nonzero(self.usable), len(columns)))
        for position, column in enumerate(columns.values()):
            values[:, position] = self._encode(column)[1]
        return values

    def _encode(self, column: Column) -> tuple[Feature, Floats, int]:
        name = column.profile.name
        if column.categories is not None:
            return as_feature(name, column.categories, self.usable)
        assert column.numbers is not None
        asked = ASKED_DECIMALS if self.config.kinds.get(name) == "number" else 0
        return Feature(name, decimals=column.decimals or asked), column.numbers[self.usable], 0


def _varies(values: Floats) -> bool:
    return bool(np.fmin.reduce(values) < np.fmax.reduce(values))


def _persons(columns: Columns, name: str | None, usable: Bools) -> Ints:
    """A row that names nobody is a person of its own."""
    alone = np.arange(np.count_nonzero(usable))
    if name is None:
        return alone
    people = columns.get(name, "id").categories
    assert people is not None
    codes = people.codes[usable]
    nobody = (codes == BLANK) | np.append(says_missing(people.levels), True)[codes]
    return np.where(nobody, len(people.levels) + alone, codes)


def _row_notices(causes: pd.Series) -> list[str]:
    return [
        f"{counted(len(rows), 'row')} left out as {cause} "
        f"({'' if len(rows) == 1 else 'the first is '}row {rows.index[0]:,}), but kept for export."
        for cause, rows in causes.groupby(causes)
    ]
