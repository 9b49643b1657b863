"""Check groups of rows by refitting without them, on rows that took no part in finding them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from whodunit_core.figures import RowGroup
from whodunit_core.model.crossfit import CrossFit
from whodunit_core.model.interface import Fitted
from whodunit_core.model.split import Split
from whodunit_core.runtime import Runner
from whodunit_core.verification.refitting import compare, measure_start

DISCOVERY_FOLD = 0
"""Rules are found on this fold's training rows, and checked on the rows that it holds out."""
BLOCKS = 5


def check_groups(fit: CrossFit, runner: Runner, groups: Sequence[RowGroup]) -> list[RowGroup]:
    if not groups:
        return []
    blocks = _held_out_blocks(fit, runner)
    before = measure_start(blocks, runner, part=0.1)
    note = (
        f"Measured on {before.figures().rows:,} rows that were not used to find the rule, so it "
        "does not start at the headline figure."
    )
    checked = []
    for done, group in enumerate(groups):
        removed = np.isin(fit.dataset.row_numbers, group.members)
        part = 1 / (len(groups) - done)
        check = compare(blocks, runner, before, removed, notes=[note], part=part)
        checked.append(replace(group, check=check))
    return checked


def _held_out_blocks(fit: CrossFit, runner: Runner) -> CrossFit:
    """Divide the one fold as a table is divided into folds, to get intervals.

    Each block of its held-out rows has models of its own, fitted from another seed and without
    another part of the training rows, so the spread over blocks holds the variance between fits.
    """
    split = fit.splits[DISCOVERY_FOLD]
    count, rng = min(BLOCKS, len(split.held_out)), split.rng("blocks")
    held_block = rng.permutation(len(split.held_out)) % count
    # Dealt by label, so that every block's training rows keep both outcomes.
    dealt = np.lexsort((rng.random(len(split.train)), split.train.labels))
    train_block = np.argsort(dealt) % BLOCKS
    splits = []
    for block in range(count):
        held, kept = np.flatnonzero(held_block == block), np.flatnonzero(train_block != block)
        splits.append(
            replace(
                split,
                config=replace(split.config, seed=int(rng.integers(2**32))),
                train=split.train.take(kept),
                train_rows=split.train_rows[kept],
                held_out=split.held_out.take(held),
                held_out_rows=split.held_out_rows[held],
            )
        )
    return replace(fit, splits=splits, models=runner.map(_fit_once, None, splits, part=0.1))


def _fit_once(_: None, split: Split) -> list[Fitted]:
    return [split.fit()]
