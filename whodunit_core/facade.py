"""All that the dashboard and the command use of the core. It is not public: see `__init__.pyi`.

Each name is imported when it is first used. So write `facade.audit(...)` for one that loads a model
library, and import the others by name.
"""
# ruff: noqa: F401

from pathlib import Path
from typing import TYPE_CHECKING

from whodunit_core._lazy import lazy_names

if TYPE_CHECKING:
    from whodunit_core.auditing.advising import advise
    from whodunit_core.auditing.check_review import reference_in, reviewable_check
    from whodunit_core.auditing.checking import check
    from whodunit_core.auditing.data_checks import DataChecks, check_data
    from whodunit_core.auditing.fault_drill import drill
    from whodunit_core.auditing.first_run import compile_kernels
    from whodunit_core.auditing.followups import trace_person, what_if
    from whodunit_core.auditing.pipeline import audit
    from whodunit_core.auditing.remedies import try_remedies
    from whodunit_core.drift.stack import dates_of, split_at
    from whodunit_core.model.inspection import columns_named
    from whodunit_core.model.model_file import ModelFile, load_model, read_model
    from whodunit_core.model.user_code import opened
    from whodunit_core.model.user_learner import blaming
    from whodunit_core.presentation import (
        alternatives,
        changes,
        charts,
        check_answer,
        drill_outcomes,
        effects,
        gap_causes,
        group_questions,
        headlines,
        plans,
        tables,
        understanding,
        verdicts,
    )
    from whodunit_core.presentation.answer import answer
    from whodunit_core.presentation.command_line import repeat_command
    from whodunit_core.presentation.names import (
        CONCEPTS,
        COSTS,
        GROUP_COLOURS,
        NEUTRAL_COLOUR,
        TRAITS,
        Term,
        strategy_term,
    )
    from whodunit_core.presentation.question import method_term, model_term, question, which_model
    from whodunit_core.presentation.report.rendering import render_check, render_report
    from whodunit_core.reading import limits
    from whodunit_core.reading.cells import Table
    from whodunit_core.reading.files import read_table
    from whodunit_core.records import diagnostics, settings
    from whodunit_core.records.arrays import Bools, Floats, Ints
    from whodunit_core.records.batches import BatchCheck, Finding
    from whodunit_core.records.choices import ESTIMATORS, METHODS, MODELS, OBJECTIVES
    from whodunit_core.records.column_facts import (
        NUMERIC_KINDS,
        ColumnProfile,
        Inferred,
        OutcomeValue,
        PersonalColumn,
    )
    from whodunit_core.records.culprits import Culprit
    from whodunit_core.records.decisions import (
        ACTIONS,
        LONGEST_NAME,
        LONGEST_NOTE,
        NO_DECISIONS,
        Decision,
        Decisions,
        Step,
        StepAction,
        Traced,
        WhatIf,
    )
    from whodunit_core.records.errors import CancelledError, InputError
    from whodunit_core.records.estimates import Estimate, GroupFigures
    from whodunit_core.records.findings import (
        ColumnFinding,
        Comparison,
        DrillOutcome,
        GroupStanding,
    )
    from whodunit_core.records.remedies import Remedy, contests
    from whodunit_core.records.settings import (
        EFFORTS,
        STAND_IN,
        AuditConfig,
        ColumnRule,
        DecimalMark,
        is_model_file,
        names_code,
    )
    from whodunit_core.records.wording import (
        Format,
        brief,
        confidence,
        counted,
        listing,
        number,
        percent,
        score,
        signed,
        with_error,
    )
    from whodunit_core.result import Advice, AuditResult
    from whodunit_core.runtime import Compute, on_threads
    from whodunit_core.runtime.numerics import load_libraries
    from whodunit_core.storage import bundle, exports, stored_json
    from whodunit_core.storage.bundle import Bundle
    from whodunit_core.storage.data_folder import LOCAL_OWNER
    from whodunit_core.storage.dossier import examiner_file, remedy_model, remedy_settings
    from whodunit_core.storage.json_files import CHECK_FILE, check_json, write_check
    from whodunit_core.storage.outputs import check_folder, write_outputs
    from whodunit_core.storage.sheets import FileFormat, Sheet
    from whodunit_core.storage.store import AuditStore, Log, SavedAudit, new_audit_id
    from whodunit_core.storage.unrun import Unrun, UnrunStore
    from whodunit_core.suspicion.similar import nearest_rows
    from whodunit_core.table.column_typing import FEW_VALUES
    from whodunit_core.table.columns import (
        check_names,
        column_numbers,
        columns_of,
        describe_columns,
        id_columns,
    )
    from whodunit_core.table.dataset import Dataset
    from whodunit_core.table.guessing import Guess, guess_favourable, guess_roles
    from whodunit_core.table.inference import infer
    from whodunit_core.table.schema import Feature
    from whodunit_core.table.sources import guess_sources
    from whodunit_core.table.traits import personal_columns
else:
    __getattr__, __all__ = lazy_names(__name__, Path(__file__))
