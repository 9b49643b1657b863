"""How often the intervals of a check's `change` hold the truth, on small made-up loan books.

Usage: python -m benchmarks.change_coverage [--trials N] [--rows N] [--model NAME]

The truth of each figure is its mean over the other trials, each with tables of its own.
"""

import argparse
from collections import defaultdict
from dataclasses import astuple

import numpy as np
import pandas as pd

from whodunit_core import AuditConfig
from whodunit_core.model.user_code import NO_USER_CODE
from whodunit_core.reading.files import from_frame
from whodunit_core.runtime import running
from whodunit_core.table.preparation import prepare
from whodunit_core.verification.retraining import Lender, compare_models

CASES = {"neither": (0.0, 0.0), "weaker": (0.5, 0.0), "harsher": (0.0, 1.0), "both": (0.5, 1.0)}


def book(rows: int, rng: np.random.Generator, weaker: float, harsher: float) -> pd.DataFrame:
    """A harsher branch asks for more income, and minds debt more."""
    income, debt = rng.normal((-weaker, 0), size=(rows, 2)).T
    east = rng.random(rows) < 0.3
    margin = 0.6 + 2 * income - debt - harsher * east * (2 + 2 * debt) + rng.logistic(size=rows)
    cells = {"income": 60 + 15 * income, "debt": 20 + 4 * debt, "approved": margin > 0}
    return pd.DataFrame(cells).round(2).assign(east=east, sex=rng.choice(["f", "m"], rows))


def trial(config: AuditConfig, old: pd.DataFrame, new: pd.DataFrame) -> dict[str, tuple]:
    both = pd.concat([old, new], ignore_index=True)
    lender = Lender(prepare(from_frame(both), config).dataset, config, NO_USER_CODE)
    is_new = both.index >= len(old)
    with running() as runner:
        east = is_new & both["east"].to_numpy()
        change, _ = compare_models(lender, lender, is_new, np.ones(len(both), bool), runner, [east])
    found = {"plans kept": change.plans_kept}
    for name in ("cost", "rejected", "gap"):
        figure = getattr(change, name)
        parts = ("before", "after", "applicants", "model", "left")
        found |= {f"{name} {part}": getattr(figure, part) for part in parts}
        found[f"{name} culprit"] = figure.culprits[0]
    found["importance"] = next(each.shift for each in change.importance if each.column == "debt")
    return {name: astuple(each) for name, each in found.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=50)
    parser.add_argument("--rows", type=int, default=400)
    parser.add_argument("--model", default="logistic")
    asked = parser.parse_args()
    roles = {"label": "approved", "favourable": ("True",), "protected": "sex", "groups": ("f", "m")}
    config = AuditConfig(**roles, ignore=("east",), model=asked.model)  # type: ignore[arg-type]
    rng, coverage, width = np.random.default_rng(0), defaultdict(dict), defaultdict(list)
    for case, how in CASES.items():
        books = (
            (book(asked.rows, rng, 0, 0), book(asked.rows, rng, *how)) for _ in range(asked.trials)
        )
        trials = pd.DataFrame(trial(config, *each) for each in books)
        for name, found in trials.items():
            value, low, high = np.array(found.tolist(), float).T
            truth = (value.sum() - value) / (len(value) - 1)
            coverage[case][name] = np.mean((low <= truth) & (truth <= high))
            width[name].append(np.mean(high - low) / (2 * 1.96 * value.std(ddof=1)))
    table = pd.DataFrame(coverage)
    table = table.assign(all=table.mean(axis=1), width=pd.DataFrame(width).mean())
    print(table.round(2), "width: over that of an exact interval", sep="\n")


if __name__ == "__main__":
    main()
