"""Changes to a model that may narrow a gap, each refitted on the audit's own folds.

Accepting more people narrows most gaps, so every try but a cut-off is made to accept as many of
each fold's held-out rows as the unchanged model does. Tries share one cross-validation, and so that
no quantity has two figures, a try's cost is the audit's own plus its paired change.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from whodunit_core.fairness.cohorts import Cohort, Repeat, Repeats
from whodunit_core.fairness.standings import count_comparisons
from whodunit_core.model.crossfit import CrossFit, Split, with_cut_off
from whodunit_core.model.interface import Fitted
from whodunit_core.model.learners import LEARNERS
from whodunit_core.model.simpler import with_settings
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.estimates import Estimate
from whodunit_core.records.findings import GroupStanding
from whodunit_core.records.remedies import Aim, Gain, Remedy, RemedyKind, joined
from whodunit_core.recourse.methods import Recourse, find_recourse
from whodunit_core.runtime import Runner
from whodunit_core.table.dataset import Dataset, Groups
from whodunit_core.uncertainty.intervals import LEAST_PEOPLE, Variance
from whodunit_core.verification.judgement import LEAST_NARROWING, MORE_STUCK, collapse
from whodunit_core.verification.measurement import Measurement, Observation

LEAST_CARRIED = 0.02


@dataclass(frozen=True, eq=False)
class Target:
    """Whose gap to narrow. Approvals are set beside the `highest`, all else the `reference`."""

    groups: Groups
    group: str
    reference: str
    highest: str
    aim: Aim
    stated: Mapping[str, GroupStanding] = field(default_factory=dict)
    """The audit's own figures for these groups, if they are about the folds' models."""

    def members(self, group: str) -> Bools:
        return self.groups.members == self.groups.names.index(group)


@dataclass(frozen=True)
class Mitigation:
    """One change to how a model is fitted."""

    kind: RemedyKind = "none"
    columns: tuple[str, ...] = ()
    acceptance_rate: float | None = None
    settings: Mapping[str, int] = field(default_factory=dict)
    culprit: int | None = None
    rule: str | None = None
    removed: tuple[int, ...] = ()
    """The culprit's rows, by `whodunit_row`."""

    def applied(self, split: Split, groups: Groups) -> tuple[Split, Floats]:
        """The split as the new model sees it, and its training rows' weights."""
        if self.columns:
            split = _blind_to(split, self.columns)
        if self.settings:
            split = replace(split, learner=with_settings(split.learner, self.settings))
        if self.kind == "linear":
            split = replace(split, learner=LEARNERS["logistic"])
        weights = 1.0 - np.isin(split.train.row_numbers, self.removed)
        if self.kind == "reweight":
            weights = reweighing(groups.members[split.train_rows], split.train.labels)
        return split, weights

    def fit(
        self, split: Split, groups: Groups, rate: float, model: Fitted | None = None
    ) -> tuple[Split, Fitted]:
        """The split as the new model sees it, and that model, accepting `rate` of held-out rows.

        The unchanged `model` spares a cut-off its refit, and shortens the others'.
        """
        if not (model and self.kind == "cut-off"):
            split, weights = self.applied(split, groups)
            (model,) = split.refit(weights[None], near=None if self.kind == "linear" else model)
        rate = self.acceptance_rate or float(np.clip(rate, 1e-9, 1 - 1e-9))
        config = replace(split.config, acceptance_rate=rate, threshold=None)
        return split, with_cut_off(model, config, split.held_out.values)


def reweighing(members: Ints, labels: Bools) -> Floats:
    """Weights under which every group has the same acceptance rate (Kamiran and Calders 2012)."""
    outcomes = labels.astype(int)
    cells = 2 * members + outcomes
    expected = np.bincount(members)[members] * np.bincount(outcomes)[outcomes] / len(labels)
    return expected / np.bincount(cells)[cells]


def carriers(fit: CrossFit, target: Target) -> list[str]:
    """The columns that carry the gap in the model's scores, most first, with no refit.

    Each is blanked in turn. Gaps are in standard deviations of the scores, so a column does not
    lead merely because it matters to everyone.
    """
    split, model = fit.splits[0], fit.models[0][0]
    mine, theirs = (target.members(g)[split.train_rows] for g in (target.group, target.highest))
    if not (mine.any() and theirs.any()):
        return []

    def gap(blank: int | None) -> float:
        hidden = np.arange(len(split.train.features)) == blank
        margins = model.margins(np.where(hidden, split.encoder.fill, split.train.values))
        return abs(margins[theirs].mean() - margins[mine].mean()) / (margins.std() or 1)

    left = {each.name: gap(column) for column, each in enumerate(split.train.features)}
    most = (1 - LEAST_CARRIED) * gap(None)
    return sorted((name for name in left if left[name] < most), key=left.__getitem__)


def refit_remedies(
    fit: CrossFit,
    runner: Runner,
    changes: Sequence[Mitigation],
    target: Target,
    unchanged: Repeat | None = None,
) -> tuple[Remedy, ...]:
    """The first is "none". `unchanged` spares its search, where the audit has just run it."""
    changes = [Mitigation(), *(each for at, each in enumerate(changes) if each not in changes[:at])]
    folds = range(len(fit.splits))
    tasks = [(change, fold) for change in changes[unchanged is not None :] for fold in folds]
    done = runner.map(_fit_and_search, (fit, target.groups), tasks)
    tried = [] if unchanged is None else [unchanged]
    for first in range(0, len(done), len(folds)):
        tried.append(Repeat.of(*zip(*done[first : first + len(folds)], strict=True)))
    trials = [_Trial(fit, each, target) for each in tried]
    contest = _Contest(fit, target, trials[0])
    return joined(map(contest.remedy, changes, trials))


def _fit_and_search(
    shared: tuple[CrossFit, Groups], task: tuple[Mitigation, int]
) -> tuple[Split, Fitted, Recourse]:
    (fit, groups), (change, fold) = shared, task
    split, model = fit.splits[fold], fit.models[fold][0]
    if change.kind != "none":
        rate = float(np.mean(model.margins(split.held_out.values) > 0))
        split, model = change.fit(split, groups, rate, model)
    return split, model, find_recourse(split, model, split.held_out.values)


class _Trial:
    """One model's verdicts and plans on the evaluated rows."""

    def __init__(self, fit: CrossFit, repeat: Repeat, target: Target) -> None:
        self.repeats = repeats = Repeats.of(fit, [repeat])
        shown, numbers = repeats.shown, repeats.rows.row_numbers
        self.positions = np.searchsorted(fit.dataset.row_numbers, numbers)
        self.group, self.reference, self.highest = (
            Cohort(repeats, each, target.members(each)[self.positions])
            for each in (target.group, target.reference, target.highest)
        )
        by_fold = [np.searchsorted(numbers, each.held_out.row_numbers) for each in fit.splits]
        observed = [[Observation(shown.margins[rows], shown.cost[rows])] for rows in by_fold]
        self.measurement = Measurement.of(fit.splits, observed)
        self.correct = 1.0 * (~shown.rejected == repeats.rows.labels)
        self.by_row: dict[Aim, Floats] = {
            "approvals": 1.0 * ~shown.rejected,
            "no recourse": np.where(shown.rejected, ~shown.found, np.nan),
            "cost": shown.cost,
        }

    def gap(self, aim: Aim, rows: Bools) -> tuple[float, Floats]:
        """Signed, or NaN; and each row's first-order part in its error."""
        other = self.highest if aim == "approvals" else self.reference
        mine, my_errors = _mean(self.by_row[aim], rows & self.group.rows)
        theirs, their_errors = _mean(self.by_row[aim], rows & other.rows)
        if aim != "approvals":
            return mine - theirs, my_errors - their_errors
        theirs = theirs or np.nan
        return mine / theirs - 1, (my_errors - mine / theirs * their_errors) / theirs


class _Contest:
    """Sets each try beside the unchanged model, paired by person."""

    def __init__(self, fit: CrossFit, target: Target, start: _Trial) -> None:
        self.target, self.start, self.of_clones = target, start, fit.given is not None
        self.comparisons = count_comparisons(fit.dataset)
        self.persons = np.unique(start.repeats.rows.persons, return_inverse=True)[1]
        self.members = target.groups.members[start.positions]
        self.everyone = np.ones(len(self.persons), bool)
        self.choosing = _half(self.persons, self.members, fit.splits[0].rng("choosing"))
        self.shifts = [_shift(each, target.stated) for each in (start.group, start.reference)]

    def remedy(self, change: Mitigation, trial: _Trial) -> Remedy:
        target, figures, group = self.target, trial.measurement.figures(), trial.group
        narrowing = self._narrowing(trial, "cost", self.everyone)
        gap = group.gap(trial.reference, self.comparisons).estimate
        gap = _moved(gap, self.shifts[0] - self.shifts[1])
        if trial is self.start and target.stated and target.stated[target.reference].is_reference:
            gap = target.stated[target.group].cost_gap
        return Remedy(
            kind=change.kind,
            columns=change.columns,
            acceptance_rate=change.acceptance_rate,
            settings=change.settings,
            culprit=change.culprit,
            rule=change.rule,
            attribute=target.groups.columns[0],
            group=group.name,
            reference=trial.reference.name,
            highest=trial.highest.name,
            cost_gap=gap,
            narrowing=narrowing,
            mean_cost=_moved(group.mean_cost, self.shifts[0]),
            reference_cost=_moved(trial.reference.mean_cost, self.shifts[1]),
            group_no_recourse=group.no_recourse.estimate(),
            reference_no_recourse=trial.reference.no_recourse.estimate(),
            modelled_ratio=group.acceptance.over(trial.reference.acceptance, self.comparisons),
            impact_ratio=group.acceptance.over(trial.highest.acceptance, self.comparisons),
            accuracy=figures.accuracy,
            auc=figures.auc,
            rejected=figures.rejected,
            no_recourse=figures.no_recourse,
            doubt=self._doubt(trial, narrowing.value or 0, moves_cut_off=change.kind == "cut-off"),
            harms=None if change.kind == "cut-off" else self._harmed(trial),
            of_clones=self.of_clones,
            aim=target.aim,
            gain=self._gain(trial, self.everyone),
            choosing=self._gain(trial, self.choosing),
            confirming=self._gain(trial, ~self.choosing),
        )

    def _gain(self, trial: _Trial, rows: Bools) -> Gain:
        change, errors = _mean(trial.correct - self.start.correct, rows)
        accuracy = (
            self._variance(errors, rows).around(change) if np.isfinite(change) else Estimate()
        )
        return Gain(self._narrowing(trial, self.target.aim, rows), accuracy)

    def _narrowing(self, trial: _Trial, aim: Aim, rows: Bools) -> Estimate:
        shift = self.shifts[0] - self.shifts[1] if aim == "cost" else 0.0
        fall, errors, by_model = 0.0, np.zeros(len(rows)), np.zeros(1)
        for each, way in ((self.start, 1), (trial, -1)):
            gap, parts = each.gap(aim, rows)
            if np.isnan(gap):
                return Estimate()
            sign = way * np.sign(gap + shift)
            fall, errors = fall + sign * (gap + shift), errors + sign * parts
            by_model = by_model + sign * (each.group.cost_by_model - each.reference.cost_by_model)
        variance = self._variance(errors, rows & trial.group.rows)
        if aim == "cost":  # Unlike a verdict, a plan's cost turns much on the fit.
            variance += trial.repeats.fitting(by_model)
        return variance.around(float(fall))

    def _variance(self, errors: Floats, among: Bools) -> Variance:
        by_person = np.bincount(self.persons, errors)
        return Variance(float(by_person @ by_person), max(1, len(set(self.persons[among])) - 1))

    def _harmed(self, trial: _Trial) -> str | None:
        """With the rate held someone must lose, but not a group that was accepted less already."""
        then, now = self.start.by_row["approvals"], trial.by_row["approvals"]
        names = self.target.groups.names
        for position, name in enumerate(names):
            rows = self.members == position
            change, errors = _mean(now - then, rows)
            is_behind = change < 0 and then[rows].mean() < then.mean()
            is_other = name not in (trial.group.name, trial.highest.name)
            loss = self._variance(errors, rows).around(change, len(names))
            if is_behind and is_other and loss.direction():
                return name
        return None

    def _doubt(
        self, trial: _Trial, narrowing: float, *, moves_cut_off: bool
    ) -> Literal["collapsed", "more stuck", "levelled down"] | None:
        start = self.start
        # A cut-off is meant to change how many are rejected.
        if not moves_cut_off and collapse(trial.measurement, start.measurement):
            return "collapsed"
        if narrowing <= 0:
            return None
        pairs = [(trial.group, start.group), (trial.reference, start.reference)]
        if any(_stuck(now) > _stuck(then) + MORE_STUCK for now, then in pairs):
            return "more stuck"
        gap = start.gap("cost", self.everyone)[0] + self.shifts[0] - self.shifts[1]
        now, then = pairs[int(gap < 0)]
        relief = then.side.mean.value - now.side.mean.value
        is_large = narrowing > LEAST_NARROWING * abs(gap)
        return "levelled down" if is_large and relief < narrowing / 2 else None


def _half(persons: Ints, members: Ints, rng: np.random.Generator) -> Bools:
    """The rows of every other person of each group, in a random order."""
    group_of = members[np.unique(persons, return_index=True)[1]]
    places = np.argsort(np.lexsort((rng.random(len(group_of)), group_of)))
    return (places % 2 == 0)[persons]


def _mean(values: Floats, rows: Bools) -> tuple[float, Floats]:
    """Of those of the rows that have a value, or NaN; and each row's part in its error."""
    known = rows & np.isfinite(values)
    if known.sum() < LEAST_PEOPLE:
        return np.nan, np.zeros(len(values))
    mean = float(values[known].mean())
    return mean, np.where(known, values - mean, 0) / known.sum()


def _shift(cohort: Cohort, stated: Mapping[str, GroupStanding]) -> float:
    """From this cross-validation's mean cost to the audit's, which is over several."""
    theirs = stated[cohort.name].mean_cost.value if stated else None
    own = cohort.mean_cost.value
    return 0.0 if theirs is None or own is None else theirs - own


def _moved(figure: Estimate, shift: float) -> Estimate:
    ends = figure.value, figure.low, figure.high
    return Estimate(*(None if end is None else end + shift for end in ends))


def _stuck(cohort: Cohort) -> float:
    return cohort.no_recourse.estimate().value or 0.0


def _blind_to(split: Split, names: Sequence[str]) -> Split:
    """Every row gets one value in these columns, so even a model that insists on them is blind."""
    features = split.dataset.features
    hidden = [j for j, each in enumerate(features) if {each.name, *each.columns} & set(names)]
    columns = {column for j in hidden for column in features[j].columns}
    # No formula or bound holds of a constant.
    links = tuple(link for link in split.dataset.links if columns.isdisjoint(link.columns))

    def blinded(rows: Dataset) -> Dataset:
        values = rows.values.copy()
        values[:, hidden] = split.encoder.fill[hidden]
        return replace(rows, values=values, links=links)

    return replace(
        split,
        config=replace(split.config, immutable=(*split.config.immutable, *sorted(columns))),
        dataset=replace(split.dataset, links=links),
        train=blinded(split.train),
        held_out=blinded(split.held_out),
    )
