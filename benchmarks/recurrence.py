"""How many of a ranking's top 20 rows recur under another seed.

Usage: python -m benchmarks.recurrence TABLE ... [--objective NAME] [--rows N]
"""

import argparse
from itertools import combinations

from benchmarks.cases import load
from whodunit_core.attribution.estimators.influence import influence
from whodunit_core.runtime import running

SEEDS, TOP = 4, 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+")
    parser.add_argument("--objective", default="mean-gap")
    parser.add_argument("--rows", type=int, default=2_000)
    given = parser.parse_args()
    with running() as runner:
        for table in given.tables:
            case, tops = load(table, given.rows), []
            for seed in range(SEEDS):
                fit = case.asking(objective=given.objective, seed=seed).fitted(runner)
                tops.append(set(influence(fit, runner).pooled()["rank"].nsmallest(TOP).index))
            shared = [len(one & other) for one, other in combinations(tops, 2)]
            print(f"{case.name}: {min(shared)} to {max(shared)} of {TOP}", flush=True)


if __name__ == "__main__":
    main()
