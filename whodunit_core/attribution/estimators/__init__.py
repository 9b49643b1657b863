"""Estimators: ways to score rows. Each module is one entry of `choices.RANKINGS`."""

from collections.abc import Callable
from dataclasses import dataclass

from whodunit_core.attribution.scores import Scores
from whodunit_core.attribution.workload import Workload
from whodunit_core.choices import Term
from whodunit_core.model.crossfit import CrossFit
from whodunit_core.runtime import Runner


@dataclass(frozen=True, eq=False, kw_only=True)
class Estimator(Term):
    score: Callable[[CrossFit, Runner], Scores]
    seconds: Callable[[Workload], float]
    """About how long it takes on one core."""
    colour: str
    """From Okabe and Ito's palette, which colour-blind readers can tell apart."""
    always_shown: bool = False
    """Whether a verified audit runs it beside the chosen one."""
    needs_gradients: bool = False
    """If so, a network stands in for a model that has none."""
