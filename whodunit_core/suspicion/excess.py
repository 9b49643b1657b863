"""Whether one protected group has more unfavourable outcomes than its rows explain."""

import numpy as np

from whodunit_core.arrays import Floats
from whodunit_core.config import AuditConfig
from whodunit_core.figures import Estimate, GroupExcess
from whodunit_core.table.dataset import Dataset

FEWEST_ROWS = 20
Z_95 = 1.96


def find_group_excess(dataset: Dataset, chance: Floats, config: AuditConfig) -> GroupExcess | None:
    """Compare the groups' mean residuals under models that are blind to the group.

    None unless the 95% interval of the difference excludes zero.
    """
    shortfalls = [(chance - dataset.labels)[dataset.sides == group] for group in (0, 1)]
    if min(map(len, shortfalls)) < FEWEST_ROWS:
        return None
    worse = int(shortfalls[1].mean() > shortfalls[0].mean())
    rows = len(shortfalls[worse])
    excess = rows * float(shortfalls[worse].mean() - shortfalls[1 - worse].mean())
    margin = rows * Z_95 * float(np.sqrt(sum(s.var(ddof=1) / len(s) for s in shortfalls)))
    if excess <= margin:
        return None
    group, other = dataset.side_names[worse], dataset.side_names[1 - worse]
    outcome = dataset.outcome_names[0]
    fault = "recorded wrongly" if config.outcome_kind == "event" else "mislabelled"
    use = (
        "Group evidence is on, so the first reading may raise their suspicion."
        if config.group_evidence
        else "The table cannot tell which, so this raises no row's suspicion."
    )
    return GroupExcess(
        group,
        outcome,
        Estimate(excess, excess - margin, excess + margin),
        f"The group {group!r} has about {excess:,.0f} more {outcome!r} outcomes (95% interval "
        f"{excess - margin:,.0f} to {excess + margin:,.0f}) than like rows of {other!r} would. "
        f"Some of its rows may have been {fault}, or the groups may really differ in ways that "
        f"the columns do not record. {use}",
    )
