"""A scorecard's CSV, read into one tree for each of its columns.

A row with `from` or `to` is a bin that includes `from` and excludes `to`. One with a `value` is a
category, or a special number that goes before any range; a word such as "missing" stands for a
blank. One with none of the three takes whatever the column's other bins do not. A row with no
`column` holds base points.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from whodunit_core.model.ensemble import LEAF, Ensemble, Tree
from whodunit_core.reading.cells import Table
from whodunit_core.reading.text import as_array, clean, says_missing
from whodunit_core.records.arrays import Bools, Floats
from whodunit_core.records.errors import InputError
from whodunit_core.records.wording import listed, quoted
from whodunit_core.table.numbers import Numerals

HEADINGS = ("column", "from", "to", "value", "points")
MOST_BINS = 2_000
MOST_POINTS = 1e12


@dataclass(frozen=True)
class Bin:
    column: str
    low: float
    high: float
    value: str
    points: float
    number: float
    """`value`, if it is a number."""
    is_blank: bool

    @property
    def is_range(self) -> bool:
        return (self.low, self.high) != (-math.inf, math.inf)


@dataclass(frozen=True, eq=False, kw_only=True)
class Scorecard:
    """`ensemble` gives the points. The other fields but the last two are as in a `Booster`."""

    ensemble: Ensemble
    names: tuple[str, ...]
    categorical: tuple[int, ...]
    categories: tuple[tuple[str, ...], ...]
    bins: tuple[Bin, ...]
    bin_of: np.ndarray
    """Each node's position in `bins`. A leaf with -1 takes what no bin does, for 0 points."""


def read_scorecard(table: Table) -> Scorecard:
    bins = _bins(table)
    names = tuple(dict.fromkeys(each.column for each in bins if each.column))
    if not names:
        raise InputError("The scorecard has base points alone: no row names a column.")
    trees, bin_of, categories = [], [], {}
    for place, name in enumerate(names):
        own = {at: each for at, each in enumerate(bins) if each.column == name}
        _check_bins(name, list(own.values()))
        if not any(each.is_range for each in own.values()):
            categories[place] = tuple(each.value for each in own.values() if each.value)
        tree, leaves = _tree(place, own, categories.get(place))
        trees.append(tree)
        bin_of += leaves
    base = sum(each.points for each in bins if not each.column)
    valued = {place: values for place, values in categories.items() if values}
    return Scorecard(
        ensemble=Ensemble.of(trees, len(names), base),
        names=names,
        categorical=tuple(valued),
        categories=tuple(valued.values()),
        bins=bins,
        bin_of=np.array(bin_of),
    )


def _bins(table: Table) -> tuple[Bin, ...]:
    found = {name.casefold(): name for name in table.cells}
    if not ({"column", "points"} <= set(found) and {"from", "to", "value"} & set(found)):
        raise InputError(
            "This is no LightGBM text, XGBoost JSON or scorecard. A scorecard has the columns "
            f"{listed(HEADINGS)}; this has {listed(table.cells)}."
        )
    if len(table.cells) > MOST_BINS:
        raise InputError(f"A scorecard may have {MOST_BINS:,} bins; this has {len(table.cells):,}.")

    def texts(heading: str) -> pd.Series:
        absent = pd.Series("", table.cells.index, "str")
        return table.cells.get(found.get(heading), absent).str.strip()

    def numerals(*headings: str) -> Numerals:
        return Numerals.of(clean(as_array(pd.concat(map(texts, headings)))))

    def numbers(heading: str) -> Floats:
        return numerals(heading).read_either(numerals("from", "to", "points").evident_mark() or ".")

    def refuse(faulty: Bools, heading: str) -> None:
        if faulty.any():
            row = faulty.argmax()
            raise InputError(
                f"In row {row + 1:,} of the scorecard, {heading!r} must be a number; got "
                f"{quoted(texts(heading).iloc[row])}."
            )

    def ends(heading: str, end: float) -> list[float]:
        is_open = texts(heading).str.fullmatch(r"([-+]?inf(inity)?|NA|nan)?", case=False).to_numpy()
        refuse(~is_open & np.isnan(typed := numbers(heading)), heading)
        return np.where(is_open, end, typed).tolist()

    refuse(~(np.abs(points := numbers("points")) < MOST_POINTS), "points")
    values = texts("value")
    is_blank = says_missing(as_array(values)) & (values != "")
    facts = (ends("from", -math.inf), ends("to", math.inf), values, points.tolist())
    return tuple(map(Bin, texts("column"), *facts, numbers("value").tolist(), is_blank))


def _check_bins(name: str, bins: Sequence[Bin]) -> None:
    ranges = sorted((each.low, each.high) for each in bins if each.is_range)
    others = [each for each in bins if not each.is_range]
    faults = {
        "has both a range and a value": any(each.is_range and each.value for each in bins),
        "does not run from low to high": any(low >= high for low, high in ranges),
        "overlaps another": any(first[1] > second[0] for first, second in pairwise(ranges)),
        "is given twice": len({each.value for each in others}) < len(others),
        "holds a word, while others are ranges of numbers": bool(ranges)
        and any(each.value and math.isnan(each.number) and not each.is_blank for each in others),
    }
    for fault, holds in faults.items():
        if holds:
            raise InputError(f"In the scorecard, a bin of {quoted(name)} {fault}.")


def _tree(
    place: int, bins: dict[int, Bin], categories: tuple[str, ...] | None
) -> tuple[Tree, list[int]]:
    """A chain of questions, each with a leaf on its left; and the bin of each node."""
    rest = next((at for at, each in bins.items() if not (each.is_range or each.value)), -1)
    blank = next((at for at, each in bins.items() if each.is_blank), rest)
    chain: list[tuple[float, int]] = [(-math.inf, blank)]
    exceptions = {}
    for at, each in bins.items():
        if each.value:
            value = each.number if categories is None else categories.index(each.value)
            exceptions[2 * len(chain)] = [value]
            chain.append((-math.inf, at))
    reached, last = -math.inf, rest
    for low, high, at in sorted((b.low, b.high, at) for at, b in bins.items() if b.is_range):
        if low > reached:
            chain.append((math.nextafter(low, -math.inf), rest))
        if high < math.inf:
            chain.append((math.nextafter(high, -math.inf), at))
        else:
            last = at
        reached = high
    bin_of = [*(at for _, leaf in chain for at in (-1, leaf)), last]
    nodes = np.arange(len(bin_of))
    tree = Tree(
        feature=np.where((nodes % 2 == 0) & (nodes < nodes[-1]), place, LEAF),
        threshold=np.append(np.repeat([edge for edge, _ in chain], 2), 0),
        left=nodes + 1,
        right=nodes + 2,
        blank_left=nodes == 0,
        value=[bins[at].points if at >= 0 else 0.0 for at in bin_of],
        exceptions=exceptions,
    )
    return tree, bin_of
