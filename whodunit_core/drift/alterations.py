"""What was done to a column's numbers: another unit, an offset, a fill, or rounding.

Each is a mixture: some share of the cells were drawn like the old cells and then altered, and the
rest were left alone. Mixtures are compared by the likelihood of the new cells' histogram.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np

from whodunit_core.drift.paired import Field, is_number, numbers_in
from whodunit_core.records.arrays import Bools, Floats
from whodunit_core.suspicion.design import commonest

ROUND_FACTORS = (
    *(2, 3, 4, 5, 7, 12, 24, 26, 30, 52, 60, 365, 3600),
    *(1.609, 2.205, 2.54, 3.281),
    *(10**power for power in range(1, 10)),
)
"""Calendar and metric conversions, and slipped decimals. Other factors are estimated."""
SERIOUS_SHIFT, SERIOUS_FACTOR = 0.6, 1.5
"""Amounts that move by fewer standard deviations, and by a smaller factor, have only drifted."""
FAR_SHIFT, FAR_FACTOR = 3.0, 5.0
ESTIMATE_PRICE = 3.0
"""In log likelihood: what a mixture pays for a size that was read off the cells."""
PART_PRICE = 3.0
"""What it pays for altering only some of the cells."""
SHARES = np.concatenate([np.geomspace(1e-4, 0.1, 16)[:-1], np.linspace(0.1, 1, 19)])
LEAST_EXPLAINED = 0.8
QUANTILES = np.linspace(0, 1, 13)
COMMON_ROWS, GONE = 5, 0.2
"""A value is common if each side should hold it this often, and gone with this share of it left.
Needed by `test_drift_is_a_note_and_hides_no_fault`."""

Kind = Literal["unit", "offset", "fill", "rounding"]


@dataclass(frozen=True)
class Alteration:
    kind: Kind
    size: float

    def __call__(self, cells: Floats) -> Floats:
        if self.kind == "unit":
            return cells * self.size
        if self.kind == "offset":
            return cells + self.size
        if self.kind == "rounding":
            return np.round(cells / self.size) * self.size
        return np.full_like(cells, self.size)

    def is_large(self, cells: Floats, spread: float, *, partly: bool = False) -> bool:
        """Whether it is more than drift. To count in only a part of the cells, it must be stark."""
        shift, factor = (FAR_SHIFT, FAR_FACTOR) if partly else (SERIOUS_SHIFT, SERIOUS_FACTOR)
        if self.kind == "unit" and not 1 / factor < self.size < factor:
            return True
        return bool(np.abs(self(cells) - cells).mean() >= shift * spread)


@dataclass(frozen=True, eq=False)
class Mixture:
    alteration: Alteration
    share: float
    altered: Bools
    """The cells that more likely than not were altered."""


def best_mixture(new: Floats, old: Floats, suspect: Bools, tick: float) -> Mixture | None:
    """None if no mixture explains most of the difference. `suspect` cells drew the attention."""
    odd, old = new[suspect] if suspect.any() else new, np.sort(old)
    spike = float(commonest(odd, 1)[0])
    cuts = [np.quantile(cells, QUANTILES, method="nearest") for cells in (new, odd, old)]
    below = [old[0], odd.min(), spike]
    edges = np.unique(np.concatenate([np.concatenate(cuts) + tick / 2, np.array(below) - tick / 2]))
    bins = np.searchsorted(edges, new)
    counts = np.bincount(bins, minlength=len(edges) + 1)

    def chances(cells: Floats) -> Floats:
        ends = np.searchsorted(cells if cells[0] <= cells[-1] else cells[::-1], edges, side="right")
        return (np.diff(ends, prepend=0, append=len(cells)) + 0.1) / (
            len(cells) + 0.1 * len(counts)
        )

    usual, sample = chances(old), old[:: max(1, len(old) // 4_000)]
    alterations, prices = zip(*_alterations(new, odd, old, spike, tick), strict=True)
    altered = np.array([chances(alteration(sample)) for alteration in alterations])
    mixed = usual + SHARES[:, None, None] * (altered - usual)
    fits = np.log(mixed) @ counts
    scores = fits - np.array(prices) - PART_PRICE * (SHARES[:, None] < 1)
    share, best = np.unravel_index(scores.argmax(), scores.shape)

    perfect = counts @ np.log(counts.clip(1) / len(new))
    noise = len(counts) * (1 + len(new) / len(old))
    if (
        perfect - fits[share, best]
        > (1 - LEAST_EXPLAINED) * (perfect - counts @ np.log(usual)) + noise
    ):
        return None
    likely = SHARES[share] * altered[best] > mixed[share, best] / 2
    return Mixture(_rounded(alterations[best]), float(SHARES[share]), likely[bins])


def _rounded(alteration: Alteration) -> Alteration:
    """An estimated factor that is close to a usual one is taken for it."""
    if alteration.kind == "unit":
        usual = (*ROUND_FACTORS, *(1 / each for each in ROUND_FACTORS), -1)
        miss, factor = min((abs(alteration.size / each - 1), each) for each in usual)
        if miss < (0.04 if 1 / FAR_FACTOR < factor < FAR_FACTOR else 0.08):
            return Alteration("unit", float(factor))
    return alteration


def spread_of(numbers: Floats) -> float:
    """A standard deviation that one wild value cannot inflate by much."""
    tame = numbers.clip(*np.quantile(numbers, [0.005, 0.995])).std()
    return float(min(numbers.std(), 2 * tame or np.inf) or 1.0)


def _alterations(
    new: Floats, odd: Floats, old: Floats, spike: float, tick: float
) -> Iterator[tuple[Alteration, float]]:
    yield Alteration("fill", spike), 0.0
    yield Alteration("unit", -1.0), 0.0
    for factor in ROUND_FACTORS:
        yield Alteration("unit", float(factor)), 0.0
        yield Alteration("unit", 1 / factor), 0.0
    for step in 10.0 ** np.arange(np.log10(tick), 7):
        if np.mean(np.abs(new / step - np.round(new / step)) < 1e-6) > 0.95:
            yield Alteration("rounding", float(step)), 0.0
    for cells in (new, odd):
        now, then = (
            np.append(np.quantile(each, QUANTILES[1:-1], method="nearest"), each.mean())
            for each in (cells, old)
        )
        for offset in np.unique(now - then):
            yield Alteration("offset", float(offset)), ESTIMATE_PRICE
        usable = (now != 0) & (then != 0)
        for factor in np.unique(now[usable] / then[usable]):
            yield Alteration("unit", float(factor)), ESTIMATE_PRICE


def realigned(field: Field) -> tuple[Floats, Alteration] | None:
    """If most common values have gone and one slight alteration finds them, the old cells after it.

    When every amount rises by 3%, the many rows with 1,000 become rows with 1,030. Cell by cell
    that is a value which the reference lacks, in many rows, like a fill.
    """
    new, old = numbers_in(field.new), numbers_in(field.old)
    rows = min(len(new), len(old))
    if field.role != "amount" or not rows:
        return None
    (now, now_shares), (then, shares) = _shares(new, 200), _shares(old, 100)
    common = shares * rows >= COMMON_ROWS
    gone = common & ((then[:, None] == now) @ now_shares < GONE * shares)
    # A factor leaves zero where it is. With few rows, the values may have gone by chance.
    if shares[gone].sum() < max(
        shares[gone | common & (then != 0)].sum() / 2, 8 * COMMON_ROWS / rows
    ):
        return None
    then, shares = then[gone], shares[gone]

    def followed(alteration: Alteration) -> tuple[float, Floats]:
        """The share of the lost rows that is found again, and where each value went."""
        wanted = alteration(then)
        misses = np.abs(now - wanted[:, None]) / (field.tick + 0.002 * np.abs(wanted[:, None]))
        misses[now_shares < 2 * GONE * shares[:, None]] = np.inf
        found = misses.min(axis=1) < 1
        return shares[found].sum() / shares.sum(), np.where(
            found, now[misses.argmin(axis=1)], wanted
        )

    pairs, sample = list(product(then[:4], now[:16])), old[:: 1 + len(old) // 2_000]
    options = [Alteration("unit", float(to / of)) for of, to in pairs if of]
    options += [Alteration("offset", float(to - of)) for of, to in pairs]
    spread = spread_of(sample)
    slight = (each for each in options if not each.is_large(sample, spread))

    def merit(alteration: Alteration) -> tuple[float, float]:
        """Of those that find as many rows, the one that lands nearest to them is right."""
        share, went = followed(alteration)
        return share, -np.abs(went - alteration(then)).sum()

    best = max(slight, key=merit, default=None)
    if best is None or followed(best)[0] < 0.75:
        return None
    cells = np.where(is_number(field.old), best(field.old), field.old)
    for value, went in zip(then, followed(best)[1], strict=True):
        cells[field.old == value] = went
    return cells, best


def _shares(cells: Floats, count: int) -> tuple[Floats, Floats]:
    """The commonest values, and their shares."""
    values, counts = np.unique(cells, return_counts=True)
    order = np.argsort(-counts, kind="stable")[:count]
    return values[order], counts[order] / len(cells)
