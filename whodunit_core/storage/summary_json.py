"""The findings as `summary.json`, for other programs to read."""

from typing import Any

from pydantic_core import to_json

from whodunit_core.figures import RemovalPoint
from whodunit_core.presentation.findings import headlines
from whodunit_core.result import AuditResult
from whodunit_core.storage.archive import FORMAT_VERSION
from whodunit_core.storage.command_line import repeat_command
from whodunit_core.storage.records import to_plain

_NO_GAP = {
    **dict.fromkeys(("kind", "value", "low", "high", "p_value", "significant")),
    "reason": "No protected attribute was chosen.",
}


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
        "findings": headlines(result),
        "suspect_rows": int((result.rows["kind"] != "").sum()),
        "flagged_rows": int(result.rows["flag"].sum()),
        **to_plain(summary),
        "warnings": [*summary.warnings, *summary.notices],
        "gap": to_plain(summary.gap) or _NO_GAP,
        "removal": [_removal(point, config.traced.gap) for point in summary.removal],
    }
    return to_json(document, indent=2, inf_nan_mode="null") + b"\n"


def _removal(point: RemovalPoint, is_gap: bool) -> dict[str, Any]:
    refit, figures = point.refit, point.refit.figures
    signed = figures.objective.value
    measures = {
        name: getattr(figures, name)
        for name in ("f1", "auc", "rejected", "accuracy", "mean_cost", "no_recourse")
    }
    return {
        "strategy": point.strategy,
        "share": point.share,
        "value": abs(signed) if is_gap and signed is not None else signed,
        "signed_value": signed,
        **{name: each.value for name, each in measures.items()},
        "intervals": {
            name: {"low": each.low, "high": each.high}
            for name, each in {"signed_value": figures.objective, **measures}.items()
        },
        "change": refit.change,
        "beyond_control": point.beyond_control,
        "collapsed": refit.collapsed,
        "caveat": refit.caveat,
        "doubt": to_plain(refit.doubt),
        "groups": [to_plain(group) for group in figures.groups],
    }
