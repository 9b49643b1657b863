"""How often the search of sources names a planted cause, and how often it blames the innocent.

Usage: python -m benchmarks.culprits [--innocent N] [--guilty N] [--seed N]
       python -m benchmarks.culprits --time ROWS

In every table, who applies where and when depends on the applicant, so raw rates accuse the
innocent. A cause is named if one culprit lies 80% within it and holds 60% of the changed rows.
A culprit is innocent if most of its rows are outside the cause.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.special import expit

from whodunit_core import AuditConfig, audit
from whodunit_core.auditing import data_faults
from whodunit_core.reading.files import from_frame
from whodunit_core.records.arrays import Bools, Floats
from whodunit_core.runtime import running
from whodunit_core.slices.source_search import find_culprits
from whodunit_core.table.preparation import prepare
from whodunit_dashboard.samples import SAMPLES

Rng = np.random.Generator
Book = tuple[pd.DataFrame, Floats]
"""Applicants with `sex`, `amount` and `approved`; and each one's merit."""
SOURCES = ("branch", "officer", "channel", "batch", "decided")
FIRST_DAY, DAYS = np.datetime64("2022-01-01"), 900


def _made_up(rows: int, rng: Rng, log_odds: Callable[..., Floats]) -> Book:
    columns = rng.normal(size=(6, rows))
    frame = pd.DataFrame(np.exp(columns.T / 2).round(3), columns=["amount", *"bcdef"])
    frame["sex"], frame["job"] = rng.choice(["f", "m"], rows), rng.choice(list("uvwxyz"), rows)
    merit = log_odds(*columns[:4]) - 0.5 * (frame["sex"] == "f").to_numpy()
    return frame.assign(approved=rng.random(rows) < expit(merit)), merit


def smooth(rows: int, rng: Rng) -> Book:
    return _made_up(rows, rng, lambda a, b, c, d: 0.8 + 0.3 * a + 1.5 * b - c + 0.5 * d)


def knock_outs(rows: int, rng: Rng) -> Book:
    """Hard limits and an interaction, which no linear model fits."""
    return _made_up(rows, rng, lambda a, b, c, d: np.where((b < -1) | (c * d > 0.5), -5, 3 + b))


def rare_denials(rows: int, rng: Rng) -> Book:
    return _made_up(rows, rng, lambda a, b, c, d: 4.2 + 1.5 * b - c)


def repeated(rows: int, rng: Rng) -> Book:
    """`with_sources` then repeats each row, as one person's or as exact copies."""
    return smooth(rows, rng)


def german_credit(_rows: int, _rng: Rng) -> Book:
    frame = pd.read_csv(next(each.path for each in SAMPLES if each.key == "german-credit"))
    approved = frame.pop("credit_risk") == "good"
    rates = (approved.groupby(frame[name]).transform("mean") for name in frame.select_dtypes("str"))
    amount = frame.pop(frame.select_dtypes("number").nunique().idxmax())
    sex = np.where(frame["sex"].str.endswith("not single"), "f", "m")  # As UCI reads it.
    frame = frame.assign(amount=amount, sex=sex, approved=approved)
    return frame, sum(rates).to_numpy()


BOOKS = (smooth, knock_outs, rare_denials, repeated, german_credit)


def with_sources(frame: pd.DataFrame, merit: Floats, rng: Rng, officers: int = 30) -> pd.DataFrame:
    """Branches differ in merit and sex, officers sit in branches, and applicants worsen in time."""
    rows, rank = len(frame), pd.Series(merit).rank(pct=True).to_numpy() - 0.5
    pull = np.outer(rank, rng.permutation(np.linspace(-3, 3, 6))) + rng.gumbel(size=(rows, 6))
    branch = (pull + np.outer(frame["sex"] == "f", rng.normal(0, 0.5, 6))).argmax(axis=1)
    day = pd.Series(rng.normal(-rank, 0.6)).rank(pct=True).to_numpy() * (DAYS - 1)
    return frame.assign(
        branch=np.array(list("NSEWCH"))[branch],
        officer=[f"o{each}" for each in branch + 6 * rng.integers(officers // 6, size=rows)],
        channel=np.where(rng.random(rows) < 0.3 + 0.4 * rank, "web", "desk"),
        batch=[f"b{each}" for each in rng.integers(10, size=rows)],
        decided=(FIRST_DAY + day.astype(int)).astype(str),
    )


def causes(frame: pd.DataFrame, merit: Floats, rng: Rng) -> dict[str, tuple[Bools, Bools, str]]:
    """For each: the source's rows, those whose outcome it turns over, and its true conduct."""
    day = (frame["decided"].to_numpy("datetime64[D]") - FIRST_DAY).astype(int)
    start, dice, yes = rng.integers(50, 500), rng.random(len(frame)), frame["approved"].to_numpy()
    branch, batch = frame["branch"].to_numpy() == "E", frame["batch"].to_numpy() == "b3"
    large = (frame["amount"] > frame["amount"].quantile(0.6)).to_numpy()
    since = day >= start
    planted = {
        "higher bar": (branch, yes & (merit < np.quantile(merit[yes], 0.45)), "stricter"),
        "soft batch": (batch, ~yes & (dice < 0.75), "lenient"),
        "one officer": (frame["officer"].to_numpy() == "o7", yes & (dice < 0.7), "stricter"),
        "branch for a while": (
            branch & since & (day < start + 300),
            yes & (dice < 0.7),
            "stricter",
        ),
        "from a day on": (day >= start + 300, yes & (dice < 0.35), "stricter"),
        "bad weeks": (since & (day < start + 30), yes, "stricter"),
        "branch's channel": (branch & (frame["channel"] == "web").to_numpy(), yes, "stricter"),
        "cap on amounts": (branch, yes & large, "own rule"),
        "against women": (
            batch,
            yes & (frame["sex"] == "f").to_numpy() & (dice < 0.8),
            "one group",
        ),
        "inverted batch": (batch, dice < 1, "inverted"),
    }
    nothing = np.zeros(len(frame), bool)
    return {"none": (nothing, nothing, "")} | {
        name: (source, source & turned, conduct)
        for name, (source, turned, conduct) in planted.items()
    }


def trial(number: int, cause: str | int, seed: int) -> dict[str, object]:
    rng, book = np.random.default_rng([seed, number]), BOOKS[number % len(BOOKS)]
    frame, merit = book(int(rng.choice([600, 2_000, 5_000])), rng)
    frame = with_sources(frame, merit, rng)
    planted = causes(frame, merit, rng)
    cause = cause if isinstance(cause, str) else list(planted)[1 + cause % (len(planted) - 1)]
    source, changed, conduct = planted[cause]
    frame, copies = frame.assign(approved=frame["approved"] ^ changed), np.arange(len(frame))
    person = "person" if book is repeated and rng.random() < 0.5 else None
    if book is repeated:
        copies = copies.repeat(rng.geometric(0.5, len(frame)))
        frame = frame.iloc[copies].reset_index(drop=True)
    if person:
        frame = frame.assign(person=copies, f=rng.random(len(frame)).round(3))
    ignore = SOURCES if rng.random() < 0.5 else ()
    config = AuditConfig(
        label="approved", favourable=("True",), protected="sex", person=person, ignore=ignore
    )
    found, search = find_culprits(prepare(from_frame(frame), config).dataset, seed)
    blamed = [(np.unique(copies[np.array(each.members) - 1]), each.conduct) for each in found]
    named = [
        said
        for rows, said in blamed
        if source[rows].mean() >= 0.8 and changed[rows].sum() >= 0.6 * changed.sum()
    ]
    return {
        "table": book.__name__,
        "cause": cause,
        "large": changed[copies].sum() >= (search.missable_rows or np.inf),
        "named": bool(named),
        "conduct right": float(named[0] == conduct) if named else np.nan,
        "innocent blamed": any(source[rows].mean() < 0.5 for rows, _ in blamed),
    }


def report(trials: pd.DataFrame, by: str) -> None:
    figures = trials.groupby(by)[["named", "conduct right", "innocent blamed"]]
    print(figures.mean().round(3).assign(trials=figures.size()), end="\n\n", flush=True)


def share_of_audit(rows: int) -> None:
    rng, spent = np.random.default_rng(0), []
    frame, merit = smooth(rows, rng)
    frame = with_sources(frame, merit, rng, officers=3_000)
    frame["approved"] ^= causes(frame, merit, rng)["branch for a while"][1]

    def timed(*arguments: object, **options: object) -> object:
        start = time.process_time()
        found = find_culprits(*arguments, **options)  # type: ignore[arg-type]
        spent.append(time.process_time() - start)
        return found

    config = AuditConfig(label="approved", favourable=("True",), protected="sex", ignore=SOURCES)
    for verify in (True, False):
        with patch.object(data_faults, "find_culprits", timed):
            start = time.process_time()
            first = audit(frame, replace(config, verify=verify)).summary.culprits[0]
            rest = time.process_time() - start - spent[-1]
        print(f"{verify=}: {spent[-1]:.1f} CPU s added to {rest:.0f}, or {spent[-1] / rest:.1%}.")
        print(first.evidence, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--innocent", type=int, default=200)
    parser.add_argument("--guilty", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--time", type=int, metavar="ROWS")
    given = parser.parse_args()
    if given.time:
        share_of_audit(given.time)
        return
    with running():
        innocent = [trial(n, "none", given.seed) for n in range(given.innocent)]
        guilty = [trial(10**6 + n, n // len(BOOKS), given.seed) for n in range(given.guilty)]
    trials = pd.DataFrame([*innocent, *guilty])
    report(trials, "cause")
    report(trials, "table")
    print("By whether the cause changed as many rows as the search said it could miss:")
    report(trials[trials["cause"] != "none"], "large")


if __name__ == "__main__":
    main()
