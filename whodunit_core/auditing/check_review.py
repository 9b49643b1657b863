"""A check as an audit of both its tables, so that it is saved, reviewed and exported like one."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from whodunit_core.auditing.checking import check
from whodunit_core.auditing.pipeline import audit
from whodunit_core.drift.stack import batch_then_reference, joint_config, part_of
from whodunit_core.presentation import changes, check_answer
from whodunit_core.reading.cells import Table
from whodunit_core.records.batches import BatchCheck
from whodunit_core.records.errors import InputError
from whodunit_core.records.settings import AuditConfig
from whodunit_core.result import POINTERS, AuditResult
from whodunit_core.runtime import Progress

CHECK_SHARE = 0.6
"""Of the progress bar."""


def reviewable_check(
    new: Table, reference: Table, config: AuditConfig, model: Any, progress: Progress, **rest: Any
) -> AuditResult:
    """Its suspects are the batch's rows alone. `rest` goes to `check` and `audit`."""

    def during(start: float, end: float) -> Progress:
        return lambda text, share: progress(text, start + share * (end - start))

    found = check(new, reference, config, model=model, progress=during(0, CHECK_SHARE), **rest)
    table = batch_then_reference(new, reference)
    config = replace(joint_config(new, reference, config), verify=False)
    rest["progress"] = during(CHECK_SHARE, 1)
    try:
        result = audit(table, config, model=model, **rest)
    except InputError:
        if model is None:
            raise
        # A batch that breaks the user's model is the one that most needs a review.
        result = audit(table, config.with_built_in_parts(), **rest)
    rows = result.rows.copy()
    rows.loc[found.rows + 1 :, ["flag", "kind", "reason", *POINTERS]] = False, *[""] * 5
    for members, kind, reason, is_fault in reversed(list(_suspects(found))):
        rows.loc[list(members), ["kind", "reason", *POINTERS]] = kind, reason, *[""] * 3
        rows.loc[list(members), "flag"] |= is_fault
    return replace(result, rows=rows, check=found)


def reference_in(result: AuditResult) -> Table:
    """The trusted table of a check that was saved."""
    assert result.check
    trusted = np.arange(len(result.rows)) >= result.check.rows
    return part_of(result.table, trusted, result.table.name.rpartition(" checked against ")[2])


def _suspects(found: BatchCheck) -> Iterator[tuple[tuple[int, ...], str, str, bool]]:
    """The worst first. Another policy is worth a look, but its rows are not wrong."""
    for each in found.findings:
        kind = changes.title(each).lower()
        yield each.members, kind, changes.description(each), each.kind != "outcome-rate"
    for culprit in found.culprits:
        yield culprit.members, check_answer.conduct(culprit), culprit.evidence, False
