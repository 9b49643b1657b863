"""One fold of an audit: training rows to fit on, and held-out rows to measure on."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.config import AuditConfig
from whodunit_core.model.encoding import Encoder
from whodunit_core.model.interface import Fitted, Learner, Training
from whodunit_core.model.own import NOTHING_OWN, Generator, Own
from whodunit_core.table.dataset import Dataset

RARE_ROWS = 100
"""A sample keeps at least this many rows of each label in each group, where there are so many."""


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
        return replace(model, threshold=_threshold(log_odds, config.acceptance_rate))
    if config.threshold is not None:
        return replace(model, threshold=float(logit(config.threshold)))
    return model


def make_splits(
    dataset: Dataset,
    held_out: list[Bools],
    config: AuditConfig,
    device: str = "cpu",
    own: Own = NOTHING_OWN,
) -> list[Split]:
    """One split for each mask of held-out rows."""
    encoder = Encoder.of(dataset)
    # One sample for every seed: a new one would move each figure by its whole sampling error.
    drawn = np.random.default_rng(0).permutation(np.flatnonzero(np.any(held_out, axis=0)))
    measured = np.sort(drawn[: len(held_out) * config.budget.held_out_rows])
    splits = []
    for fold, mask in enumerate(held_out):
        rng = np.random.default_rng([config.seed, fold])
        train_rows = _sample(dataset, np.flatnonzero(~mask), config.budget.fit_rows, rng)
        held_rows = measured[mask[measured]]
        train = dataset.take(train_rows)
        splits.append(
            Split(
                config=config,
                fold=fold,
                learner=own.learner_for(config),
                encoder=encoder.filling_from(train.values),
                dataset=dataset,
                train=train,
                train_rows=train_rows,
                training_side=np.flatnonzero(~mask),
                held_out=dataset.take(held_rows),
                held_out_rows=held_rows,
                device=device,
                generator=own.generator,
            )
        )
    return splits


def _threshold(margins: Floats, acceptance_rate: float) -> float:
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
