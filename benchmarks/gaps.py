"""How often a coin toss is reported as a gap, and how far removal closes a real gap."""

import argparse

import numpy as np
import pandas as pd

from benchmarks.cases import Case, load
from whodunit_core import audit
from whodunit_core.presentation.formatting import brief
from whodunit_core.runtime import Runner, running
from whodunit_core.stages.starting_point import starting_point

COINS = (0.5, 0.2)


def toss(case: Case, seed: int) -> dict[str, object]:
    heads = COINS[seed % len(COINS)]
    coin = np.random.default_rng(seed).choice(
        ["heads", "tails"], len(case.frame), p=[heads, 1 - heads]
    )
    tossed = Case(case.name, case.frame.assign(coin=coin), case.config)
    fit = tossed.asking(protected="coin", effort="quick", seed=seed).fitted(Runner())
    start = starting_point(fit, Runner())
    return {"heads": heads} | {gap.kind: gap.significant for gap in (start.gap, start.other_gap)}


def false_gaps(case: Case, audits: int) -> None:
    with running() as runner:
        reported = pd.DataFrame(runner.map(toss, case, range(audits)))
    print(reported.groupby("heads").mean().to_string())
    print(reported.drop(columns="heads").mean().to_string())


def closing(case: Case) -> None:
    summary = audit(case.frame, case.asking(objective="mean-gap").config).summary
    for point in summary.removal:
        if point.share == 0.05 or point is summary.removal[0]:
            figures = point.refit.figures
            costs = ", ".join(f"{g.name} {brief(g.mean_cost)}" for g in figures.groups)
            print(
                f"{point.strategy} {point.share:.0%}: gap {brief(figures.objective)}; "
                f"{costs}; AUC {figures.auc.value:.3f}; rejected {figures.rejected.value:.0%}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=["coin-toss", "closing"])
    parser.add_argument("table", help="a sample's key, or the path of a public table")
    parser.add_argument("--audits", type=int, default=400)
    given = parser.parse_args()
    if given.check == "closing":
        closing(load(given.table))
    else:
        false_gaps(load(given.table), given.audits)


if __name__ == "__main__":
    main()
