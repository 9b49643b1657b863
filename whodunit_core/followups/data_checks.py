"""What can be said about a table and a question before any model is fitted."""

from dataclasses import dataclass

import pandas as pd

from whodunit_core.arguments import checked
from whodunit_core.config import AuditConfig
from whodunit_core.figures import ColumnFinding
from whodunit_core.presentation.cautions import words
from whodunit_core.reading.cells import Table
from whodunit_core.reading.files import table_of
from whodunit_core.stages.column_cautions import column_notices, column_warnings
from whodunit_core.suspicion.columns.leaks import find_leaks, find_proxies
from whodunit_core.table.columns import columns_of
from whodunit_core.table.inferred import ColumnCodes, ColumnLink
from whodunit_core.table.outcome import OutcomeValue, read_outcome
from whodunit_core.table.preparation import prepare
from whodunit_core.table.roles import find_obstacles


@dataclass(frozen=True)
class DataChecks:
    leaks: tuple[ColumnFinding, ...]
    proxies: tuple[ColumnFinding, ...]
    notices: tuple[str, ...]
    usable_rows: int
    features: tuple[str, ...]
    outcome: tuple[OutcomeValue, ...] = ()
    """Which values count as favourable, which as rejections, and which are left out."""
    obstacles: tuple[str, ...] = ()
    """Settings under which an audit would run, but could not answer its question."""
    warnings: tuple[str, ...] = ()
    """What an audit would warn of in the columns and their rules, such as a likely code."""
    codes: tuple[ColumnCodes, ...] = ()
    links: tuple[ColumnLink, ...] = ()


@checked
def check_data(data: pd.DataFrame | Table, config: AuditConfig) -> DataChecks:
    """Raise the `InputError` that an audit would, and look for leaks and proxies."""
    table = table_of(data)
    prepared, columns = prepare(table, config), columns_of(table, config.edition)
    dataset = prepared.dataset
    return DataChecks(
        leaks=find_leaks(dataset, config.seed),
        proxies=find_proxies(dataset, config.seed),
        notices=(*prepared.notices, *map(words, column_notices(prepared))),
        warnings=tuple(map(words, column_warnings(prepared))),
        codes=prepared.inferred.codes,
        links=prepared.inferred.links,
        usable_rows=len(dataset),
        features=dataset.schema.columns,
        outcome=read_outcome(columns, config).values,
        obstacles=tuple(find_obstacles(columns, dataset.features, config)),
    )
