"""A reference and a new batch as one table, so that one model and one scoring can see both."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from whodunit_core.arrays import Bools, Ints
from whodunit_core.config import AuditConfig, ColumnKind
from whodunit_core.reading.cells import Table
from whodunit_core.suspicion.changes.comparison import row_numbers
from whodunit_core.table.column_typing import NUMERIC_KINDS
from whodunit_core.table.columns import Columns, columns_of
from whodunit_core.table.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Stack:
    table: Table
    config: AuditConfig
    """Reads each column as the reference's kind, and ignores those that the batch lacks."""
    origins: Ints
    """Each row's number in its own table, negative for the reference."""
    repeated: Bools
    """For each new row, whether the reference holds it too. It is then in the stack only once."""
    reference_repeats: float
    """The share of the reference's rows that equal an earlier one."""

    @classmethod
    def of(cls, new: Table, reference: Table, config: AuditConfig) -> "Stack":
        columns = columns_of(reference, config.edition)
        old_rows, new_rows = row_numbers(reference, config), row_numbers(new, config)
        old = reference.cells.loc[old_rows]
        batch = new.cells.loc[new_rows].reindex(columns=old.columns, fill_value="")
        cells = pd.concat([old, batch.astype(old.dtypes)], ignore_index=True)
        contents = cells.groupby(list(cells.columns), sort=False).ngroup().to_numpy()
        distinct = contents[: len(old)].max() + 1
        repeated = contents[len(old) :] < distinct
        cells = cells[np.append(np.ones(len(old), bool), ~repeated)]
        cells.index = pd.RangeIndex(1, len(cells) + 1, name=old.index.name)
        kinds = _kinds(columns, columns_of(new, config.edition), config.label)
        stack = cls(
            Table(cells, reference.headers, new.name, new.sha256, new.reading),
            replace(config, kinds=kinds | dict(config.kinds)),
            np.concatenate([-old_rows, new_rows[~repeated]]),
            repeated,
            1 - distinct / len(old),
        )
        return stack.ignoring(name for name in columns.names if name not in new.cells)

    def ignoring(self, names: Iterable[str]) -> "Stack":
        ignore = tuple(dict.fromkeys((*self.config.ignore, *names)))
        return replace(self, config=replace(self.config, ignore=ignore))

    def origins_of(self, dataset: Dataset) -> Ints:
        return self.origins[dataset.row_numbers - 1]


def _kinds(old: Columns, new: Columns, label: str) -> dict[str, ColumnKind]:
    """The reference's kinds. Where both hold numbers none is set, as "integer" would round them."""
    kinds = {name: old.get(name).profile.kind for name in old.names if name != label}
    return {
        name: kind
        for name, kind in kinds.items()
        if not (kind in NUMERIC_KINDS and name in new.names and new.get(name).numbers is not None)
    }
