"""Time a whole audit, and the command with `--no-verify` against cleanlab's label scores alone."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.cases import Case, load
from benchmarks.release import THIS_TREE, importing_from
from whodunit_core import AuditConfig, audit, estimate_seconds
from whodunit_core.auditing.pipeline import warm_up


def time_command(
    path: Path, config: AuditConfig, *options: str, tree: Path = THIS_TREE
) -> tuple[float, float, float]:
    """Seconds, CPU seconds and peak megabytes of `whodunit audit`, from start to end."""
    roles = [f"--label={config.label}", f"--protected={config.protected}"]
    roles += [f"--favourable={value}" for value in config.favourable]
    with tempfile.TemporaryDirectory() as out:
        command = [Path(sys.executable).with_name("whodunit"), "audit", path, "--out", out]
        start = time.perf_counter()
        process = subprocess.Popen(
            [*command, *roles, *options], stdout=subprocess.DEVNULL, env=importing_from(tree)
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"The audit of {path} failed.")
        return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1_000


def whole_audit(case: Case) -> None:
    for effort in ("quick", "standard", "thorough"):
        config, updates, start = case.asking(effort=effort).config, [], time.perf_counter()
        audit(case.frame, config, on_update=lambda _, at=updates: at.append(time.perf_counter()))
        estimate = estimate_seconds(*case.frame.shape, config)
        print(
            f"{effort}: ranked in {updates[0] - start:.1f} s, verified in "
            f"{updates[-1] - start:.1f} s (estimate: {estimate:.0f} s)"
        )


def against_cleanlab(case: Case, path: Path) -> None:
    from benchmarks.damage import cleanlab_doubt, dataset_of  # Only this check needs cleanlab.

    dataset, start = dataset_of(case), time.perf_counter()
    cleanlab_doubt(dataset)
    theirs = time.perf_counter() - start
    ours, *_ = time_command(path, case.config, "--no-verify")
    print(f"whodunit {ours:.1f} s, cleanlab {theirs:.1f} s, ratio {ours / theirs:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", default="german-credit")
    parser.add_argument("--cleanlab", action="store_true", help="the table must then be a path")
    given = parser.parse_args()
    warm_up()
    if given.cleanlab:
        against_cleanlab(load(given.table), Path(given.table))
    else:
        whole_audit(load(given.table))


if __name__ == "__main__":
    main()
