"""The settings and the tables that the flags name. Reading them loads no model."""

import argparse
from dataclasses import dataclass
from pathlib import Path

import whodunit_core as core
from whodunit_core.cli.options import compute_from, config_from
from whodunit_core.config import AuditConfig
from whodunit_core.errors import InputError
from whodunit_core.reading.limits import check_file_size
from whodunit_core.runtime import Compute


@dataclass(frozen=True)
class Request:
    arguments: argparse.Namespace
    config: AuditConfig
    compute: Compute
    table: "core.Table"
    reference: "core.Table | None"


def read_request(arguments: argparse.Namespace) -> Request:
    config, compute = config_from(arguments), compute_from(arguments)
    table = _read(arguments.file, arguments)
    if arguments.command == "check":
        reference = _read(arguments.reference_file, arguments)
        return Request(arguments, config, compute, table, reference)
    _check_names(table, config)
    return Request(arguments, config, compute, table, None)


def _read(path: Path, arguments: argparse.Namespace) -> "core.Table":
    try:
        check_file_size(path.stat().st_size, path.name)
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    options = {"encoding": arguments.encoding, "header_row": arguments.header_row}
    return core.read_table(data, path.name, **options)


def _check_names(table: "core.Table", config: AuditConfig) -> None:
    from whodunit_core.table.columns import columns_of
    from whodunit_core.table.roles import check_names

    check_names(columns_of(table, config.edition), config)
