"""Check a ranking by refitting without some of the rows.

Removal curves leave out each fold's own top rows, beside baselines and controls. Trust leaves out
random rows, and asks whether their summed scores predict the change. The same refits say how many
of the audit's plans last.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from whodunit_core.attribution.row_scores import RowScores
from whodunit_core.model.crossfit import CrossFit, Split
from whodunit_core.records.arrays import Bools, Floats
from whodunit_core.records.choices import BASELINE
from whodunit_core.records.estimates import Overlap, Survival, Trust
from whodunit_core.records.findings import RemovalPoint
from whodunit_core.recourse.lasting import margins_under
from whodunit_core.recourse.methods import Recourse
from whodunit_core.recourse.objectives import objective_named
from whodunit_core.runtime import Runner
from whodunit_core.uncertainty.intervals import rank_correlation, share_around
from whodunit_core.verification.judgement import judge
from whodunit_core.verification.measurement import Measurement, objective_of, observe
from whodunit_core.verification.refitting import Edits, Start, measure_edits, same_label_shuffle

SHARES = np.array([0.01, 0.05, 0.1, 0.2, 0.3])
CONTROL = "same-labels"

REMOVED_SHARE = 0.1


def removal_curves(
    fit: CrossFit, runner: Runner, start: Start, scores: Mapping[str, RowScores]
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


def top_of_each_fold(scores: RowScores, count: int) -> Bools:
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


class RandomRefits(NamedTuple):
    """One fold's refits, each without a random tenth of its rows."""

    removed: Bools
    changes: Floats
    """In the objective's size, on the fold's fixed probes."""
    survival: Floats
    """For each held-out row, the share of them that accept its plan. NaN if it has none."""


def random_refits(
    fit: CrossFit, runner: Runner, recourses: Sequence[Recourse] = ()
) -> list[RandomRefits]:
    """`recourses` are by fold, for its held-out rows."""
    return runner.map(_random_refits, (fit, recourses), range(len(fit.splits)))


def measure_survival(fit: CrossFit, refits: Sequence[RandomRefits]) -> list[Survival]:
    shares = pd.Series(np.concatenate([each.survival for each in refits]))
    rows = np.concatenate([split.held_out_rows for split in fit.splits])

    def among(name: str | None, own: pd.Series) -> Survival:
        by_fold = own.groupby(fit.folds[rows[own.index]]).mean().to_numpy()
        plans = int(own.count())
        return Survival(name, plans, share_around(own.mean(), by_fold, plans))

    names = fit.dataset.protected.names if fit.dataset.protected else ()
    groups = [among(name, shares[fit.dataset.members[rows] == at]) for at, name in enumerate(names)]
    return [among(None, shares), *groups]


def measure_trust(
    fit: CrossFit, refits: Sequence[RandomRefits], scores: Mapping[str, RowScores]
) -> list[Trust]:
    actual = _within_folds([each.changes for each in refits])
    trust = []
    for name, ranking in scores.items():
        predicted = _within_folds(
            [
                -(each.removed @ ranking.by_fold[split.fold, split.train_rows])
                for split, each in zip(fit.splits, refits, strict=True)
            ]
        )
        usable = int(np.sum(np.isfinite(predicted + actual)))
        trust.append(Trust(name, rank_correlation(predicted, actual), usable))
    return trust


def _within_folds(by_fold: list[Floats]) -> Floats:
    """Each fold has its own starting model, so a refit is compared only with its fold's others."""
    return np.concatenate([changes - pd.Series(changes).mean() for changes in by_fold])


def _random_refits(shared: tuple[CrossFit, Sequence[Recourse]], fold: int) -> RandomRefits:
    fit, recourses = shared
    split, starting = fit.splits[fold], fit.models[fold][0]
    probes, rows = split.probes(), len(split.train)
    count = -(-fit.config.budget.trust_refits // len(fit.splits))
    tenth = np.tile(np.arange(rows) < REMOVED_SHARE * rows, (count, 1))
    removed = split.rng("trust").permuted(tenth, axis=1)
    models, survival = split.refit(~removed, near=starting), np.full(len(split.held_out), np.nan)
    if recourses:
        plans = recourses[fold]
        survival[plans.found] = (margins_under(models, plans.values[plans.found]) > 0).mean(0)
    observed = [observe(split, model, probes, starting) for model in [starting, *models]]
    values = np.array(
        [
            objective_of(objective_named(fit.config.objective), seen, probes.sides)
            for seen in observed
        ]
    )
    # Along the starting gap's sign, which is what a sum of scores predicts.
    return RandomRefits(removed, (values[1:] - values[0]) * (-1 if values[0] < 0 else 1), survival)
