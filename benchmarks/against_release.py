"""The time to the ranking, and to a verified audit, as ratios to release 1's.

Usage: python -m benchmarks.against_release TABLE[:ROWS] ...
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.cases import load
from benchmarks.release import THIS_TREE, checkout, run_in

TIMER = """
import json, sys, time
from pathlib import Path
from whodunit_core import AuditConfig, audit, read_table
from whodunit_core.pipeline import warm_up

warm_up()
table, marks = read_table(Path(sys.argv[1]).read_bytes(), "table.csv"), []
mark = lambda _=None: marks.append((time.perf_counter(), time.process_time()))
mark()
audit(table, AuditConfig(**json.loads(sys.argv[2])), on_update=mark)
print(json.dumps([[now - then for now, then in zip(marks[at], marks[0])] for at in (1, -1)]))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+")
    tables = parser.parse_args().tables
    with checkout() as release, TemporaryDirectory() as folder:
        for table in tables:
            source, _, rows = table.partition(":")
            case, path = load(source, int(rows or 0)), Path(folder, "table.csv")
            case.frame.to_csv(path, index=False)
            roles = {
                name: getattr(case.config, name) for name in ("label", "favourable", "protected")
            }
            runs = [
                run_in(tree, "-c", TIMER, str(path), json.dumps(roles))
                for tree in (release, THIS_TREE)
            ]
            if failed := [run.stderr for run in runs if run.returncode]:
                raise SystemExit(failed[0])
            steps = zip(
                ("ranked", "verified"), *(json.loads(run.stdout) for run in runs), strict=True
            )
            for step, (was, was_cpu), (now, cpu) in steps:
                print(
                    f"{case.name}, {len(case.frame):,} rows: {step} in {now:.1f} s against "
                    f"{was:.1f} s, ratio {now / was:.2f}; in CPU time {cpu / was_cpu:.2f}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
