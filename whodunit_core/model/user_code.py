"""The user's own model and generator, as an audit takes them in and knows them again."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from whodunit_core.model.inspection import (
    booster_as_file,
    category_columns,
    columns_named,
    is_among,
)
from whodunit_core.model.interface import Fitted, Learner
from whodunit_core.model.learners import LEARNERS
from whodunit_core.model.model_file import ModelFile, load_model, read_model
from whodunit_core.model.rebuilt import audit_file
from whodunit_core.model.stand_in import audit_score
from whodunit_core.model.trial import trial_fit, trial_sample, try_model
from whodunit_core.reading.cells import Table
from whodunit_core.reading.limits import MAX_LEVELS
from whodunit_core.records.column_facts import NUMERIC_KINDS
from whodunit_core.records.diagnostics import Diagnostic
from whodunit_core.records.errors import InputError
from whodunit_core.records.estimates import Fingerprint
from whodunit_core.records.settings import OWN, STAND_IN, AuditConfig, ColumnKind, is_model_file
from whodunit_core.runtime.threads import Report, unreported
from whodunit_core.table.columns import columns_of
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.frame_columns import labels_of
from whodunit_core.table.preparation import Prepared, prepare

FINGERPRINT_ROWS = 20_000
FINGERPRINT_SUMS = 8
_SCORE_OR_MODEL = "Choose either a score or a model, not both. A score gets a stand-in of its own."

Generator = Callable[[Any, pd.DataFrame, pd.DataFrame], pd.DataFrame]
"""From a model, the rejected rows and the training rows to plans, indexed like the rejected."""


@dataclass(frozen=True, eq=False)
class UserCode:
    """The user's model and generator. Code is never saved: a stored audit holds only its name."""

    learner: Learner | None = None
    given: Fitted | None = None
    """The very model, if it arrived fitted."""
    generator: Generator | None = None
    notices: tuple[Diagnostic, ...] = ()
    file: ModelFile | None = None
    """The model, if it came as a file. A saved audit holds this alone, until `ready` is called."""

    def ready(self, dataset: Dataset, config: AuditConfig) -> "UserCode":
        """With the models that need no code: a file's, or the stand-in for a score."""
        if self.learner is None and config.model == STAND_IN:
            learner, given, notices = audit_score(dataset, config)
        elif self.learner is None and self.file and config.has_own_model:
            learner, given, notices = audit_file(self.file, dataset, config)
        else:
            return self
        return replace(self, learner=learner, given=given, notices=notices)

    def learner_for(self, config: AuditConfig) -> Learner:
        if missing := self.missing(config):
            raise InputError(
                f"This needs your own {missing}, which a saved audit does not hold. Hand it over "
                f"with result.with_model(...), or start the dashboard with that model."
            )
        return self.learner or LEARNERS[config.model]

    def fingerprint(self, dataset: Dataset) -> Fingerprint | None:
        """Of the given model, or else of a clone. None if there is none, or no two fits agree."""
        if self.given:
            return fingerprint_of(self.given, dataset)
        if self.learner is None:
            return None
        sample = trial_sample(dataset)
        first, second = (fingerprint_of(trial_fit(self.learner, sample), dataset) for _ in range(2))
        return first if first.matches(second) else None

    def missing(self, config: AuditConfig) -> str:
        """What these settings name and this does not hold, in words."""
        absent = {
            "model": config.has_own_model and self.learner is None,
            "generator": config.has_own_generator and self.generator is None,
        }
        return " and ".join(name for name, is_absent in absent.items() if is_absent)


NO_USER_CODE = UserCode()


def fingerprint_of(model: Fitted, dataset: Dataset) -> Fingerprint:
    # The log-odds of a near certainty are mostly rounding, so margins are squashed to (-1, 1).
    margins = np.tanh(model.margins(dataset.values[:: len(dataset) // FINGERPRINT_ROWS + 1]) / 2)
    # NumPy promises never to change this generator's stream.
    weights = np.random.RandomState(0).standard_normal((FINGERPRINT_SUMS, len(margins)))
    return Fingerprint(tuple((weights @ margins / len(margins) ** 0.5).round(7).tolist()))


def take_in(
    table: Table,
    config: AuditConfig,
    model: Any = None,
    generator: Generator | None = None,
    *,
    keep_columns: bool = False,
    report: Report = unreported,
) -> tuple[Prepared, UserCode]:
    """Prepare the table, and try the user's code on it.

    A fitted model chooses the columns, unless an audit has done so already: `keep_columns`.
    """
    model = opened(model)
    file = model if isinstance(model, ModelFile) else None
    config = _with_file(config, file, table) if file else _with_score(config, model)
    wanted = () if keep_columns else columns_wanted(model, table)
    if not (keep_columns or file or model is None):
        config = _with_its_categories(config, model, table)
    prepared = prepare(table, _with_user_code(config, model, generator), wanted, report)
    if model is None or file:
        code = UserCode(generator=generator, file=file)
        return prepared, code.ready(prepared.dataset, prepared.config)
    learner, given, notices = try_model(model, prepared.dataset, prepared.config)
    return prepared, UserCode(learner, given, generator, notices)


def opened(model: Any) -> Any:
    """A path or a bare booster as a `ModelFile`, and anything else as it is."""
    if isinstance(model, PathLike) or (isinstance(model, str) and is_model_file(model)):
        return load_model(model)
    return read_model(*saved) if (saved := booster_as_file(model)) else model


def _with_score(config: AuditConfig, model: Any) -> AuditConfig:
    _check_cut_off(config, has_points=config.score is not None)
    if config.score is None:
        # Settings from the audit of a file would name it for a model that is none.
        is_stale = model is not None and is_model_file(config.model)
        return replace(config, model=OWN) if is_stale else config
    if model is not None or config.model not in (AuditConfig.model, STAND_IN):
        raise InputError(_SCORE_OR_MODEL)
    return replace(config, model=STAND_IN)


def _with_file(config: AuditConfig, file: ModelFile, table: Table) -> AuditConfig:
    """The settings name the file, and read as categories the columns that it splits so."""
    if config.score is not None:
        raise InputError(_SCORE_OR_MODEL)
    _check_cut_off(config, has_points=file.is_scorecard)
    name_of = {label: name for name, label in labels_of(table).items()}
    wanted = [name_of.get(label) for label in columns_wanted(file, table)]
    kinds: dict[str, ColumnKind] = {
        name: "category"
        for place, name in enumerate(wanted)
        if name and place in file.content.categorical
    }
    return replace(config, model=file.name, kinds={**config.kinds, **kinds})


def _check_cut_off(config: AuditConfig, *, has_points: bool) -> None:
    if not has_points:
        if config.cut_off is not None:
            raise InputError(
                "A cut-off in points is for a scorecard or a score. For this model give a "
                "threshold, which is a chance from 0 to 1."
            )
    elif config.cut_off is None:
        if config.acceptance_rate is None:
            raise InputError("Give the cut-off: the points from which a person is accepted.")
    elif config.acceptance_rate is not None or config.threshold is not None:
        raise InputError("Choose only one of a cut-off, an acceptance rate and a threshold.")


def _with_user_code(config: AuditConfig, model: Any, generator: Generator | None) -> AuditConfig:
    """The settings, saying that these are used. A name such as "lender:build" is kept."""
    if model is not None and not config.has_own_model:
        config = replace(config, model=OWN)
    if generator is not None and not config.has_own_generator:
        config = replace(config, method=OWN)
    if config.has_own_model and model is None and config.model != STAND_IN:
        itself = "file's path" if is_model_file(config.model) else "classifier itself"
        raise InputError(f"The model is {config.model!r}, so pass the {itself} as model=.")
    if config.has_own_generator and not callable(generator):
        raise InputError(f"generator must be a function; got {type(generator).__name__}.")
    return config


def columns_wanted(model: Any, table: Table) -> list[Hashable]:
    """The columns that a fitted model names, if it names any."""
    labels = list(labels_of(table).values())
    return [
        name if name in labels else next((each for each in labels if is_among(each, [name])), name)
        for name in columns_named(model)
    ]


def _with_its_categories(config: AuditConfig, model: Any, table: Table) -> AuditConfig:
    """Numbers that the model takes as categories are such, unless the user has said otherwise."""
    categories, kinds = category_columns(model), dict(config.kinds)
    spoken_for = {*config.kinds, *config.rules, *config.protected_columns}
    for name, label in labels_of(table).items():
        if is_among(label, categories) and name not in spoken_for:
            profile = columns_of(table, config).get(name).profile
            if profile.kind in NUMERIC_KINDS and profile.distinct <= MAX_LEVELS:
                kinds[name] = "category"
    return replace(config, kinds=kinds)
