"""One audit, with its decisions, as one `.whodunit` file."""

import io
from dataclasses import dataclass
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from whodunit_core.errors import InputError
from whodunit_core.result import AuditResult
from whodunit_core.storage import archive
from whodunit_core.storage.decisions import NO_DECISIONS, Decisions, Step, WhatIf

SUFFIX = ".whodunit"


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


def write_bundle(bundle: Bundle, file: IO[bytes]) -> None:
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as packed:
        archive.write_findings(packed, bundle.result)
        archive.write_cells(packed, bundle.result.table)
        review = _Review(bundle.decisions.steps, bundle.what_if, bundle.complete)
        archive.write_document(packed, "review.json", review)


def to_bytes(bundle: Bundle) -> bytes:
    file = io.BytesIO()
    write_bundle(bundle, file)
    return file.getvalue()


def from_bytes(data: bytes) -> Bundle:
    """Raise InputError for a file that is damaged, too large once unpacked, or newer."""
    with archive.opened(io.BytesIO(data)) as packed:
        result = archive.read_result(packed, packed)
        review = archive.read_document(packed, "review.json", _Review)
        rows = len(result.rows)
        if any(min(step.rows) < 1 or max(step.rows) > rows for step in review.steps if step.rows):
            raise ValueError("a decision belongs to no row")
    complete = looks_complete(result) if review.complete is None else review.complete
    return Bundle(result, Decisions(review.steps), review.what_if, complete)


def looks_complete(result: AuditResult) -> bool:
    """For format 1, whose findings do not say: whether the last of its checks left their mark."""
    summary = result.summary
    flags_checked = summary.without_flagged is not None or not result.rows["flag"].any()
    return not result.config.verify or (bool(summary.trust) and flags_checked)


def holds_no_decisions(file: IO[bytes]) -> bool:
    """True for a saved audit that nobody has reviewed; False for any other file."""
    try:
        with archive.opened(file) as packed:
            return not archive.read_document(packed, "review.json", _Review).steps
    except InputError:
        return False
