"""Price culprits and groups of rows by refitting every fold without them."""

from dataclasses import replace

import numpy as np

from whodunit_core.model.crossfit import CrossFit
from whodunit_core.records import diagnostics
from whodunit_core.records.culprits import Culprit
from whodunit_core.records.findings import RowGroup
from whodunit_core.runtime import Runner
from whodunit_core.verification.refitting import Start, compare


def price(
    fit: CrossFit,
    runner: Runner,
    before: Start,
    culprits: tuple[Culprit, ...],
    groups: tuple[RowGroup, ...],
) -> tuple[tuple[Culprit, ...], tuple[RowGroup, ...]]:
    """A culprit and a group with the same members share their refits."""
    sets = dict.fromkeys([*(each.members for each in culprits), *(each.members for each in groups)])
    notes, checks = [diagnostics.rule_saw_rows()], {}
    for done, members in enumerate(sets):
        removed, part = np.isin(fit.dataset.row_numbers, members), 1 / (len(sets) - done)
        checks[members] = compare(fit, runner, before, removed, notes=notes, part=part)
    priced = (
        replace(each, check=checks[each.members], effect=checks[each.members].after.change)
        for each in culprits
    )
    return tuple(priced), tuple(replace(each, check=checks[each.members]) for each in groups)
