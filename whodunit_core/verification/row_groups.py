"""Check groups of rows by refitting without them, on rows that took no part in finding them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from whodunit_core.figures import RowGroup
from whodunit_core.model.crossfit import CrossFit
from whodunit_core.runtime import Runner
from whodunit_core.verification.refitting import compare, measure_start

DISCOVERY_FOLD = 0
"""Rules are found on this fold's training rows, and checked on the rows that it holds out."""
BLOCKS = 5


def check_groups(fit: CrossFit, runner: Runner, groups: Sequence[RowGroup]) -> list[RowGroup]:
    if not groups:
        return []
    blocks = _held_out_blocks(fit)
    before = measure_start(blocks, runner, part=0.1)
    note = f"Measured on {before.figures().rows:,} rows that were not used to find the rule."
    checked = []
    for done, group in enumerate(groups):
        removed = np.isin(fit.dataset.row_numbers, group.members)
        part = 1 / (len(groups) - done)
        check = compare(blocks, runner, before, removed, notes=[note], part=part)
        checked.append(replace(group, check=check))
    return checked


def _held_out_blocks(fit: CrossFit) -> CrossFit:
    """Split the one fold's held-out rows, each block with its own control, to get intervals."""
    split = fit.splits[DISCOVERY_FOLD]
    shuffled = split.rng("blocks").permutation(len(split.held_out))
    splits = [
        replace(
            split,
            held_out=split.held_out.take(block),
            held_out_rows=split.held_out_rows[block],
            replicate=number,
        )
        for number, block in enumerate(np.array_split(shuffled, min(BLOCKS, len(shuffled))))
    ]
    return replace(fit, splits=splits, models=[fit.models[split.fold][:1]] * len(splits))
