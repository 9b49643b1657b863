"""Removal curves: refit without each fold's own top rows, beside baselines and controls."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from whodunit_core.arrays import Bools, Floats
from whodunit_core.attribution.scores import Scores
from whodunit_core.choices import BASELINE
from whodunit_core.figures import Overlap, RemovalPoint
from whodunit_core.model.crossfit import CrossFit
from whodunit_core.model.split import Split
from whodunit_core.runtime import Runner
from whodunit_core.verification.anchoring import Start
from whodunit_core.verification.judgement import judge
from whodunit_core.verification.measurement import Measurement
from whodunit_core.verification.refitting import Edits, measure_edits, same_label_shuffle

SHARES = np.array([0.01, 0.05, 0.1, 0.2, 0.3])
CONTROL = "same-labels"


def removal_curves(
    fit: CrossFit, runner: Runner, start: Start, scores: Mapping[str, Scores]
) -> Iterator[list[RemovalPoint]]:
    """Yield each ranking's curve with its control's, the chosen one first, then the baselines'."""
    ranked = {
        name: each.by_fold for name, each in scores.items() if np.isfinite(each.by_fold).any()
    }
    remaining = 2 * len(ranked) + (BASELINE not in ranked)

    def measure(edit: Callable[[Split, int], Edits]) -> list[Measurement]:
        nonlocal remaining
        remaining -= 1
        refitted = measure_edits(fit, runner, edit, part=1 / (remaining + 1))
        return [start, *map(start.followed_by, refitted)]

    for name, by_fold in ranked.items():
        top = measure(partial(_top_rows, by_fold))
        if name == BASELINE:
            yield _curve(name, top)
            continue
        control = measure(partial(_same_labels, by_fold))
        yield [
            replace(point, beyond_control=ours.size_over(theirs))
            for point, ours, theirs in zip(_curve(name, top), top, control, strict=True)
        ] + _curve(CONTROL if name == fit.config.ranked_by else f"{CONTROL}:{name}", control)
    yield _curve("random", measure(_random_rows))


def top_of_each_fold(scores: Scores, count: int) -> Bools:
    """(folds, rows): as large a share of each fold's own ranking as `count` is of all rows.

    The pooled ranking was made with the help of every row, so no row is left to check it on.
    """
    by_fold = pd.DataFrame(scores.by_fold)
    wanted = np.ceil(by_fold.count(axis=1) * count / by_fold.shape[1])
    return by_fold.rank(axis=1, method="first", ascending=False).le(wanted, axis=0).to_numpy()


def overlaps(ranks: Mapping[str, Floats]) -> list[Overlap]:
    """How much of each ranking's top is also Data-SHAP's."""
    baseline, found = ranks[BASELINE], []
    for name, rank in ranks.items():
        if name != BASELINE and not (np.isnan(rank).all() or np.isnan(baseline).all()):
            for share, count in zip(SHARES, _counts(len(rank)), strict=True):
                shared = np.sum((rank <= count) & (baseline <= count))
                found.append(Overlap(name, float(share), float(shared / count)))
    return found


def _curve(strategy: str, measured: list[Measurement]) -> list[RemovalPoint]:
    return [
        RemovalPoint(strategy, float(share), judge(after, measured[0]))
        for share, after in zip([0, *SHARES], measured, strict=True)
    ]


def _top_rows(by_fold: Floats, split: Split, _seed: int) -> Edits:
    scores = by_fold[split.fold, split.train_rows]
    places = np.argsort(np.argsort(-scores, kind="stable"))
    # A fold whose objective is undefined has no ranking, and removes nothing.
    return Edits((places < _counts(len(places))[:, None]) & ~np.isnan(scores))


def _same_labels(by_fold: Floats, split: Split, seed: int) -> Edits:
    return Edits(_top_rows(by_fold, split, seed).removed[:, same_label_shuffle(split, seed)])


def _random_rows(split: Split, seed: int) -> Edits:
    places = split.rng("random", seed).permutation(len(split.train))
    return Edits(places < _counts(len(places))[:, None])


def _counts(rows: int) -> np.ndarray:
    return np.maximum(1, np.round(SHARES * rows))
