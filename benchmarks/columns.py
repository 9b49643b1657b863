"""How often planted codes and links are found, how often any is invented, and what it costs.

With paths, it lists what is inferred in those tables instead.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

from whodunit_core import AuditConfig, Compute, audit, read_table
from whodunit_core.reading.files import from_frame
from whodunit_core.records.column_facts import Inferred
from whodunit_core.table.columns import describe_columns
from whodunit_core.table.inference import infer

QUESTION = AuditConfig(label="outcome", favourable=("True",), verify=False)
FORMULAS = {
    "sum": lambda a, b, c: a + b + c,
    "difference": lambda a, b, c: a - b,
    "multiple": lambda a, b, c: (a / 12).round(),
    "product": lambda a, b, c: (a * b / 100).round(2),
    "ratio": lambda a, b, c: (a / b).round(3),
    "bound": lambda a, b, c: (a * np.minimum(1, b.rank(pct=True) + 0.3)).round(),
}
CODES = (-9, -1, 99_999_999)


def unlinked(rows: int, columns: int, rng: np.random.Generator) -> pd.DataFrame:
    """Amounts, scores, counts and mostly-zero amounts, which three hidden factors correlate."""
    factors = rng.normal(size=(rows, 3))
    shapes = (
        lambda z: np.exp(rng.uniform(8, 11) + rng.uniform(0.3, 0.8) * z).round(-1),
        lambda z: (rng.uniform(100, 700) + 25 * z).round(),
        lambda z: rng.poisson(np.exp(rng.uniform(-1, 2) + 0.5 * z)),
        lambda z: (np.exp(8 + z) * (rng.random(rows) < 0.3)).round(),
    )
    frame = {}
    for place in range(columns):
        hidden = factors @ rng.normal(size=3) + rng.normal(0, rng.uniform(0.3, 1.5), rows)
        frame[f"x{place}"] = shapes[place % len(shapes)](hidden / hidden.std())
    return pd.DataFrame(frame).assign(outcome=factors[:, 0] + rng.logistic(size=rows) > 0)


def wide(rows: int, columns: int) -> pd.DataFrame:
    """`unlinked` with a sixth of categories, three links and a leak. At least 30 columns."""
    rng = np.random.default_rng(0)
    frame = unlinked(rows, columns - columns // 6 - 6, rng)
    approved, kinds = frame.pop("outcome"), ["own", "rent", "shared", "other"]
    added = {
        f"kind{place}": rng.choice(kinds, rows, p=rng.dirichlet([4] * 4))
        for place in range(columns // 6)
    } | {
        "total": frame["x0"] + frame["x4"],
        "ratio": (frame["x8"] / frame["x12"]).round(3),
        "part": (frame["x16"] * np.minimum(1, rng.uniform(0.4, 1.6, rows))).round(),
        "recovered": (~approved & (rng.random(rows) < 0.6)) * rng.lognormal(6, 1, rows).round(),
        "sex": rng.choice(["f", "m"], rows),
        "outcome": np.where(approved, "approved", "denied"),
    }
    return pd.concat([frame, pd.DataFrame(added)], axis=1)


def inferred(frame: pd.DataFrame) -> Inferred:
    return infer(from_frame(frame), QUESTION)


def trial(seed: int, spoiled: float) -> dict[str, bool]:
    rng = np.random.default_rng(seed)
    frame = unlinked(1_000, 20, rng)
    plain = inferred(frame)
    outcome = {"invented a code": bool(plain.codes), "invented a link": bool(plain.links)}
    for kind, formula in FORMULAS.items():
        cells = formula(frame["x0"], frame["x4"], frame["x8"])
        cells = cells.mask(rng.random(len(frame)) < spoiled, rng.permutation(cells))
        links = inferred(frame.assign(planted=cells)).links
        outcome[kind] = any({"planted", "x0"} <= set(link.columns) for link in links)
    for code in CODES:
        name = f"x{rng.integers(20)}"
        coded = frame.assign(**{name: frame[name].mask(rng.random(len(frame)) < 0.03, code)})
        outcome[f"code {code}"] = any(code in each.values for each in inferred(coded).codes)
    return outcome


def share_of_an_audit() -> None:
    table = from_frame(unlinked(5_000, 200, np.random.default_rng(0)))
    describe_columns(table)
    began = time.process_time()
    infer(table, QUESTION)
    searched = time.process_time()
    audit(table, QUESTION, compute=Compute(workers=1))
    share = (searched - began) / (time.process_time() - began)
    print(f"200 columns: {searched - began:.1f} s of CPU, {share:.1%} of an audit without refits")


def describe(path: Path) -> None:
    table = read_table(path.read_bytes(), path.name)
    found = infer(table, AuditConfig(label="", favourable=("",)))
    print(path.name)
    for each in (*found.codes, *found.links, *found.personal):
        print(f"  {each}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", type=Path)
    parser.add_argument("--trials", type=int, default=20)
    arguments = parser.parse_args()
    for path in arguments.tables:
        describe(path)
    if not arguments.tables:
        shares = {
            f"{spoiled:.0%} spoiled": pd.DataFrame(
                [trial(seed + first, spoiled) for seed in range(arguments.trials)]
            ).mean()
            for first, spoiled in ((0, 0.0), (arguments.trials, 0.05))
        }
        print(pd.DataFrame(shares).to_string())
        share_of_an_audit()


if __name__ == "__main__":
    main()
