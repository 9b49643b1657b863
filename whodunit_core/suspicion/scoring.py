"""How likely each row is to be wrong, and why."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.config import AuditConfig
from whodunit_core.figures import GroupExcess
from whodunit_core.runtime import Runner
from whodunit_core.suspicion.doubt import doubt_labels
from whodunit_core.suspicion.evidence import without_protected
from whodunit_core.suspicion.excess import find_group_excess
from whodunit_core.suspicion.mislabels import flip_chances
from whodunit_core.table.dataset import Dataset

FLAG_FROM = 0.5
SUSPECT_FROM = 0.25


@dataclass(frozen=True, eq=False)
class Suspicion:
    """One entry a row. `kind` and `reason` are "" for a row that is no suspect."""

    score: Floats
    flag: Bools
    kind: NDArray[np.object_]
    reason: NDArray[np.object_]
    group_excess: GroupExcess | None
    notices: tuple[str, ...]


def score_suspicion(
    dataset: Dataset, folds: Ints, config: AuditConfig, runner: Runner
) -> Suspicion:
    dataset = without_protected(dataset)
    doubt = doubt_labels(dataset, folds, config.seed, runner, part=1.0)
    groups = dataset.groups if config.group_evidence else None
    score = flip_chances(logit(doubt.chance), dataset.labels, groups)
    kind, reason = np.full((2, len(dataset)), "", dtype=object)
    own = np.where(dataset.labels, doubt.chance, 1 - doubt.chance)
    for row in np.flatnonzero(score >= SUSPECT_FROM):
        kind[row] = "surprising outcome" if config.outcome_kind == "event" else "likely mislabelled"
        reason[row] = f"Models that never saw this row give its outcome a chance of {own[row]:.0%}."
    excess = find_group_excess(dataset, doubt.chance, config)
    return Suspicion(score, score >= FLAG_FROM, kind, reason, excess, ())
