"""Trace the cost of recourse to the training rows that cause it. See `docs/api.md`."""

from whodunit_core.attribution.explanations import Model, p_norm, signed_difference
from whodunit_core.config import AuditConfig, ColumnRule
from whodunit_core.errors import CancelledError, InputError
from whodunit_core.followups.data_checks import check_data
from whodunit_core.followups.drill import drill
from whodunit_core.followups.explanation import trace_explanation
from whodunit_core.followups.person import trace_person
from whodunit_core.followups.what_if import what_if
from whodunit_core.pipeline import audit
from whodunit_core.reading.files import read_table
from whodunit_core.result import AuditResult
from whodunit_core.runtime import Compute
from whodunit_core.stages.schedule import estimate_seconds

__all__ = [
    "AuditConfig",
    "AuditResult",
    "CancelledError",
    "ColumnRule",
    "Compute",
    "InputError",
    "Model",
    "audit",
    "check_data",
    "drill",
    "estimate_seconds",
    "p_norm",
    "read_table",
    "signed_difference",
    "trace_explanation",
    "trace_person",
    "what_if",
]
