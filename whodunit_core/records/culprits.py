"""Who did it: the sources that stand out, and what the most influential rows have in common."""

from dataclasses import dataclass
from typing import Literal

from whodunit_core.records.estimates import Estimate
from whodunit_core.records.findings import Comparison

Conduct = Literal[
    "stricter",
    "lenient",
    "own rule",
    "one group",
    "inverted",
    "forged",
    "damaged",
    "raises",
    "lowers",
]
"""The first four are real decisions, made differently: for everyone, on one side of a cut in one
column, or for one protected group. The next three are faults in the records. The last two say what
a profile's rows do to the objective, which is no sign that they are wrong."""


@dataclass(frozen=True)
class Band:
    """Some of a source's rows: the share of them accepted, and that of similar rows elsewhere."""

    label: str
    """The first day of a period, as 2024-04-01; or a range of expected chances, as "20% to 40%"."""
    rows: int
    observed: Estimate
    expected: float
    inside: bool = True
    """False for a period before or after the culprit's own, which is there for comparison."""


@dataclass(frozen=True, kw_only=True)
class Culprit:
    """That a source decided differently (`p_value`) is one claim; what it did (`effect`) another.

    Where `among` is set, `rule`, `members` and the figures are of those applicants alone.
    """

    kind: Literal["source", "profile"]
    rule: str
    columns: tuple[str, ...]
    members: tuple[int, ...]
    """Row numbers, from 1."""
    name: str
    """Fits "the 294 rows from ..." for a source, and "the 294 rows with ..." for a profile."""
    conduct: Conduct
    among: str | None = None
    """The kind of applicant to whom the conduct applies, such as "sex = female"."""
    observed: float | None = None
    expected: float | None = None
    """The members' rate of acceptance, and that of similar applicants elsewhere. None for a
    profile, and for forged or damaged rows."""
    p_value: float | None = None
    """A bound that allows for every rule that was tried."""
    evidence: str = ""
    effect: Estimate | None = None
    """The change in the objective's size on refitting without the members. None until verified."""
    check: Comparison | None = None
    chart: tuple[Band, ...] = ()
    chart_by: str | None = None
    """The date along which `chart` runs. None if it runs along the expected chance."""

    @property
    def rows_affected(self) -> float:
        """About how many of its rows differ from the usual. The worst culprit has most."""
        if self.observed is None or self.expected is None or self.conduct == "inverted":
            return len(self.members)
        return len(self.members) * abs(self.observed - self.expected)


@dataclass(frozen=True)
class SourceSearch:
    """Where culprits were looked for, and how large one could have been missed."""

    columns: tuple[str, ...]
    """Empty if the table has no source column."""
    rows: int
    missable_rows: int | None = None
    """A source of a tenth of the rows that changed this many outcomes is found four times in five,
    and one that changed fewer could well be missed. None if the table is too small to tell."""
    missable_rate: float | None = None
    """The same, as a difference in that source's rate of acceptance."""
