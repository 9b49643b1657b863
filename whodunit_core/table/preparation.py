"""From a table and a question to the numbers that the models see."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from whodunit_core.arrays import Bools, Ints
from whodunit_core.config import AuditConfig, ColumnKind
from whodunit_core.errors import InputError
from whodunit_core.reading.cells import Table
from whodunit_core.reading.limits import MAX_LEVELS
from whodunit_core.reading.text import BLANK, says_missing
from whodunit_core.runtime import side_by_side
from whodunit_core.table.columns import Columns, columns_of
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.groups import read_groups
from whodunit_core.table.inference import infer_among
from whodunit_core.table.inferred import Inferred
from whodunit_core.table.inputs import Inputs
from whodunit_core.table.outcome import Outcome, read_outcome
from whodunit_core.table.roles import check_features, check_names
from whodunit_core.table.sources import Sources, labels_of
from whodunit_core.table.states import with_dummies_folded, with_states
from whodunit_core.wording import counted, quoted

NO_OUTCOME = "a row with no outcome"
NO_DECISION = "a row whose outcome is no decision"


@dataclass(frozen=True, eq=False)
class Prepared:
    dataset: Dataset
    notices: tuple[str, ...]
    """How the file and its columns were read; the table's own notices come first."""
    unusable: pd.Series
    """Why each row that is not in the dataset was left out, indexed by `whodunit_row`."""
    config: AuditConfig
    """The settings with all that was inferred spelled out. They prepare the same dataset."""
    inferred: Inferred


def prepare(table: Table, config: AuditConfig, features: Sequence[Hashable] = ()) -> Prepared:
    """`features` are a fitted model's own columns: exactly those are used, in that order."""
    columns = columns_of(table, config.edition)
    config = _with_features(table, config, features if len(features) else config.features)
    check_names(columns, config)
    outcome = read_outcome(columns, config)
    usable = outcome.known
    groups, group_notices = read_groups(columns, config, usable)
    order = list(dict.fromkeys([*config.features, *columns.names]))
    sources = Sources(table, columns.rows[usable], order)
    inputs = Inputs(config, usable, sources)
    names = [n for n in order if n in config.features or n not in (config.label, config.person)]
    for column in side_by_side(lambda name: columns.as_set(name, config), names):
        inputs.add(column)
    check_features(list(inputs.features), config)
    free = [column for feature, column in inputs.features.items() if not feature.fixed]
    inference = infer_among(table, free, config)
    config, values = inference.settled(config), inputs.matrix(inputs.features)
    described = [with_states(*pair, config) for pair in zip(inputs.features, values.T, strict=True)]
    folded, values = with_dummies_folded(described, values, inference, usable, sources)

    row_numbers = table.cells.index.to_numpy()
    dataset = Dataset(
        features=tuple(folded),
        values=values,
        links=inference.links,
        labels=outcome.favourable[usable],
        row_numbers=row_numbers[columns.rows[usable]],
        persons=_persons(columns, config.person, usable),
        context=tuple(inputs.context),
        context_values=inputs.matrix(inputs.context),
        label_name=config.label,
        outcome_names=outcome.names,
        protected=groups,
        outcomes=_outcomes(columns, config, sources, outcome),
    )
    left_out = columns.strays | dict.fromkeys(columns.rows[~usable].tolist(), NO_OUTCOME)
    left_out |= dict.fromkeys(columns.rows[outcome.ignored].tolist(), NO_DECISION)
    causes = pd.Series(left_out.values(), table.cells.index[list(left_out)], "str").sort_index()
    notices = (
        *table.notices,
        *_row_notices(causes),
        *outcome.notices,
        *group_notices,
        *inputs.notices(),
    )
    return Prepared(dataset, notices, "Left out as " + causes + ".", config, inference.records)


def _with_features(table: Table, config: AuditConfig, labels: Sequence[Hashable]) -> AuditConfig:
    if not len(labels):
        return config
    name_of = {label: name for name, label in labels_of(table).items()}
    names = tuple(dict.fromkeys(name_of.get(label, str(label)) for label in labels))
    for name in names:
        columns_of(table, config.edition).check_name(name, "one of the model's columns")
    if config.label in names:
        raise InputError(
            f"{quoted(config.label)} cannot be both the outcome and one of the model's columns."
        )
    sees_group = not set(names).isdisjoint(config.protected_columns)
    kinds = {**_numbers_held_as_text(table, config, names), **config.kinds}
    return replace(config, features=names, protected_is_feature=sees_group, kinds=kinds)


def _numbers_held_as_text(
    table: Table, config: AuditConfig, names: Sequence[str]
) -> dict[str, ColumnKind]:
    """A model that was fitted on strings such as "36" must be given those strings again."""
    kinds: dict[str, ColumnKind] = {}
    for name in names:
        if (stored := table.types.get(name)) and stored.cell == "text" and stored.dtype:
            column = columns_of(table, config.edition).get(name)
            if column.numbers is not None:
                kinds[name] = "category" if column.profile.distinct <= MAX_LEVELS else "text"
    return kinds


def _outcomes(
    columns: Columns, config: AuditConfig, sources: Sources, outcome: Outcome
) -> np.ndarray:
    """A relabelled row whose cell is blank takes the value of another with its outcome."""
    codes = columns.values(config.label, config.decimal_marks.get(config.label)).codes[
        outcome.known
    ]
    cells, labels = sources.cells(config.label, codes).copy(), outcome.favourable[outcome.known]
    for side in (labels, ~labels):
        cells[side & (codes == BLANK)] = cells[np.argmax(side & (codes != BLANK))]
    return cells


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
