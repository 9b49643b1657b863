"""What suspicion flags in undamaged tables, as percentages of their rows, and its CPU time.

Usage: python -m benchmarks.restraint [TABLE ...] [--rows N ...]
"""

import argparse
import time

import pandas as pd

from benchmarks.cases import load
from whodunit_core.model.folds import assign_folds
from whodunit_core.reading.files import from_frame
from whodunit_core.runtime import Runner, running
from whodunit_core.suspicion.rows.scoring import KINDS, score_suspicion
from whodunit_core.table.preparation import prepare


def measure(table: str, rows: int, runner: Runner) -> dict[str, object]:
    case = load(table, rows)
    dataset, config = prepare(from_frame(case.frame), case.config).dataset, case.config
    start = time.process_time()
    found = score_suspicion(dataset, assign_folds(dataset, config.folds, 0), config, runner)
    shares = {kind: 100 * (found.flag & (found.kind == kind)).mean() for kind in KINDS}
    seconds = time.process_time() - start
    return {"table": case.name, "rows": len(dataset), **shares, "seconds": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["diabetes", "german-credit"])
    parser.add_argument("--rows", nargs="*", type=int, default=[1_000, 10_000])
    arguments = parser.parse_args()
    with running() as runner:
        results = [measure(t, rows, runner) for t in arguments.tables for rows in arguments.rows]
    print(pd.DataFrame(results).drop_duplicates(["table", "rows"]).round(2).to_string(index=False))


if __name__ == "__main__":
    main()
