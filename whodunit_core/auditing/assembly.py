"""Rank the rows, and put the scores, the suspects and the findings into one result."""

import platform
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from itertools import chain

import numpy as np
import pandas as pd

from whodunit_core.attribution.estimators import estimator_named
from whodunit_core.attribution.row_scores import RowScores
from whodunit_core.auditing.data_checks import column_diagnostics, leaks_in, obstacles, proxies_in
from whodunit_core.auditing.data_faults import blame
from whodunit_core.auditing.starting_point import StartingPoint, model_notices, model_warnings
from whodunit_core.fairness.cohorts import Repeats
from whodunit_core.fairness.standings import group_standings
from whodunit_core.model.crossfit import CrossFit
from whodunit_core.model.user_code import UserCode, fingerprint_of
from whodunit_core.presentation.gap_causes import excess_message
from whodunit_core.presentation.verdicts import level, reference_of
from whodunit_core.reading.cells import Table
from whodunit_core.records.choices import BASELINE
from whodunit_core.records.estimates import Convergence, Estimate
from whodunit_core.records.findings import GroupExcess, GroupStanding
from whodunit_core.recourse.space import Space
from whodunit_core.result import POINTERS, AuditResult
from whodunit_core.runtime import Runner
from whodunit_core.suspicion.scoring import Suspicion
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.preparation import Prepared

LIBRARIES = ("whodunit", "numpy", "pandas", "scipy", "scikit-learn", "torch", "numba", "pyarrow")


def rank(
    fit: CrossFit, runner: Runner, start: StartingPoint, names: Sequence[str]
) -> dict[str, RowScores]:
    """An objective that is undefined has no causes: its scores are left empty."""
    scores, value = {}, start.summary.baseline.objective.value
    for done, name in enumerate(names):
        if value is None and name != BASELINE:
            empty = np.full((len(fit.splits), len(fit.dataset)), np.nan, np.float32)
            scores[name] = RowScores(empty, Convergence(name, "computed directly", 0, None))
        else:
            with runner.part(1 / (len(names) - done)):
                estimated = estimator_named(name).score(fit, runner)
            scores[name] = replace(estimated, shown_sign=-1 if value and value < 0 else 1)
    return scores


def assemble(
    table: Table,
    prepared: Prepared,
    own: UserCode,
    fit: CrossFit,
    start: StartingPoint,
    scores: Mapping[str, RowScores],
    suspicion: Suspicion,
) -> AuditResult:
    dataset, config, chosen = fit.dataset, fit.config, scores[fit.config.ranked_by]
    leaks, proxies = leaks_in(table, prepared), proxies_in(dataset, config.seed)
    by_group, *also_by_group = _every_group(fit, start.repeats, suspicion)
    blamed = blame(table, fit, chosen, suspicion)
    summary = replace(
        start.summary,
        model_fingerprint=own.fingerprint(dataset)
        if own.learner
        else fingerprint_of(fit.models[0][0], dataset),
        codes=prepared.inferred.codes,
        links=prepared.inferred.links,
        convergence=(chosen.convergence,),
        leaks=leaks,
        proxies=proxies,
        by_group=by_group,
        also_by_group=tuple(chain(*also_by_group)),
        group_excess=_group_excess(fit, by_group, level(start.summary)),
        culprits=blamed.culprits,
        source_search=blamed.search,
        groups=blamed.groups,
        versions={"python": platform.python_version()}
        | {name: version(name) for name in LIBRARIES},
    ).with_diagnostics(
        [
            *obstacles(table, prepared),
            *model_warnings(fit, start),
            *column_diagnostics(prepared),
            *(each.as_leak(dataset.label_name) for each in leaks),
            *(each.as_proxy(each.attribute) for each in proxies),
            *blamed.warnings,
            *own.notices,
            *model_notices(fit, start),
            *chosen.notices,
            *suspicion.notices,
        ]
    )
    tables = score_tables(scores, table, dataset)
    rows = by_input_row(_usable_rows(dataset, start, suspicion), table, dataset)
    rows = rows.fillna({"flag": False, "kind": "", "group": "", "reason": prepared.unusable})
    rows = rows.fillna(dict.fromkeys(POINTERS, ""))
    rows["flag"] = rows["flag"].astype(bool)
    if config.flag_top is not None:
        _flag_by_influence(rows, tables[config.ranked_by]["rank"], config.flag_top)
    return AuditResult(
        table=table,
        config=config,
        rows=rows,
        scores=tables,
        counterfactuals=start.counterfactuals,
        summary=summary,
        prepared=dataset,
        own=own,
    )


def score_tables(
    scores: Mapping[str, RowScores], table: Table, dataset: Dataset
) -> dict[str, pd.DataFrame]:
    return {name: by_input_row(each.pooled(), table, dataset) for name, each in scores.items()}


def by_input_row(usable: pd.DataFrame, table: Table, dataset: Dataset) -> pd.DataFrame:
    """From one row for each usable row to one for each input row, the others left empty."""
    return usable.set_axis(dataset.row_numbers).reindex(table.cells.index)


def _usable_rows(dataset: Dataset, start: StartingPoint, suspicion: Suspicion) -> pd.DataFrame:
    # The extra name is what NO_GROUP, which is -1, picks.
    names = pd.array([*dataset.side_names, ""], dtype="str")
    return pd.DataFrame(
        {
            "suspicion": suspicion.score,
            "flag": pd.array(suspicion.flag, dtype="boolean"),
            "kind": pd.array(suspicion.kind, dtype="str"),
            "reason": pd.array(suspicion.reason, dtype="str"),
            "label": pd.array(dataset.labels, dtype="boolean"),
            "accepted": pd.array(start.accepted, dtype="boolean"),
            "group": names.take(dataset.sides),
            **{name: pd.array(getattr(suspicion, name), dtype="str") for name in POINTERS},
        }
    )


def _flag_by_influence(rows: pd.DataFrame, rank: pd.Series, count: int) -> None:
    rows["flag"] = (rank <= count).fillna(False).astype(bool)
    reason = f"Among the top {count:,} by influence, which is no sign that the row is wrong. "
    rows.loc[rows["flag"], "reason"] = (reason + rows.loc[rows["flag"], "reason"]).str.rstrip()


def _every_group(
    fit: CrossFit, repeats: Repeats, suspicion: Suspicion
) -> list[tuple[GroupStanding, ...]]:
    """For each protected attribute, the traced one first."""
    if fit.dataset.protected is None:
        return [()]
    space = Space.of(fit.dataset, fit.splits[0].encoder, fit.config)
    return [
        group_standings(fit.dataset, repeats, space, suspicion.chances, attribute)
        for attribute in range(len(fit.dataset.attributes))
    ]


def _group_excess(
    fit: CrossFit, groups: Sequence[GroupStanding], level: float
) -> GroupExcess | None:
    """The largest unexplained difference, as a number of the worse-off side's rows."""
    found = []
    for group in groups:
        if sign := group.unexplained_gap.direction():
            pair = (group, reference_of(groups))
            worse, other = pair if sign < 0 else pair[::-1]
            gap = group.unexplained_gap
            value, *ends = (worse.rows * abs(each or 0) for each in (gap.value, gap.low, gap.high))
            found.append((value, Estimate(value, *sorted(ends)), worse.name, other.name))
    if not found:
        return None
    _, rows, name, other_name = max(found, key=lambda each: each[0])
    excess = GroupExcess(name, fit.dataset.outcome_names[0], rows, "")
    message = excess_message(excess, other_name, level, group_evidence=fit.config.group_evidence)
    return replace(excess, message=message)
