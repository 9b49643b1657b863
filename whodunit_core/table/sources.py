"""Source columns say where a row came from: a branch, an officer, a channel, a batch or a date."""

from dataclasses import dataclass, replace

import numpy as np

from whodunit_core.reading.cells import Table
from whodunit_core.reading.text import BLANK, words
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.column_facts import ColumnProfile
from whodunit_core.records.settings import AuditConfig
from whodunit_core.table.columns import Columns, columns_of

_SOURCES = {
    *("branch", "office", "site", "store", "outlet", "centre", "center", "clinic", "hospital"),
    *("officer", "underwriter", "analyst", "agent", "adviser", "advisor", "assessor", "reviewer"),
    *("approver", "adjuster", "examiner", "caseworker", "clerk", "judge", "interviewer", "desk"),
    *("recruiter", "annotator", "labeller", "labeler", "rater", "operator", "team", "by"),
    *("channel", "broker", "dealer", "vendor", "supplier", "lender", "originator", "servicer"),
    *("batch", "feed", "upload", "import", "vintage", "wave", "source", "system"),
    *("filiale", "sachbearbeiter", "agence", "sucursal"),
}
_TAGS = {"id", "code", "name", "no", "nr", "num", "number", "key", "#"}
_OF_THE_APPLICANT = {"birth", "born", "dob", "birthdate", "birthday", "income", "funds", "wealth"}


@dataclass(frozen=True, eq=False)
class Source:
    """A source column in full: no level is pooled, and a date is known to the day."""

    name: str
    cells: Floats
    """A position in `levels`, or days since 1970. NaN is blank."""
    levels: tuple[str, ...] = ()

    @property
    def is_date(self) -> bool:
        return not self.levels

    def show(self, cell: float) -> str:
        if np.isnan(cell):
            return ""
        return self.levels[int(cell)] if self.levels else str(np.datetime64(int(cell), "D"))

    def take(self, rows: Ints) -> "Source":
        return replace(self, cells=self.cells[rows])


def guess_sources(table: Table, config: AuditConfig | None = None) -> tuple[str, ...]:
    """The columns whose names or kinds say that they are sources, and that have no other role."""
    return _guessed(columns_of(table, config), config)


def read_sources(columns: Columns, config: AuditConfig, usable: Bools) -> tuple[Source, ...]:
    sources = []
    for name in _guessed(columns, config) if config.sources is None else config.sources:
        column = columns.as_set(name, config)
        if column.days is not None:
            sources.append(Source(name, column.days[usable]))
            continue
        values = column.categories or columns.values(name, config.decimal_marks.get(name))
        cells = np.where(values.codes == BLANK, np.nan, values.codes)[usable]
        sources.append(Source(name, cells, tuple(values.levels.to_pylist())))
    return tuple(each for each in sources if len(np.unique(each.cells)) > 1)


def _guessed(columns: Columns, config: AuditConfig | None) -> tuple[str, ...]:
    roles = (config.label, config.person, config.score, *config.protected_columns) if config else ()
    profiles = (columns.as_set(name, config).profile for name in columns.names if name not in roles)
    return tuple(each.name for each in profiles if _is_source(each, len(columns.rows)))


def sounds_like_source(header: str) -> bool:
    return not _SOURCES.isdisjoint(words(header))


def _is_source(profile: ColumnProfile, rows: int) -> bool:
    header = words(profile.name)
    if _OF_THE_APPLICANT.intersection(header) or not profile.distinct:
        return False
    if profile.kind == "date":
        return True
    if {value for value, _ in profile.commonest} == {"0", "1"}:
        return False  # A yes or no, such as whether one works in an office, names no place.
    named = [word for word in header if word not in _TAGS]
    # A number beside more words is a measurement, as in `years_at_branch`.
    is_code = profile.kind != "number" and (
        profile.kind != "integer" or len(named) == 1 or named[-1:] != header[-1:]
    )
    repeats = 1 < profile.distinct + bool(profile.missing) <= rows / 2
    return is_code and repeats and not _SOURCES.isdisjoint(named[-1:])
