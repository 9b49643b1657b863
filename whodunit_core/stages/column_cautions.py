"""What is worth saying about the columns before any model is fitted: codes, links and rules."""

from collections.abc import Iterator

import numpy as np
from scipy.stats import fisher_exact

from whodunit_core import cautions
from whodunit_core.reading.cells import Table
from whodunit_core.table.columns import columns_of
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.personal import is_exposed
from whodunit_core.table.preparation import Prepared

FALSE_ALARMS = 0.01
"""The chance that any column's blanks are called telling in a table where none are."""
LEAST_ODDS_RATIO = 1.5


def obstacles(table: Table, prepared: Prepared) -> Iterator[cautions.Obstacle]:
    config = prepared.config
    derived = {link.columns[0] for link in prepared.inferred.links if link.kind == "formula"}
    if config.traced.is_cost and all(
        each.fixed
        or each.name in derived
        or any(config.rule_for(column).direction == "fixed" for column in each.columns)
        for each in prepared.dataset.features
    ):
        yield cautions.EveryColumnFixed()
    if (name := config.protected) is not None and not config.groups:
        profile = columns_of(table, config.edition).as_set(name, config).profile
        if profile.kind in ("id", "text"):
            yield cautions.NoGroups(name, profile.distinct)


def column_warnings(prepared: Prepared) -> Iterator[cautions.Doubt]:
    inferred, config = prepared.inferred, prepared.config
    if config.traced.is_cost and (open_ := [c for c in inferred.personal if is_exposed(c, config)]):
        yield cautions.PersonalChanges(
            columns=tuple(each.column for each in open_ if not each.may_rise),
            ages=tuple(each.column for each in open_ if each.may_rise),
        )
    yield from (cautions.LikelyCodes(c.column, c.likely) for c in inferred.codes if c.likely)
    yield from map(cautions.IdleLink, inferred.idle_links)
    yield from _ranges_beyond_the_table(prepared)
    yield from _wild_cells(prepared.dataset)


def column_notices(prepared: Prepared) -> Iterator[cautions.Note]:
    inferred = prepared.inferred
    yield from (cautions.Coded(each.column, each.states) for each in inferred.codes if each.states)
    for link in inferred.links:
        yield cautions.Linked(link.kind, link.columns, link.rule, link.exceptions)
    yield from _telling_blanks(prepared.dataset)


def _ranges_beyond_the_table(prepared: Prepared) -> Iterator[cautions.RangeBeyondData]:
    for feature, amounts in zip(prepared.dataset.features, prepared.dataset.amounts.T, strict=True):
        rule = prepared.config.rule_for(feature.name)
        if feature.is_category or (rule.low, rule.high) == (None, None):
            continue
        least, most = feature.tame or (np.fmin.reduce(amounts), np.fmax.reduce(amounts))
        above = rule.low is not None and rule.low > most
        if above or (rule.high is not None and rule.high < least):
            yield cautions.RangeBeyondData(feature.name, above=bool(above))


def _wild_cells(dataset: Dataset) -> Iterator[cautions.WildCells]:
    for feature, amounts in zip(dataset.features, dataset.amounts.T, strict=True):
        if feature.tame:
            tame = amounts[(feature.tame[0] <= amounts) & (amounts <= feature.tame[1])]
            furthest = dataset.row_numbers[np.nanargmax(np.abs(amounts - np.median(tame)))]
            inflation = np.nanstd(amounts) / tame.std()
            yield cautions.WildCells(feature.name, float(inflation), int(furthest))


def _telling_blanks(dataset: Dataset) -> Iterator[cautions.TellingBlanks]:
    with_blanks = [place for place, each in enumerate(dataset.features) if each.has_blanks]
    for place in with_blanks:
        blank = np.isnan(dataset.values[:, place])
        counts = np.bincount(2 * blank + dataset.labels, minlength=4).reshape(2, 2)
        odds, chance = fisher_exact(counts)
        large = not 1 / LEAST_ODDS_RATIO < odds < LEAST_ODDS_RATIO
        if large and chance < FALSE_ALARMS / len(with_blanks):
            filled_rate, blank_rate = (counts[:, 1] / counts.sum(1)).tolist()
            name = dataset.features[place].name
            yield cautions.TellingBlanks(name, int(blank.sum()), blank_rate, filled_rate)
