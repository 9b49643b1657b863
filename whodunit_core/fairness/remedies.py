"""Ways to narrow a gap without deleting rows, each refitted on the audit's own folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from whodunit_core.arrays import Floats
from whodunit_core.disparities import Remedy
from whodunit_core.fairness.cohort import Cohort
from whodunit_core.fairness.rounds import Rounds, run_rounds
from whodunit_core.fairness.standings import cohort_of, count_comparisons
from whodunit_core.figures import Estimate
from whodunit_core.model.crossfit import CrossFit
from whodunit_core.model.interface import Fitted
from whodunit_core.model.split import Split
from whodunit_core.runtime import Runner
from whodunit_core.table.dataset import Dataset
from whodunit_core.verification.judgement import LEAST_NARROWING, MORE_STUCK, collapse
from whodunit_core.verification.means import Variance
from whodunit_core.verification.measurement import Measurement, Outcome


@dataclass(frozen=True)
class Change:
    """One change to how a model is fitted. Called with a split, it fits that split's model."""

    kind: Literal["none", "leave out", "reweight", "cut-off"] = "none"
    columns: tuple[str, ...] = ()
    acceptance_rate: float | None = None

    def __call__(self, split: Split) -> tuple[Split, Fitted]:
        if self.acceptance_rate is not None:
            config = replace(split.config, acceptance_rate=self.acceptance_rate, threshold=None)
            split = replace(split, config=config)
        if self.columns:
            split = _blind_to(split, self.columns)
        weights = reweighing(split.train) if self.kind == "reweight" else np.ones(len(split.train))
        return split, split.refit(weights[None])[0]


def reweighing(rows: Dataset) -> Floats:
    """Weights under which every group has the same acceptance rate (Kamiran and Calders 2012)."""
    assert rows.protected
    members, labels = rows.protected.members, rows.labels.astype(int)
    cells = 2 * members + labels
    expected = np.bincount(members)[members] * np.bincount(labels)[labels] / len(rows)
    return expected / np.bincount(cells)[cells]


def refit_remedies(
    fit: CrossFit,
    runner: Runner,
    changes: Sequence[Change],
    group: int,
    unchanged: Rounds | None = None,
) -> tuple[Remedy, ...]:
    """The first is "none". `unchanged` spares its rounds, where the audit has just run them."""
    tried = [] if unchanged is None else [unchanged]
    changes = [Change(), *changes]
    for change in changes[len(tried) :]:
        part = 1 / (len(changes) - len(tried))
        tried.append(Rounds.of(fit, run_rounds(fit, runner, change, part=part)))
    trials = [_Trial(fit, rounds, group) for rounds in tried]
    return tuple(
        trial.as_remedy(change, trials[0]) for change, trial in zip(changes, trials, strict=True)
    )


class _Trial:
    def __init__(self, fit: CrossFit, rounds: Rounds, group: int) -> None:
        assert fit.dataset.protected
        self.rounds, self.comparisons = rounds, count_comparisons(fit.dataset)
        self.of_clones = fit.given is not None
        self.group = cohort_of(rounds, group)
        self.reference = cohort_of(rounds, fit.dataset.protected.reference)
        self.gap = self.group.mean_gap(self.reference, self.comparisons).estimate
        shown, evaluated = rounds.shown, rounds.rows.row_numbers
        by_fold = [np.searchsorted(evaluated, each.held_out.row_numbers) for each in fit.splits]
        outcomes = [[Outcome(shown.margins[rows], shown.cost[rows])] for rows in by_fold]
        self.measurement = Measurement.of(fit.splits, outcomes)

    def as_remedy(self, change: Change, start: "_Trial") -> Remedy:
        figures, narrowing = self.measurement.figures(), self._narrowing(start)
        return Remedy(
            kind=change.kind,
            columns=change.columns,
            acceptance_rate=change.acceptance_rate,
            group=self.group.name,
            cost_gap=self.gap,
            narrowing=narrowing,
            mean_cost=self.group.mean_cost,
            reference_cost=self.reference.mean_cost,
            modelled_ratio=self.group.acceptance.over(self.reference.acceptance, self.comparisons),
            accuracy=figures.accuracy,
            auc=figures.auc,
            rejected=figures.rejected,
            no_recourse=figures.no_recourse,
            doubt=self._doubt(start, narrowing.value or 0, moves_cut_off=change.kind == "cut-off"),
            of_clones=self.of_clones,
        )

    def _narrowing(self, start: "_Trial") -> Estimate:
        """Paired by person and by model, so it is far more exact than either gap."""
        if self.gap.value is None or start.gap.value is None:
            return Estimate()
        errors, by_model = np.zeros(len(self.rounds.rows)), np.zeros(1)
        for trial, sign in ((start, np.sign(start.gap.value)), (self, -np.sign(self.gap.value))):
            for cohort, weight in ((trial.group, sign), (trial.reference, -sign)):
                errors[cohort.rows] += weight * _errors(cohort)
                by_model = by_model + weight * cohort.cost_by_model
        by_person = np.bincount(np.unique(self.rounds.rows.persons, return_inverse=True)[1], errors)
        people = min(cohort.side.mean.people for cohort in (self.group, self.reference))
        variance = Variance(float(by_person @ by_person), people - 1)
        variance += self.rounds.fitting(by_model)
        return variance.around(abs(start.gap.value) - abs(self.gap.value))

    def _doubt(
        self, start: "_Trial", narrowing: float, *, moves_cut_off: bool
    ) -> Literal["collapsed", "more stuck", "levelled down"] | None:
        # A cut-off is meant to change how many are rejected.
        if not moves_cut_off and collapse(self.measurement, start.measurement):
            return "collapsed"
        if narrowing <= 0:
            return None
        pairs = [(self.group, start.group), (self.reference, start.reference)]
        if any(_stuck(now) > _stuck(then) + MORE_STUCK for now, then in pairs):
            return "more stuck"
        now, then = pairs[(start.gap.value or 0) < 0]
        relief = then.side.mean.value - now.side.mean.value
        is_large = narrowing > LEAST_NARROWING * abs(start.gap.value or 0)
        return "levelled down" if is_large and relief < narrowing / 2 else None


def _errors(cohort: Cohort) -> Floats:
    """Each row's first-order part in the error of the cohort's mean cost."""
    costs = cohort.side.costs
    return np.nansum(costs - cohort.side.mean.value, axis=0) / np.isfinite(costs).sum()


def _stuck(cohort: Cohort) -> float:
    return cohort.figures().no_recourse.value or 0.0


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
