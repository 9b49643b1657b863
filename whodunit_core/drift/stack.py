"""A reference and a new batch as one table, and one table as a reference and a batch."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd

from whodunit_core.reading.cells import Table
from whodunit_core.records.arrays import Bools, Ints
from whodunit_core.records.column_facts import NUMERIC_KINDS
from whodunit_core.records.errors import InputError
from whodunit_core.records.settings import AuditConfig, ColumnKind
from whodunit_core.table.columns import Columns, columns_of
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.outcome import read_outcome


@dataclass(frozen=True, eq=False)
class Stack:
    """Both tables' rows, so that one model and one scoring can see them all."""

    table: Table
    config: AuditConfig
    """Reads each column as the reference's kind, and ignores those that the batch lacks."""
    origins: Ints
    """Each row's number in its own table, negative for the reference."""
    decided: Bools
    """A new row with no outcome is an applicant all the same, so `table` gives it a stand-in."""
    repeated: Bools
    """Whether a row is a new one that the reference holds too."""
    reference_repeats: float
    """The share of the reference's rows that equal an earlier one."""

    @classmethod
    def of(cls, new: Table, reference: Table, config: AuditConfig) -> "Stack":
        old_rows, new_rows = row_numbers(reference, config), row_numbers(new, config)
        old, origins = reference.cells.loc[old_rows], np.concatenate([-old_rows, new_rows])
        batch = new.cells.loc[new_rows].reindex(columns=old.columns, fill_value="")
        cells = _numbered(pd.concat([old, batch.astype(old.dtypes)]))
        contents = cells.groupby(list(cells.columns), sort=False).ngroup().to_numpy()
        distinct = contents[: len(old)].max() + 1
        table = Table(cells, reference.headers, new.name, new.sha256, new.reading)
        config, decided = joint_config(new, reference, config), np.zeros(len(cells), bool)
        columns = columns_of(table, config)
        outcome = read_outcome(columns, config)
        decided[columns.rows] = outcome.known
        if (waiting := ~decided & (origins > 0)).any():
            outcomes = cells[config.label]
            stand_in = outcomes.iloc[columns.rows[(outcome.known & outcome.favourable).argmax()]]
            filled = cells.assign(**{config.label: outcomes.mask(waiting, stand_in)})
            table = replace(table, cells=filled)
        repeated = (origins > 0) & (contents < distinct)
        return cls(table, config, origins, decided, repeated, 1 - distinct / len(old))

    @property
    def is_new(self) -> Bools:
        return self.origins > 0

    @property
    def learnt(self) -> Bools:
        """The rows from which a model learns something that the reference did not teach it."""
        return self.is_new & self.decided & ~self.repeated

    def ignoring(self, names: Iterable[str]) -> "Stack":
        return replace(self, config=_ignoring(self.config, names))

    def places(self, dataset: Dataset) -> Ints:
        """Where the rows of a dataset that was made of `table` lie in the arrays here."""
        return dataset.row_numbers - 1


def joint_config(new: Table, reference: Table, config: AuditConfig) -> AuditConfig:
    old = columns_of(reference, config)
    kinds = _kinds(old, columns_of(new, config), config.label) | dict(config.kinds)
    lacking = (name for name in old.names if name not in new.cells and name != config.label)
    return _ignoring(replace(config, kinds=kinds), lacking)


def batch_then_reference(new: Table, reference: Table) -> Table:
    """Every row and column of both, as typed. The batch's rows keep their numbers."""
    headers: dict[str, str] = {}
    for each in (new, reference):
        headers |= dict(zip(each.cells, each.headers, strict=True))
    parts = [each.cells.reindex(columns=list(headers), fill_value="") for each in (new, reference)]
    return Table(
        _numbered(pd.concat(parts).astype("str")),
        tuple(headers.values()),
        f"{new.name} checked against {reference.name}",
        _hash(new.sha256, reference.sha256),
        new.reading,
        types={name: kind for name, kind in new.types.items() if reference.types.get(name) == kind},
        options=new.options,
    )


def part_of(table: Table, rows: Bools, name: str) -> Table:
    """Some rows as a table of their own, numbered from 1."""
    return replace(
        table,
        cells=_numbered(table.cells[rows]),
        typed=None if table.typed is None else table.typed[rows],
        name=name,
        sha256=_hash(table.sha256, np.packbits(rows).tobytes().hex()),
    )


def dates_of(table: Table, column: str, config: AuditConfig) -> pd.Series:
    """Each row's date, or NaT."""
    columns = columns_of(table, config)
    dates = pd.to_datetime(columns.get(column, "date").days, unit="D")
    return pd.Series(dates, table.cells.index[columns.rows]).reindex(table.cells.index)


def split_at(table: Table, dates: pd.Series, first: date) -> tuple[Table, Table]:
    """The rows from `first` on, and those before it. Undated rows are in neither."""
    sides = {"from": dates >= pd.Timestamp(first), "before": dates < pd.Timestamp(first)}
    for word, rows in sides.items():
        if not rows.any():
            raise InputError(f"{table.name} has no rows {word} {first}. Choose another date.")
    new, old = (
        part_of(table, rows.to_numpy(), f"{table.name} {word} {first}")
        for word, rows in sides.items()
    )
    return new, old


def row_numbers(table: Table, config: AuditConfig) -> Ints:
    """Those of the rows that hold data, as a totals row does not."""
    return table.cells.index.to_numpy()[columns_of(table, config).rows]


def _kinds(old: Columns, new: Columns, label: str) -> dict[str, ColumnKind]:
    """The reference's kinds. Where both hold numbers none is set, as "integer" would round them."""
    kinds = {name: old.get(name).profile.kind for name in old.names if name != label}
    return {
        name: kind
        for name, kind in kinds.items()
        if not (kind in NUMERIC_KINDS and name in new.names and new.get(name).numbers is not None)
    }


def _ignoring(config: AuditConfig, names: Iterable[str]) -> AuditConfig:
    return replace(config, ignore=tuple(dict.fromkeys((*config.ignore, *names))))


def _numbered(cells: pd.DataFrame) -> pd.DataFrame:
    return cells.set_axis(pd.RangeIndex(1, len(cells) + 1, name="whodunit_row"))


def _hash(*parts: str) -> str:
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()
