from .attribution.explanations import Model, p_norm, signed_difference
from .changes import BatchCheck, Finding
from .config import AuditConfig, ColumnRule
from .disparities import GroupStanding, Remedy
from .errors import CancelledError, InputError
from .figures import Comparison, DrillOutcome, Estimate
from .followups.batch.checking import check
from .followups.data_checks import DataChecks, check_data
from .followups.drill import drill
from .followups.explanation import ExplanationTrace, trace_explanation
from .followups.person import trace_person
from .followups.remedies import try_remedies
from .followups.what_if import what_if
from .notebook.audit import Audit, load
from .pipeline import audit
from .reading.cells import Table
from .reading.files import read_table
from .result import AuditResult, PersonTrace, Summary
from .runtime import Compute
from .stages.schedule import estimate_seconds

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
