"""The long tasks, each handed to the job queue. None of this code calls Streamlit."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

import whodunit_core as core
from whodunit_core import (
    AuditConfig,
    AuditResult,
    BatchCheck,
    DrillOutcome,
    InputError,
    PersonTrace,
    Remedy,
    Table,
)
from whodunit_core.storage.bundle import Bundle
from whodunit_core.storage.decisions import NO_DECISIONS, Decisions, WhatIf
from whodunit_dashboard.foreground import GivingWay
from whodunit_dashboard.jobs import Job
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.services import Services

DRIVERS_KEPT = 10
ROWS_KEPT = 100
FIRST_PAGE_SECONDS = 30
"""Loading PyTorch would slow the first page, so it waits this long for one to be drawn."""


def start_warm_up(shared: Services, warm_up: Callable[[threading.Event], None]) -> None:
    """In the queue, so that an audit waits for the kernels and does not compile them too."""

    def work(job: Job) -> None:
        shared.foreground.first_page.wait(FIRST_PAGE_SECONDS)
        warm_up(GivingWay(job.cancel, shared.foreground))

    shared.jobs.submit(Job(owner="", audit_id="", kind="warm-up"), work)


def start_audit(
    shared: Services,
    owner: str,
    audit_id: str,
    table: Table,
    config: AuditConfig,
    copy_from: str | None = None,
) -> None:
    """The ranking is saved before it is shown, so no decision is made on an unsaved audit."""
    library = shared.library
    offered = library.store.decisions(copy_from, owner=owner) if copy_from else NO_DECISIONS

    def carried() -> Decisions:
        """With those made while this run waited, unless the earlier audit is gone by now."""
        with suppress(InputError):
            return library.store.decisions(copy_from, owner=owner) if copy_from else offered
        return offered

    def work(job: Job) -> None:
        def publish(result: AuditResult, complete: bool = False) -> None:
            if complete or not job.updates:
                saved = Bundle(result, carried(), complete=complete)
                library.store.add(saved, owner=owner, audit_id=audit_id)
            library.publish(owner, audit_id, result, complete=complete)
            job.updates += 1

        controls = _controls(shared, job) | {"model": shared.model.named(config.model)}
        publish(core.audit(table, config, on_update=publish, **controls), True)

    shared.jobs.submit(
        Job(owner, audit_id, "audit", subject=table.name, copies_from=copy_from), work
    )


def start_what_if(shared: Services, audit: OpenAudit) -> None:
    decisions = audit.decisions
    remove, relabel = (tuple(decisions.rows(action)) for action in ("remove", "relabel"))

    def work(job: Job) -> None:
        result = shared.model.attached_to(audit.result)
        found = core.what_if(result, remove=remove, relabel=relabel, **_controls(shared, job))
        what_if = WhatIf(found, remove, relabel)
        shared.library.store.save_what_if(audit.id, what_if, owner=audit.owner)

    shared.jobs.submit(Job(audit.owner, audit.id, "what-if"), work)


def start_trace(
    shared: Services, audit: OpenAudit, rows: Sequence[int], remove: int, who: str
) -> None:
    def work(job: Job) -> PersonTrace:
        result = shared.model.attached_to(audit.result)
        trace = core.trace_person(result, rows, remove=remove, **_controls(shared, job))
        # The queue keeps what a job found, so keep only the ends of the ranking.
        ends = pd.concat([trace.drivers.head(DRIVERS_KEPT), trace.drivers.tail(DRIVERS_KEPT)])
        return replace(trace, drivers=ends[~ends.index.duplicated()])

    shared.jobs.submit(Job(audit.owner, audit.id, "trace", subject=who), work)


def start_remedies(
    shared: Services, audit: OpenAudit, choices: Mapping[str, Any], earlier: Sequence[Remedy]
) -> None:
    """This job replaces the last one, so it carries what that one found as its subject."""

    def work(job: Job) -> tuple[Remedy, ...]:
        result = shared.model.attached_to(audit.result)
        return core.try_remedies(result, **choices, **_controls(shared, job))

    shared.jobs.submit(Job(audit.owner, audit.id, "remedies", subject=earlier), work)


def start_drill(shared: Services, audit: OpenAudit) -> None:
    def work(job: Job) -> tuple[DrillOutcome, ...]:
        return core.drill(audit.result.table, audit.result.config, **_controls(shared, job))

    shared.jobs.submit(Job(audit.owner, audit.id, "drill"), work)


@dataclass(frozen=True, eq=False)
class CheckedBatch:
    batch: str
    reference: str
    result: BatchCheck
    first_rows: Sequence[pd.DataFrame]
    """Of each finding. The queue keeps what a job found, so the tables themselves are let go."""


def start_check(
    shared: Services, owner: str, key: str, new: Table, reference: Table, config: AuditConfig
) -> None:
    """The job belongs to no audit, and is found again by `key`."""

    def work(job: Job) -> CheckedBatch:
        controls = _controls(shared, job) | {"model": shared.model.named(config.model)}
        result = core.check(new, reference, config, **controls)
        rows = [new.cells.loc[list(each.members[:ROWS_KEPT])] for each in result.findings]
        return CheckedBatch(new.name, reference.name, result, rows)

    shared.jobs.submit(Job(owner, key, "check", subject=config), work)


def _controls(shared: Services, job: Job) -> dict[str, Any]:
    cancel = GivingWay(job.cancel, shared.foreground)
    return {"compute": shared.compute, "progress": job.report, "cancel": cancel}
