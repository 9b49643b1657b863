"""The time to the ranking, and to a verified audit, as ratios to release 2's.

Where links are found, the audit is also timed without them. Exits 1 if a target is missed.

Usage: python -m benchmarks.against_release TABLE[:ROWS] ... [--model NAME] [--effort NAME]
       [--folds N]
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.cases import load
from benchmarks.release import RELEASE_2, THIS_TREE, checkout, run_in
from whodunit_core import check_data

MOST_OF_RELEASE = 0.8
MOST_WITH_LINKS = 1.2

TIMER = """
import json, sys, time
from pathlib import Path
from whodunit_core import AuditConfig, audit, read_table

try:
    from whodunit_core.auditing.pipeline import warm_up
except ImportError:
    from whodunit_core.pipeline import warm_up

warm_up()
table, marks = read_table(Path(sys.argv[1]).read_bytes(), "table.csv"), []
mark = lambda _=None: marks.append((time.perf_counter(), time.process_time()))
mark()
audit(table, AuditConfig(**json.loads(sys.argv[2])), on_update=mark)
mark()
print(json.dumps([[now - then for now, then in zip(marks[at], marks[0])] for at in (1, -1)]))
"""


def timed(tree: Path, table: Path, settings: dict[str, Any]) -> np.ndarray:
    """To the ranking and to the end: the seconds on the clock, and of CPU."""
    run = run_in(tree, "-c", TIMER, str(table), json.dumps(settings))
    if run.returncode:
        raise SystemExit(run.stderr)
    return np.array(json.loads(run.stdout))


def ratio(what: str, now: np.ndarray, was: np.ndarray) -> float:
    clock, cpu = now / was
    print(
        f"  {what}: {now[0]:.1f} s against {was[0]:.1f} s, ratio {clock:.2f}; "
        f"of CPU, {now[1]:.1f} s against {was[1]:.1f} s, ratio {cpu:.2f}",
        flush=True,
    )
    return float(clock)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+")
    parser.add_argument("--model", default="network")
    parser.add_argument("--effort", default="standard")
    parser.add_argument("--folds", type=int, default=5)
    given, missed = parser.parse_args(), False
    with checkout(RELEASE_2) as release, TemporaryDirectory() as folder:
        for table in given.tables:
            source, _, rows = table.partition(":")
            case, path = load(source, int(rows or 0)), Path(folder, "table.csv")
            case.frame.to_csv(path, index=False)
            print(f"{case.name}, {len(case.frame):,} rows", flush=True)
            settings = {
                name: getattr(case.config, name) for name in ("label", "favourable", "protected")
            } | {"model": given.model, "effort": given.effort, "folds": given.folds}
            was, now = (timed(tree, path, settings) for tree in (release, THIS_TREE))
            ratio("ranked", now[0], was[0])
            missed |= ratio("verified", now[1], was[1]) > MOST_OF_RELEASE
            if links := [each.rule for each in check_data(case.frame, case.config).links]:
                unlinked = timed(THIS_TREE, path, settings | {"drop_links": links})
                missed |= ratio(f"with {', '.join(links)}", now[1], unlinked[1]) > MOST_WITH_LINKS
    raise SystemExit(missed)


if __name__ == "__main__":
    main()
