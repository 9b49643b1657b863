"""Put the starting figures, the scores and the checks on the data into one result."""

import platform
from collections.abc import Mapping
from importlib.metadata import version

import pandas as pd

from whodunit_core.attribution.scores import Scores
from whodunit_core.cautions import Caution
from whodunit_core.fairness.standings import compare_rejections
from whodunit_core.model.crossfit import CrossFit
from whodunit_core.model.own import Own
from whodunit_core.presentation.cautions import words
from whodunit_core.presentation.faults import bad_batch
from whodunit_core.reading.cells import Table
from whodunit_core.result import POINTERS, AuditResult, Summary
from whodunit_core.stages.cautions import model_warnings, sampling_notices
from whodunit_core.stages.column_cautions import column_notices, column_warnings, obstacles
from whodunit_core.stages.faults import leaks_in, proxies_in, row_groups
from whodunit_core.stages.groups import every_group, group_excess
from whodunit_core.stages.own_cautions import own_model_notices, own_model_warnings
from whodunit_core.stages.ranking import by_input_row, score_tables
from whodunit_core.stages.starting_point import StartingPoint
from whodunit_core.suspicion.rows.scoring import Suspicion
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.preparation import Prepared

LIBRARIES = ("whodunit", "numpy", "pandas", "scipy", "scikit-learn", "torch", "numba", "pyarrow")


def assemble(
    table: Table,
    prepared: Prepared,
    own: Own,
    fit: CrossFit,
    start: StartingPoint,
    scores: Mapping[str, Scores],
    suspicion: Suspicion,
) -> AuditResult:
    dataset, config, chosen = fit.dataset, fit.config, scores[fit.config.ranked_by]
    leaks, proxies = leaks_in(dataset, config.seed), proxies_in(dataset, config.seed)
    groups = row_groups(table, fit, chosen, suspicion)
    warnings: list[Caution | str] = [
        *obstacles(table, prepared),
        *model_warnings(fit, start),
        *own_model_warnings(fit),
        *column_warnings(prepared),
        *(found.message for found in (*leaks, *proxies)),
        *(bad_batch(group) for group in groups if group.kind == "suspicious"),
    ]
    notices: list[Caution | str] = [
        *table.notices,
        *prepared.notices,
        *column_notices(prepared),
        *own.notices,
        *own_model_notices(fit),
        *sampling_notices(fit, start),
        *chosen.notices,
        *suspicion.notices,
    ]
    by_group = every_group(fit, start.rounds, suspicion)
    summary = Summary(
        usable_rows=len(dataset),
        features=dataset.schema.columns,
        codes=prepared.inferred.codes,
        links=prepared.inferred.links,
        typical_plan=start.typical_plan,
        outcome_names=dataset.outcome_names,
        warnings=tuple(map(words, warnings)),
        notices=tuple(dict.fromkeys(map(words, notices))),
        cautions=tuple(each for each in (*warnings, *notices) if not isinstance(each, str)),
        model_arrived_fitted=fit.given is not None,
        baseline=start.figures,
        gap=start.gap,
        other_gap=start.other_gap,
        acceptance_ratio=start.acceptance_ratio,
        importance=start.importance,
        convergence=(chosen.convergence,),
        leaks=leaks,
        proxies=proxies,
        group_excess=group_excess(fit, by_group),
        by_group=by_group,
        rejections=compare_rejections(dataset, start.rounds),
        groups=groups,
        versions={"python": platform.python_version()}
        | {name: version(name) for name in LIBRARIES},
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
