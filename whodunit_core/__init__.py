"""Trace the cost of recourse to the training rows that cause it. See `docs/api.md`."""

from whodunit_core.attribution.explanations import Model, p_norm, signed_difference
from whodunit_core.changes import BatchCheck, Finding
from whodunit_core.config import AuditConfig, ColumnRule
from whodunit_core.disparities import GroupStanding, Remedy
from whodunit_core.errors import CancelledError, InputError
from whodunit_core.figures import Comparison, DrillOutcome, Estimate
from whodunit_core.followups.batch.checking import check
from whodunit_core.followups.data_checks import DataChecks, check_data
from whodunit_core.followups.drill import drill
from whodunit_core.followups.explanation import ExplanationTrace, trace_explanation
from whodunit_core.followups.person import trace_person
from whodunit_core.followups.remedies import try_remedies
from whodunit_core.followups.what_if import what_if
from whodunit_core.notebook.audit import Audit, load
from whodunit_core.pipeline import audit
from whodunit_core.reading.cells import Table
from whodunit_core.reading.files import read_table
from whodunit_core.result import AuditResult, PersonTrace, Summary
from whodunit_core.runtime import Compute
from whodunit_core.stages.schedule import estimate_seconds

__all__ = [
    "Audit",
    "AuditConfig",
    "AuditResult",
    "BatchCheck",
    "CancelledError",
    "ColumnRule",
    "Comparison",
    "Compute",
    "DataChecks",
    "DrillOutcome",
    "Estimate",
    "ExplanationTrace",
    "Finding",
    "GroupStanding",
    "InputError",
    "Model",
    "PersonTrace",
    "Remedy",
    "Summary",
    "Table",
    "audit",
    "check",
    "check_data",
    "drill",
    "estimate_seconds",
    "load",
    "p_norm",
    "read_table",
    "signed_difference",
    "trace_explanation",
    "trace_person",
    "try_remedies",
    "what_if",
]
