"""Dates in their usual spellings, read as far as the day."""

import datetime
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from whodunit_core.reading.limits import MAX_LEVELS
from whodunit_core.reading.text import LETTER, matches, words
from whodunit_core.records.arrays import Floats
from whodunit_core.runtime.threads import checkpoint

DATE_SHARE = 0.9
YEARS = range(1800, 2200)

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
_NAME = f"({'|'.join({name[:3] for names in _MONTH_NAMES for name in names.split()})})"
_TIME = (
    r"(\d) \d\d:\d\d:\d\d(?: [a-z]+)?( \d{4})$"
    r"|(\d)(?:(?:(?:[t :]|, | at )\d\d?[:.h]|\. \d\d?:)\d\d[-+:.,\d a-z/]*|t\d{4,6}z?|z)$"
)
# dateutil finds a date in almost anything, such as 3.5 or 10-20, so it is shown only these.
_SHAPES = (
    rf"({LETTER}+\.?,? )?"
    r"(\d{4}[-/.年] ?\d\d?[-/.月] ?\d\d?[.日]?|(\d\d?[-/.] ?){2}(\d\d){1,2})"
    r"|\d{4}[-/]\d\d|\d\d?[-/]\d{4}|(1[89]|2[01])\d{6}"
    rf"|.*\d.*{_NAME}.*\d\d|.*{_NAME}.*(\d\D+\d\d|\d{{4}}|-\d\d)|\d{{4}}\W*{_NAME}.*"
)
_DAY_AND_MONTH = re.compile(r"^\D*(\d\d?)[-/.] ?(\d\d?)[-/.]")
_MONTH_AND_YEAR = re.compile(r"^\D+-\d\d$")
"""Spreadsheets show March 2024 as Mar-24."""
_EVENT = re.compile(r"\w+ed|(.+ )?(at|on|dt|day|time|timestamp|start|end|since)")
_SPREADSHEET_EPOCH = np.datetime64("1899-12-30")
_EPOCH = datetime.date(1970, 1, 1)
_NO_DATE = datetime.datetime(4, 1, 1)


class _Calendar(parser.parserinfo):
    MONTHS = [  # noqa: RUF012
        tuple(name[:length] for name in names.split() for length in (3, 4, None))
        for names in _MONTH_NAMES
    ]
    JUMP = [*parser.parserinfo.JUMP, "de", "年", "月", "日"]  # noqa: RUF012

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """By a fixed pivot: dateutil's own moves with today's date."""
        return year if century_specified or year >= 100 else year + (1900 if year >= 69 else 2000)


_PARSER = parser.parser(_Calendar())


@dataclass(frozen=True, eq=False)
class Dates:
    days: Floats
    """Days since 1970; NaN where a text is no date."""
    ambiguous: bool = False
    """Nothing tells whether day or month comes first, so only the year is sure."""

    @cached_property
    def months(self) -> Floats:
        """Months since the year 0."""
        return _counted(self.days.astype("datetime64[D]"), "M") + 1970 * 12

    @property
    def sure_days(self) -> Floats:
        """`days`, or the first day of each one's year where no more is sure."""
        years = self.days.astype("datetime64[D]").astype("datetime64[Y]")
        return _counted(years, "D") if self.ambiguous else self.days

    def periods(self) -> pa.Array:
        """Each text's month, or its quarter or year where months would be too many."""
        known = np.unique(self.months[~np.isnan(self.months)]).astype(int)
        names = [f"{month // 12}" for month in known]
        if not self.ambiguous and len(known) < MAX_LEVELS:
            names = [f"{month // 12}-{month % 12 + 1:02}" for month in known]
        elif not self.ambiguous and len(np.unique(known // 3)) < MAX_LEVELS:
            names = [f"{month // 12} Q{month % 12 // 3 + 1}" for month in known]
        return pa.array([*names, ""], pa.large_string()).take(np.searchsorted(known, self.months))


def are_dates(sample: pa.Array) -> bool:
    return bool(len(sample)) and np.isfinite(read_dates(sample).months).mean() >= DATE_SHARE


def read_dates(texts: pa.Array) -> Dates:
    """The time of day is cut off first, which leaves few different texts to parse."""
    days = pc.replace_substring_regex(pc.utf8_lower(texts), _TIME, r"\1\2\3").dictionary_encode()
    shaped = matches(days.dictionary, _SHAPES)
    readings = [_either_way(day) for day in days.dictionary.filter(shaped).to_pylist()]
    counts = np.full((2, len(shaped)), np.nan)
    counts[:, shaped] = np.reshape(readings, (-1, 2)).T
    counts = counts[:, days.indices.to_numpy()]
    fits = np.isfinite(counts).sum(axis=1)
    better, worse = counts[fits.argmax()], counts[1 - fits.argmax()]
    ambiguous = fits[0] == fits[1] and bool((np.abs(better - worse) > 0).any())
    return Dates(np.where(np.isnan(better), worse, better), bool(ambiguous))


def from_serials(days: Floats) -> Dates:
    """Dates that a spreadsheet has left as counts of days. NaN stays unknown."""
    return Dates(np.trunc(days) + _SPREADSHEET_EPOCH.astype(int))


def are_serials(name: str, values: Floats, *, events: bool) -> bool:
    """Counts of days from 1927 to 2064 under a header that says so. With `events`, also those from
    2000 to 2036 under one such as `applied` or `created_at`: amounts seldom lie so close."""
    known = values[~np.isnan(values)]
    header = words(name)
    if {"date", "dob", "datum"}.intersection(header) and "to" not in header:
        low, high = 10_000, 60_000
    elif events and _EVENT.fullmatch(" ".join(header)):
        low, high = 36_526, 50_000
    else:
        return False
    return bool(len(known)) and bool(known.min() >= low and known.max() <= high)


def _counted(dates: np.ndarray, unit: str) -> Floats:
    return np.where(np.isnat(dates), np.nan, dates.astype(f"datetime64[{unit}]").astype(int))


def _either_way(day: str) -> tuple[float, float]:
    """Days since 1970 if the day comes first, and if the month does; NaN if it cannot."""
    checkpoint()
    try:
        date = _PARSER.parse(_MONTH_AND_YEAR.sub(r"1-\g<0>", day), _NO_DATE, ignoretz=True)
    except (ValueError, OverflowError):
        return np.nan, np.nan
    either = _DAY_AND_MONTH.search(day)
    pair = (int(either[2]), int(either[1])) if either else (date.month, date.day)
    day_first, month_first = (
        (datetime.date(date.year, month, 1) - _EPOCH).days + day_of_month - 1
        if date.year in YEARS and 1 <= month <= 12
        else np.nan
        for month, day_of_month in (pair, pair[::-1] if either else pair)
    )
    return day_first, month_first
