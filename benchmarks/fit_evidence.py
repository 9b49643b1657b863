"""Fit the weights of the evidence of forgery, and write them into the package.

Faults are planted in variants of the tables in `corpus.py`, and the two networks learn to tell the
forged rows from all others. It takes about ten minutes of one core.

Usage: python -m benchmarks.fit_evidence [--cache DIR]
"""

import argparse
import zlib
from dataclasses import dataclass

import numpy as np
import torch
from joblib import Memory
from tqdm import tqdm

from benchmarks import corpus
from benchmarks.forgeries import FORGERIES
from benchmarks.trials import FAULTS, HONEST, trial
from whodunit_core.model.folds import assign_folds
from whodunit_core.records.arrays import Floats
from whodunit_core.runtime import Runner, running
from whodunit_core.suspicion.causes.forged import FEWEST_A_LABEL
from whodunit_core.suspicion.distinct import DistinctRows
from whodunit_core.suspicion.forgery.classifier import (
    MEASURES,
    Measures,
    Perceptron,
    Weights,
    measure_evidence,
)
from whodunit_core.suspicion.planting import Damage
from whodunit_core.suspicion.predictions import predict_held_out
from whodunit_core.table.copies import number_contents

FOLDS = 3
UNITS, STEPS, BATCH, DECAY = 32, 3_000, 1_024, 3e-4
HONEST_WEIGHT = 6.0
"""A table without forgeries counts for this many, since most tables have none."""
ORDINARY_ROWS = 300
"""Of each table's rows that are plainly genuine, about so many stand for them all."""


@dataclass(frozen=True, eq=False)
class Example:
    table: str
    fault: str
    measured: Measures
    forged: Floats
    """For each set of equal rows, the share that was planted."""


def example(table: str, fault: str, damage: Damage) -> Example | None:
    dataset, runner = damage.dataset, Runner()
    predictions = predict_held_out(dataset, assign_folds(dataset, FOLDS, 0), 0, runner, part=1)
    rows = DistinctRows.of(dataset, number_contents(dataset.values), predictions, 0, runner)
    if np.bincount(rows.dataset.labels, minlength=2).min() < FEWEST_A_LABEL:
        return None
    _, measured = measure_evidence(rows)
    forged = np.bincount(rows.place, damage.planted) / np.bincount(rows.place)
    return Example(table, fault, measured, forged)


def examples_from(table: str, _measures: tuple[str, ...]) -> list[Example]:
    """Every fault for a chosen table, and a few for any other. `_measures` keys the cache."""
    whole, rng = corpus.load(table), np.random.default_rng(zlib.crc32(table.encode()))
    if whole is None or len(whole.features) < 3:
        return []
    few = ["undamaged", str(rng.choice(HONEST)), *map(str, rng.choice(list(FORGERIES), 2))]
    faults = FAULTS if table in corpus.TABLES else few
    made = (example(table, fault, trial(whole, fault, rng)) for fault in faults)
    return [each for each in made if each]


def fit_weights(examples: list[Example]) -> Weights:
    rng, everything = np.random.default_rng(0), slice(None)

    def sample(each: Example, inputs: Floats, suspect: Floats) -> tuple[Floats, Floats, Floats]:
        chance = np.where(suspect, 1.0, min(1.0, ORDINARY_ROWS / len(inputs)))
        kept = rng.random(len(inputs)) < chance
        weight = (1.0 if each.forged.any() else HONEST_WEIGHT) / len(inputs) / chance
        return inputs[kept], each.forged[kept], weight[kept]

    def for_second(each: Example) -> tuple[Floats, Floats, Floats]:
        measured = each.measured
        inputs = measured.second_inputs(first, measured.context(first), everything)
        return sample(
            each, inputs, (each.forged > 0) | (first(measured.first_inputs(everything)) > -3)
        )

    first = _fit([sample(e, e.measured.first_inputs(everything), e.forged > 0) for e in examples])
    return Weights(MEASURES, first, _fit([for_second(each) for each in examples]))


def _fit(samples: list[tuple[Floats, Floats, Floats]]) -> Perceptron:
    inputs, forged, weight = (
        torch.from_numpy(np.concatenate(part, dtype=np.float32))
        for part in zip(*samples, strict=True)
    )
    weight /= weight.mean()
    torch.manual_seed(0)
    hidden, output = torch.nn.Linear(inputs.shape[1], UNITS), torch.nn.Linear(UNITS, 1)
    torch.nn.init.constant_(output.bias, -3.0)
    network = torch.nn.Sequential(hidden, torch.nn.ReLU(), output)
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=STEPS)
    for _ in range(STEPS):
        rows = torch.randint(len(inputs), (BATCH,))
        loss = torch.nn.functional.binary_cross_entropy_with_logits(
            network(inputs[rows])[:, 0], forged[rows], weight[rows]
        )
        optimiser.zero_grad()
        (loss + DECAY * (hidden.weight.square().sum() + output.weight.square().sum())).backward()
        optimiser.step()
        schedule.step()
    return Perceptron(*(part.detach().numpy().squeeze() for part in network.parameters()))


def all_examples(cache: str | None) -> list[Example]:
    remembered = Memory(cache, verbose=0).cache(examples_from)
    tables = tqdm([*corpus.TABLES, *corpus.other_tables()], mininterval=5)
    return [each for table in tables for each in remembered(table, MEASURES)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", help="a folder that keeps the measured tables between runs")
    with running():
        examples = all_examples(parser.parse_args().cache)
        fit_weights(examples).save()
    print(f"Fitted on {len(examples):,} variants of {len({e.table for e in examples})} tables.")


if __name__ == "__main__":
    main()
