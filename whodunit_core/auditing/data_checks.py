"""What can be said about a table and a question before any model is fitted."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import fisher_exact

from whodunit_core.attribution.workload import Workload
from whodunit_core.auditing.schedule import step_seconds
from whodunit_core.model.user_code import NO_USER_CODE, UserCode, take_in
from whodunit_core.reading.cells import Table
from whodunit_core.reading.files import table_of
from whodunit_core.records import diagnostics
from whodunit_core.records.arguments import checked
from whodunit_core.records.column_facts import ColumnCodes, ColumnLink, OutcomeValue
from whodunit_core.records.diagnostics import Diagnostic, in_words
from whodunit_core.records.findings import ColumnFinding
from whodunit_core.records.settings import AuditConfig
from whodunit_core.runtime import Compute
from whodunit_core.suspicion.leaks import find_leaks, find_proxies, leak_by_blanks
from whodunit_core.table.columns import columns_of
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.outcome import read_outcome
from whodunit_core.table.preparation import Prepared
from whodunit_core.table.traits import is_exposed

FALSE_ALARMS = 0.01
"""The chance that any column's blanks are called telling in a table where none are."""
LEAST_ODDS_RATIO = 1.5


@dataclass(frozen=True)
class DataChecks:
    leaks: tuple[ColumnFinding, ...]
    proxies: tuple[ColumnFinding, ...]
    notices: tuple[str, ...]
    usable_rows: int
    features: tuple[str, ...]
    outcome: tuple[OutcomeValue, ...] = ()
    """Which values count as favourable, which as rejections, and which are left out."""
    obstacles: tuple[str, ...] = ()
    """Settings under which an audit would run, but could not answer its question."""
    warnings: tuple[str, ...] = ()
    """What an audit would warn of in the columns and their rules, such as a likely code."""
    codes: tuple[ColumnCodes, ...] = ()
    links: tuple[ColumnLink, ...] = ()
    own: UserCode = field(default=NO_USER_CODE, repr=False, compare=False)

    def seconds(self, config: AuditConfig, compute: Compute | None = None) -> float:
        """A rough time for the audit. For the user's own model it goes by the trial fit."""
        work = Workload(self.usable_rows, len(self.features), config, self.own.learner_for(config))
        return sum(step_seconds(work, compute).values())


@checked
def check_data(data: pd.DataFrame | Table, config: AuditConfig, *, model: Any = None) -> DataChecks:
    """Raise the `InputError` that an audit would, and look for leaks and proxies.

    With `model`, its own columns are checked, and it is tried and timed on a sample.
    """
    table = table_of(data)
    prepared, own = take_in(table, config.with_built_in_parts(), model)
    dataset, found = prepared.dataset, [*column_diagnostics(prepared), *own.notices]
    return DataChecks(
        leaks=leaks_in(table, prepared),
        proxies=proxies_in(dataset, config.seed),
        notices=in_words(found, "notice"),
        warnings=in_words(found, "warning"),
        codes=prepared.inferred.codes,
        links=prepared.inferred.links,
        usable_rows=len(dataset),
        features=dataset.schema.columns,
        outcome=read_outcome(columns_of(table, config), config).values,
        obstacles=in_words(obstacles(table, prepared), "obstacle"),
        own=own,
    )


def leaks_in(table: Table, prepared: Prepared) -> tuple[ColumnFinding, ...]:
    """The features first. A column that the user has left out is not named again."""
    dataset, config = prepared.dataset, prepared.config
    columns, found = columns_of(table, config), list(find_leaks(dataset, config.seed))
    usable = table.cells.index[columns.rows].isin(dataset.row_numbers)
    skipped = {config.label, *config.ignore, *dataset.schema.columns}
    for name in (name for name in columns.names if name not in skipped):
        blank = columns.as_set(name, config).blanks[usable]
        found += filter(None, [leak_by_blanks(name, blank, dataset.labels)])
    return tuple(replace(each, message=str(each.as_leak(dataset.label_name))) for each in found)


def proxies_in(dataset: Dataset, seed: int) -> tuple[ColumnFinding, ...]:
    return tuple(
        replace(each, message=str(each.as_proxy(each.attribute)))
        for each in find_proxies(dataset, seed)
    )


def obstacles(table: Table, prepared: Prepared) -> Iterator[Diagnostic]:
    config = prepared.config
    derived = {link.columns[0] for link in prepared.inferred.links if link.kind == "formula"}
    if config.objective_term.is_cost and all(
        each.fixed
        or each.name in derived
        or any(config.rule_for(column).direction == "fixed" for column in each.columns)
        for each in prepared.dataset.features
    ):
        yield diagnostics.every_column_fixed()
    for name in filter(None, (None if config.groups else config.protected, *config.also_protected)):
        profile = columns_of(table, config).as_set(name, config).profile
        if profile.kind in ("id", "text"):
            yield diagnostics.no_groups(name, profile.distinct)


def column_diagnostics(prepared: Prepared) -> Iterator[Diagnostic]:
    inferred, config = prepared.inferred, prepared.config
    yield from map(diagnostics.plain_notice, prepared.notices)
    yield from prepared.diagnostics
    yield from _weighted_rates(prepared.dataset)
    ageing = {each.name for each in prepared.dataset.features if each.only_rises}
    unordered = {f.name for f in prepared.dataset.features if f.is_category and not f.places}
    exposed = [
        # An age whose order was taken away has no up or down.
        replace(each, may_rise=False) if each.column in unordered else each
        for each in inferred.personal
        if is_exposed(each, config) and each.column not in ageing
    ]
    if exposed and config.objective_term.is_cost:
        yield diagnostics.personal_changes(
            columns=tuple(each.column for each in exposed if not each.may_rise),
            ages=tuple(each.column for each in exposed if each.may_rise),
        )
    yield from (diagnostics.likely_codes(c.column, c.likely) for c in inferred.codes if c.likely)
    yield from map(diagnostics.idle_link, inferred.idle_links)
    yield from _ranges_beyond_the_table(prepared)
    yield from _wild_cells(prepared.dataset)
    yield from (diagnostics.coded(c.column, c.states) for c in inferred.codes if c.states)
    for order in inferred.orders:
        yield diagnostics.ordered(order.column, order.levels, order.codes, order.only_rises)
    for feature in prepared.dataset.features:
        if feature.only_rises and not feature.places:
            yield diagnostics.age_only_rises(feature.name)
        if feature.not_given and not feature.places:
            levels = tuple(feature.levels[level] for level in feature.not_given)
            yield diagnostics.not_given(feature.name, levels)
    for link in inferred.links:
        yield diagnostics.linked(link.kind, link.columns, link.rule, link.exceptions)
    yield from _telling_blanks(prepared.dataset)


def _weighted_rates(dataset: Dataset) -> Iterator[Diagnostic]:
    """Of the gap's two sides, by the first column of weights. A blank weighs nothing."""
    for column, cells in zip(dataset.context, dataset.context_values.T, strict=True):
        if column.is_weight and column.name not in dataset.protected_columns:
            weights = np.nan_to_num(cells)
            sides = {name: dataset.sides == side for side, name in enumerate(dataset.side_names)}
            weighed = {name: weights * rows for name, rows in sides.items() if weights[rows].any()}
            rates = (
                (name, float(np.average(dataset.labels, weights=each)))
                for name, each in (weighed or {"": weights}).items()
            )
            yield diagnostics.unweighted(column.name, tuple(rates))
            return


def _ranges_beyond_the_table(prepared: Prepared) -> Iterator[Diagnostic]:
    for feature, amounts in zip(prepared.dataset.features, prepared.dataset.amounts.T, strict=True):
        rule = prepared.config.rule_for(feature.name)
        if feature.is_category or (rule.low, rule.high) == (None, None):
            continue
        least, most = feature.tame or (np.fmin.reduce(amounts), np.fmax.reduce(amounts))
        above = rule.low is not None and rule.low > most
        if above or (rule.high is not None and rule.high < least):
            yield diagnostics.range_beyond_data(feature.name, above=bool(above))


def _wild_cells(dataset: Dataset) -> Iterator[Diagnostic]:
    for feature, amounts in zip(dataset.features, dataset.amounts.T, strict=True):
        if feature.tame:
            tame = amounts[(feature.tame[0] <= amounts) & (amounts <= feature.tame[1])]
            furthest = dataset.row_numbers[np.nanargmax(np.abs(amounts - np.median(tame)))]
            inflation = np.nanstd(amounts) / tame.std()
            yield diagnostics.wild_cells(feature.name, float(inflation), int(furthest))


def _telling_blanks(dataset: Dataset) -> Iterator[Diagnostic]:
    with_blanks = [place for place, each in enumerate(dataset.features) if each.has_blanks]
    for place in with_blanks:
        blank = np.isnan(dataset.values[:, place])
        counts = np.bincount(2 * blank + dataset.labels, minlength=4).reshape(2, 2)
        odds, chance = fisher_exact(counts)
        large = not 1 / LEAST_ODDS_RATIO < odds < LEAST_ODDS_RATIO
        if large and chance < FALSE_ALARMS / len(with_blanks):
            filled_rate, blank_rate = (counts[:, 1] / counts.sum(1)).tolist()
            name = dataset.features[place].name
            yield diagnostics.telling_blanks(name, int(blank.sum()), blank_rate, filled_rate)
