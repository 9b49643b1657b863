"""`summary.json` and `check.json`: the findings, for other programs to read."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from whodunit_core.presentation.answer import answer
from whodunit_core.presentation.command_line import repeat_command
from whodunit_core.presentation.headlines import headlines
from whodunit_core.presentation.report.rendering import render_check
from whodunit_core.records.batches import BatchCheck
from whodunit_core.records.errors import InputError
from whodunit_core.records.estimates import Estimate
from whodunit_core.records.findings import RemovalPoint
from whodunit_core.result import AuditResult
from whodunit_core.storage.atomic import replacing
from whodunit_core.storage.stored_json import to_plain

_NO_GAP = {
    **dict.fromkeys(("kind", "value", "low", "high", "p_value", "significant")),
    "reason": "No protected attribute was chosen.",
}

FORMAT_VERSION = 1
CHECK_FILE = "check.json"
_CHECK_MARK = b'<body class="check">'


def summary_json(result: AuditResult) -> bytes:
    """Strict JSON: a figure that is undefined or infinite is null."""
    table, config, summary = result.table, result.config, result.summary
    document = {
        "format_version": FORMAT_VERSION,
        "generator": "whodunit",
        "input": {
            "name": table.name,
            "sha256": table.sha256,
            "rows": len(table.cells),
            "reading": table.reading,
        },
        "settings": to_plain(config) | to_plain(table.options) | {"estimator": config.ranked_by},
        "command": repeat_command(config, table.name, table.options),
        "answer": answer(result),
        "findings": headlines(result),
        "suspect_rows": int((result.rows["kind"] != "").sum()),
        "flagged_rows": int(result.rows["flag"].sum()),
        **to_plain(summary),
        "warnings": [*summary.warnings, *summary.notices],
        "gap": to_plain(summary.gap) or _NO_GAP,
        "removal": [_removal(point, config.objective_term.gap) for point in summary.removal],
    }
    return to_json(document, indent=2, inf_nan_mode="null") + b"\n"


def _removal(point: RemovalPoint, is_gap: bool) -> dict[str, Any]:
    """A point and its refit as one flat record, with the figures' intervals set apart."""
    flat, figures = to_plain(point), point.refit.figures
    flat |= flat.pop("refit")
    groups = flat.pop("figures")["groups"]
    estimates = {name: each for name, each in vars(figures).items() if isinstance(each, Estimate)}
    estimates["signed_value"] = signed = estimates.pop("objective")
    return {
        **flat,
        "value": abs(signed.value) if is_gap and signed.value is not None else signed.value,
        **{name: each.value for name, each in estimates.items()},
        "intervals": {name: {"low": at.low, "high": at.high} for name, at in estimates.items()},
        "groups": groups,
    }


def check_json(result: BatchCheck) -> bytes:
    document = {"format_version": FORMAT_VERSION, "passed": result.passed, **asdict(result)}
    return json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False).encode()


def write_check(result: BatchCheck, title: str, folder: Path) -> Path:
    """Return the report's path. A `report.html` that is no check's, such as an audit's, is kept."""
    report = folder / "report.html"
    try:
        if report.exists() and _CHECK_MARK not in report.read_bytes():
            report = folder / "check-report.html"
        folder.mkdir(parents=True, exist_ok=True)
        page = render_check(result, title).encode()
        for path, content in ((folder / CHECK_FILE, check_json(result)), (report, page)):
            with replacing(path) as file:
                file.write(content)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error
    return report
