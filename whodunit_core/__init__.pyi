from .attribution.explanations import Model, p_norm, signed_difference
from .auditing.advising import advise
from .auditing.checking import check
from .auditing.data_checks import DataChecks, check_data
from .auditing.fault_drill import drill
from .auditing.followups import ExplanationTrace, trace_explanation, trace_person, what_if
from .auditing.notebook import Audit, load
from .auditing.pipeline import audit
from .auditing.remedies import try_remedies
from .auditing.schedule import estimate_seconds
from .reading.cells import Table
from .reading.files import read_table
from .records.batches import BatchCheck, Finding
from .records.errors import CancelledError, InputError
from .records.estimates import Estimate
from .records.findings import Comparison, DrillOutcome, GroupStanding
from .records.remedies import Remedy
from .records.settings import AuditConfig, ColumnRule
from .result import Advice, AuditResult, PersonTrace, Summary
from .runtime import Compute

__all__ = [
    "Advice",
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
    "advise",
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
