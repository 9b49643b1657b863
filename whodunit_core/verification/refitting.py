"""Refit every fold with changed training rows, and measure it on its held-out rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from whodunit_core.arrays import Bools, Ints
from whodunit_core.figures import Comparison, Figures
from whodunit_core.model.crossfit import CrossFit
from whodunit_core.model.split import Split
from whodunit_core.runtime import Runner
from whodunit_core.verification.anchoring import Start
from whodunit_core.verification.judgement import judge
from whodunit_core.verification.measurement import Measurement, Outcome, observe


@dataclass(frozen=True, eq=False)
class Edits:
    """(variants, training rows) masks of one fold's rows to remove, and to relabel."""

    removed: Bools
    relabelled: Bools | bool = False


def measure_start(
    fit: CrossFit, runner: Runner, headline: Figures | None = None, *, part: float = 1.0
) -> Start:
    """The starting models, over the same seeds as the refits with which they are paired.

    The headline of a model that arrived fitted is not its clones', so they keep their own figures.
    """
    outcomes = runner.map(_observe_start, fit, range(len(fit.splits)), part=part)
    return Start.at(Measurement.of(fit.splits, outcomes), None if fit.given else headline)


def measure_edits(
    fit: CrossFit, runner: Runner, edit: Callable[[Split, int], Edits], *, part: float = 1.0
) -> list[Measurement]:
    """One measurement for each variant that `edit(split, seed)` gives."""
    folds, seeds = range(len(fit.splits)), range(len(fit.models[0]))
    tasks = [(fold, seed, edit(fit.splits[fold], seed)) for fold in folds for seed in seeds]
    outcomes = runner.map(_refit, fit, tasks, part=part)
    return [
        Measurement.of(fit.splits, [variant[fold * len(seeds) :][: len(seeds)] for fold in folds])
        for variant in zip(*outcomes, strict=True)
    ]


def compare(
    fit: CrossFit,
    runner: Runner,
    before: Start,
    removed: Bools,
    relabelled: Bools | None = None,
    *,
    notes: Sequence[str] = (),
    part: float = 1.0,
) -> Comparison:
    """Apply masks over the dataset to the training rows only, and likewise to a control.

    A mask is (rows,), or (folds, rows) where each fold makes its own choice.
    """
    flipped = np.zeros_like(removed) if relabelled is None else relabelled
    actions = np.select([removed, flipped], [1, 2], 0).astype(np.int8)

    def edit(split: Split, seed: int) -> Edits:
        chosen = (actions[split.fold] if actions.ndim > 1 else actions)[split.train_rows]
        control = chosen[same_label_shuffle(split, seed)]
        both = np.stack([chosen, control])
        return Edits(removed=both == 1, relabelled=both == 2)

    after, control = map(before.followed_by, measure_edits(fit, runner, edit, part=part))
    return Comparison(
        before=before.figures(),
        after=judge(after, before),
        control=judge(control, before),
        beyond_control=after.size_over(control),
        notes=tuple(notes),
    )


def same_label_shuffle(split: Split, seed: int) -> Ints:
    """A permutation that sends each training row to a random one with the same label."""
    labels, rng = split.train.labels, split.rng("control", seed)
    shuffled = np.arange(len(labels))
    for members in (labels, ~labels):
        shuffled[members] = rng.permutation(shuffled[members])
    return shuffled


def _observe_start(fit: CrossFit, fold: int) -> list[Outcome]:
    split = fit.splits[fold]
    return [observe(split, model, split.held_out, model) for model in fit.models[fold]]


def _refit(fit: CrossFit, task: tuple[int, int, Edits]) -> list[Outcome]:
    fold, seed, edits = task
    split, starting = fit.splits[fold], fit.models[fold][seed]
    models = split.refit(~edits.removed, seed, split.train.labels ^ edits.relabelled, near=starting)
    return [observe(split, model, split.held_out, starting) for model in models]
