"""Numbers that are no ordinary amount: codes, such as -9 for "no file", and wild values.

A code is repeated, and stands apart from the amounts: far beyond their end, or below zero where
nothing else is. A cap is no code, as the amounts run up to it. A wild value is one of a few that
lie so far out that they would set a column's unit of cost.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from whodunit_core.reading.text import words
from whodunit_core.records.arrays import Floats, Ints
from whodunit_core.records.wording import show_number

MOST_CODES = 4
"""At one end of a column."""
MANY_AMOUNTS = 10
"""Fewer different values may be the steps of a scale, on which -1 is an honest step."""
REPEATED = 3
FAR, APART = 10, 2
"""Gaps between a code and the amounts, in widths of the amounts' range."""
BEYOND_THE_TAIL = 6
"""A gap, in lengths of the outer tenth of the amounts, that a long tail would not leave."""
SHORT_TAIL = 0.35
SMALL_COUNTS = 20
SPIKE = 3
ZERO_DEVIATIONS = 3.5

_CONVENTIONAL = re.compile(r"-?(9+[5-9]|9{3,}\d|9+\.9+|8{2,}|7{2,}|6{3,}|1{4,})|9")
_HONEST_ZEROS = re.compile(
    r"(debt|loss|gain|balance|amount|amt|payment|fee|saving|deposit|loan|mortgage|rent|year|month"
    r"|day|hour|count|num|number|bonus|tax|diff|difference|change|growth)e?s?"
)

LEAST_CELLS = 30
WILD_SHARE = 0.005
FEW = 3
LEAP = 5
"""A wild value is this many times as far from the median as the furthest tame one."""
INFLATION = 1.1


@dataclass(frozen=True)
class Suspected:
    clear: tuple[float, ...] = ()
    likely: tuple[float, ...] = ()

    def __or__(self, other: "Suspected") -> "Suspected":
        clear = {*self.clear, *other.clear}
        return Suspected(tuple(sorted(clear)), tuple(sorted({*self.likely, *other.likely} - clear)))


@dataclass(frozen=True)
class _Tally:
    """A column's different values, in rising order, and how many rows hold each."""

    values: Floats
    counts: Ints

    def without(self, found: Suspected) -> "_Tally":
        kept = ~np.isin(self.values, (*found.clear, *found.likely))
        return _Tally(self.values[kept], self.counts[kept])

    def quantile(self, share: float) -> float:
        running = self.counts.cumsum()
        return float(self.values[np.searchsorted(running, share * running[-1])])


def find_codes(columns: Mapping[str, Floats], *, spikes: bool = True) -> dict[str, Suspected]:
    """The columns that hold codes, or are likely to."""
    found, lone_negatives = {}, {}
    for name, numbers in columns.items():
        tally = _Tally(*np.unique(numbers[~np.isnan(numbers)], return_counts=True))
        codes = _below_zero(tally)
        for sign in (1, -1):
            rest = tally.without(codes)
            codes |= _far_end(rest, sign) | (_spike(rest, sign) if spikes else Suspected())
        found[name] = codes | _zero(name, tally.without(codes))
        lone_negatives[name] = _lone_negatives(tally)
    # A table has one set of conventions: -9 in a single cell is a code if it is one next door.
    used = {code for codes in found.values() for code in codes.clear if code < -2}
    for name, negatives in lone_negatives.items():
        if used.issuperset(negatives):
            found[name] |= Suspected(negatives)
    return {name: codes for name, codes in found.items() if codes.clear or codes.likely}


def _lone_negatives(tally: _Tally) -> tuple[float, ...]:
    """A column's negative values, if they are few and look like codes."""
    negatives = tally.values[tally.values < 0]
    if len(negatives) > MOST_CODES or len(tally.values) - len(negatives) < 2:
        return ()
    typical = all(value in range(-9, 0) or _is_conventional(value) for value in negatives.tolist())
    return tuple(negatives.tolist()) if typical else ()


def _below_zero(tally: _Tally) -> Suspected:
    codes = _lone_negatives(tally)
    if not codes or (rows := tally.counts[: len(codes)].max()) < REPEATED:
        return Suspected()
    amounts, counts = tally.values[len(codes) :], tally.counts[len(codes) :]
    step = np.median(np.diff(amounts[:MANY_AMOUNTS]))
    if len(amounts) > MOST_CODES and codes[-1] < -2 and amounts[0] - codes[-1] >= 3 * step:
        return Suspected(clear=codes)
    if len(amounts) < MANY_AMOUNTS or (len(codes) > 2 and codes[-1] == -1 and step == 1):
        return Suspected()
    if rows >= SPIKE * counts[amounts > 0][:5].max():
        return Suspected(clear=codes)
    # The end of an honest tail thins out; a code piles up.
    piled = rows >= max(counts[0], 0.01 * counts.sum(), 2 * REPEATED)
    return Suspected(likely=codes if piled else ())


def _far_end(tally: _Tally, sign: int) -> Suspected:
    """Codes beyond the greatest amount, or with a `sign` of -1 below the least."""
    values, counts = sign * tally.values[::sign], tally.counts[::sign]
    for size in range(min(MOST_CODES, len(values) - 2), 0, -1):
        codes, rows = tuple(sorted((sign * values[-size:]).tolist())), counts[-size:]
        amounts = _Tally(values[:-size], counts[:-size])
        width, gap = np.ptp(amounts.values), values[-size] - amounts.values[-1]
        # The commonest amount is left out, or a column of mostly zeros would be all tail.
        others = amounts.without(Suspected((amounts.values[amounts.counts.argmax()],)))
        tail = max(amounts.values[-1] - others.quantile(0.9), np.diff(amounts.values[-2:])[0])
        if all(map(_is_conventional, codes)):
            short_tail = others.counts.sum() >= 100 and tail <= SHORT_TAIL * width
            short_tail |= width <= SMALL_COUNTS and counts.sum() >= 100
            if gap >= FAR * width and (rows.sum() > 1 or min(map(abs, codes)) > 900):
                return Suspected(clear=codes)
            if rows.sum() >= REPEATED and gap >= APART * width and short_tail:
                return Suspected(clear=codes)
            if rows.sum() >= REPEATED and gap >= min(BEYOND_THE_TAIL * tail, FAR * width):
                return Suspected(likely=codes)
        elif gap >= FAR * width and len(amounts.values) >= MANY_AMOUNTS and 0 not in codes:
            is_round = any(float(f"{code:.2g}") == code != -1 for code in codes)
            if rows.min() >= max(2 * REPEATED, 0.002 * counts.sum()):
                return Suspected(likely=codes) if is_round else Suspected(clear=codes)
    return Suspected()


def _spike(tally: _Tally, sign: int) -> Suspected:
    """A repeated last value that the amounts do not run up to, whatever its digits.

    Below a cap the gaps between values are about alike, so the last one is wider than the ten
    before it together in one column of 2¹⁰. A round value is left alone: people choose those.
    So is one after a long tail, whose remainder a census top-codes in just that way.
    """
    values, counts = sign * tally.values[::sign], tally.counts[::sign]
    if len(values) <= MOST_CODES or counts[-1] < REPEATED or _is_round(values[-1]):
        return Suspected()
    gap, spike = values[-1] - values[-2], (float(sign * values[-1]),)
    if gap >= FAR**2 * (values[-2] - values[0]):
        return Suspected(clear=spike)
    near = slice(-MANY_AMOUNTS - 2, -1)
    piled = counts[-1] >= max(2 * REPEATED, SPIKE * np.median(counts[near]))
    apart = gap >= max(np.ptp(values[near]), np.ptp(values) / FAR)
    if not (piled and apart and len(values) > 2 * MANY_AMOUNTS):
        return Suspected()
    outer_tenth = values[-2] - _Tally(values[1:-1], counts[1:-1]).quantile(0.9)
    return Suspected(likely=spike if outer_tenth <= SHORT_TAIL * np.ptp(values[:-1]) else ())


def _is_round(value: float) -> bool:
    """Such as 0, 1, 75 or 250,000, but not 99 or 365,243."""
    digits = f"{abs(value):.14e}".partition("e")[0].replace(".", "").rstrip("0")
    return len(digits) < 2 or (len(digits) == 2 and (digits[1] == "5" or abs(value) >= 100))


def _zero(name: str, tally: _Tally) -> Suspected:
    """Zero is so often honest that it is never more than likely to be a code."""
    if len(tally.values) <= MANY_AMOUNTS or tally.values[0] != 0:
        return Suspected()
    if any(map(_HONEST_ZEROS.fullmatch, words(name))):
        return Suspected()
    amounts = _Tally(tally.values[1:], tally.counts[1:])
    middle_half = amounts.quantile(0.75) - amounts.quantile(0.25)
    far = amounts.quantile(0.5) >= ZERO_DEVIATIONS * middle_half / 1.35 > 0
    empty_between = amounts.values[0] > amounts.quantile(0.5) / 4
    minority = REPEATED <= tally.counts[0] < amounts.counts.sum()
    return Suspected(likely=(0.0,) if far and empty_between and minority else ())


def _is_conventional(value: float) -> bool:
    return bool(_CONVENTIONAL.fullmatch(show_number(value)))


def tame_range(amounts: Floats) -> tuple[float, float] | None:
    """The range of the other values, or None if none is wild. A long tail has no such leap."""
    known = amounts[~np.isnan(amounts)]
    if len(known) < LEAST_CELLS:
        return None
    distance = np.abs(known - np.median(known))
    # Among mostly zeros, the few other values are what the column is about.
    spread_out = int(np.count_nonzero(distance))
    if spread_out < LEAST_CELLS / 2:
        return None
    most = max(math.ceil(WILD_SHARE * spread_out), min(FEW, spread_out // LEAST_CELLS))
    furthest = np.sort(np.partition(distance, -most - 1)[-most - 1 :])
    leaps = np.flatnonzero(furthest[1:] >= LEAP * furthest[:-1])
    if not len(leaps):
        return None
    tame = known[distance <= furthest[leaps[0]]]
    if not 0 < INFLATION * tame.std() <= known.std():
        return None
    return float(tame.min()), float(tame.max())
