"""What can be said about a table and a question before any model is fitted."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from whodunit_core.arguments import checked
from whodunit_core.attribution.workload import Workload
from whodunit_core.config import AuditConfig
from whodunit_core.figures import ColumnFinding
from whodunit_core.model.own import NOTHING_OWN, Own, columns_wanted
from whodunit_core.presentation.cautions import words
from whodunit_core.reading.cells import Table
from whodunit_core.reading.files import table_of
from whodunit_core.runtime import Compute
from whodunit_core.stages.column_cautions import column_notices, column_warnings, obstacles
from whodunit_core.stages.faults import leaks_in, proxies_in
from whodunit_core.stages.intake import take_in
from whodunit_core.stages.schedule import step_seconds
from whodunit_core.table.columns import columns_of
from whodunit_core.table.inferred import ColumnCodes, ColumnLink
from whodunit_core.table.outcome import read_outcome
from whodunit_core.table.outcome_values import OutcomeValue
from whodunit_core.table.preparation import prepare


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
    own: Own = field(default=NOTHING_OWN, repr=False, compare=False)

    def seconds(self, config: AuditConfig, compute: Compute | None = None) -> float:
        """A rough time for the audit. For the user's own model it goes by the trial fit."""
        work = Workload(self.usable_rows, len(self.features), config, self.own.learner_for(config))
        return sum(step_seconds(work, compute).values())


@checked
def check_data(data: pd.DataFrame | Table, config: AuditConfig, *, model: Any = None) -> DataChecks:
    """Raise the `InputError` that an audit would, and look for leaks and proxies.

    With `model`, its own columns are checked, and it is tried and timed on a sample.
    """
    table = table_of(data)
    prepared, own = take_in(table, config.with_built_in_parts(), model)
    dataset = prepared.dataset
    return DataChecks(
        leaks=leaks_in(dataset, config.seed),
        proxies=proxies_in(dataset, config.seed),
        notices=(*prepared.notices, *map(words, column_notices(prepared))),
        warnings=tuple(map(words, column_warnings(prepared))),
        codes=prepared.inferred.codes,
        links=prepared.inferred.links,
        usable_rows=len(dataset),
        features=dataset.schema.columns,
        outcome=read_outcome(columns_of(table, config.edition), config).values,
        obstacles=tuple(map(words, obstacles(table, prepared))),
        own=own,
    )


def obstacles_to(table: Table, config: AuditConfig, model: Any = None) -> list[str]:
    """`DataChecks.obstacles` alone, which take little time."""
    prepared = prepare(table, config, columns_wanted(model, table))
    return [words(each) for each in obstacles(table, prepared)]
