"""The command's time and peak memory on tables of 20 columns, beside release 1's."""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.release import THIS_TREE, checkout
from benchmarks.speed import time_command
from benchmarks.tables import CONFIG, loans


def write_loans(rows: int, path: Path) -> None:
    loans(rows).to_csv(path, index=False)


def write_table(rows: int, path: Path) -> None:
    """A child's peak memory starts from its parent's, so this process stays small."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(write_loans, rows, path).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000, 100_000, 1_000_000])
    parser.add_argument("--verify", action="store_true")
    parser.add_argument("--models", nargs="+", default=["network", "boosted"])
    given = parser.parse_args()
    options = [] if given.verify else ["--no-verify"]
    with tempfile.TemporaryDirectory() as folder, checkout() as release:
        path = Path(folder, "loans.csv")
        write_table(500, path)
        for tree in (release, THIS_TREE):  # The first run compiles the kernels.
            time_command(path, CONFIG, *options, tree=tree)
        for rows in given.rows:
            write_table(rows, path)
            then = time_command(path, CONFIG, *options, tree=release)
            print(f"{rows:,} rows, release 1: {then[0]:.1f} s, {then[1]:,.0f} MB")
            for model in given.models:
                seconds, megabytes = time_command(path, CONFIG, *options, f"--model={model}")
                print(
                    f"  {model}: {seconds:.1f} s ({seconds / then[0]:.2f} ×), "
                    f"{megabytes:,.0f} MB ({megabytes / then[1]:.2f} ×)",
                    flush=True,
                )


if __name__ == "__main__":
    main()
