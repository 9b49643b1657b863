"""Batches with one planted fault, and sound batches with harmless drift."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd

from benchmarks.cases import Case
from whodunit_core.records.arrays import Bools

BRANCHES = [f"branch {number}" for number in range(1, 7)]
Random = np.random.Generator


@dataclass(frozen=True, eq=False)
class TwoYears:
    """A reference from one year and a new batch from the next, each in its file's order."""

    case: Case
    old: pd.DataFrame
    new: pd.DataFrame

    @classmethod
    def of(cls, case: Case, new_rows: int, old_rows: int, rng: Random) -> "TwoYears":
        frame = _typed(case)
        scale = min(1.0, len(frame) / (new_rows + old_rows))
        drawn = np.split(rng.permutation(len(frame)), [int(scale * new_rows)])
        sides = [frame.iloc[np.sort(rows)] for rows in (drawn[1][:old_rows], drawn[0])]
        for year, side in enumerate(sides, 2024):
            days = np.datetime64(f"{year}-01-01") + rng.integers(0, 365, len(side))
            extra = {"office": rng.choice(BRANCHES, len(side)), "received": days.astype(str)}
            sides[year - 2024] = side.assign(**extra).reset_index(drop=True)
        return cls(case, *sides)

    @property
    def features(self) -> list[str]:
        roles = (self.case.config.label, self.case.config.protected)
        return [name for name in self.case.frame if name not in roles and "id_" not in name]

    @property
    def amounts(self) -> list[str]:
        """Numbers with some variety, which no one value dominates."""
        numbers = self.old[self.features].select_dtypes("number")
        tops = {name: numbers[name].value_counts(normalize=True) for name in numbers}
        return [name for name, shares in tops.items() if len(shares) > 8 and shares.max() < 0.6]

    @property
    def categories(self) -> list[str]:
        texts = self.old[self.features].select_dtypes(exclude="number")
        few = [name for name in texts if texts[name].nunique() < 20]
        return few or [self.case.config.protected]


@cache
def _typed(case: Case) -> pd.DataFrame:
    return case.frame.apply(_as_numbers)


def _as_numbers(cells: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(cells, errors="coerce")
    return cells if numbers.isna().any() else numbers


def _run(new: pd.DataFrame, rows: int, rng: Random) -> Bools:
    start = rng.integers(len(new) - rows)
    return (new.index >= start) & (new.index < start + rows)


SLICES: dict[str, Callable[[pd.DataFrame, Random], Bools]] = {
    "whole batch": lambda new, rng: np.ones(len(new), bool),
    "a branch": lambda new, rng: new["office"] == rng.choice(BRANCHES),
    "two branches": lambda new, rng: new["office"].isin(rng.choice(BRANCHES, 2, replace=False)),
    "a month": lambda new, rng: new["received"].str[5:7] == f"{rng.integers(1, 13):02}",
    "a run of 15%": lambda new, rng: _run(new, len(new) * 15 // 100, rng),
    "a run of 30 rows": lambda new, rng: _run(new, 30, rng),
    "a branch's quarter": lambda new, rng: (
        (new["office"] == rng.choice(BRANCHES)) & (new["received"].str[5:7] <= "03")
    ),
    "half of a branch": lambda new, rng: (
        (new["office"] == rng.choice(BRANCHES)) & (rng.random(len(new)) < 0.5)
    ),
    "5% at random": lambda new, rng: rng.random(len(new)) < 0.05,
}

Fault = Callable[[TwoYears, Random], dict[str, object]]
"""Gives, for each column that it touches, the cells that it would put in every row."""


def _of_amount(alter: Callable[[pd.Series, Random], object]) -> Fault:
    def fault(split: TwoYears, rng: Random) -> dict[str, object]:
        name = rng.choice(split.amounts)
        return {name: alter(split.new[name], rng)}

    return fault


def _swap(split: TwoYears, rng: Random) -> dict[str, object]:
    first = rng.choice(split.amounts)
    numbers = split.new[split.features].select_dtypes("number")
    second = rng.choice(numbers.columns.drop(first))
    return {first: split.new[second], second: split.new[first]}


def _slide(split: TwoYears, rng: Random) -> dict[str, object]:
    start = rng.integers(len(split.features) - 3)
    names = split.features[start : start + 4]
    return {names[0]: ""} | {to: split.new[of] for of, to in pairwise(names)}


def _rename(split: TwoYears, rng: Random) -> dict[str, object]:
    cells = split.new[rng.choice(split.categories)].astype(object)
    return {cells.name: cells.mask(cells == cells.mode()[0], "something else")}


def _default(split: TwoYears, rng: Random) -> dict[str, object]:
    name = rng.choice(split.categories)
    return {name: split.old[name].value_counts().index[1]}


def _invert(split: TwoYears, _rng: Random) -> dict[str, object]:
    cells = split.new[split.case.config.label]
    first, second = cells.unique()
    return {cells.name: cells.map({first: second, second: first})}


FAULTS: dict[str, Fault] = {
    "large factor": _of_amount(lambda x, rng: x * rng.choice([1e-3, 0.01, 1 / 12, 7.45, 52, 100])),
    "factor near 2": _of_amount(lambda x, rng: x * rng.choice([0.4536, 2.54, 1.95583])),
    "sign": _of_amount(lambda x, rng: -x),
    "offset": _of_amount(lambda x, rng: x + round(rng.choice([-2, 2, 5]) * x.std(), 2)),
    "code": _of_amount(lambda x, rng: rng.choice([0, -1, -999, 9999, 999999])),
    "median fill": _of_amount(lambda x, rng: x.median()),
    "blanks": _of_amount(lambda x, rng: rng.choice(["", "N/A", "ERR"])),
    "swapped": _swap,
    "shifted": _slide,
    "renamed category": _rename,
    "default category": _default,
    "inverted": _invert,
}


def plant(split: TwoYears, fault: str, rows: Bools, rng: Random) -> tuple[pd.DataFrame, set[str]]:
    altered = FAULTS[fault](split, rng)
    new = split.new.astype(dict.fromkeys(altered, object))
    for name, cells in altered.items():
        new[name] = new[name].mask(rows, cells)
    return new, set(altered)


def _inflated(split: TwoYears, rng: Random) -> pd.DataFrame:
    """Amounts that vary widely, as money does, rise by up to 8%."""
    new = split.new.copy()
    for name in split.amounts:
        if new[name].std() > 0.3 * abs(new[name].mean()):
            new[name] = (new[name] * rng.uniform(1.01, 1.08)).round(2)
    return new


def _nudged(split: TwoYears, rng: Random) -> pd.DataFrame:
    name = rng.choice(split.amounts)
    return split.new.assign(**{name: split.new[name] + round(0.2 * split.new[name].std(), 2)})


def _other_applicants(split: TwoYears, rng: Random) -> pd.DataFrame:
    """Those high in one amount, in one category or with one outcome apply more often."""
    new, label = split.new, split.case.config.label
    kind = new[rng.choice(split.categories)]
    chance = 0.4 + 0.6 * new[rng.choice(split.amounts)].rank(pct=True)
    chance *= np.where(kind == kind.iloc[0], 1, 0.7) * np.where(new[label] == new[label][0], 1, 0.8)
    return new[rng.random(len(new)) < chance]


DRIFTS: dict[str, Callable[[TwoYears, Random], pd.DataFrame]] = {
    "none": lambda split, rng: split.new,
    "sorted": lambda split, rng: split.new.sort_values(rng.choice(split.new.columns)),
    "inflation": _inflated,
    "0.2 sd": _nudged,
    "other applicants": _other_applicants,
}
