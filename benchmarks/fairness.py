"""False alarms, coverage and the spread over seeds of the findings about groups, by simulation."""

import argparse
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.cases import Case, load
from whodunit_core import AuditConfig
from whodunit_core.disparities import GroupStanding
from whodunit_core.fairness.standings import group_standings
from whodunit_core.fairness.unexplained import unexplained_gap
from whodunit_core.model.folds import assign_folds
from whodunit_core.reading.files import from_frame
from whodunit_core.recourse.space import Space
from whodunit_core.runtime import Runner, running
from whodunit_core.stages.starting_point import StartingPoint, starting_point
from whodunit_core.suspicion.rows.doubt import doubt_labels
from whodunit_core.table.preparation import prepare

DICE = ([1 / 6] * 6, [0.5, 0.25, 0.12, 0.07, 0.04, 0.02])
VERDICTS = ("recorded_verdict", "unexplained_verdict", "cost_verdict")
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
    return doubt_labels(dataset, folds, case.config.seed, Runner(), 1.0).by_model


def start_of(case: Case) -> StartingPoint:
    return starting_point(case.fitted(Runner()), Runner())


def dice(case: Case, audits: int) -> None:
    """The models are blind to the group, so each set of them serves many rolls of the dice."""
    case = case.asking(ignore=(case.config.protected,), protected="roll")
    blind = replace(case, frame=case.frame.assign(roll=np.arange(len(case.frame)) % 2))
    fit, chances, found = blind.fitted(Runner()), chances_of(blind), []
    rounds = starting_point(fit, Runner()).rounds
    space = Space.of(fit.dataset, fit.splits[0].encoder, fit.config)
    for seed in range(audits):
        odds = DICE[seed % len(DICE)]
        roll = np.random.default_rng(seed).choice(list("uvwxyz"), len(case.frame), p=odds)
        dataset = prepare(from_frame(case.frame.assign(roll=roll)), case.config).dataset
        rolled = replace(rounds, rows=dataset.take(dataset.positions_of(rounds.rows.row_numbers)))
        groups = group_standings(dataset, rolled, space, chances)
        gaps = {name: _any_gap(groups, name) for name in VERDICTS}
        found.append({"fair die": odds[0] == odds[1], **gaps, "any": any(gaps.values())})
    print(pd.DataFrame(found).groupby("fair die").mean().to_string())


def excess(audits: int, rows: int) -> None:
    for kind in KINDS:
        accused = []
        for seed in range(audits):
            case = Case(kind, made_up(kind, seed, rows), replace(QUESTION, folds=3))
            dataset = prepare(from_frame(case.frame), case.config).dataset
            gap = unexplained_gap(dataset, chances_of(case), dataset.sides, comparisons=3).gap
            accused.append(gap.direction() != 0)
        print(f"{kind}: {sum(accused)} of {audits}", flush=True)


def coverage(audits: int, rows: int, model: str) -> None:
    """Of the mean over many tables, which is what an interval for one table is about."""
    question = replace(QUESTION, model=model, effort="quick")
    for title, sees_group in (("blind", False), ("sees the group", True)):
        config = replace(question, protected_is_feature=sees_group)
        starts = [start_of(Case("", made_up("shifted", s, rows), config)) for s in range(audits)]
        figures: dict[str, Callable] = {
            "gap in means": lambda start: start.gap.estimate,
            "gap in maxima": lambda start: start.other_gap.estimate,
            "mean cost": lambda start: start.figures.mean_cost,
            "model's ratio": lambda start: start.acceptance_ratio,
        }
        for name, figure in figures.items():
            found = [figure(start) for start in starts]
            values = np.array([each.value for each in found])
            held = sum(not each.direction(values.mean()) for each in found)
            half = np.mean([(each.high - each.low) / 2 for each in found])
            print(f"{title}, {name}: {held} of {audits}; half-width {half / values.std():.1f} sd")


def seeds(case: Case, count: int) -> None:
    gaps = [start_of(case.asking(seed=seed)).gap for seed in range(count)]
    width = np.mean([gap.high - gap.low for gap in gaps])
    span = np.ptp([gap.value for gap in gaps])
    print(
        f"{case.name}: gap {gaps[0].value:+.3f}, width {width:.3f}, span {span / width:.3f} of it"
    )


def _any_gap(groups: tuple[GroupStanding, ...], verdict: str) -> bool:
    return any(getattr(group, verdict) in ("worse", "better") for group in groups)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=["dice", "excess", "coverage", "seeds"])
    parser.add_argument("tables", nargs="*", help="samples' keys, or paths of public tables")
    parser.add_argument("--audits", type=int, default=100)
    parser.add_argument("--rows", type=int, default=1_000, help="of each made-up table")
    parser.add_argument("--model", default="network")
    given = parser.parse_args()
    with running():
        if given.check == "excess":
            excess(given.audits, given.rows)
        if given.check == "coverage":
            coverage(given.audits, given.rows, given.model)
        for table in given.tables:
            check = dice if given.check == "dice" else seeds
            check(load(table).asking(model=given.model), given.audits)


if __name__ == "__main__":
    main()
