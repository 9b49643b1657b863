"""The model that `whodunit serve --model` brings in, which is the only way in for code.

A name in a draft or a saved audit is compared with this one's. It is never imported.
The code itself is loaded only in worker processes: the server holds an `OwnModel` in its place.
"""

import pickle
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

from whodunit_core import facade
from whodunit_core.facade import (
    AuditConfig,
    AuditResult,
    Bundle,
    CancelledError,
    InputError,
    Remedy,
    Table,
    names_code,
)
from whodunit_dashboard.worker import Worker

TRIAL_SECONDS, CELLS_A_SECOND = 120, 100_000
"""A page waits this long for the model, and longer for a large table to be read."""

trials = Worker()
"""Fits the user's model where a page needs that at once, so that it waits for nobody's audit."""


class OwnModel:
    """Sent to a worker, this arrives as the model that `build` returns there."""

    def __init__(self, build: Callable[[], Any]) -> None:
        self._build = pickle.dumps(build)
        self.feature_names_in_: list[str] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return _built, (self._build,)

    def load(self) -> "OwnModel | facade.ModelFile":
        """Raises `InputError` if it cannot be built. A bare booster is data, and comes back."""
        file, self.feature_names_in_ = trials.call(partial(_describe, self))
        return file or self


def check_data(table: Table, config: AuditConfig, model: Any) -> "facade.DataChecks":
    if model is None:
        return facade.check_data(table, config)
    return _in_time(table, partial(_check_data, table, config, model))


def remedy_model(result: AuditResult, remedy: Remedy) -> bytes:
    return _in_time(result.table, partial(_remedy_model, result, remedy))


def examiner_file(saved: Bundle, author: str) -> bytes:
    """For a model file it may hold an alternative, which takes a fit."""
    task = partial(_examiner_file, saved, author)
    return _in_time(saved.result.table, task) if saved.result.own.file else task()


def _in_time(table: Table, task: Callable[..., Any]) -> Any:
    seconds, late = TRIAL_SECONDS + table.cells.size // CELLS_A_SECOND, threading.Event()
    timer = threading.Timer(seconds, late.set)
    timer.daemon = True
    timer.start()
    try:
        return trials.call(task, late)
    except CancelledError:
        raise InputError(f"A fit of the model did not end in {seconds} seconds.") from None
    finally:
        timer.cancel()


@cache
def _built(build: bytes) -> Any:
    return pickle.loads(build)()


def _describe(model: Any, **_controls: Any) -> tuple["facade.ModelFile | None", list[str]]:
    model = facade.opened(model)
    return model if isinstance(model, facade.ModelFile) else None, facade.columns_named(model)


def _check_data(table: Table, config: AuditConfig, model: Any, **_controls: Any) -> Any:
    """Of the user's code, only its timings go back."""
    checks = facade.check_data(table, config, model=model)
    learner: Any = checks.own.learner
    if not checks.own.file:
        learner = replace(learner, classifier=None)
    return replace(checks, own=replace(checks.own, given=None, learner=learner))


def _remedy_model(result: AuditResult, remedy: Remedy, **_controls: Any) -> bytes:
    return facade.remedy_model(result, remedy).data


def _examiner_file(saved: Bundle, author: str, **_controls: Any) -> bytes:
    return facade.examiner_file(saved, author)


@dataclass(frozen=True, eq=False)
class ServedModel:
    name: str | None = None
    classifier: Any = None

    def named(self, name: str) -> Any:
        """The classifier, if it goes by this name."""
        return self.classifier if name == self.name else None

    def of(self, result: AuditResult) -> Any:
        """What an audit was made with: the file that it holds, or else the server's classifier."""
        return result.own.file or self.named(result.config.model)

    def lacking(self, config: AuditConfig) -> str | None:
        """Why these settings cannot be run here, if they name code that the server lacks."""
        if config.has_own_generator:
            return "your own generator of plans, which runs only from the command or from Python"
        if names_code(config.model) and config.model != self.name:
            if ":" not in config.model:
                return "the model that you handed over in Python, which a saved audit does not hold"
            return f"a dashboard that was started with your own model, {config.model}"
        return None

    def attached_to(self, result: AuditResult) -> AuditResult:
        """In a worker: the result, ready for a follow-up that refits."""
        model = self.named(result.config.model)
        return result if model is None or result.own.file else result.with_model(model)


NO_MODEL = ServedModel()
