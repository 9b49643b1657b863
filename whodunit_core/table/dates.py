"""Dates in their usual spellings, read as far as the month."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whodunit_core.arrays import Floats
from whodunit_core.reading.limits import MAX_LEVELS
from whodunit_core.reading.text import words

DATE_SHARE = 0.9

_MONTH_NAMES = (
    "january januar janvier enero",
    "february februar février febrero",
    "march märz mrz mars marzo",
    "april avril abril",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet julio",
    "august août agosto",
    "september septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember décembre diciembre",
)
_MONTH_OF = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES)
    for name in names.split()
    for length in (3, 4, None)
}
_PARTS = {
    "Y": r"(?P<year>(?:1[89]|2[01])\d\d)",
    "y": r"(?P<year>(?:1[89]|2[01])\d\d|\d\d)",
    "M": r"(?P<month>0?[1-9]|1[0-2])",
    "MM": r"(?P<month>0[1-9]|1[0-2])",
    "NAME": rf"(?P<name>{'|'.join(_MONTH_OF)})\.?",
    "D": r"(?:0?[1-9]|[12]\d|3[01])(?:st|nd|rd|th)?",
    "DD": r"(?:0[1-9]|[12]\d|3[01])",
    "S": r"(?:[-/.] ?)",
    "G": r"(?:[-/., ]{0,2}| de | of )",
}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_TIME = r"(?:(?:[t :]|, | at )\d\d?[:.h]\d\d[-+:.,\d a-z/]*|t\d{4,6}z?|z)?"


def _layouts(*layouts: str) -> tuple[str, ...]:
    return tuple(f"^{_WEEKDAY}{layout.format(**_PARTS)}{_TIME}$" for layout in layouts)


_CLEAR = _layouts(
    "{Y}{S}{M}{S}{D}\\.?",
    "{Y}[-/]{MM}",
    "{Y}{MM}{DD}",
    "{Y}年{M}月{D}日",
    "{M}[-/]{Y}",
    "{D}{G}{NAME}{G}{y}",
    "{NAME}{G}{D}[-/., ]+{y}",
    "{NAME}{G}{Y}",
    "{NAME}-{y}",
    "{Y}{G}{NAME}{G}(?:{D})?",
)
_DAY_FIRST, _MONTH_FIRST = _layouts("{D}{S}{M}{S}{y}", "{M}{S}{D}{S}{y}")
_SPREADSHEET_EPOCH = np.datetime64("1899-12-30")
_CENTURY_PIVOT = 69


@dataclass(frozen=True, eq=False)
class Dates:
    months: Floats
    """Months since the year 0; NaN where a text is no date."""
    ambiguous: bool = False
    """Nothing tells whether day or month comes first, so only the year is sure."""

    def periods(self) -> pa.Array:
        """Each text's month, or its quarter or year where months would be too many."""
        known = np.unique(self.months[~np.isnan(self.months)]).astype(int)
        names = [f"{month // 12}" for month in known]
        if not self.ambiguous and len(known) < MAX_LEVELS:
            names = [f"{month // 12}-{month % 12 + 1:02}" for month in known]
        elif not self.ambiguous and len(np.unique(known // 3)) < MAX_LEVELS:
            names = [f"{month // 12} Q{month % 12 // 3 + 1}" for month in known]
        return pa.array([*names, ""], pa.large_string()).take(np.searchsorted(known, self.months))


def are_dates(texts: list[str]) -> bool:
    """Whether nearly all of a small sample are dates."""
    layouts = (*_CLEAR, _DAY_FIRST, _MONTH_FIRST)
    others = 0
    for text in texts:
        others += not any(re.match(layout, text.lower()) for layout in layouts)
        if others > (1 - DATE_SHARE) * len(texts):
            return False
    return bool(texts)


def read_dates(texts: pa.Array) -> Dates:
    texts = pc.utf8_lower(texts)
    months = np.full(len(texts), np.nan)
    for layout in _CLEAR:
        unread = np.isnan(months)
        months[unread] = _months(texts.filter(unread), layout)
    unread = np.isnan(months)
    readings = [_months(texts.filter(unread), layout) for layout in (_DAY_FIRST, _MONTH_FIRST)]
    fits = [np.isfinite(reading).sum() for reading in readings]
    better, worse = readings if fits[0] >= fits[1] else readings[::-1]
    months[unread] = np.where(np.isnan(better), worse, better)
    return Dates(months, bool(fits[0] == fits[1] and fits[0]))


def from_serials(days: Floats) -> Dates:
    """Dates that a spreadsheet has left as counts of days. NaN stays unknown."""
    known = ~np.isnan(days)
    dates = _SPREADSHEET_EPOCH + days[known].astype("timedelta64[D]")
    months = np.full(len(days), np.nan)
    months[known] = dates.astype("datetime64[M]").astype(int) + 1970 * 12
    return Dates(months)


def are_serials(name: str, values: Floats) -> bool:
    """A header that says so, over counts of days from 1927 to 2064."""
    known = values[~np.isnan(values)]
    header = words(name)
    named = bool({"date", "dob", "datum"}.intersection(header)) and "to" not in header
    return named and bool(len(known)) and bool(known.min() >= 10_000 and known.max() <= 60_000)


def _months(texts: pa.Array, layout: str) -> Floats:
    months = np.full(len(texts), np.nan)
    fits = pc.match_substring_regex(texts, layout).to_numpy(zero_copy_only=False)
    if not fits.any():
        return months
    parts = pc.extract_regex(texts.filter(fits), layout)
    years = parts.field("year").cast(pa.int64()).to_numpy()
    years = years + np.select([years >= 100, years >= _CENTURY_PIVOT], [0, 1900], 2000)
    if "<name>" in layout:
        found = pc.index_in(parts.field("name"), pa.array(list(_MONTH_OF), texts.type)).to_numpy()
        months[fits] = years * 12 + np.array(list(_MONTH_OF.values()))[found]
    else:
        months[fits] = years * 12 + parts.field("month").cast(pa.int64()).to_numpy() - 1
    return months
