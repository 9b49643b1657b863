"""A model file as the audited model, and as a learner that rebuilds it from other rows.

Trees of either library are rebuilt by LightGBM, from the file's bounded settings. A scorecard keeps
its bins and gets new points. A file holds no class weights, so one trial fit finds the cut-off at
which a refit accepts as many as the file does, and every refit keeps that cut-off.
"""

import time
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from whodunit_core.model.black_box import TimedLearner, examples_among
from whodunit_core.model.boosters import FLAGS, Booster, read_lightgbm
from whodunit_core.model.ensemble import LEAF, Ensemble
from whodunit_core.model.file_inputs import Inputs, match_inputs
from whodunit_core.model.interface import Fitted, Learner, Training
from whodunit_core.model.learners import REPEATABLE
from whodunit_core.model.model_file import ModelFile
from whodunit_core.model.scorecard import Scorecard
from whodunit_core.model.trees import Trees
from whodunit_core.records import diagnostics
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.diagnostics import Diagnostic
from whodunit_core.records.errors import InputError
from whodunit_core.records.settings import AuditConfig
from whodunit_core.records.wording import quoted
from whodunit_core.runtime import checkpoint
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.score import runs_backwards


@dataclass(frozen=True, eq=False, kw_only=True)
class Rebuilder(TimedLearner):
    inputs: Inputs
    threshold: float = 0.0

    @abstractmethod
    def rebuild(self, rows: Floats, labels: Bools, seed: int) -> Ensemble:
        """From rows as the trees read them, to the log-odds of a favourable label."""

    def fit_rows(self, training: Training, rows: Ints, labels: Bools, seed: int) -> Trees:
        ensemble = self.rebuild(self.inputs(training.rows.values[rows]), labels[rows], seed)
        return Trees(
            ensemble,
            self.inputs,
            is_grown=isinstance(self, TreeRebuilder),
            examples=examples_among(rows, labels),
            threshold=self.threshold,
        )

    def accepting(self, values: Floats, accepted: Bools, labels: Bools) -> "Rebuilder":
        """Timed by a fit of these rows, and with the cut-off at which it accepts as many."""
        rows, began = self.inputs(values), time.perf_counter()
        ensemble = self.rebuild(rows, labels, 0)
        fitted = time.perf_counter()
        ordered, rejected = np.sort(ensemble.log_odds(rows)), np.count_nonzero(~accepted)
        agrees = np.count_nonzero(ordered <= 0) == rejected
        return replace(
            self,
            threshold=0.0 if agrees else float(ordered[max(rejected - 1, 0) : rejected + 1].mean()),
            seconds_a_fitted_row=(fitted - began) / len(rows),
            seconds_a_margin=5e-8 * len(ensemble),
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class TreeRebuilder(Rebuilder):
    trees: int
    settings: Mapping[str, Any]
    categorical: tuple[int, ...]
    class_1_rejects: bool = False
    """In the file."""

    def rebuild(self, rows: Floats, labels: Bools, seed: int) -> Ensemble:
        return read_lightgbm(self.boosted(rows, labels, seed).model_to_string()).ensemble

    def boosted(self, rows: Floats, targets: Bools | Floats, seed: int) -> Any:
        import lightgbm

        settings = {"objective": "binary", **self.settings, "seed": seed, **REPEATABLE}
        data = lightgbm.Dataset(rows, targets, categorical_feature=list(self.categorical))
        try:
            return lightgbm.train(settings, data, self.trees, callbacks=[lambda _: checkpoint()])
        except lightgbm.basic.LightGBMError as error:
            raise InputError(f"LightGBM cannot refit the model: {str(error).strip()}") from error


@dataclass(frozen=True, eq=False, kw_only=True)
class ScorecardRebuilder(Rebuilder):
    card: Scorecard
    cut_off: float
    log_odds_a_point: float

    def rebuild(self, rows: Floats, labels: Bools, seed: int) -> Ensemble:
        """Logistic regression on the bins. Its ridge leaves an empty bin at the column's middle."""
        from scipy.sparse import csr_array
        from sklearn.linear_model import LogisticRegression

        ensemble, bin_of = self.card.ensemble, self.card.bin_of
        bins = bin_of[ensemble.leaves(rows).T]
        cells = np.nonzero(bins >= 0)[0].astype(np.int32), bins[bins >= 0].astype(np.int32)
        design = csr_array((np.ones(len(cells[0])), cells), (len(rows), len(self.card.bins)))
        fit = LogisticRegression(solver="newton-cholesky").fit(design, labels)
        points = np.append(fit.coef_[0], 0.0)[bin_of]
        return replace(ensemble, value=points, base=float(fit.intercept_[0]))


def audit_file(
    file: ModelFile, dataset: Dataset, config: AuditConfig
) -> tuple[Learner, Fitted, tuple[Diagnostic, ...]]:
    """Its learner, the very model, and what was assumed in matching it to the table."""
    model, labels = file.content, dataset.labels
    inputs, found = match_inputs(model, dataset.schema)
    rows = inputs(dataset.values)
    scores = model.ensemble.log_odds(rows)
    # A file does not say which outcome its class 1 is, but points are nearly always merits.
    backwards = runs_backwards(scores, labels, doubt=isinstance(model, Scorecard))
    sign = -1 if backwards else 1
    learner: Rebuilder
    if isinstance(model, Scorecard):
        found += _cells_in_no_bin(model, rows)
        cut_off = float(np.median(scores)) if config.cut_off is None else config.cut_off
        scale = sign * _log_odds_a_point(scores, labels)
        shift = abs(scale) * _least_step(model, cut_off) / 2
        learner = ScorecardRebuilder(
            inputs=inputs, card=model, cut_off=cut_off, log_odds_a_point=scale
        )
    else:
        cut_off, scale, shift = 0.0, float(sign), 0.0
        learner = _tree_rebuilder(model, inputs, sign)
    if backwards:
        said = diagnostics.low_score_accepts if file.is_scorecard else diagnostics.class_1_rejects
        found.append(said(file.name))
    ensemble = model.ensemble
    base = scale * (ensemble.base - cut_off) + shift
    ensemble = replace(ensemble, value=scale * ensemble.value, base=base)
    given = Trees(ensemble, inputs, is_grown=isinstance(model, Booster), examples=labels)
    trial = trial_rows(dataset, config)
    values = dataset.values[trial]
    return learner.accepting(values, given.margins(values) > 0, labels[trial]), given, tuple(found)


def trial_rows(dataset: Dataset, config: AuditConfig) -> Ints:
    """As many as a fold's fit takes, in the table's order and with both outcomes."""
    drawn = np.random.default_rng(0).permutation(len(dataset))[: config.budget.fit_rows]
    return np.union1d(drawn, np.unique(dataset.labels, return_index=True)[1])


def _tree_rebuilder(model: Booster, inputs: Inputs, sign: int) -> TreeRebuilder:
    """A refit's class 1 is the favourable outcome, whichever the file's is."""
    settings: dict[str, Any] = dict(model.settings)
    weight = settings.pop("scale_pos_weight", 1.0)
    if not settings.get("is_unbalance"):
        settings["scale_pos_weight"] = weight**sign
    for name in FLAGS:
        if name in settings:
            settings[name] = bool(settings[name])
    if model.monotone:
        settings["monotone_constraints"] = [
            0 if place in model.categorical else sign * way
            for place, way in enumerate(model.monotone)
        ]
    return TreeRebuilder(
        inputs=inputs,
        trees=len(model.ensemble),
        settings=settings,
        categorical=model.categorical,
        class_1_rejects=sign < 0,
    )


def _log_odds_a_point(points: Floats, labels: Bools) -> float:
    """By linear discriminant analysis. It scales the margins, and moves no verdict."""
    spread = points.std() or 1.0
    apart = abs(points[labels].mean() - points[~labels].mean()) / spread
    within = max(1 - labels.var() * apart**2, 0.1)
    return float(max(apart / within, 0.1) / spread)


def _least_step(card: Scorecard, cut_off: float) -> float:
    """No total lies closer than this below the cut-off, so one that equals it can be well past."""
    points = np.array([cut_off, *(each.points for each in card.bins)])
    return 10.0 ** -next((d for d in range(8) if (points.round(d) == points).all()), 8)


def _cells_in_no_bin(card: Scorecard, rows: Floats) -> Iterator[Diagnostic]:
    is_outside = (card.bin_of < 0) & (card.ensemble.feature == LEAF)
    for name, outside in zip(card.names, is_outside[card.ensemble.leaves(rows)], strict=True):
        if outside.all():
            raise InputError(f"No value of {quoted(name)} falls in any of the scorecard's bins.")
        if outside.any():
            yield diagnostics.in_no_bin(name, int(outside.sum()))
