"""A source's name in plain words, its figures and its chart."""

from collections.abc import Container, Iterable, Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from whodunit_core.records.arrays import Bools, Floats
from whodunit_core.records.batches import Where
from whodunit_core.records.culprits import Band, Culprit
from whodunit_core.records.wording import listing, percent
from whodunit_core.slices.conditions import NAMED_VALUES, Condition, covered, spell
from whodunit_core.slices.conduct import Account
from whodunit_core.slices.peers import Peers
from whodunit_core.table.categories import BLANK_LEVEL
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.sources import Source
from whodunit_core.uncertainty.intervals import wilson

MOST_PERIODS, ROWS_A_PERIOD, FEWEST_IN_BAND = 12, 20, 5
_CALENDAR = {"D": 1, "W-MON": 7, "MS": 30.5, "QS": 91.5, "YS": 366}


def describe(
    account: Account,
    p_value: float,
    dataset: Dataset,
    peers: Peers,
    searched: Bools,
    dates: dict[str, Source],
) -> Culprit:
    rule = sorted(account.rule, key=lambda each: each.axis.name in dates)
    whole = (*rule, *account.kind)
    inside = searched & covered(whole, len(dataset))
    labels, chances = dataset.labels[inside], peers.chances[inside]
    periods = [each for each in rule if each.axis.offer != "level"]
    name, among = plain_name(rule, periods, len(dates) > 1), spell(account.kind) or None
    opening = f"Of the {len(labels):,} rows from {name}" + (f" with {among}" if among else "")
    if account.conduct == "inverted":
        against, usual = np.mean(labels != (chances > 0.5)), np.minimum(chances, 1 - chances).mean()
        evidence = (
            f"{opening}, {percent(float(against))} have the opposite outcome to most similar "
            f"applicants elsewhere, where {percent(usual)} would be usual."
        )
    else:
        evidence = (
            f"{opening}, {percent(labels.mean())} have the outcome {dataset.outcome_names[1]!r}, "
            f"against {percent(chances.mean())} of similar applicants elsewhere."
        )
    date = dates[str(periods[0].axis.name)] if periods else next(iter(dates.values()), None)
    chart: tuple[Band, ...] = ()
    if date:
        all_along = searched & covered(tuple(c for c in whole if c not in periods[:1]), len(inside))
        chart = tuple(_bands(_over_time(date, all_along, periods[:1]), inside, peers))
    return Culprit(
        kind="source",
        rule=spell(whole),
        columns=tuple(dict.fromkeys(str(each.axis.name) for each in whole)),
        members=tuple(dataset.row_numbers[inside].tolist()),
        name=name,
        conduct=account.conduct,
        among=among,
        observed=float(labels.mean()),
        expected=float(chances.mean()),
        p_value=p_value,
        evidence=evidence,
        chart=chart or tuple(_bands(_by_chance(peers.chances, inside), inside, peers)),
        chart_by=date.name if date and chart else None,
    )


def plain_name(
    rule: Iterable[Condition | Where], periods: Container[Condition] = (), several: bool = False
) -> str:
    """Such as "branch Eastside, April to June 2024". One of `several` dates is always named."""
    parts: list[str] = []
    for each in rule:
        where = each if isinstance(each, Where) else each.where
        if each in periods:
            words = _period_words(where)
            named = f"{where.column} {'in ' * words[0].isupper()}{words}"
            parts.append(named if several or not parts else words.removeprefix("in "))
        elif where.column is None:
            parts.append(f"rows {where.low:,.0f} to {where.high:,.0f}")
        elif where.values == (BLANK_LEVEL,):
            parts.append(f"a blank {where.column}")
        elif 0 < len(where.values) <= NAMED_VALUES:
            values = listing(where.values, "or")
            repeats = values.casefold().startswith(f"{where.column.casefold()} ")
            parts.append(values if repeats else f"{where.column} {values}")
        else:
            parts.append(spell([each]))
    return ", ".join(parts)


def _period_words(where: Where) -> str:
    """`where` runs from its first day to the day after its last."""
    start, stop = (None if end is None else _day(end) for end in (where.low, where.high))
    if start is None:
        return f"before {stop:%B %Y}" if stop and stop.day == 1 else f"before {stop:%Y-%m-%d}"
    if stop is None:
        eve = start - pd.Timedelta(days=1)
        return f"since {start:%B %Y}" if start.day == 1 else f"after {eve:%Y-%m-%d}"
    last = stop - pd.Timedelta(days=1)
    if (start.day, stop.day) != (1, 1):
        ends = f"{start:%Y-%m-%d}", f"{last:%Y-%m-%d}"
        return f"on {ends[0]}" if start == last else f"between {ends[0]} and {ends[1]}"
    if (start.year, start.month) == (last.year, last.month):
        return f"{last:%B %Y}"
    return f"{start:%B}{f' {start:%Y}' * (start.year != last.year)} to {last:%B %Y}"


def _day(days: float) -> pd.Timestamp:
    return pd.Timestamp(np.datetime64(int(days), "D"))


def _over_time(date: Source, rows: Bools, period: list[Condition]) -> Iterator[tuple[str, Bools]]:
    """Calendar periods, cut again where the culprit's own begins and ends."""
    if not len(days := date.cells[rows & ~np.isnan(date.cells)]):
        return
    first, last = days.min(), days.max()
    length = (last - first) / np.clip(len(days) // ROWS_A_PERIOD, 2, MOST_PERIODS)
    unit = next((unit for unit, size in _CALENDAR.items() if 2 * size >= length), "YS")
    starts = pd.date_range(_day(first), _day(last), freq=unit).to_numpy("datetime64[D]")
    ends = [end for each in period for end in (each.where.low, each.where.high) if end is not None]
    every = int(np.ceil(length / _CALENDAR[unit])) or 1
    for start, stop in pairwise(np.unique([first, *starts[::every].astype(int), *ends, last + 1])):
        yield date.show(start), rows & (start <= date.cells) & (date.cells < stop)


def _by_chance(chances: Floats, rows: Bools) -> Iterator[tuple[str, Bools]]:
    fifths = (5 * chances).astype(int).clip(max=4)
    for fifth in range(5):
        yield f"{fifth / 5:.0%} to {(fifth + 1) / 5:.0%}", rows & (fifths == fifth)


def _bands(parts: Iterable[tuple[str, Bools]], inside: Bools, peers: Peers) -> Iterator[Band]:
    labels, weights = peers.applicants.labels, peers.applicants.weights
    for label, rows in parts:
        if (draws := weights[rows].sum()) >= FEWEST_IN_BAND:
            observed, expected = wilson(labels[rows].mean(), draws), peers.chances[rows].mean()
            yield Band(label, int(rows.sum()), observed, float(expected), bool(inside[rows].any()))
