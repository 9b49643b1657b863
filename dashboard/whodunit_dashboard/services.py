"""What all visitors share for the life of the server: a store, a queue, a worker and the caches."""

from dataclasses import dataclass, field

import streamlit as st

from whodunit_core.facade import Compute
from whodunit_dashboard import tasks
from whodunit_dashboard.access import Access
from whodunit_dashboard.draft import Drafts
from whodunit_dashboard.jobs import JobQueue
from whodunit_dashboard.library import CELLS_KEPT, Library
from whodunit_dashboard.served_model import NO_MODEL, ServedModel
from whodunit_dashboard.worker import Worker


@dataclass(frozen=True)
class Services:
    access: Access
    compute: Compute
    worker: Worker
    model: ServedModel = NO_MODEL
    library: Library = field(default_factory=Library)
    jobs: JobQueue = field(default_factory=JobQueue)
    drafts: Drafts = field(default_factory=lambda: Drafts(CELLS_KEPT))


_services: Services | None = None


def start(
    access: Access, compute: Compute, model: ServedModel = NO_MODEL, worker: Worker | None = None
) -> Services:
    global _services
    _services = Services(access, compute, worker or Worker(tasks.load_libraries), model)
    return _services


def current() -> Services:
    """Under a bare `streamlit run`, nothing has called `start`."""
    return _services or start(
        Access.from_environment(st.get_option("server.address") or "0.0.0.0"), Compute()
    )
