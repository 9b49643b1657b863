"""The order of a category's values, and those that say nothing about a person.

Each value of an ordered category has a place, from which a step's length is measured. A band's is
its middle, so that `30%-<36%` lies as far from `40` as the amounts do. Any other's is its rank.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from whodunit_core.reading.limits import MAX_LEVELS
from whodunit_core.reading.text import key
from whodunit_core.records.column_facts import ColumnOrder
from whodunit_core.records.errors import InputError
from whodunit_core.records.wording import listed, quoted
from whodunit_core.table.categories import Categories
from whodunit_core.table.column_typing import Column

Places = dict[str, float]
Band = tuple[float, float]

MOST_OTHERS = 2
"""Words such as `Exempt` that bands may have among them, besides those that say "not given"."""

_CODE = re.compile(r"-?(9{2,}\d|8{3,}|7{3,}|1{4,})|-[1-9]|-?99")
_NOT_GIVEN = re.compile(
    r"(?:[\w ]+ )?not (?:available|applicable|given|provided|stated|specified|reported|known"
    r"|disclosed|answered|recorded)(?: by [\w ,]+)?|un(?:known|specified|disclosed|reported)"
    r"|n\.?/a\.?|na|nan|null|missing|exempt|refused|no (?:answer|data|response|information)"
    r"|(?:do not|don['’]t) know|(?:prefers? not|declined?) to (?:say|answer|state)|\?+|-+"
)
_NUMBER = re.compile(r"(?<![\d.])(-?)(\d+(?:,\d{3})*(?:[.,]\d+)?)(k\b)?")
_BETWEEN = re.compile(r"[\[(]?#,#[\])]|(?:from|between|>=?)?#(?:-|to|and|<=?x?<=?)(?:<=?|under)?#")
_BELOW = re.compile(r"x?(?:<=?|under|below|lessthan|upto)#|#(?:or|and)(?:less|under|below|younger)")
_ABOVE = re.compile(
    r"x?(?:>=?|over|above|morethan)#|#(?:\+|(?:or|and)(?:more|over|above|older|up))"
)
_UNITS = re.compile(r"[\s%$€£¥₹]|\b(?:years?|yrs?|months?|weeks?|days?|hours?|old|dm|eur|usd)\b")
_NUMBERED = re.compile(r"(\d{1,2})[\s.:)_=-]+[^\W\d_].*")


def not_given(levels: Sequence[str]) -> tuple[int, ...]:
    """The positions of values such as `Unknown`, or 8888 among words or small numbers."""
    texts = [level.replace("_", " ").strip().casefold() for level in levels]
    wide = sum(bool(re.fullmatch(r"\d{2,}|-\d+", t)) and not _CODE.fullmatch(t) for t in texts)
    return tuple(
        position
        for position, text in enumerate(texts)
        if _NOT_GIVEN.fullmatch(re.sub(r"^\d+[\s.:)=-]+", "", text))
        # Among postcodes or the like, only four equal digits stand out.
        or (_CODE.fullmatch(text) and (not wide or (len(text) > 3 and len(set(text)) == 1)))
    )


def find_order(
    column: Column, given: Sequence[str] | None, stored: Sequence[str] | None
) -> ColumnOrder | None:
    """As `given` by the user, or `stored` in the column's type, or else as its values show."""
    name, categories = column.profile.name, column.categories
    if categories is None or len(categories.levels) > MAX_LEVELS:
        if given:
            raise InputError(
                f"{quoted(name)} is not a category of up to {MAX_LEVELS} values, so it takes no "
                "order. Drop the order, or change the column's kind."
            )
        return None
    levels = categories.levels.to_pylist()
    if given is not None:
        places = _ranked(_as_levels(name, given, categories))
    else:
        silent = not_given(levels)
        known = [level for position, level in enumerate(levels) if position not in silent]
        places = _banded(known) or _numbered(known)
        if stored is not None:
            spelled = {key(level): level for level in known}
            stated = [spelled[each] for each in dict.fromkeys(map(key, stored)) if each in spelled]
            places = places if list(places) == stated else _ranked(stated)
    if len(places) < 2:
        return None
    codes = tuple(level for level in levels if level not in places)
    return ColumnOrder(name, tuple(places), tuple(places.values()), codes)


def _ranked(levels: Sequence[str]) -> Places:
    return {level: float(rank) for rank, level in enumerate(levels)}


def _as_levels(name: str, given: Sequence[str], categories: Categories) -> list[str]:
    """The command splits at commas, so neighbours that make one value are joined again."""
    levels = categories.levels.to_pylist()
    spelled = {key(level).replace(", ", ","): level for level in levels}
    found, rest = [], list(given)
    while rest:
        joined = (key(",".join(rest[:size])).replace(", ", ",") for size in range(1, len(rest) + 1))
        fits = {size: spelled[text] for size, text in enumerate(joined, 1) if text in spelled}
        if not fits:
            raise InputError(
                f"{quoted(name)} has no value {quoted(rest[0])} to put in order. It has "
                f"{listed(levels, 30)}."
            )
        found.append(fits[min(fits)])
        del rest[: min(fits)]
    if len(found) == 1 or len(set(found)) < len(found):
        raise InputError(f"The order of {quoted(name)} needs two values or more, each named once.")
    return found


def _numbered(levels: Sequence[str]) -> Places:
    """`1 primary`, `2 secondary`, … The numbers must run on, as house numbers do not."""
    numbers = {level: int(found[1]) for level in levels if (found := _NUMBERED.fullmatch(level))}
    ranks = sorted(numbers.values())
    if len(ranks) < max(3, len(levels)) or ranks[0] > 1 or set(np.diff(ranks)) != {1}:
        return {}
    return _ranked(sorted(numbers, key=numbers.__getitem__))


def _banded(levels: Sequence[str]) -> Places:
    """Bands and plain numbers that do not overlap. Plain numbers alone may be mere labels."""
    bands = {level: band for level in levels if (band := _band(level))}
    bands = dict(sorted(bands.items(), key=lambda each: each[1]))
    if len(bands) < 2 or len(levels) - len(bands) > min(MOST_OTHERS, len(bands) - 2):
        return {}
    if all(low == high for low, high in bands.values()):
        return {}
    if any(first[1] > second[0] or first == second for first, second in pairwise(bands.values())):
        return {}
    return _middles(bands)


def _middles(bands: Mapping[str, Band]) -> Places:
    """An open band is taken to be as wide as the usual closed one."""
    widths = [high - low for low, high in bands.values() if 0 < high - low < np.inf]
    half = float(np.median(widths)) / 2 if widths else 0.5
    return {
        level: high - half if low == -np.inf else low + half if high == np.inf else (low + high) / 2
        for level, (low, high) in bands.items()
    }


def _band(level: str) -> Band | None:
    text = level.casefold().translate(str.maketrans({"–": "-", "—": "-", "≤": "<=", "≥": ">="}))
    if text[:1] in "[(":  # As `pandas.cut` writes them.
        text = re.sub(r",\s*", ";", text)
    text = re.sub(r"(?<=[\d%k])\s*-\s*", " to ", text).replace("...", "x")
    numbers = [
        float(sign + re.sub(r",(?=\d{3})", "", digits).replace(",", ".")) * (1000 if k else 1)
        for sign, digits, k in _NUMBER.findall(text)
    ]
    shape = _UNITS.sub("", _NUMBER.sub("#", text)).replace(";", ",")
    if not numbers or len(numbers) != shape.count("#"):
        return None
    if shape == "#" or (_BETWEEN.fullmatch(shape) and numbers[0] < numbers[1]):
        return numbers[0], numbers[-1]
    if _BELOW.fullmatch(shape) or re.fullmatch(r"[\[(]-inf,#[\])]", shape):
        return -np.inf, numbers[0]
    if _ABOVE.fullmatch(shape) or re.fullmatch(r"[\[(]#,inf[\])]", shape):
        return numbers[0], np.inf
    return None
