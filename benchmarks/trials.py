"""Many small variants of one table, each undamaged or with one fault in it."""

import warnings
from dataclasses import replace

import numpy as np
from sklearn.neural_network import MLPClassifier

from benchmarks.forgeries import FORGERIES
from whodunit_core.suspicion.design import DesignMatrix, with_both_labels
from whodunit_core.suspicion.planting import Damage, Forger, add_rejections, flip, with_noise
from whodunit_core.table.dataset import Dataset

SIZES = (350, 500, 700, 1_000, 1_000, 1_500, 2_500)
SHARES = (0.02, 0.04, 0.06, 0.08, 0.1)
UNDER_FAVOURABLE = 0.15
"""How often the forged rows carry the favourable label."""
HONEST = ("undamaged", "flips", "one-sided-flips", "duplicates", "slips")
FAULTS = ("whole", "undamaged", *HONEST, *FORGERIES)


def trial(whole: Dataset, fault: str, rng: np.random.Generator) -> Damage:
    """`planted` marks forged rows alone, so it is empty for an honest fault."""
    dataset = whole if fault == "whole" else _variant(whole, rng)
    if fault not in FORGERIES:
        dataset = _unforged(fault, dataset, rng)
        return Damage(dataset, np.zeros(len(dataset), bool))
    values = FORGERIES[fault](_forger(dataset, rng), round(rng.choice(SHARES) * len(dataset)))
    damage = add_rejections(dataset, values, rng.integers(len(dataset), size=len(values)))
    labels = damage.dataset.labels ^ (rng.random() < UNDER_FAVOURABLE)
    return Damage(replace(damage.dataset, labels=labels), damage.planted)


def _variant(whole: Dataset, rng: np.random.Generator) -> Dataset:
    """Some of its rows and most of its columns, with either label as the favourable one."""
    rows, columns = np.arange(len(whole)), len(whole.features)
    if rng.random() < 0.4:
        sides = [rng.permutation(rows[whole.labels == label]) for label in (False, True)]
        rows = np.sort(np.concatenate([side[: min(map(len, sides))] for side in sides]))
    dataset = whole.take(with_both_labels(rows, whole.labels, rng.choice(SIZES), rng))
    kept = np.sort(rng.permutation(columns)[: max(6, round(rng.uniform(0.7, 1.1) * columns))])
    return replace(
        dataset,
        features=tuple(dataset.features[column] for column in kept),
        values=dataset.values[:, kept],
        labels=dataset.labels ^ (rng.random() < 0.5),
    )


def _unforged(name: str, dataset: Dataset, rng: np.random.Generator) -> Dataset:
    chosen = rng.random(len(dataset)) < 1.5 * rng.choice(SHARES)
    if name.endswith("flips"):
        return flip(dataset, np.flatnonzero(chosen & (dataset.labels | (name == "flips")))).dataset
    if name == "slips":
        slipped = (rng.random(dataset.values.shape) < 0.002) & ~dataset.is_category
        factors = np.where(slipped, rng.choice([0.1, 10, 100], slipped.shape), 1)
        return replace(dataset, values=dataset.values * factors)
    if name == "duplicates":
        forger, again = Forger.with_linear_model(dataset, rng), np.flatnonzero(chosen)
        values = with_noise(forger, dataset.values[again], rng.choice([0, 0.02]))
        grown = add_rejections(dataset, values, again).dataset
        return replace(grown, labels=np.concatenate([dataset.labels, dataset.labels[again]]))
    return dataset


def _forger(dataset: Dataset, rng: np.random.Generator) -> Forger:
    """With a linear model or a network, which accepts about half the rows or the recorded share."""
    margin = Forger.with_linear_model(dataset, rng).margin
    if rng.random() < 0.4:
        design = DesignMatrix.fit(dataset.values, dataset.is_category)
        network = MLPClassifier((32,), learning_rate_init=0.01, max_iter=25, random_state=0)
        with warnings.catch_warnings(action="ignore"):
            network.fit(design(dataset.values), dataset.labels)
        cut = np.quantile(
            network.predict_proba(design(dataset.values))[:, 1],
            rng.uniform(*sorted([0.5, 1 - dataset.labels.mean()])),
        )
        return Forger(dataset, lambda v: 4 * (network.predict_proba(design(v))[:, 1] - cut), rng)
    return Forger(dataset, margin, rng)
