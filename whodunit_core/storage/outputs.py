"""The files that `whodunit audit` leaves in its output folder."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from whodunit_core.presentation.report.rendering import render_report
from whodunit_core.reading.cells import Table
from whodunit_core.reading.limits import MEGABYTE
from whodunit_core.records.errors import InputError
from whodunit_core.result import Advice, AuditResult
from whodunit_core.runtime import side_by_side
from whodunit_core.storage import exports
from whodunit_core.storage.atomic import DRAFT_SUFFIX, replacing_all, working_in
from whodunit_core.storage.bundle import Bundle, holds_no_decisions, write_bundle
from whodunit_core.storage.json_files import summary_json

_BUNDLE = "audit.whodunit"
_ADVICE = "advice.csv"
# What the start of each file holds when an earlier run wrote it.
_SIGNATURES = {
    "rows.csv": b",whodunit_row,whodunit_influence,",
    "flagged.csv": b",whodunit_row,whodunit_influence,",
    "counterfactuals.csv": b"whodunit_row,whodunit_found,",
    "summary.json": b'"generator": "whodunit"',
    "report.html": b'<meta name="generator" content="Whodunit">',
    _ADVICE: b",whodunit_reason_4,whodunit_found,",
}
_REVIEWED = b",whodunit_decision,"
_START_BYTES = 2**20
_REPORT_BYTES = 5 * MEGABYTE
_SCORE_BYTES_A_ROW = 100

FILE_NAMES = tuple(name for name in (*_SIGNATURES, _BUNDLE) if name != _ADVICE)
"""Those that every run writes."""


def check_folder(out: Path, table: Table, *, advising: bool = False) -> None:
    """Make the folder, or raise InputError. Call it before a long run, to fail early.

    An earlier run's outputs may be replaced; the input, or anything else of the same name, may not.
    """
    with _writing_to(out):
        out.mkdir(parents=True, exist_ok=True)
        with working_in(out):
            for name in (*FILE_NAMES, *[_ADVICE] * (advising or _holds_advice(out))):
                # Earlier versions wrote their drafts beside the files.
                for draft in out.glob(f".{name}.{'[0-9a-f]' * 8}{DRAFT_SUFFIX}"):
                    draft.unlink()
                if (out / name).exists():
                    _check_replaceable(out / name, table)
        _check_space(out, table)


def write_outputs(
    result: AuditResult,
    out: Path,
    *,
    exact_cells: bool = False,
    personal_rows: bool = True,
    author: str = "",
    advice: Advice | None = None,
) -> None:
    """All files are replaced, or none is. `personal_rows` applies to the report alone.

    An earlier run's advice is removed if this run has none, since it is about another model.
    """
    check_folder(out, result.table, advising=advice is not None)
    names = (*FILE_NAMES, _ADVICE) if advice else FILE_NAMES
    stale = [_ADVICE] if not advice and _holds_advice(out) else []
    sheets = {
        "rows.csv": exports.all_rows,
        "flagged.csv": exports.flagged_rows,
        "counterfactuals.csv": exports.counterfactuals,
    }
    with _writing_to(out), replacing_all(out, names, stale) as files:
        if advice:
            exports.advice(advice).write_csv(files[_ADVICE], exact_cells=exact_cells)
        files["summary.json"].write(summary_json(result))
        report = render_report(result, personal_rows=personal_rows, author=author)
        files["report.html"].write(report.encode())

        def write(name: str) -> None:
            if name in sheets:
                sheets[name](result).write_csv(files[name], exact_cells=exact_cells)
            else:
                write_bundle(Bundle(result), files[name])

        list(side_by_side(write, [_BUNDLE, *sheets]))


def _holds_advice(out: Path) -> bool:
    return (out / _ADVICE).is_file() and _is_earlier_output(out / _ADVICE)


def _check_replaceable(path: Path, table: Table) -> None:
    if path.is_file() and _sha256(path) == table.sha256:
        raise InputError(f"{path} is the table being audited. Choose another folder.")
    if not (path.is_file() and _is_earlier_output(path)):
        raise InputError(
            f"{path} is not the output of an earlier run, and would be overwritten. Move it, or "
            "choose another folder."
        )
    path.open("r+b").close()  # Fails if a spreadsheet holds it open on Windows.


def _check_space(out: Path, table: Table) -> None:
    """The old files stay until the new are whole, so their room does not count."""
    text = sum(int(cells.str.len().sum()) + len(cells) for _, cells in table.cells.items())
    needed = _REPORT_BYTES + text + _SCORE_BYTES_A_ROW * len(table.cells)
    disk = shutil.disk_usage(out)
    if disk.total and disk.free < needed:  # Some network drives report no size.
        raise InputError(
            f"The disk that holds {out} has {disk.free / MEGABYTE:,.1f} MB free, and the files "
            f"need about {needed / MEGABYTE:,.1f} MB. Make room, or choose another folder."
        )


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_earlier_output(path: Path) -> bool:
    """False for a download from the dashboard too, since that holds a reviewer's work."""
    with path.open("rb") as file:
        if path.name == _BUNDLE:
            return holds_no_decisions(file)
        start = file.read(_START_BYTES)
    return _SIGNATURES[path.name] in start and _REVIEWED not in start


@contextmanager
def _writing_to(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        if (name := Path(error.filename or "").name) in (*FILE_NAMES, _ADVICE) and isinstance(
            error, PermissionError
        ):
            raise InputError(
                f"Cannot replace {out / name}: {cause}. It is read-only, or open in another "
                "program. Close it, or choose another folder."
            ) from error
        raise InputError(f"Cannot write to the folder {out}: {cause}. Choose another.") from error
