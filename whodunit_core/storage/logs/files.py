"""The two files in which a saved audit's table and findings lie."""

import json
from datetime import datetime
from pathlib import Path
from zipfile import ZipFile

from whodunit_core.result import AuditResult
from whodunit_core.storage import archive, records
from whodunit_core.storage.atomic import replacing
from whodunit_core.storage.logs.entries import Heading
from whodunit_core.storage.logs.layout import CELLS, FINDINGS


def heading_of(result: AuditResult, owner: str, created: datetime) -> Heading:
    table, settings = result.table, json.loads(records.to_json(result.config))
    return Heading(
        owner, created, table.name, table.sha256, table.reading, len(table.cells), settings
    )


def write_cells(folder: Path, result: AuditResult) -> None:
    """They never change, so they are written once."""
    if not (folder / CELLS).exists():
        with replacing(folder / CELLS) as file, ZipFile(file, "w") as packed:
            archive.write_cells(packed, result.table)


def write_findings(folder: Path, result: AuditResult) -> None:
    with replacing(folder / FINDINGS) as file, ZipFile(file, "w") as packed:
        archive.write_findings(packed, result)


def read_audit(folder: Path) -> AuditResult:
    with (
        (folder / FINDINGS).open("rb") as findings_file,
        (folder / CELLS).open("rb") as cells_file,
        archive.opened(findings_file) as findings,
        archive.opened(cells_file) as cells,
    ):
        return archive.read_result(findings, cells)
