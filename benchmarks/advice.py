"""Advice beside the audit: its time, its cost, and how often it outlives fresh refits.

The fresh refits have other seeds, and each lacks a random tenth of the rows.

Usage: python -m benchmarks.advice TABLE ... [--rows N] [--model NAME ...]
"""

import argparse
import time

import numpy as np
import pandas as pd

from benchmarks.cases import Case, load
from whodunit_core import advise, audit
from whodunit_core.auditing.pipeline import warm_up
from whodunit_core.model.crossfit import make_splits
from whodunit_core.recourse.lasting import margins_under

SEEDS = range(1_000, 1_020)


def measure(case: Case, model: str) -> dict[str, float]:
    began = time.process_time()
    result = audit(case.frame, case.asking(model=model).config)
    audited = time.process_time()
    table = advise(result).table
    seconds, dataset = time.process_time() - audited, result.dataset
    (split,) = make_splits(dataset, [np.zeros(len(dataset), bool)], result.config)
    kept = np.random.default_rng(1).random((len(SEEDS), 1, len(split.train))) >= 0.1
    refits = [split.refit(rows, seed)[0] for seed, rows in zip(SEEDS, kept, strict=True)]
    advised, cheapest = (
        each.query("whodunit_found").set_index("whodunit_row")
        for each in (table, result.counterfactuals)
    )
    both = advised.index.intersection(cheapest.index)

    def lasting(plans: pd.DataFrame) -> float:
        values = np.column_stack(
            [
                plans[each.name].map(each.levels.index)
                if each.levels
                else pd.to_numeric(plans[each.name])
                for each in dataset.features
            ]
        )
        return float((margins_under(refits, values.astype(float)) > 0).mean())

    return {
        "people": len(table),
        "time ratio": seconds / (audited - began),
        "advised": len(both) / len(cheapest),
        "cost ratio": advised["whodunit_cost"][both].sum() / cheapest["whodunit_cost"][both].sum(),
        "cheapest last": lasting(cheapest),
        "advised last": lasting(advised),
        "stated": advised["whodunit_survival"].mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+")
    parser.add_argument("--rows", type=int, default=3_000)
    parser.add_argument("--model", nargs="+", default=["network", "boosted"])
    given = parser.parse_args()
    warm_up()
    figures = {
        (table, model): measure(load(table, given.rows), model)
        for table in given.tables
        for model in given.model
    }
    print(pd.DataFrame(figures).T.round(2).to_string())


if __name__ == "__main__":
    main()
