"""Artelt and Hammer's two case studies: a table of cuts, and the charts in `docs/images`."""

import argparse
from itertools import product
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

from benchmarks.cases import load
from whodunit_core import audit

FAVOURABLE = {"diabetes": "fast", "german-credit": "bad"}
"""As in the authors' code, which takes the harmful outcome as the one to reach."""
AS_IN_THE_PAPER = {
    "german-credit": {
        "protected": "sex",
        "groups": ("single man or woman not single",),  # UCI's "female".
        "cut": None,
        "ignore": (),
    }
}
METHODS = {"nun": "Nearest unlike neighbour", "wachter": "Wachter", "proto": "Prototypes"}
OBJECTIVES = {"mean-recourse": "Mean cost of recourse", "worst-gap": "Size of the worst-case gap"}
LINES = {
    "influence": ("influence", "#0072B2", "-"),
    "same-labels": ("its labels, at random", "#0072B2", ":"),
    "gradient-shapley": ("gradient-shapley", "#D55E00", "-"),
    "same-labels:gradient-shapley": ("its labels, at random", "#D55E00", ":"),
    "data-shap": ("Data-SHAP", "#009E73", "-"),
    "random": ("random", "#777777", "--"),
}


def curves(table: str, method: str, objective: str) -> pd.DataFrame:
    case = load(table).asking(
        scoring="exact",
        favourable=(FAVOURABLE[table],),
        method=method,
        objective=objective,
        continuous=True,
        **AS_IN_THE_PAPER.get(table, {}),
    )
    points = pd.DataFrame(
        {
            "strategy": point.strategy,
            "share": point.share,
            "value": point.refit.figures.objective.value,
            "change": point.refit.change.value,
            "low": point.refit.change.low,
            "high": point.refit.change.high,
            "f1": point.refit.figures.f1.value,
            "collapsed": point.refit.collapsed,
        }
        for point in audit(case.frame, case.config).summary.removal
    )
    return points.assign(table=table, method=method, objective=objective)


def draw(points: pd.DataFrame, objective: str, path: Path) -> None:
    """Bands are the intervals of the paired change. A collapsed model is left off the cost."""
    figure, grid = plt.subplots(2, 4, figsize=(12, 5.6), sharex=True, layout="constrained")
    for row, table in zip(grid, FAVOURABLE, strict=True):
        for (method, strategy), line in points[points["table"] == table].groupby(
            ["method", "strategy"], sort=False
        ):
            label, colour, dashes = LINES[strategy]
            axes, sound = row[list(METHODS).index(method)], line[~line["collapsed"]]
            start, shares = abs(line["value"].iloc[0]), 100 * sound["share"]
            axes.plot(shares, start + sound["change"], dashes, color=colour, label=label)
            if strategy == "influence":
                band = (start + sound["low"]).clip(lower=0), start + sound["high"]
                axes.fill_between(shares, *band, color=colour, alpha=0.12, linewidth=0)
            if method == "wachter":
                row[-1].plot(100 * line["share"], line["f1"], dashes, color=colour)
        row[0].set_ylabel(f"{table}\n{OBJECTIVES[objective]}")
    for top, bottom, title in zip(*grid, [*METHODS.values(), "F1 (Wachter)"], strict=True):
        top.set_title(title)
        bottom.set_xlabel("Rows removed, %")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=6)
    figure.savefig(path, dpi=90)


def cuts(points: pd.DataFrame) -> pd.DataFrame:
    """For each strategy from 10% removed: the objective's relative change, and F1."""
    keys = ["objective", "table", "method"]
    start = points.groupby(keys)[["value", "f1"]].transform("first")
    change = (points["change"] / start["value"].abs()).map("{:+.0%}".format)
    cell = change.mask(points["collapsed"], "collapsed") + points["f1"].map(" F1 {:.2f}".format)
    opening = start["value"].map("{:.2f}".format) + start["f1"].map(" F1 {:.2f}".format)
    shown = points.assign(cell=cell, start=opening)[points["share"].isin([0.1, 0.2, 0.3])]
    return shown.pivot(index=[*keys, "start", "share"], columns="strategy", values="cell")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--charts", type=Path, default=Path("docs/images"))
    folder = parser.parse_args().charts
    runs = product(FAVOURABLE, METHODS, OBJECTIVES)
    points = pd.concat([curves(*run) for run in runs], ignore_index=True)
    print(cuts(points)[list(LINES)].to_string())
    folder.mkdir(parents=True, exist_ok=True)
    for objective, its_points in points.groupby("objective"):
        draw(its_points, objective, folder / f"paper-{objective}.png")


if __name__ == "__main__":
    main()
