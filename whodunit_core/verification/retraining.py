"""What retraining on a new batch does to recourse, and what the batch's applicants do.

Every fold has an old model, fitted on the reference, and a new one, fitted on both tables. Each is
measured on each period's held-out applicants, in the reference's units. Either the model or the
applicants can be swapped first, and the two orders are averaged, as in a Shapley value. Refits of
the new model without some rows price those rows, on the same folds and applicants.

An interval adds two variances. That of the applicants is taken person by person. That of fitting
comes from refits on random halves of the people: a half differs from the whole by as much as the
whole does from the truth. All models share the halves, so the error that they share cancels.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, pairwise

import numpy as np
import pandas as pd
from scipy.special import logit

from whodunit_core.model.crossfit import Split, make_splits, with_cut_off
from whodunit_core.model.folds import assign_folds
from whodunit_core.model.interface import Fitted
from whodunit_core.model.user_code import UserCode
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.batches import (
    Breakdown,
    Effect,
    GroupChange,
    ImportanceShift,
    RecourseChange,
)
from whodunit_core.records.estimates import Estimate
from whodunit_core.records.settings import AuditConfig
from whodunit_core.recourse.methods import find_recourse
from whodunit_core.recourse.space import Space
from whodunit_core.recourse.typical import typical_plan
from whodunit_core.runtime import Runner
from whodunit_core.table.dataset import Dataset
from whodunit_core.uncertainty.crossfitted import Figure, HeldOut, mean_over_folds

HALVES = 10
"""Refits on half of the people, over all the folds."""


@dataclass(frozen=True, eq=False)
class Lender:
    """A model, and both tables in the columns that it reads."""

    dataset: Dataset
    config: AuditConfig
    code: UserCode


@dataclass(frozen=True, eq=False)
class _Version:
    """A model to measure: fitted on `rows` in each fold, unless it was `given`."""

    dataset: Dataset
    splits: Sequence[Split]
    rows: Bools
    given: Fitted | None


@dataclass(frozen=True, eq=False)
class _Design:
    versions: Sequence[_Version]
    """The old model, and then any new one."""
    folds: Ints
    measured: Bools


@dataclass(frozen=True, eq=False)
class _Reading:
    """One version on one fold's applicants. Arrays start with the whole fit, then each half."""

    cost: Floats
    rejected: Floats
    accepts_old_plan: Floats
    importance: pd.DataFrame
    plans: Floats


def compare_models(
    old: Lender,
    new: Lender,
    is_new: Bools,
    decided: Bools,
    runner: Runner,
    culprits: Sequence[Bools] = (),
    faults: Sequence[Bools] = (),
) -> tuple[RecourseChange, list[Effect]]:
    """The change, with a part for each of `culprits` in turn, and the effect of each of `faults`.

    `new` may be `old` itself, which is then refitted. Only `decided` rows have outcomes to learn.
    """
    dataset, config = old.dataset, old.config
    folds = assign_folds(dataset, config.folds, config.seed)
    first = partial(_first, np.random.default_rng(config.seed).permutation(len(dataset)), dataset)
    most_fitted = config.budget.fit_rows * config.folds // (config.folds - 1)
    most_measured = config.budget.held_out_rows * config.folds // 2

    def version(lender: Lender, rows: Bools, given: Fitted | None) -> _Version:
        reference = lender.dataset.take(np.flatnonzero(~is_new))
        masks = [folds[~is_new] == fold for fold in range(config.folds)]
        splits = make_splits(reference, masks, lender.config, runner.device, lender.code)
        given = given and with_cut_off(given, config, lender.dataset.values[rows])
        return _Version(lender.dataset, splits, first(rows, most_fitted), given)

    versions = [version(old, ~is_new, old.code.given)]
    if new is not old or (is_new & decided).any():
        versions.append(version(new, decided, None if new is old else new.code.given))
    if (culprits or faults) and versions[-1].given:
        versions.append(replace(versions[-1], given=None))
    whole = versions[-1]
    places = {whole.rows.tobytes(): len(versions) - 1}

    def without(rows: Bools) -> int:
        kept = whole.rows & ~rows
        if places.setdefault(kept.tobytes(), len(versions)) == len(versions):
            versions.append(replace(whole, rows=kept))
        return places[kept.tobytes()]

    nobody = np.zeros(len(dataset), bool)
    refits = [without(rows) for rows in accumulate(culprits, np.logical_or, initial=nobody)]
    # Each fault joins the sound rows alone, so that no other can mask it.
    faulty = np.any([nobody, *faults], axis=0)
    priced = [(without(faulty & ~rows), without(faulty)) for rows in faults]

    design = _Design(versions, folds, first(~is_new, most_measured) | first(is_new, most_measured))
    figures = _Figures(design, runner.map(_measure, design, range(config.folds)), is_new)
    return figures.change(refits), [figures.effect(*pair) for pair in priced]


def _first(order: Ints, dataset: Dataset, rows: Bools, count: int) -> Bools:
    """About `count` of the rows, each label in its share. One order keeps samples most alike."""
    chosen, share = np.zeros(len(rows), bool), count / max(rows.sum(), 1)
    for label in (False, True):
        side = order[(rows & (dataset.labels == label))[order]]
        chosen[side[: int(np.ceil(share * len(side)))]] = True
    return chosen


def _measure(design: _Design, fold: int) -> list[_Reading]:
    old = design.versions[0]
    held_out = np.flatnonzero(design.measured & (design.folds == fold))
    people = np.unique(old.dataset.persons, return_inverse=True)[1]
    coins = old.splits[fold].rng("halves").random((-(-HALVES // len(old.splits)), people.max() + 1))
    weights = np.vstack([np.ones(len(people), bool), coins[:, people] < 0.5])
    training = weights & (design.folds != fold)
    readings: list[_Reading] = []
    for place, version in enumerate(design.versions):
        rows = np.flatnonzero(version.rows & (design.folds != fold))
        split = replace(version.splits[fold], train=version.dataset.take(rows))
        values = version.dataset.values[held_out]
        if version.given:
            models, copies = [replace(version.given, examples=split.train.labels)], len(weights)
        else:
            models, copies = split.refit(weights[:, rows]), 1
            if not split.config.has_own_model and split.config.acceptance_rate is None:
                models = _at_old_cut_off(models, training & old.rows, training & version.rows, old)
        found = [find_recourse(split, model, values) for model in models] * copies
        shares = [model.importance(values) for model in models if place < 2] * copies
        accepts = np.full((len(weights), len(values)), np.nan)
        if place == 1:
            for row, model, plans in zip(accepts, models * copies, readings[0].plans, strict=True):
                row[:] = model.margins(_carried(plans, old.dataset, values, version.dataset)) > 0
        readings.append(
            _Reading(
                cost=np.array([each.cost for each in found]),
                rejected=np.array([each.rejected for each in found], float),
                accepts_old_plan=accepts,
                importance=pd.DataFrame(shares, columns=list(version.dataset.schema.names)),
                plans=np.array([each.values for each in found if place == 0]),
            )
        )
    return readings


def _at_old_cut_off(models: list[Fitted], then: Bools, now: Bools, old: _Version) -> list[Fitted]:
    """Built-in models weigh both outcomes alike, so their cut-off follows the rate of acceptance.

    Left so, weaker applicants would make the new model lenient, and a harsher source would hardly
    show. `then` and `now` are (models, rows): what the old ones learnt from, and what these did.
    """
    labels = old.dataset.labels
    before, after = (logit(((x & labels).sum(1) + 0.5) / (x.sum(1) + 1)) for x in (then, now))
    pairs = zip(models, (before - after).tolist(), strict=True)
    return [replace(model, threshold=model.threshold + shift) for model, shift in pairs]


def _carried(plans: Floats, source: Dataset, values: Floats, target: Dataset) -> Floats:
    """Plans in another model's columns. Those that the planner never read stay as `values` has."""
    carried = pd.DataFrame(values, columns=list(target.schema.names), copy=True)
    carried.update(pd.DataFrame(plans, columns=list(source.schema.names)))
    return carried.to_numpy()


_Measure = Callable[[int, Bools], Figure]
"""A figure of one version, among some of the applicants."""


class _Figures:
    """The folds' readings, pooled. Version 0 is the old model, and version 1 any new one."""

    def __init__(self, design: _Design, readings: Sequence[list[_Reading]], is_new: Bools) -> None:
        rows = np.flatnonzero(design.measured)
        rows = rows[np.argsort(design.folds[rows], kind="stable")]
        self._old, self._by_version = design.versions[0], list(zip(*readings, strict=True))
        self._people, self._is_new = self._old.dataset.take(rows), is_new[rows]
        self._held_out = HeldOut(self._people.persons, design.folds[rows], len(readings))
        self._retrained = len(design.versions) > 1

    def change(self, refits: Sequence[int]) -> RecourseChange:
        """`refits` are the versions with every row, without the first culprit, and so on."""
        people, groups = self._people, self._people.protected
        everyone, split = np.ones(len(people), bool), self._old.splits[0]
        found = ~np.isnan(self._pooled(0, "cost")[0])
        names = groups.names if groups else ()
        members = [groups.members == place for place in range(len(names))] if groups else []
        return RecourseChange(
            cost=self._breakdown(self._cost, everyone, refits, least=0),
            rejected=self._breakdown(self._rejected, everyone, refits, least=0, most=1),
            gap=self._breakdown(self._gap, everyone, refits) if groups else None,
            sides=people.side_names,
            plans_kept=self._plans_kept(everyone),
            by_group=tuple(
                GroupChange(
                    name,
                    self._breakdown(self._cost, rows, refits, least=0),
                    self._breakdown(self._rejected, rows, refits, least=0, most=1),
                    self._plans_kept(rows),
                )
                for name, rows in zip(names, members, strict=True)
            ),
            importance=self._importance(),
            typical_plan=typical_plan(
                people.schema,
                people.values[found],
                self._pooled(0, "plans")[0][found],
                Space.of(split.dataset, split.encoder, split.config).units,
            ),
        )

    def effect(self, refit: int, without: int) -> Effect:
        """On the reference's applicants, whose cells can be trusted."""

        def size_of_gap(version: int, rows: Bools) -> Figure:
            return abs(self._gap(version, rows))

        cost, gap, rejected = (
            (measure(refit, ~self._is_new) - measure(without, ~self._is_new)).estimate()
            for measure in (self._cost, size_of_gap, self._rejected)
        )
        return Effect(cost, gap if self._people.protected else None, rejected)

    def _breakdown(
        self, measure: _Measure, rows: Bools, refits: Sequence[int], **ends: float
    ) -> Breakdown:
        then, now = rows & ~self._is_new, rows & self._is_new
        before, same_model = measure(0, then), measure(0, now)
        alone = Breakdown(
            before=before.estimate(**ends),
            after=same_model.estimate(**ends),
            applicants=(same_model - before).estimate(),
            same_model=same_model.estimate(**ends),
        )
        if not self._retrained:
            return alone

        def on_both(version: int) -> Figure:
            return (measure(version, then) + measure(version, now)) / 2

        same_people, after, model = measure(1, then), measure(1, now), on_both(1) - on_both(0)
        whole, cleaned = refits[0], refits[-1]
        blamed = measure(whole, then) - measure(cleaned, then)
        return replace(
            alone,
            after=after.estimate(**ends),
            applicants=(after - before - model).estimate(),
            model=model.estimate(),
            same_people=same_people.estimate(**ends),
            culprits=tuple((on_both(a) - on_both(b)).estimate() for a, b in pairwise(refits)),
            left=(model - on_both(whole) + on_both(cleaned)).estimate(),
            without_culprits=(same_people - blamed).estimate(**ends),
        )

    def _plans_kept(self, rows: Bools) -> Estimate:
        if not self._retrained:
            return Estimate()
        planned = ~np.isnan(self._pooled(0, "cost"))
        kept = np.where(planned, self._pooled(1, "accepts_old_plan"), np.nan)
        return self._held_out.mean(kept, rows & ~self._is_new).as_share()

    def _importance(self) -> tuple[ImportanceShift, ...]:
        if not self._retrained:
            return ()
        old, new = (pd.concat([r.importance for r in each]) for each in self._by_version[:2])
        columns = old.columns.union(new.columns, sort=False)
        shape = (len(columns), self._held_out.fold_count, -1)
        before, after = (
            each.reindex(columns=columns, fill_value=0.0).to_numpy().T.reshape(shape)
            for each in (old, new)
        )
        shifts = [
            ImportanceShift(
                column,
                mean_over_folds(then).value,
                mean_over_folds(now).value,
                mean_over_folds(now - then, comparisons=len(columns)),
            )
            for column, then, now in zip(columns, before, after, strict=True)
        ]
        return tuple(sorted(shifts, key=lambda each: -(each.shift.value or 0)))

    def _cost(self, version: int, rows: Bools) -> Figure:
        return self._held_out.mean(self._pooled(version, "cost"), rows)

    def _rejected(self, version: int, rows: Bools) -> Figure:
        return self._held_out.mean(self._pooled(version, "rejected"), rows)

    def _gap(self, version: int, rows: Bools) -> Figure:
        first, second = (self._cost(version, rows & (self._people.sides == s)) for s in (0, 1))
        return first - second

    def _pooled(self, version: int, name: str) -> Floats:
        return np.concatenate([getattr(each, name) for each in self._by_version[version]], axis=1)
