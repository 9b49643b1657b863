"""From a table and a question to the numbers that the models see."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from whodunit_core.reading.cells import Table
from whodunit_core.reading.limits import MAX_LEVELS
from whodunit_core.reading.text import BLANK, says_missing
from whodunit_core.records.arrays import Bools, Ints
from whodunit_core.records.column_facts import NUMERIC_KINDS, Inferred
from whodunit_core.records.diagnostics import Diagnostic, plain_warning
from whodunit_core.records.errors import InputError
from whodunit_core.records.settings import AuditConfig
from whodunit_core.records.wording import counted, quoted
from whodunit_core.runtime.threads import Report, unreported
from whodunit_core.table.columns import Columns, check_names, columns_of, with_dummies_named
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.features import encode_columns
from whodunit_core.table.frame_columns import FrameColumns, labels_of
from whodunit_core.table.groups import read_groups
from whodunit_core.table.outcome import Outcome, read_outcome
from whodunit_core.table.score import read_score
from whodunit_core.table.sources import read_sources

NO_OUTCOME = "a row with no outcome"
NO_SCORE = "a row with no score"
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
    diagnostics: tuple[Diagnostic, ...] = ()


def prepare(
    table: Table,
    config: AuditConfig,
    features: Sequence[Hashable] = (),
    report: Report = unreported,
) -> Prepared:
    """`features` are a fitted model's own columns: exactly those are used, in that order."""
    columns = columns_of(table, config)
    named = features if len(features) else columns.spread(config.features)
    config = with_dummies_named(columns, _with_features(table, config, named))
    check_names(columns, config)
    outcome = read_outcome(columns, config)
    usable, margins, score_diagnostics = outcome.known, None, list[Diagnostic]()
    if config.score is not None:
        usable, margins, score_diagnostics = read_score(columns, config, outcome)
    attributes, group_notices = read_groups(columns, config, usable)
    frame = FrameColumns(table, columns.rows[usable], [*config.features, *columns.names])
    encoded = encode_columns(columns, config, usable, frame, report)
    dataset = Dataset(
        features=encoded.features,
        values=encoded.values,
        links=encoded.inference.links,
        labels=outcome.favourable[usable],
        row_numbers=table.cells.index.to_numpy()[columns.rows[usable]],
        persons=_persons(columns, config.person, usable),
        context=encoded.context,
        context_values=encoded.context_values,
        sources=read_sources(columns, config, usable),
        label_name=config.label,
        outcome_names=outcome.names,
        protected=attributes[0] if attributes else None,
        also_protected=attributes[1:],
        outcomes=_outcomes(frame, config.label, outcome, usable),
        score_margins=margins,
        has_old_folds=not columns.conventions.any_layout,
    )
    left_out = columns.strays | dict.fromkeys(columns.rows[~usable].tolist(), NO_SCORE)
    left_out |= dict.fromkeys(columns.rows[~outcome.known].tolist(), NO_OUTCOME)
    left_out |= dict.fromkeys(columns.rows[outcome.ignored].tolist(), NO_DECISION)
    causes = pd.Series(left_out.values(), table.cells.index[list(left_out)], "str").sort_index()
    notices = (
        *table.notices,
        *_row_notices(causes),
        *outcome.notices,
        *group_notices,
        *encoded.notices,
    )
    unusable, inference = "Left out as " + causes + ".", encoded.inference
    settled = inference.settled(config)
    found = (*score_diagnostics, *map(plain_warning, encoded.warnings))
    return Prepared(dataset, notices, unusable, settled, inference.records, found)


def _with_features(table: Table, config: AuditConfig, labels: Sequence[Hashable]) -> AuditConfig:
    if not len(labels):
        return config
    name_of = {label: name for name, label in labels_of(table).items()}
    names = tuple(dict.fromkeys(name_of.get(label, str(label)) for label in labels))
    columns, kinds = columns_of(table, config), dict(config.kinds)
    for name in names:
        columns.check_name(name, "one of the model's columns")
        # A model that was fitted on strings such as "36" must be given those strings again.
        stored = table.types.get(name)
        held_as_text = stored and stored.cell == "text" and stored.dtype
        if held_as_text and (profile := columns.get(name).profile).kind in NUMERIC_KINDS:
            kinds.setdefault(name, "category" if profile.distinct <= MAX_LEVELS else "text")
    if config.label in names:
        raise InputError(
            f"{quoted(config.label)} cannot be both the outcome and one of the model's columns."
        )
    sees_group = not set(names).isdisjoint(columns.spread(config.protected_columns))
    return replace(config, features=names, protected_is_feature=sees_group, kinds=kinds)


def _outcomes(frame: FrameColumns, label: str, outcome: Outcome, usable: Bools) -> np.ndarray:
    """A relabelled row whose cell is blank takes the value of another with its outcome."""
    codes, labels = outcome.codes[usable], outcome.favourable[usable]
    cells = frame.cells(label, codes).copy()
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
