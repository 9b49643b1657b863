"""Dates in their usual spellings, read as far as the month."""

import datetime
import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from whodunit_core.arrays import Floats
from whodunit_core.reading.limits import MAX_LEVELS
from whodunit_core.reading.text import matches, words
from whodunit_core.runtime import checkpoint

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
    r"(\pL+\.?,? )?(\d{4}[-/.年] ?\d\d?[-/.月] ?\d\d?[.日]?|(\d\d?[-/.] ?){2}(\d\d){1,2})"
    r"|\d{4}[-/]\d\d|\d\d?[-/]\d{4}|(1[89]|2[01])\d{6}"
    rf"|.*\d.*{_NAME}.*\d\d|.*{_NAME}.*(\d\D+\d\d|\d{{4}}|-\d\d)|\d{{4}}\W*{_NAME}.*"
)
_DAY_AND_MONTH = re.compile(r"^\D*(\d\d?)[-/.] ?(\d\d?)[-/.]")
_MONTH_AND_YEAR = re.compile(r"^\D+-\d\d$")
"""Spreadsheets show March 2024 as Mar-24."""
_SPREADSHEET_EPOCH = np.datetime64("1899-12-30")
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


def are_dates(sample: pa.Array) -> bool:
    return bool(len(sample)) and np.isfinite(read_dates(sample).months).mean() >= DATE_SHARE


def read_dates(texts: pa.Array) -> Dates:
    """The time of day is cut off first, which leaves few different texts to parse."""
    days = pc.replace_substring_regex(pc.utf8_lower(texts), _TIME, r"\1\2\3").dictionary_encode()
    shaped = matches(days.dictionary, _SHAPES)
    readings = [_month_either_way(day) for day in days.dictionary.filter(shaped).to_pylist()]
    months = np.full((2, len(shaped)), np.nan)
    months[:, shaped] = np.reshape(readings, (-1, 2)).T
    months = months[:, days.indices.to_numpy()]
    fits = np.isfinite(months).sum(axis=1)
    better, worse = months[fits.argmax()], months[1 - fits.argmax()]
    ambiguous = fits[0] == fits[1] and bool((np.abs(better - worse) > 0).any())
    return Dates(np.where(np.isnan(better), worse, better), bool(ambiguous))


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


def _month_either_way(day: str) -> tuple[float, float]:
    """Months since the year 0 if the day comes first, and if the month does; NaN if it cannot."""
    checkpoint()
    try:
        date = _PARSER.parse(_MONTH_AND_YEAR.sub(r"1-\g<0>", day), _NO_DATE, ignoretz=True)
    except (ValueError, OverflowError):
        return np.nan, np.nan
    either = _DAY_AND_MONTH.search(day)
    months = (int(either[2]), int(either[1])) if either else (date.month, date.month)
    day_first, month_first = (
        date.year * 12 + month - 1 if date.year in YEARS and month <= 12 else np.nan
        for month in months
    )
    return day_first, month_first
