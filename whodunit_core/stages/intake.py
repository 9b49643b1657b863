"""From the caller's table, settings and own code to what the models are fitted on."""

from typing import Any

from whodunit_core.config import AuditConfig
from whodunit_core.model.own import Generator, Own, adopt, columns_wanted, naming
from whodunit_core.reading.cells import Table
from whodunit_core.table.preparation import Prepared, prepare


def take_in(
    table: Table, config: AuditConfig, model: Any = None, generator: Generator | None = None
) -> tuple[Prepared, Own]:
    prepared = prepare(table, naming(config, model, generator), columns_wanted(model, table))
    return prepared, adopt(model, generator, prepared.dataset, prepared.config)
