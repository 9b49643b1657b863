"""One audit, with its decisions, as one `.whodunit` file: a zip archive of JSON and Parquet.

The data folder keeps the same members in two archives, and the decisions in a journal.
"""

import io
import json
import os
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import IO, TypeVar
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import pandas as pd
import pyarrow as pa
from pydantic import ValidationError

from whodunit_core.model.model_file import ModelFile
from whodunit_core.model.user_code import UserCode
from whodunit_core.reading import limits
from whodunit_core.reading.cells import ReadOptions, Table
from whodunit_core.reading.source_types import SourceType
from whodunit_core.records.batches import BatchCheck
from whodunit_core.records.decisions import NO_DECISIONS, Decisions, Step, WhatIf
from whodunit_core.records.errors import InputError
from whodunit_core.records.settings import AuditConfig, is_model_file
from whodunit_core.result import POINTERS, AuditResult, Summary
from whodunit_core.storage import upgrade
from whodunit_core.storage.frames import (
    TEXT,
    Axes,
    FrameReader,
    Layout,
    axes_of,
    with_axes,
    write_frame,
)
from whodunit_core.storage.stored_json import SAVED_FORMAT, check_version, from_json, to_json

SUFFIX = ".whodunit"
MODEL_MEMBER = "model"

Document = TypeVar("Document")

MOST_RANKINGS = 8
MOST_UNPACKED_BYTES = 2 * limits.MAX_UNPACKED_BYTES
"""The largest table, and as much again for its scores."""
MOST_JSON_BYTES = 200 * limits.MEGABYTE

_TEXT, _NUMBER = (TEXT, "str"), (pa.float64(), "float64")
_YES_NO, _YES_NO_OR_BLANK = (pa.bool_(), "bool"), (pa.bool_(), "boolean")
_ROWS: Layout = {
    "suspicion": _NUMBER,
    "flag": _YES_NO,
    "kind": _TEXT,
    "reason": _TEXT,
    "label": _YES_NO_OR_BLANK,
    "accepted": _YES_NO_OR_BLANK,
    "group": _TEXT,
}
_POINTERS: Layout = dict.fromkeys(POINTERS, _TEXT)
_SCORES: Layout = {"influence": _NUMBER, "influence_se": _NUMBER, "rank": (pa.int64(), "Int64")}
_EVALUATED: Layout = {
    "whodunit_row": (pa.int64(), "int64"),
    "whodunit_found": _YES_NO,
    "whodunit_cost": _NUMBER,
}


@dataclass(frozen=True, eq=False)
class Bundle:
    result: AuditResult
    decisions: Decisions = NO_DECISIONS
    what_if: WhatIf | None = None
    complete: bool = True
    """False for an audit that was saved before its checks ended."""


@dataclass(frozen=True)
class _Review:
    steps: tuple[Step, ...]
    what_if: WhatIf | None
    complete: bool | None = None


@dataclass(frozen=True)
class _Source:
    name: str
    sha256: str
    reading: str
    notices: tuple[str, ...]
    headers: tuple[str, ...]
    columns: tuple[str, ...]
    rows: int
    types: Mapping[str, SourceType] = field(default_factory=dict)
    options: ReadOptions = field(default_factory=ReadOptions)
    header_line: int | None = None


@dataclass(frozen=True)
class _Findings:
    table: _Source
    config: AuditConfig
    summary: Summary
    rankings: tuple[str, ...]
    counterfactual_columns: tuple[str, ...]
    counterfactual_rows: int
    edition: int | None = None
    """The settings' own `edition`, kept apart so that its absence can be seen."""
    check: BatchCheck | None = None


def write_bundle(bundle: Bundle, file: IO[bytes]) -> None:
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as packed:
        write_findings(packed, bundle.result)
        write_cells(packed, bundle.result.table)
        review = _Review(bundle.decisions.steps, bundle.what_if, bundle.complete)
        _write_document(packed, "review.json", review)


def to_bytes(bundle: Bundle) -> bytes:
    file = io.BytesIO()
    write_bundle(bundle, file)
    return file.getvalue()


def from_bytes(data: bytes) -> Bundle:
    """Raise InputError for a file that is damaged, too large once unpacked, or newer."""
    with opened(io.BytesIO(data)) as packed:
        result = read_result(packed, packed)
        review = _read_document(packed, "review.json", _Review)
        rows = len(result.rows)
        if any(min(step.rows) < 1 or max(step.rows) > rows for step in review.steps if step.rows):
            raise ValueError("a decision belongs to no row")
    complete = upgrade.looks_complete(result) if review.complete is None else review.complete
    return Bundle(result, upgrade.current_decisions(review.steps), review.what_if, complete)


def holds_no_decisions(file: IO[bytes]) -> bool:
    """True for a saved audit that nobody has reviewed; False for any other file."""
    try:
        with opened(file) as packed:
            return not _read_document(packed, "review.json", _Review).steps
    except InputError:
        return False


def _write_document(archive: ZipFile, name: str, document: object) -> None:
    data = to_json(document)
    if len(data) > MOST_JSON_BYTES:
        raise InputError(
            f"The audit's {name} is too large to save as one file. Export its rows and history."
        )
    archive.writestr(name, data, ZIP_STORED)


def _read_document(archive: ZipFile, name: str, kind: type[Document]) -> Document:
    """Parsed JSON takes many times its own size, so a large document must be uncompressed."""
    member = archive.getinfo(name)
    most = MOST_JSON_BYTES if member.compress_type == ZIP_STORED else limits.MEGABYTE
    if member.file_size > most:
        raise ValueError(f"its {name} unpacks to more than {most // limits.MEGABYTE} MB")
    return from_json(kind, _member(archive, name))


def write_cells(archive: ZipFile, table: Table) -> None:
    _write_frame(archive, "cells", table.cells, dict.fromkeys(table.cells, _TEXT))
    if table.typed is not None:
        described, index = axes_of(table.typed)
        _write_document(archive, "axes.json", described)
        if described.levels:
            _write_frame(archive, "index", index, dict.fromkeys(index, _TEXT))


def write_findings(archive: ZipFile, result: AuditResult) -> None:
    """Everything but the table's cells."""
    table, found = result.table, result.counterfactuals
    source = _Source(
        table.name,
        table.sha256,
        table.reading,
        table.notices,
        table.headers,
        tuple(table.cells),
        len(table.cells),
        table.types,
        table.options,
        table.header_line,
    )
    features = tuple(name for name in found if name not in _EVALUATED)
    config, rankings = result.config, tuple(result.scores)
    findings = _Findings(
        source, config, result.summary, rankings, features, len(found), config.edition, result.check
    )
    archive.writestr("format.json", json.dumps({"format_version": SAVED_FORMAT}))
    _write_document(archive, "findings.json", findings)
    if result.own.file:
        archive.writestr(MODEL_MEMBER, result.own.file.data, ZIP_STORED)
    _write_frame(archive, "rows", result.rows, _ROWS)
    _write_frame(archive, "pointers", result.rows, _POINTERS)
    for name, scores in result.scores.items():
        _write_frame(archive, f"scores/{name}", scores, _SCORES)
    _write_frame(archive, "counterfactuals", found, _counterfactual_layout(features))


def read_result(archive: ZipFile, cells_archive: ZipFile) -> AuditResult:
    """Call this inside `opened`, which words what goes wrong."""
    check_version(_read_document(archive, "format.json", dict[str, object]).get("format_version"))
    findings = _read_document(archive, "findings.json", _Findings)
    _check_findings(findings)
    source, reader = findings.table, FrameReader(MOST_UNPACKED_BYTES)
    index = pd.RangeIndex(1, source.rows + 1, name="whodunit_row")

    def by_row(holder: ZipFile, name: str, layout: Layout) -> pd.DataFrame:
        return reader.read(_member(holder, f"{name}.parquet"), layout, source.rows).set_axis(index)

    counterfactuals = reader.read(
        _member(archive, "counterfactuals.parquet"),
        _counterfactual_layout(findings.counterfactual_columns),
        findings.counterfactual_rows,
    )
    if not counterfactuals["whodunit_row"].between(1, source.rows).all():
        raise ValueError("a counterfactual belongs to no row")
    cells = by_row(cells_archive, "cells", dict.fromkeys(source.columns, _TEXT))
    table = Table(
        cells,
        source.headers,
        source.name,
        source.sha256,
        source.reading,
        source.notices,
        types=source.types,
        options=source.options,
        header_line=source.header_line,
    )
    if "axes.json" in cells_archive.namelist():
        described = _read_document(cells_archive, "axes.json", Axes)
        layout = dict.fromkeys(described.levels, _TEXT)
        levels = by_row(cells_archive, "index", layout) if layout else pd.DataFrame()
        table = replace(table, typed=with_axes(table, described, levels))
    rows = by_row(archive, "rows", _ROWS)
    if "pointers.parquet" in archive.namelist():
        rows = rows.assign(**by_row(archive, "pointers", _POINTERS))
    result = AuditResult(
        table=table,
        config=findings.config,
        rows=rows,
        scores={name: by_row(archive, f"scores/{name}", _SCORES) for name in findings.rankings},
        counterfactuals=counterfactuals,
        summary=findings.summary,
        own=UserCode(file=_model_file(archive, findings.config)),
        check=findings.check,
    )
    return upgrade.current_result(result, findings.edition)


def _model_file(archive: ZipFile, config: AuditConfig) -> ModelFile | None:
    """It is parsed when a follow-up first needs it. Its name is never opened."""
    if not is_model_file(config.model):
        return None
    if archive.getinfo(MODEL_MEMBER).file_size > limits.MAX_MODEL_BYTES:
        raise ValueError("its model is too large")
    return ModelFile(config.model, _member(archive, MODEL_MEMBER))


@contextmanager
def opened(file: IO[bytes]) -> Iterator[ZipFile]:
    """Open an archive; any fault met while reading it becomes one InputError."""
    try:
        with ZipFile(file) as archive:
            _check_size(archive, file.seek(0, os.SEEK_END))
            yield archive
    except (InputError, MemoryError):
        raise
    except _FAULTS as error:
        raise InputError(
            f"This is not a saved audit, or it is damaged: {_cause(error)}. Use another copy of "
            "it, or run the audit again."
        ) from error


# zipfile raises RuntimeError for an encrypted member, and KeyError for a missing one.
_FAULTS = (
    BadZipFile,
    EOFError,
    KeyError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
    pa.ArrowException,
    zlib.error,
)


def _check_size(archive: ZipFile, packed_bytes: int) -> None:
    most = limits.most_unpacked(packed_bytes, MOST_UNPACKED_BYTES)
    if sum(member.file_size for member in archive.infolist()) > most:
        raise ValueError(
            f"it unpacks to more than {limits.megabytes(most)}, the limit for its size"
        )


def _cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        return "its settings, findings or decisions cannot be read"
    if isinstance(error, KeyError):
        return "a part of it is missing"
    if type(error) is ValueError:
        return str(error)
    return "it is cut short or its bytes have changed"


def _member(archive: ZipFile, name: str) -> bytes:
    member = archive.getinfo(name)
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise ValueError("it is packed in a way that hides its size")
    # Without a size, zipfile inflates all that there is before it trims to the stated size.
    with archive.open(member) as file:
        return file.read(member.file_size + 1)


def _write_frame(archive: ZipFile, name: str, frame: pd.DataFrame, layout: Layout) -> None:
    with archive.open(f"{name}.parquet", "w", force_zip64=True) as file:
        write_frame(frame, layout, file)


def _counterfactual_layout(features: tuple[str, ...]) -> Layout:
    return {**_EVALUATED, **dict.fromkeys(features, _TEXT)}


def _check_findings(findings: _Findings) -> None:
    source, config, summary = findings.table, findings.config, findings.summary
    columns = set(source.columns)
    limits.check_shape(source.rows, len(columns), "The saved audit")
    named = {config.label, *summary.features, *findings.counterfactual_columns}
    members = [row for each in summary.groups for row in each.members]
    members += [row for each in summary.culprits for row in each.members]
    if check := findings.check:
        members += [check.rows, *(row for each in check.findings for row in each.members)]
    agreements = (
        len(columns) == len(source.columns) == len(source.headers),
        named <= columns,
        config.ranked_by in findings.rankings and len(findings.rankings) <= MOST_RANKINGS,
        0 < summary.usable_rows <= source.rows,
        0 <= findings.counterfactual_rows <= source.rows,
        len(summary.baseline.groups) in (0, 2),
        min(members, default=1) >= 1 and max(members, default=1) <= source.rows,
    )
    if not all(agreements):
        raise ValueError("its findings do not fit its table")
