"""What all visitors share: one store, one job queue and the caches, for the life of the server."""

from dataclasses import dataclass, field

import streamlit as st

from dashboard.access import Access
from dashboard.drafts import Drafts
from dashboard.jobs import JobQueue
from dashboard.library import CELLS_KEPT, Library
from whodunit_core.runtime import Compute


@dataclass(frozen=True)
class Services:
    access: Access
    compute: Compute
    library: Library = field(default_factory=Library)
    jobs: JobQueue = field(default_factory=JobQueue)
    drafts: Drafts = field(default_factory=lambda: Drafts(CELLS_KEPT))


_services: Services | None = None


def start(access: Access, compute: Compute) -> Services:
    global _services
    _services = Services(access, compute)
    return _services


def current() -> Services:
    """Under a bare `streamlit run`, nothing has called `start`."""
    return _services or start(
        Access.from_environment(st.get_option("server.address") or "0.0.0.0"), Compute()
    )
