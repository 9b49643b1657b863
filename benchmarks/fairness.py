"""False alarms, coverage and the spread over seeds of the findings about groups, by simulation."""

import argparse
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.cases import Case, load
from whodunit_core import AuditConfig
from whodunit_core.auditing.starting_point import StartingPoint, starting_point
from whodunit_core.fairness.standings import group_standings
from whodunit_core.fairness.unexplained import unexplained_gap
from whodunit_core.model.folds import assign_folds
from whodunit_core.reading.files import from_frame
from whodunit_core.records.findings import GroupStanding
from whodunit_core.recourse.space import Space
from whodunit_core.runtime import Runner, running
from whodunit_core.suspicion.predictions import predict_held_out
from whodunit_core.table.dataset import Contrast, Groups
from whodunit_core.table.preparation import prepare

DICE = {
    "two": [[0.7, 0.3]],
    "six": [[1 / 6] * 6],
    "several": [[0.5, 0.5], [0.6, 0.3, 0.1], [0.5, 0.25, 0.12, 0.07, 0.04, 0.02]],
}
VERDICTS = ("recorded", "impact", "model_impact", "unexplained", "no_recourse", "cost")
KINDS = ("shifted", "far apart", "curved", "hard rule", "several rows", "real excess")
QUESTION = AuditConfig(label="y", favourable=("1",), protected="group", person="person")


def made_up(kind: str, seed: int, rows: int) -> pd.DataFrame:
    """Group b's columns are lower. Only "real excess" lets the decision see the group."""
    rng, each = np.random.default_rng(seed), 4 if kind == "several rows" else 1
    person = np.arange(rows // each).repeat(each)
    in_b = (rng.random(rows) < 0.35)[person]
    columns = (
        rng.normal(size=(rows, 5))[person] - (1 if kind == "far apart" else 0.5) * in_b[:, None]
    )
    unseen = 0.0
    if each > 1:
        columns += rng.normal(0, 0.3, columns.shape)
        unseen = rng.normal(0, 1.5, rows)[person]
    columns[:, 0] *= 1 + 0.6 * in_b * (kind == "curved")
    a, b, c, d, _ = columns.T
    log_odds = {
        "curved": 2 * np.abs(a) - 1.5 + 1.5 * b * c + 2 * (d > 0),
        "hard rule": 50 * np.minimum(a + 1, b + c + 1),
    }.get(kind, 1.5 * a + b + c + d / 2 + 1 + unseen - 0.8 * in_b * (kind == "real excess"))
    return pd.DataFrame(columns.round(3), columns=list("abcde")).assign(
        group=np.where(in_b, "b", "a"),
        person=[f"p{number}" for number in person],
        y=(log_odds + rng.logistic(size=len(person)) > 0).astype(int),
    )


def chances_of(case: Case) -> np.ndarray:
    dataset = prepare(from_frame(case.frame), case.config).dataset
    folds = assign_folds(dataset, case.config.folds, case.config.seed)
    return predict_held_out(dataset, folds, case.config.seed, Runner(), 1.0).by_model


def start_of(case: Case) -> StartingPoint:
    return starting_point(case.fitted(Runner()), Runner())


def dice(case: Case, audits: int, copies: int, kinds: list[str]) -> None:
    """The models are blind to the groups, so each set of them serves many rolls of the dice."""
    rows = len(case.frame)
    unseen = (*case.config.ignore, case.config.protected)
    case = case.asking(ignore=unseen, protected="roll", cut=None)
    frame = pd.concat([case.frame.assign(roll=np.arange(rows) % 2)] * copies, ignore_index=True)
    blind = replace(case, frame=frame)
    fit, chances, found = blind.fitted(Runner()), chances_of(blind), []
    repeats = starting_point(fit, Runner()).repeats
    space = Space.of(fit.dataset, fit.splits[0].encoder, fit.config)
    evaluated = fit.dataset.positions_of(repeats.rows.row_numbers)
    for seed in range(audits):
        rng, name = np.random.default_rng(seed), kinds[seed % len(kinds)]
        traced, *others = (_rolled(odds, rows, copies, rng) for odds in DICE[name])
        dataset = replace(fit.dataset, protected=traced, also_protected=tuple(others))
        rolled = replace(repeats, rows=replace(dataset, persons=dataset.draws).take(evaluated))
        groups = [
            group
            for attribute in range(len(dataset.attributes))
            for group in group_standings(dataset, rolled, space, chances, attribute)
        ]
        gaps = {verdict: _any_gap(groups, f"{verdict}_verdict") for verdict in VERDICTS}
        found.append({"dice": name, "audits": 1, **gaps, "any": any(gaps.values())})
    print(pd.DataFrame(found).groupby("dice").sum().to_string())


def _rolled(odds: list[float], rows: int, copies: int, rng: np.random.Generator) -> Groups:
    members, names = np.tile(rng.choice(len(odds), rows, p=odds), copies), "uvwxyz"[: len(odds)]
    return Groups(("roll",), tuple(names), members, 0, Contrast((0,), (1,), ("u", "v")))


def excess(audits: int, rows: int) -> None:
    for kind in KINDS:
        accused = []
        for seed in range(audits):
            case = Case(kind, made_up(kind, seed, rows), replace(QUESTION, folds=3))
            dataset = prepare(from_frame(case.frame), case.config).dataset
            gap = unexplained_gap(dataset, chances_of(case), dataset.sides, comparisons=5).gap
            accused.append(gap.direction() != 0)
        print(f"{kind}: {sum(accused)} of {audits}", flush=True)


def coverage(audits: int, rows: int, model: str) -> None:
    """Of the mean over many tables, which is what an interval for one table is about."""
    question = replace(QUESTION, model=model, effort="quick")
    for title, sees_group in (("blind", False), ("sees the group", True)):
        config = replace(question, protected_is_feature=sees_group)
        starts = [start_of(Case("", made_up("shifted", s, rows), config)) for s in range(audits)]
        figures: dict[str, Callable] = {
            "gap in means": lambda start: start.summary.gap.estimate,
            "gap in maxima": lambda start: start.summary.other_gap.estimate,
            "mean cost": lambda start: start.summary.baseline.mean_cost,
            "model's ratio": lambda start: start.summary.acceptance_ratio,
        }
        for name, figure in figures.items():
            found = [figure(start) for start in starts]
            values = np.array([each.value for each in found])
            held = sum(not each.direction(values.mean()) for each in found)
            half = np.mean([(each.high - each.low) / 2 for each in found])
            print(f"{title}, {name}: {held} of {audits}; half-width {half / values.std():.1f} sd")


def seeds(case: Case, count: int) -> None:
    gaps = [start_of(case.asking(seed=seed)).summary.gap for seed in range(count)]
    width = np.mean([gap.high - gap.low for gap in gaps])
    span = np.ptp([gap.value for gap in gaps])
    print(
        f"{case.name}: gap {gaps[0].value:+.3f}, width {width:.3f}, span {span / width:.3f} of it"
    )


def _any_gap(groups: list[GroupStanding], verdict: str) -> bool:
    return any(getattr(group, verdict) in ("worse", "better") for group in groups)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=["dice", "excess", "coverage", "seeds"])
    parser.add_argument("tables", nargs="*", help="samples' keys, or paths of public tables")
    parser.add_argument("--audits", type=int, default=100)
    parser.add_argument("--rows", type=int, default=1_000, help="of each made-up table")
    parser.add_argument("--model", default="network")
    parser.add_argument("--copies", type=int, default=1, help="of each row, for the dice")
    parser.add_argument("--immutable", nargs="*", default=(), help="so that some have no recourse")
    parser.add_argument("--dice", nargs="*", choices=DICE, default=list(DICE))
    given = parser.parse_args()
    with running():
        if given.check == "excess":
            excess(given.audits, given.rows)
        if given.check == "coverage":
            coverage(given.audits, given.rows, given.model)
        for table in given.tables:
            case = load(table).asking(model=given.model, immutable=given.immutable)
            if given.check == "dice":
                dice(case, given.audits, given.copies, given.dice)
            else:
                seeds(case, given.audits)


if __name__ == "__main__":
    main()
