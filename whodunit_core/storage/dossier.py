"""What leaves the building: an alternative's settings, and the one file for an examiner."""

import io
import json
from pathlib import PurePath
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import numpy as np
import pandas as pd

from whodunit_core.fairness.mitigation import Mitigation, reweighing
from whodunit_core.model.black_box import repeated
from whodunit_core.model.crossfit import make_splits
from whodunit_core.model.model_file import ModelFile
from whodunit_core.model.refit_file import refit_file
from whodunit_core.model.user_code import UserCode
from whodunit_core.presentation import alternatives
from whodunit_core.presentation.report.rendering import render_report
from whodunit_core.records.errors import InputError
from whodunit_core.records.remedies import Remedy
from whodunit_core.result import AuditResult
from whodunit_core.storage import exports
from whodunit_core.storage.bundle import Bundle, write_bundle
from whodunit_core.storage.sheets import Sheet
from whodunit_core.storage.stored_json import to_plain

_FIGURES = ("impact_ratio", "cost_gap", "group_no_recourse", "accuracy", "auc", "rejected")
_MARKS = ("on_frontier", "is_winner", "is_confirmed")


def examiner_file(saved: Bundle, author: str = "") -> bytes:
    """A zip of the report, every decision, every alternative, and the audit with its table."""
    result, decisions, file = saved.result, saved.decisions, io.BytesIO()
    report = render_report(result, decisions, saved.what_if, complete=saved.complete, author=author)
    with ZipFile(file, "w", ZIP_DEFLATED) as packed:
        packed.writestr("report.html", report)
        packed.writestr("decisions.csv", exports.history(decisions).to_bytes())
        packed.writestr("alternatives.csv", _alternatives(result).to_bytes())
        for winner in [each for each in result.summary.remedies if each.is_confirmed][:1]:
            for name, content in remedy_files(result, winner).items():
                packed.writestr(name, content)
        write_bundle(saved, audit := io.BytesIO())
        packed.writestr("audit.whodunit", audit.getvalue(), ZIP_STORED)
    return file.getvalue()


def _alternatives(result: AuditResult) -> Sheet:
    """A line for each try, with every interval."""
    tried = result.summary.remedies
    texts = {
        "group": [each.group for each in tried],
        "aim": [each.aim or "cost" for each in tried],
        "alternative": list(map(alternatives.title, tried)),
        "verdict": list(map(alternatives.outcome, tried)),
    }
    estimates = {name: [getattr(each, name) for each in tried] for name in _FIGURES}
    estimates["gain"] = list(map(alternatives.narrowing, tried))
    estimates["confirming_gain"] = [each.confirming.narrowing for each in tried]
    columns = {name: pd.Series(cells, dtype="str") for name, cells in texts.items()}
    columns |= {name: pd.Series([getattr(e, name) for e in tried], dtype=bool) for name in _MARKS}
    for name, found in estimates.items():
        for end, suffix in (("value", ""), ("low", "_low"), ("high", "_high")):
            columns[name + suffix] = pd.Series([getattr(each, end) for each in found], dtype=float)
    return Sheet(pd.DataFrame(columns), tuple(columns))


def remedy_files(result: AuditResult, remedy: Remedy) -> dict[str, bytes]:
    """Its settings and, in the audit of a model file, its own file."""
    files = {"alternative-settings.json": remedy_settings(result, remedy)}
    if result.own.file:
        model = remedy_model(result, remedy)
        files[f"alternative{PurePath(model.name).suffix}"] = model.data
    return files


def remedy_settings(result: AuditResult, remedy: Remedy) -> bytes:
    """JSON that tells a modeller how to build this alternative, and what it was measured to do."""
    rejected, culprits = remedy.rejected.value, result.summary.culprits
    document = {
        "alternative": alternatives.title(remedy),
        "table_sha256": result.table.sha256,
        "model": "logistic" if remedy.kind == "linear" else result.config.model,
        "model_settings": dict(remedy.settings),
        "leave_out_columns": remedy.columns,
        "leave_out_rows": () if remedy.culprit is None else culprits[remedy.culprit].members,
        "row_weights": _weights(result, remedy) if remedy.kind == "reweight" else None,
        "acceptance_rate": remedy.acceptance_rate or (None if rejected is None else 1 - rejected),
        "measured": to_plain(remedy),
        "audit_settings": to_plain(result.config),
    }
    return json.dumps(document, indent=2, ensure_ascii=False).encode()


def remedy_model(result: AuditResult, remedy: Remedy) -> ModelFile:
    """For an audit of a model file: this alternative, fitted with no rows held out."""
    file, dataset, culprits = result.own.file, result.dataset, result.summary.culprits
    if file is None:
        raise InputError("Only the audit of a model file gives its alternatives as files.")
    removed = () if remedy.culprit is None else culprits[remedy.culprit].members
    change = Mitigation(remedy.kind, remedy.columns, settings=remedy.settings, removed=removed)
    (whole,) = make_splits(
        dataset, [np.zeros(len(dataset), bool)], result.config, code=UserCode(file=file)
    )
    split, weights = change.applied(whole, dataset.groups_of(remedy.attribute))
    rate = remedy.acceptance_rate or float(result.rows["accepted"].mean())
    training = split.train.take(repeated(weights))
    return refit_file(file, split.learner, training, dataset.values, rate)


def _weights(result: AuditResult, remedy: Remedy) -> dict[str, dict[str, float]]:
    """By group, and then outcome."""
    dataset = result.dataset
    groups = dataset.groups_of(remedy.attribute)
    weights = reweighing(groups.members, dataset.labels)
    found: dict[str, dict[str, float]] = {name: {} for name in groups.names}
    for row in np.unique(2 * groups.members + dataset.labels, return_index=True)[1]:
        outcome = dataset.outcome_names[int(dataset.labels[row])]
        found[groups.names[groups.members[row]]][outcome] = float(weights[row])
    return found
