"""The culprits, and the groups of rows that are damaged, suspicious or influential."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from whodunit_core.attribution.row_scores import RowScores
from whodunit_core.drift.one_table import odd_slices
from whodunit_core.model.crossfit import CrossFit
from whodunit_core.presentation import changes, headlines
from whodunit_core.reading.cells import Table
from whodunit_core.records import diagnostics
from whodunit_core.records.arrays import Bools
from whodunit_core.records.batches import Where
from whodunit_core.records.culprits import Conduct, Culprit, SourceSearch
from whodunit_core.records.diagnostics import Diagnostic
from whodunit_core.records.findings import RowGroup
from whodunit_core.slices.conditions import Condition, spell
from whodunit_core.slices.description import plain_name
from whodunit_core.slices.source_search import find_culprits
from whodunit_core.slices.subgroups import find_rules
from whodunit_core.suspicion.scoring import Suspicion
from whodunit_core.table.dataset import Dataset

MOST_ODD_SLICES = 6
PLAINLY_FORGED = 0.75
"""Look-alikes meet the same rule as a matter of course. So a rule that names no origin is a batch
only if this share of its rows are flagged as forged (`benchmarks.restraint`)."""
DISCOVERY_FOLD = 0
"""Rules are found on one fold's training rows, whose influence comes from one model."""
_CONDUCT: dict[str, Conduct | None] = {
    "outcome-rate": None,
    "inverted": "inverted",
    "flips": "inverted",
    "copies": "forged",
    "raises": "raises",
    "lowers": "lowers",
}


@dataclass(frozen=True)
class Blame:
    culprits: tuple[Culprit, ...]
    search: SourceSearch
    groups: tuple[RowGroup, ...]
    warnings: tuple[Diagnostic, ...]


@dataclass(frozen=True, eq=False)
class _Found:
    group: RowGroup
    rule: Sequence[Condition | Where]
    conduct: Conduct | None
    """None for too many of one outcome, which only the search of the sources can judge."""


def blame(table: Table, fit: CrossFit, chosen: RowScores, suspicion: Suspicion) -> Blame:
    """Forged or damaged cells make a source seem to decide differently, so they come out first.

    Outcomes that look flipped come last: the search of the sources tells them from a harsh policy.
    """
    dataset, found = fit.dataset, list(_row_groups(table, fit, chosen, suspicion))
    faults = [
        culprit
        for each in found
        if each.conduct in ("forged", "damaged") and (culprit := _as_source(each, dataset))
    ]
    set_aside = np.zeros(len(dataset), bool)
    for fault in faults:
        set_aside |= _whole_source(fault, dataset)
    deciders, search = find_culprits(dataset, fit.config.seed, set_aside=set_aside)
    sources, warnings = [*faults, *deciders], []
    decided = [each for each in deciders if each.conduct != "inverted"]
    found = [e for e in found if e.group.kind != "suspicious" or not _is_told(e.group, decided)]
    for each in (each for each in found if each.group.kind == "suspicious"):
        warnings.append(diagnostics.bad_batch(each.group.evidence))
        is_new = {*each.group.columns}.isdisjoint(search.columns)
        if is_new and not _is_told(each.group, sources) and (culprit := _as_source(each, dataset)):
            sources.append(culprit)
    profiles = [
        _as_culprit(each, "profile", each.group.rule)
        for each in found
        if each.group.kind == "influential" and not _is_told(each.group, sources)
    ]
    culprits = (*sorted(sources, key=lambda each: -each.rows_affected), *profiles)
    return Blame(culprits, search, tuple(each.group for each in found), tuple(warnings))


def _row_groups(
    table: Table, fit: CrossFit, chosen: RowScores, suspicion: Suspicion
) -> Iterator[_Found]:
    """Slices with damaged cells, then the rules whose rows are suspicious or influential."""
    dataset, discovery = fit.dataset, fit.training_side(DISCOVERY_FOLD)
    influence, known = chosen.by_fold[DISCOVERY_FOLD, discovery].astype(np.float64), []
    for change in odd_slices(table, dataset, fit.config)[:MOST_ODD_SLICES]:
        known.append(inside := np.isin(dataset.row_numbers, change.members))
        sliced_by = (each.column for each in change.where if each.column is not None)
        group = RowGroup(
            rule=spell(change.where),
            columns=(*change.columns, *sliced_by),
            rows=len(change.members),
            members=change.members,
            kind="suspicious",
            evidence=changes.sentence(change),
            mean_suspicion=float(suspicion.score[inside].mean()),
            total_influence=float(np.nansum(influence[inside[discovery]])),
        )
        yield _Found(group, change.where, _CONDUCT.get(change.kind, "damaged"))
    rules = find_rules(dataset, discovery, influence, suspicion, fit.config.seed, known)
    for group, rule in rules.items():
        assert group.grounds
        worded = replace(group, evidence=headlines.rule_evidence(group.grounds))
        found = _Found(
            worded, rule, None if group.grounds.outcome else _CONDUCT[group.grounds.kind]
        )
        rows = dataset.positions_of(group.members)
        forged = np.mean(suspicion.flag[rows] & (suspicion.kind[rows] == "possibly poisoned"))
        if found.conduct != "forged" or forged >= PLAINLY_FORGED or _as_source(found, dataset):
            yield found


def _as_source(found: _Found, dataset: Dataset) -> Culprit | None:
    """None if the rule only describes applicants, and does not say where their rows came from."""
    personal = {dataset.label_name, *dataset.schema.names} - {s.name for s in dataset.sources}
    origin, kind = list[Condition | Where](), list[Condition | Where]()
    for each in found.rule:
        column = each.column if isinstance(each, Where) else each.axis.name
        (kind if column in personal and found.conduct != "damaged" else origin).append(each)
    if not origin or not found.conduct:
        return None
    return replace(_as_culprit(found, "source", plain_name(origin)), among=spell(kind) or None)


def _as_culprit(found: _Found, kind: Literal["source", "profile"], name: str) -> Culprit:
    group = found.group
    assert found.conduct
    return Culprit(
        kind=kind,
        rule=group.rule,
        columns=group.columns,
        members=group.members,
        name=name,
        conduct=found.conduct,
        evidence=group.evidence,
    )


def _whole_source(fault: Culprit, dataset: Dataset) -> Bools:
    """Without its forged rejections alone, a batch would look lenient."""
    inside = np.isin(dataset.row_numbers, fault.members)
    named = [each.cells for each in dataset.sources if each.name in fault.columns]
    if not named or not fault.among:
        return inside
    return inside | np.logical_and.reduce([np.isin(cells, cells[inside]) for cells in named])


def _is_told(group: RowGroup, culprits: Sequence[Culprit]) -> bool:
    told = {row for each in culprits for row in each.members}
    return len(told.intersection(group.members)) >= len(group.members) / 2
