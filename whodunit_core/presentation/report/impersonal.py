"""A copy of an audit that holds nothing about any one person, for a report that may circulate.

The copy is made by letting things through, not by taking them out, so a finding that is added
later is left out until it is known to be safe. It has no cells and no scores. Of the findings it
keeps figures, but no row numbers; of text, only the product's own words and the names of columns,
outcomes and large groups.
"""

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from types import NoneType
from typing import Any, Literal, TypeVar, get_args, get_origin

import pandas as pd

from whodunit_core.reading.cells import Table
from whodunit_core.records.arguments import hints_of
from whodunit_core.records.choices import OBJECTIVES
from whodunit_core.records.column_facts import ColumnLink
from whodunit_core.records.culprits import Culprit
from whodunit_core.records.diagnostics import idle_link, in_words, linked
from whodunit_core.records.estimates import Gap
from whodunit_core.records.findings import Comparison, Refit
from whodunit_core.records.settings import AuditConfig
from whodunit_core.records.wording import counted, named_list
from whodunit_core.result import AuditResult, Summary
from whodunit_core.table.sources import sounds_like_source

Record = TypeVar("Record")

LEFT_OUT = "[left out]"
FILE_NAME = "TABLE"
LEAST_NAMED_GROUP = 10

_PRODUCT_KEYS = ("estimator", "strategy")
# Sentences that are made from figures and groups' names alone.
_PRODUCT_SENTENCES = {
    (Comparison, "notes"),
    (Gap, "reason"),
    (idle_link, "rule"),
    (linked, "rule"),
    (ColumnLink, "rule"),
    (Refit, "caveat"),
    (Summary, "versions"),
}


class Scrubber:
    """Makes impersonal copies of an audit, and of other records that belong to it."""

    def __init__(self, result: AuditResult) -> None:
        config, self._result = result.config, result
        # Two attributes may share a name, and then the smaller group decides.
        sizes = dict(sorted(_group_sizes(result.summary), reverse=True))
        are_people = any(
            name == config.person or sounds_like_source(name) for name in config.protected_columns
        )
        self._private = {
            name for name, rows in sizes.items() if are_people or rows < LEAST_NAMED_GROUP
        }
        self._private |= {f"not {name}" for name in self._private}
        self._public = {
            "",
            *OBJECTIVES,
            *result.table.cells.columns,
            *result.summary.features,
            *(each.column for each in result.summary.importance),
            *result.summary.outcome_names,
            *(sizes.keys() - self._private),
        }

    def result(self) -> AuditResult:
        table, rows = self._result.table, self._result.rows[["kind", "flag"]]
        culprits, places = self._result.summary.culprits, range(len(self._result.summary.culprits))
        # Rows are sorted and numbered afresh, so that all that is left of them is their counts.
        rows = rows.assign(**{str(at): rows.index.isin(culprits[at].members) for at in places})
        rows = rows.sort_values(list(rows), ignore_index=True)
        unnamed = (self._unnamed(culprits[at], rows.index[rows[str(at)]]) for at in places)
        no_cells = pd.DataFrame(columns=table.cells.columns)
        return AuditResult(
            table=Table(
                no_cells, table.headers, FILE_NAME, table.sha256, "", options=table.options
            ),
            config=self._config(),
            rows=rows[["kind", "flag"]],
            scores={},
            counterfactuals=pd.DataFrame(),
            summary=replace(self._summary(), culprits=tuple(unnamed)),
        )

    def record(self, record: Record) -> Record:
        return self._scrubbed(record, self._public)

    def _unnamed(self, culprit: Culprit, members: pd.Index) -> Culprit:
        """Known by its columns alone. Its chart would give away its dates."""
        safe = self.record(replace(culprit, members=(), chart=()))
        what = "a source that goes by" if culprit.kind == "source" else "certain values of"
        name = f"{what} {named_list(safe.columns)}"
        return replace(safe, name=name, rule=name, members=tuple(members))

    def _summary(self) -> Summary:
        """Warnings and notices are worded afresh from their records; the others are counted."""
        whole, summary = self._result.summary, self.record(self._result.summary)
        said = {str(each) for each in whole.diagnostics if not each.may_quote_cells}
        said |= {each.message for each in (*whole.leaks, *whole.proxies)}
        safe = [each for each in summary.diagnostics if not each.may_quote_cells]
        return replace(
            summary,
            warnings=(
                *in_words(safe, "obstacle", "warning"),
                *_left_out({*whole.warnings} - said, "warning"),
            ),
            notices=(*in_words(safe, "notice"), *_left_out({*whole.notices} - said, "notice")),
        )

    def _scrubbed(self, value: Any, public: set[str]) -> Any:
        if is_dataclass(value) and not isinstance(value, type):
            names = [each.name for each in fields(value) if each.init]
            return replace(value, **{name: self._field(value, name) for name in names})
        if isinstance(value, str):
            return value if value in public else LEFT_OUT
        if isinstance(value, Mapping):
            kept = (key for key in value if key in public)
            return {key: self._scrubbed(value[key], public) for key in kept}
        if isinstance(value, tuple | list):
            # Whole numbers in a list are row numbers.
            return tuple(self._scrubbed(each, public) for each in value if type(each) is not int)
        return value if isinstance(value, int | float) else None

    def _field(self, record: Any, name: str) -> Any:
        value, kind = getattr(record, name), type(record)
        if name == "row":
            return None
        if name in _PRODUCT_KEYS and isinstance(value, str):
            return value
        is_ours = (kind, name) in _PRODUCT_SENTENCES
        if is_ours and not any(group in str(value) for group in self._private):
            return value
        hint = hints_of(kind)[name]
        scrubbed = self._scrubbed(value, self._public | set(_literals(hint)))
        may_be_absent = NoneType in get_args(hint) and not is_ours  # No caveat would mean a gain.
        return None if scrubbed == LEFT_OUT and may_be_absent else scrubbed

    def _config(self) -> AuditConfig:
        """The user's own settings, in which only a choice of groups can name a person."""
        config, hidden = self._result.config, {}
        folded = {name.casefold() for name in self._private}
        for name in {"groups", "reference"} & {each.name for each in fields(config)}:
            if any(group in str(getattr(config, name)).casefold() for group in folded):
                hidden[name] = self._scrubbed(getattr(config, name), self._public)
        return replace(config, **hidden)


def _left_out(texts: set[str], noun: str) -> list[str]:
    if not texts:
        return []
    return [
        f"Left out, as it could quote the table: {counted(len(texts), noun)} in the full report."
    ]


def _group_sizes(value: Any) -> Iterator[tuple[str, int]]:
    """From every record that gives a group's `name` and `rows`."""
    if isinstance(value, tuple):
        for each in value:
            yield from _group_sizes(each)
    elif is_dataclass(value):
        if hasattr(value, "name") and hasattr(value, "rows"):
            yield value.name, value.rows
        for each in fields(value):
            yield from _group_sizes(getattr(value, each.name))


def _literals(hint: Any) -> Iterator[str]:
    """The words that a type spells out."""
    if get_origin(hint) is Literal:
        yield from get_args(hint)
    else:
        for part in get_args(hint):
            yield from _literals(part)
