"""The command's time and peak memory on tables of 20 columns, as ratios to the last release's.

With `--columns`: an audit's CPU time on tables of 2,000 rows, as ratios to the narrowest's.
"""

import argparse
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

from benchmarks.columns import wide
from benchmarks.release import RELEASE_2, THIS_TREE, checkout
from benchmarks.speed import time_command
from benchmarks.tables import CONFIG, loans
from whodunit_core import AuditConfig, audit

WIDE_ROWS = 2_000


def write_loans(rows: int, path: Path) -> None:
    loans(rows).to_csv(path, index=False)


def write_table(rows: int, path: Path) -> None:
    """A child's peak memory starts from its parent's, so this process stays small."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(write_loans, rows, path).result()


def by_rows(sizes: list[int], models: list[str], options: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder, checkout(RELEASE_2) as release:
        path = Path(folder, "loans.csv")
        for place, rows in enumerate([500, *sizes]):  # The first run compiles the kernels.
            write_table(rows, path)
            for model in models:
                then, now = (
                    time_command(path, CONFIG, *options, f"--model={model}", tree=tree)
                    for tree in (release, THIS_TREE)
                )
                ratios = ", ".join(
                    f"{new:,.0f} {unit} against {old:,.0f} ({new / old:.2f} ×)"
                    for new, old, unit in zip(now, then, ("s", "s of CPU", "MB"), strict=True)
                )
                if place:
                    print(f"{rows:,} rows, {model}: {ratios}", flush=True)


def by_columns(widths: list[int], config: AuditConfig) -> None:
    """In this process, since imports would flatter the ratio."""
    audit(wide(200, 30), config)  # Compiles the kernels.
    seconds = []
    for columns in widths:
        frame, start = wide(WIDE_ROWS, columns), time.process_time()
        summary = audit(frame, config).summary
        seconds.append(time.process_time() - start)
        print(
            f"{columns:,} columns ({columns / widths[0]:.0f} ×), {config.model}: "
            f"{seconds[-1]:.1f} s of CPU ({seconds[-1] / seconds[0]:.1f} ×); found "
            f"{len(summary.links)} links of 3 and {len(summary.leaks)} leaks of 1",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000, 100_000, 1_000_000])
    parser.add_argument("--columns", type=int, nargs="+", help="such as 60 600, instead of --rows")
    parser.add_argument("--verify", action="store_true")
    parser.add_argument("--models", nargs="+", default=["network", "boosted"])
    parser.add_argument("--effort", default="standard")
    parser.add_argument("--folds", type=int, default=5)
    given = parser.parse_args()
    settings = {"effort": given.effort, "folds": given.folds}
    if given.columns:
        for model in given.models:
            by_columns(given.columns, replace(CONFIG, model=model, verify=given.verify, **settings))
    else:
        options = [f"--{name}={value}" for name, value in settings.items()]
        by_rows(given.rows, given.models, options + ["--no-verify"] * (not given.verify))


if __name__ == "__main__":
    main()
