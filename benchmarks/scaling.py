"""The command's time and peak memory on tables of 20 columns, as the rows grow tenfold."""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.speed import time_command
from benchmarks.tables import CONFIG, loans


def write_table(rows: int, path: Path) -> None:
    loans(rows).to_csv(path, index=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10**power for power in range(3, 7)])
    parser.add_argument("--verify", action="store_true")
    parser.add_argument("--model", default="network")
    given, last = parser.parse_args(), None
    for rows in given.rows:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "loans.csv")
            # A child's peak memory starts from its parent's, so this process stays small.
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                pool.submit(write_table, rows, path).result()
            options = [f"--model={given.model}", *["--no-verify"] * (not given.verify)]
            seconds, megabytes = time_command(path, CONFIG, *options)
        growth = f" ({seconds / last[0]:.1f} ×, {megabytes / last[1]:.1f} ×)" if last else ""
        print(f"{rows:>9,} rows: {seconds:6.1f} s, {megabytes:5,.0f} MB{growth}", flush=True)
        last = seconds, megabytes


if __name__ == "__main__":
    main()
