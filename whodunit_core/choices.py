"""What an audit can be asked to use. Each choice is one module, and one line here.

The module is named after the choice, and its `ENTRY` carries the title, the help and the code.
Flags, controls and reports read these tables. A module is imported only when its entry is asked
for, so listing the names loads no numerical library.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from whodunit_core.attribution.estimators import Estimator
    from whodunit_core.model.interface import Learner
    from whodunit_core.recourse.methods import Method
    from whodunit_core.recourse.objectives import Objective

Entry = TypeVar("Entry")


@dataclass(frozen=True, eq=False)
class Term:
    """What something is called, and what it means, in the reader's words."""

    title: str
    explanation: str


class Choices(Mapping[str, Entry]):
    def __init__(self, package: str, *names: str) -> None:
        self._modules = {name: f"{package}.{name.replace('-', '_')}" for name in names}

    def __getitem__(self, name: str) -> Entry:
        return import_module(self._modules[name]).ENTRY

    def __contains__(self, name: object) -> bool:
        return name in self._modules

    def __iter__(self) -> Iterator[str]:
        return iter(self._modules)

    def __len__(self) -> int:
        return len(self._modules)


OBJECTIVES: "Choices[Objective]" = Choices(
    "whodunit_core.recourse.objectives",
    "mean-recourse",
    "worst-gap",
    "mean-gap",
    "feature-importance",
)
METHODS: "Choices[Method]" = Choices(
    "whodunit_core.recourse.methods",
    "wachter",
    "nun",
    "proto",
)
ESTIMATORS: "Choices[Estimator]" = Choices(
    "whodunit_core.attribution.estimators",
    "influence",
    "gradient-shapley",
    "refit-shapley",
)
MODELS: "Choices[Learner]" = Choices(
    "whodunit_core.model.learners",
    "network",
    "logistic",
    "boosted",
    "forest",
)

BASELINE = "data-shap"
"""Ranks rows by accuracy. It is shown beside every verified ranking, and cannot be chosen."""
RANKINGS: "Choices[Estimator]" = Choices(
    "whodunit_core.attribution.estimators", *ESTIMATORS, BASELINE
)
