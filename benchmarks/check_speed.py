"""The CPU time of a check beside that of a verified audit, on the same new rows.

Usage: python -m benchmarks.check_speed [--rows N]

The reference is as long as the batch, and one slice of the batch is in another unit.
"""

import argparse
import time
from dataclasses import replace

from benchmarks.tables import loans
from whodunit_core import AuditConfig, Compute, audit, check
from whodunit_core.reading.files import from_frame

CONFIG = AuditConfig(label="outcome", favourable="approved", protected="sex")
ONE = Compute(workers=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    rows = parser.parse_args().rows
    frame = loans(2 * rows)
    old, new = frame[:rows], frame[rows:].copy()
    new.loc[new["kind 0"] == "rent", "amount 0"] *= 100
    audit(new[:300], replace(CONFIG, verify=False), compute=ONE)  # Loads the kernels.

    stages: dict[str, float] = {}
    start = 0.0

    def report(text: str, _share: float) -> None:
        stages.setdefault(text, time.process_time() - start)

    seconds = {}
    for name, tables in (("check", (new, old)), ("audit", (new,))):
        read, stages, start = list(map(from_frame, tables)), {}, time.process_time()
        result = {"check": check, "audit": audit}[name](*read, CONFIG, compute=ONE, progress=report)
        seconds[name] = time.process_time() - start
        print(name, {text: round(began) for text, began in stages.items()}, flush=True)
        if name == "check":
            print(*(found.message for found in (*result.findings, *result.notes)), sep="\n")
    print(f"check {seconds['check']:.0f} s, audit {seconds['audit']:.0f} s")


if __name__ == "__main__":
    main()
