"""The long tasks, each queued for the worker process. What they find is saved here."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import pandas as pd

from whodunit_core.facade import (
    NO_DECISIONS,
    AuditConfig,
    AuditResult,
    Bundle,
    Decisions,
    InputError,
    Table,
    Traced,
    WhatIf,
)
from whodunit_dashboard import services, tasks
from whodunit_dashboard.jobs import Job, JobKind
from whodunit_dashboard.library import OpenAudit

Keep = Callable[[Any], Any]
"""Saves what a task found, and returns the job's outcome."""

LINES_KEPT = 5
"""Of a trace: its first plans, and the rows at each end of its ranking."""


def start_audit(
    owner: str,
    audit_id: str,
    table: Table,
    config: AuditConfig,
    copy_from: str | None = None,
    unfinished: AuditResult | None = None,
    model: Any = None,
) -> None:
    """The ranking is saved before it is shown, so no decision is made on an unsaved audit."""
    library, served = services.current().library, services.current().model
    job = Job(owner, audit_id, "audit", subject=table.name, copies_from=copy_from)
    offered = library.store.decisions(copy_from, owner=owner) if copy_from else NO_DECISIONS

    def carried() -> Decisions:
        """With those made while this run waited, unless the earlier audit is gone by now."""
        with suppress(InputError):
            return library.store.decisions(copy_from, owner=owner) if copy_from else offered
        return offered

    parts: dict[str, Any] = {"table": table}

    def publish(changes: dict[str, Any], complete: bool) -> None:
        parts.update(changes)
        result = AuditResult(**parts)
        if complete or not job.updates:
            saved = Bundle(result, carried(), complete=complete)
            library.store.add(saved, owner=owner, audit_id=audit_id)
        library.publish(owner, audit_id, result, complete=complete)
        job.updates += 1

    _submit(job, partial(tasks.audit, table, config, model, served, unfinished), changed=publish)


def start_what_if(audit: OpenAudit) -> None:
    store, decisions = services.current().library.store, audit.decisions
    remove, relabel = (tuple(decisions.rows(action)) for action in ("remove", "relabel"))

    def keep(found: Any) -> None:
        store.save_what_if(audit.id, WhatIf(found, remove, relabel), owner=audit.owner)

    _follow_up(audit, "what-if", keep, remove=remove, relabel=relabel)


def start_trace(audit: OpenAudit, rows: Sequence[int], remove: int, who: str) -> None:
    store = services.current().library.store

    def lines(frame: pd.DataFrame) -> Any:
        return tuple(json.loads(frame.to_json(orient="records", double_precision=15)))

    def keep(found: Any) -> None:
        ends = pd.concat([found.drivers.head(LINES_KEPT), found.drivers.tail(LINES_KEPT)])
        before = found.before.head(LINES_KEPT)
        shown = {
            "drivers": lines(ends[~ends.index.duplicated()].reset_index()),
            "before": lines(before),
            "after": lines(found.after[found.after["whodunit_row"].isin(before["whodunit_row"])]),
        }
        store.save_trace(audit.id, Traced(who, **(vars(found) | shown)), owner=audit.owner)

    _follow_up(audit, "trace", keep, rows=rows, remove=remove)


def start_advice(audit: OpenAudit) -> None:
    _follow_up(audit, "advice")


def start_remedies(audit: OpenAudit, **choices: Any) -> None:
    keep = partial(services.current().library.store.save_remedies, audit.id, owner=audit.owner)
    _follow_up(audit, "remedies", keep, **choices)


def start_drill(audit: OpenAudit) -> None:
    task = partial(tasks.drill, services.current().model, audit.result)
    _submit(Job(audit.owner, audit.id, "drill"), task)


def start_check(
    owner: str, key: str, new: Table, reference: Table, config: AuditConfig, model: Any
) -> None:
    """The job is found again by `key`. Its outcome is the id under which the check was saved."""
    keep = partial(services.current().library.store.save, owner=owner)
    task = partial(tasks.check, new, reference, config, model)
    _submit(Job(owner, key, "check", subject=config), task, keep)


def _follow_up(audit: OpenAudit, kind: JobKind, keep: Keep | None = None, **options: Any) -> None:
    task = partial(tasks.follow_up, kind, services.current().model, audit.result, **options)
    _submit(Job(audit.owner, audit.id, kind), task, keep)


def _submit(job: Job, task: Callable[..., Any], keep: Keep | None = None, **listeners: Any) -> None:
    """`task` gets `compute`, `progress` and `cancel`, as the core's long functions do."""
    shared = services.current()
    task = partial(task, compute=shared.compute)

    def run(_job: Job) -> Any:
        found = shared.worker.call(task, job.cancel, progress=job.report, **listeners)
        return keep(found) if keep else found

    shared.jobs.submit(job, run)
