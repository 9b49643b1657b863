"""How often a check names a planted fault, and how often it fails a sound batch.

Usage: python -m benchmarks.batches [TABLE ...] [--rows N] [--repeats N] [--alone] [--verbose]

A fault is named if a finding lists a damaged column, holds 70% of the damaged rows, and lies 80%
within the slice. With --alone there is no reference, as in an audit, whose search for rules
(not run here) finds the inverted outcomes of a branch or a month. Forged rows are left out.
"""

import argparse
from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from benchmarks.batch_faults import DRIFTS, FAULTS, SLICES, TwoYears, plant
from benchmarks.cases import Case, load
from whodunit_core.drift.comparison import BatchComparison
from whodunit_core.drift.one_table import odd_slices
from whodunit_core.presentation.changes import sentence
from whodunit_core.reading.files import from_frame
from whodunit_core.records.batches import Change
from whodunit_core.table.preparation import prepare


def findings(split: TwoYears, new: pd.DataFrame, alone: bool) -> list[Change]:
    table, config = from_frame(new.astype(str)), split.case.config
    if alone:
        return odd_slices(table, prepare(table, config).dataset, config)
    changes = BatchComparison(table, from_frame(split.old.astype(str)), config).changes()
    return [change for change in changes if change.serious]


def faulty(case: Case, options: argparse.Namespace, rng: np.random.Generator) -> Iterator[dict]:
    for fault, where in product(options.faults, options.slices):
        split = TwoYears.of(case, options.rows, 2 * options.rows, rng)
        inside = np.asarray(SLICES[where](split.new, rng))
        new, columns = plant(split, fault, inside, rng)
        damaged = (new[list(columns)].to_numpy() != split.new[list(columns)].to_numpy()).any(axis=1)
        found = findings(split, new, options.alone)
        right = [change for change in found if columns & set(change.columns)]
        named = any(
            damaged[rows].sum() >= 0.7 * damaged.sum() and inside[rows].mean() >= 0.8
            for rows in (np.array(change.members) - 1 for change in right if change.members)
        )
        stray = len(found) > len(right)
        if options.verbose and (stray or not named):
            print(
                f"{case.name}: {fault} in {' '.join(columns)}, {where}",
                *map(sentence, found),
                sep="\n    ",
            )
        scores = {"named": named, "noticed": bool(right), "blames another column": stray}
        yield {"table": case.name, "fault": fault, "slice": where} | scores


def sound(case: Case, options: argparse.Namespace, rng: np.random.Generator) -> Iterator[dict]:
    for drift, _ in product(DRIFTS, range(options.repeats)):
        split = TwoYears.of(case, options.rows, 2 * options.rows, rng)
        found = findings(split, DRIFTS[drift](split, rng), options.alone)
        if options.verbose and found:
            print(f"{case.name}: {drift}", *map(sentence, found), sep="\n    ")
        yield {"table": case.name, "drift": drift, "alarm": bool(found)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["diabetes", "german-credit"])
    parser.add_argument("--rows", type=int, default=1_000, help="the reference has twice as many")
    parser.add_argument("--repeats", type=int, default=4, help="of each sort of sound batch")
    parser.add_argument("--faults", nargs="*", default=list(FAULTS), choices=FAULTS)
    parser.add_argument("--slices", nargs="*", default=list(SLICES), choices=SLICES)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--alone", action="store_true")
    parser.add_argument("--verbose", action="store_true", help="print each miss and false alarm")
    options = parser.parse_args()
    cases, rng = [load(table) for table in options.tables], np.random.default_rng(options.seed)
    faults = pd.DataFrame(each for case in cases for each in faulty(case, options, rng))
    for by in ("fault", "slice", "table") if len(faults) else ():
        print(faults.groupby(by, sort=False).mean(numeric_only=True).round(2), end="\n\n")
    if len(faults):
        print(f"Of {len(faults)} faults:", faults.sum(numeric_only=True).to_dict())
    alarms = pd.DataFrame(each for case in cases for each in sound(case, options, rng))
    if len(alarms):
        print(alarms.groupby("drift", sort=False)["alarm"].agg(["sum", "count"]))


if __name__ == "__main__":
    main()
