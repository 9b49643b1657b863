"""Estimators: ways to score rows. Each module is one entry of `choices.RANKINGS`."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

from whodunit_core.attribution.row_scores import RowScores
from whodunit_core.attribution.workload import Workload
from whodunit_core.model.crossfit import CrossFit
from whodunit_core.runtime import Runner


@dataclass(frozen=True, eq=False, kw_only=True)
class Estimator:
    score: Callable[[CrossFit, Runner], RowScores]
    seconds: Callable[[Workload], float]
    """About how long it takes on one core."""


def estimator_named(name: str) -> Estimator:
    return import_module(f".{name.replace('-', '_')}", __name__).ENTRY
