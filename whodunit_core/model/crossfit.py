"""Cross-fitting: each fold's training and held-out rows, and its models, one for each seed."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit

from whodunit_core.model.encoding import Encoder
from whodunit_core.model.folds import assign_folds
from whodunit_core.model.interface import Fitted, Learner, Training
from whodunit_core.model.stand_in import with_score_verdicts
from whodunit_core.model.user_code import NO_USER_CODE, Generator, UserCode
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.settings import STAND_IN, AuditConfig
from whodunit_core.runtime import Runner
from whodunit_core.table.dataset import Dataset

RARE_ROWS = 100
"""A sample keeps at least this many rows of each label in each group, where there are so many."""

ROWS_A_SEED = 8_000
"""Repeats go on until they have covered this many rows, at most two for each of the effort's seeds.
Models that are fitted on more rows agree better, so a large table needs fewer."""


@dataclass(frozen=True, eq=False)
class Split:
    """`train` and `held_out` are samples, within the effort's budget, of the fold's two sides.

    `train_rows` and `held_out_rows` are their positions in the whole `dataset`.
    """

    config: AuditConfig
    fold: int
    learner: Learner
    encoder: Encoder
    dataset: Dataset
    train: Dataset
    train_rows: Ints
    training_side: Ints
    """Every row that the fold does not hold out; `train` may be only a sample of them."""
    held_out: Dataset
    held_out_rows: Ints
    device: str = "cpu"
    generator: Generator | None = None

    @property
    def train_places(self) -> Ints:
        """The positions of `train` among `training_side`."""
        return np.searchsorted(self.training_side, self.train_rows)

    def rng(self, purpose: str, *keys: int) -> np.random.Generator:
        """A stream that depends on these keys alone, and so not on where or when a task runs."""
        return np.random.default_rng([self.config.seed, self.fold, *purpose.encode(), *keys])

    def probes(self, count: int | None = None) -> Dataset:
        """Training rows on which to measure the objective while ranking; it needs no labels."""
        count = count or self.config.budget.probe_rows
        return self.train.take(np.sort(self.rng("probes").permutation(len(self.train))[:count]))

    def fit(self, seed: int = 0) -> Fitted:
        return self.refit(np.ones((1, len(self.train)), bool), seed)[0]

    def refit(
        self,
        weights: Bools | Floats,
        seed: int = 0,
        labels: Bools | None = None,
        *,
        near: Fitted | None = None,
    ) -> list[Fitted]:
        """Fit a model on each row of (copies, training rows). One seed gives one starting point."""
        training = Training(
            rows=self.train,
            encoder=self.encoder,
            weights=weights.astype(float),
            labels=np.broadcast_to(self.train.labels if labels is None else labels, weights.shape),
            rng=self.rng("start", seed),
            device=self.device,
            near=near,
        )
        models = self.learner.fit(training)
        return [with_cut_off(model, self.config, self.train.values) for model in models]


def with_cut_off(model: Fitted, config: AuditConfig, values: Floats) -> Fitted:
    """The model at the cut-off that was asked for, if any. A rate is one among `values`."""
    if config.acceptance_rate is not None:
        log_odds = model.margins(values) + model.threshold
        return replace(model, threshold=threshold_accepting(log_odds, config.acceptance_rate))
    if config.threshold is not None:
        return replace(model, threshold=float(logit(config.threshold)))
    return model


def make_splits(
    dataset: Dataset,
    held_out: list[Bools],
    config: AuditConfig,
    device: str = "cpu",
    code: UserCode = NO_USER_CODE,
) -> list[Split]:
    """One split for each mask of held-out rows."""
    encoder, code = Encoder.of(dataset), code.ready(dataset, config)
    taught = with_score_verdicts(dataset) if config.model == STAND_IN else dataset
    # One sample for every seed: a new one would move each figure by its whole sampling error.
    drawn = np.random.default_rng(0).permutation(np.flatnonzero(np.any(held_out, axis=0)))
    measured = np.sort(drawn[: len(held_out) * config.budget.held_out_rows])
    splits = []
    for fold, mask in enumerate(held_out):
        rng = np.random.default_rng([config.seed, fold])
        train_rows = _sample(taught, np.flatnonzero(~mask), config.budget.fit_rows, rng)
        held_rows = measured[mask[measured]]
        train = taught.take(train_rows)
        splits.append(
            Split(
                config=config,
                fold=fold,
                learner=code.learner_for(config),
                encoder=encoder.filling_from(train.values),
                dataset=taught,
                train=train,
                train_rows=train_rows,
                training_side=np.flatnonzero(~mask),
                held_out=dataset.take(held_rows),
                held_out_rows=held_rows,
                device=device,
                generator=code.generator,
            )
        )
    return splits


def threshold_accepting(margins: Floats, acceptance_rate: float) -> float:
    """Midway between two margins. Equal rows share a verdict, so the rate is as near as can be."""
    distinct, counts = np.unique(margins.round(4), return_counts=True)
    if len(distinct) < 2:
        return 0.0
    accepted = 1 - counts.cumsum()[:-1] / len(margins)
    last_rejected = np.abs(accepted - acceptance_rate).argmin()
    return float(distinct[last_rejected : last_rejected + 2].mean())


def _sample(dataset: Dataset, rows: Ints, count: int, rng: np.random.Generator) -> Ints:
    shuffled = rng.permutation(rows)
    strata = 2 * dataset.sides[shuffled] + dataset.labels[shuffled]
    rare = [shuffled[strata == stratum][:RARE_ROWS] for stratum in np.unique(strata)]
    return np.unique(np.concatenate([shuffled[:count], *rare]))


@dataclass(frozen=True, eq=False)
class CrossFit:
    """Each fold ranks its own training rows, and is checked on its own held-out rows."""

    dataset: Dataset
    config: AuditConfig
    folds: Ints
    splits: list[Split]
    models: list[list[Fitted]]
    """By fold, then seed."""
    given: Fitted | None = None
    """The user's model, if it arrived fitted. The folds' models are then its clones."""

    def reported(self, fold: int) -> Fitted:
        """The model whose verdicts and plans are shown for the rows that the fold holds out."""
        if self.given is None:
            return self.models[fold][0]
        return replace(self.given, examples=self.splits[fold].train.labels)

    def reported_margins(self, fold: int, rows: Dataset) -> Floats:
        """A vendor's score keeps its own verdicts, whatever its stand-in makes of the rows."""
        if self.config.model == STAND_IN and rows.score_margins is not None:
            return rows.score_margins
        return self.reported(fold).margins(rows.values)

    @property
    def repeats(self) -> int:
        """How often to repeat the cross-validation, for a figure that no one seed should decide."""
        return repeat_count(len(self.dataset), self.config.budget.seeds)

    def splits_of_repeat(self, number: int) -> list[Split]:
        """The splits of one repeat. Repeat 0 has the audit's own."""
        if not number:
            return self.splits
        seed = int(np.random.default_rng([self.config.seed, number]).integers(2**32))
        first = self.splits[0]
        config = replace(self.config, seed=seed)
        code = UserCode(first.learner, generator=first.generator)
        _, splits = _folds_and_splits(self.dataset, config, first.device, code)
        return splits

    def training_side(self, fold: int) -> Ints:
        return self.splits[fold].training_side


def cross_fit(
    dataset: Dataset, config: AuditConfig, runner: Runner, code: UserCode = NO_USER_CODE
) -> CrossFit:
    code = code.ready(dataset, config)
    folds, splits = _folds_and_splits(dataset, config, runner.device, code)
    models = runner.map(_fit_seeds, config.budget.seeds, splits, part=0.5)
    given = code.given and with_cut_off(code.given, config, dataset.values)
    return CrossFit(dataset, config, folds, splits, models, given)


def repeat_count(rows: int, seeds: int) -> int:
    return int(np.clip(ROWS_A_SEED * seeds // rows, 1, 2 * seeds))


def _folds_and_splits(
    dataset: Dataset, config: AuditConfig, device: str, code: UserCode
) -> tuple[Ints, list[Split]]:
    folds = assign_folds(dataset, config.folds, config.seed)
    masks = [folds == fold for fold in range(config.folds)]
    return folds, make_splits(dataset, masks, config, device, code)


def _fit_seeds(seeds: int, split: Split) -> list[Fitted]:
    return [split.fit(seed) for seed in range(seeds)]
