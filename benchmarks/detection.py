"""How well suspicion finds planted rows, beside cleanlab, and whether its scores are calibrated.

A file with a column `planted` was damaged by someone else, and is scored as it stands. Its other
columns are features and `outcome`, whose favourable value is `accepted`.

Usage: python -m benchmarks.detection [TABLE ...] [--attacked FILE ...] [--rows N] [--seed N]
    [--chart FILE] [--cache DIR]
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory
from matplotlib.figure import Figure
from sklearn.metrics import average_precision_score

from benchmarks.cases import Case, load
from benchmarks.damage import cleanlab_checks, dataset_of
from benchmarks.forgeries import HELD_BACK
from whodunit_core import AuditConfig
from whodunit_core.model.folds import assign_folds
from whodunit_core.records.arrays import Floats
from whodunit_core.recourse.survey import survey_recourse
from whodunit_core.runtime import Runner, running
from whodunit_core.suspicion.planting import FAULTS, Damage, NotPlantableError, forging
from whodunit_core.suspicion.scoring import score_suspicion

PLANTERS = {name: fault.plant for name, fault in FAULTS.items()} | {
    f"{name} (held back)": forging(recipe) for name, recipe in HELD_BACK.items()
}
BINS = np.array([0, 0.02, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 1])

Trial = tuple[str, Case, Damage, Floats]
"""The fault, the table, its damaged copy, and cleanlab's scores."""


def planted_in(table: str, rows: int, seed: int) -> list[Trial]:
    case, trials = load(table, rows).asking(seed=seed), []
    dataset = dataset_of(case)
    survey = survey_recourse(dataset, replace(case.config, effort="quick"))
    for number, (fault, plant) in enumerate(PLANTERS.items()):
        try:
            damage = plant(dataset, survey, np.random.default_rng([seed, number]))
        except NotPlantableError:
            continue
        asked = case.asking(group_evidence=fault == "group-flips")
        trials.append((fault, asked, damage, cleanlab_checks(damage.dataset)))
    return trials


def attacked(path: Path) -> list[Trial]:
    frame = pd.read_csv(path)
    planted = frame.pop("planted").to_numpy(bool)
    case = Case(path.stem, frame, AuditConfig(label="outcome", favourable=("accepted",)))
    dataset = dataset_of(case)
    return [("attacked by others", case, Damage(dataset, planted), cleanlab_checks(dataset))]


def measure(
    trials: list[Trial], runner: Runner
) -> Iterator[tuple[dict[str, object], pd.DataFrame]]:
    for fault, case, damage, rival in trials:
        dataset, planted, config = damage.dataset, damage.planted, case.config
        folds = assign_folds(dataset, config.folds, config.seed)
        found = score_suspicion(dataset, folds, config, runner)
        theirs = [average_precision_score(planted, scores) for scores in rival]
        figures = {
            "fault": fault,
            "table": case.name,
            "AP": average_precision_score(planted, found.score),
            "cleanlab, labels": theirs[0],
            "cleanlab, best": max(theirs),
            "precision": planted[found.flag].mean() if found.flag.any() else np.nan,
            "recall": found.flag[planted].mean(),
        }
        family = "flips" if "flips" in fault else "held back" if "held" in fault else "others"
        yield figures, pd.DataFrame({"family": family, "score": found.score, "planted": planted})


def calibration(rows: pd.DataFrame) -> pd.DataFrame:
    bins = pd.cut(rows["score"], BINS, include_lowest=True).rename("bin")
    return rows.groupby(["family", bins]).agg(
        score=("score", "mean"), planted=("planted", "mean"), rows=("score", "size")
    )


def draw(curves: pd.DataFrame, path: Path) -> None:
    names = {
        "flips": "Flipped outcomes",
        "others": "Forgeries and bad cells",
        "held back": "Forgeries held back from the fit",
    }
    figure = Figure((5.5, 4.5), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], "--", color="grey", label="Perfect calibration")
    for family, curve in curves[curves["rows"] >= 20].groupby("family"):
        axes.plot(curve["score"], curve["planted"], "o-", label=names[str(family)])
    axes.set(xlabel="Suspicion", ylabel="Share of such rows that were planted")
    axes.legend()
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["diabetes", "german-credit"])
    parser.add_argument("--attacked", nargs="*", type=Path, default=[])
    parser.add_argument("--rows", type=int, default=1_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--chart", type=Path, help="where to draw the calibration curve")
    parser.add_argument("--cache", help="a folder that keeps the damaged tables between runs")
    arguments = parser.parse_args()
    plant = Memory(arguments.cache, verbose=0).cache(planted_in)
    with running() as runner:
        trials = [trial for path in arguments.attacked for trial in attacked(path)]
        for table in arguments.tables:
            trials += plant(table, arguments.rows, arguments.seed)
        figures, rows = zip(*measure(trials, runner), strict=True)
    results, curves = pd.DataFrame(figures), calibration(pd.concat(rows, ignore_index=True))
    by_fault = results.groupby("fault", sort=False)
    means = by_fault.mean(numeric_only=True).join(by_fault["AP"].agg(["min", "max"]))
    for table in (results.set_index(["fault", "table"]).sort_index(), means, curves):
        print(table.round(2).to_string())
    if arguments.chart:
        draw(curves, arguments.chart)


if __name__ == "__main__":
    main()
