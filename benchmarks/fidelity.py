"""Spearman between the objective that `influence` predicts and the one that refits give."""

import argparse
from itertools import product

import pandas as pd

from benchmarks.cases import Case, load
from whodunit_core.attribution.estimators.influence import influence
from whodunit_core.records.choices import METHODS, OBJECTIVES
from whodunit_core.runtime import Runner, running
from whodunit_core.verification.removal import measure_trust, random_refits


def fidelity(case: Case, runner: Runner) -> float | None:
    fit = case.fitted(runner)
    (trust,) = measure_trust(fit, random_refits(fit, runner), {"influence": influence(fit, runner)})
    return trust.spearman.value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", help="samples' keys, or paths of public tables")
    parser.add_argument("--rows", type=int, default=2_000)
    parser.add_argument("--methods", nargs="+", default=list(METHODS))
    parser.add_argument(
        "--objectives",
        nargs="+",
        default=[name for name, each in OBJECTIVES.items() if each.is_cost],
    )
    parser.add_argument("--continuous", action="store_true")
    given = parser.parse_args()
    figures = {}
    with running() as runner:
        for table, method, objective in product(given.tables, given.methods, given.objectives):
            case = load(table, given.rows)
            case = case.asking(method=method, objective=objective, continuous=given.continuous)
            figures[method, objective, case.name] = fidelity(case, runner)
    print(pd.Series(figures, dtype=float).unstack().round(2).to_string())


if __name__ == "__main__":
    main()
