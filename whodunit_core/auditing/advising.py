"""Advice for each rejected person: the reasons, and a plan that lasts or the limit in its way."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from whodunit_core.model.crossfit import CrossFit, Split, cross_fit, make_splits, with_cut_off
from whodunit_core.model.interface import Fitted
from whodunit_core.presentation import plans as words
from whodunit_core.records import diagnostics
from whodunit_core.records.arguments import checked
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.errors import InputError
from whodunit_core.records.settings import STAND_IN, ColumnRule
from whodunit_core.records.wording import listing, quoted
from whodunit_core.recourse.lasting import (
    REASONS,
    factors,
    lasting_plans,
    margins_under,
    principal_reasons,
)
from whodunit_core.recourse.methods import method_of, rejecting_models
from whodunit_core.recourse.problem import Problem
from whodunit_core.recourse.space import Space
from whodunit_core.result import Advice, AuditResult, audited_code
from whodunit_core.runtime import Compute, Progress, Runner, running
from whodunit_core.table.columns import id_columns
from whodunit_core.table.schema import Schema
from whodunit_core.table.traits import personal_columns
from whodunit_core.verification.removal import REMOVED_SHARE

REFITS = 30
"""This many shape the plans, and as many others say how often they last."""
PEOPLE_A_TASK = 2_000

_REASONS = [f"whodunit_reason_{place + 1}" for place in range(REASONS)]


@dataclass(frozen=True, eq=False)
class _Rejected:
    """People whom one model rejects. `rows` are their positions among all who are advised."""

    split: Split
    model: Fitted
    rows: Ints
    start: Floats


@checked
def advise(
    result: AuditResult,
    applicants: pd.DataFrame | None = None,
    *,
    compute: Compute | None = None,
    progress: Progress | None = None,
    cancel: threading.Event | None = None,
) -> Advice:
    """Reasons and a lasting plan for each of the audit's rejected rows, or of new `applicants`.

    New applicants need the model's columns, typed like the audited table's, and no outcome.
    They are numbered from 1, and those whom the model accepts are left out.
    """
    dataset, config = result.dataset, result.config
    schema, ids = dataset.schema, id_columns(result.table, config)
    if applicants is None:
        values, people = dataset.values, result.table.cells.loc[dataset.row_numbers, list(ids)]
    elif config.model == STAND_IN:
        raise InputError("A score cannot be asked about new applicants. Audit a table with them.")
    else:
        values, people = _values(schema, applicants), applicants.filter(ids)
        people = people.set_axis(pd.RangeIndex(1, len(values) + 1, name="whodunit_row"))
    with running(compute, progress, cancel) as runner:
        runner.stage("Refitting for the advice", until=0.5)
        whole = _whole_table(result, runner)
        if applicants is None and whole.given is None:
            rejected = list(_by_fold(cross_fit(dataset, config, runner, result.own)))
        elif applicants is None:
            rejected = list(_by_fold(whole))
        else:
            model = whole.reported(0)
            rows = np.flatnonzero(model.margins(values) <= 0)
            rejected = list(_in_tasks(whole.splits[0], model, rows, values))
        refits = runner.map(_refit, whole.splits[0], range(1, 2 * REFITS + 1))
        runner.stage("Looking for plans that last", until=1.0)
        parts = runner.map(_advice_for, refits, rejected)
    columns = [*_REASONS, "whodunit_found", "whodunit_cost", "whodunit_survival", "whodunit_plan"]
    table = pd.concat(parts or [pd.DataFrame(columns=[*columns, *schema.columns])]).sort_index()
    named = people.drop(columns=list(schema.columns), errors="ignore").iloc[
        table.index.to_numpy(int)
    ]
    table = pd.concat([named.reset_index(), table.reset_index(drop=True)], axis=1)
    return _with_warnings(result, table, whole.splits[0])


def _values(schema: Schema, applicants: pd.DataFrame) -> Floats:
    """A cell that cannot be read is refused: taken for a blank, it would change the advice."""
    for held in (held for feature in schema.features for held in feature.frame_columns):
        if list(applicants.columns).count(held.label) != 1:
            raise InputError(f"The applicants need exactly one column named {quoted(held.name)}.")
    values = schema.values(applicants)
    for feature, column in zip(schema.features, values.T, strict=True):
        held = feature.frame_columns[0]
        cells, is_number = applicants[held.label], held.cells is None
        unread = np.flatnonzero(~np.isfinite(column) & ~(cells.isna().to_numpy() & is_number))
        if len(unread):
            raise InputError(
                f"Applicant {unread[0] + 1:,} has {quoted(str(cells.iloc[unread[0]]))} in "
                f"{quoted(feature.name)}, which is not "
                + ("a number." if is_number else "a value that the model knows.")
            )
    return values


def _whole_table(result: AuditResult, runner: Runner) -> CrossFit:
    """One fold that holds nothing out, since the next retraining will not."""
    dataset, config = result.dataset, result.config
    code, folds = audited_code(result).ready(dataset, config), np.zeros(len(dataset), int)
    (split,) = make_splits(dataset, [folds > 0], config, runner.device, code)
    given = code.given and with_cut_off(code.given, config, dataset.values)
    return CrossFit(dataset, config, folds, [split], [[split.fit()]], given)


def _by_fold(fit: CrossFit) -> Iterator[_Rejected]:
    for split in fit.splits:
        rows = np.flatnonzero(fit.folds == split.fold)
        for model, members in rejecting_models(fit, split.fold, fit.dataset.take(rows)):
            yield from _in_tasks(split, model, rows[members], fit.dataset.values)


def _in_tasks(split: Split, model: Fitted, rows: Ints, values: Floats) -> Iterator[_Rejected]:
    for first in range(0, len(rows), PEOPLE_A_TASK):
        some = rows[first : first + PEOPLE_A_TASK]
        yield _Rejected(split, model, some, values[some])


def _refit(split: Split, seed: int) -> Fitted:
    """Each has its own seed, which can move a network further than a tenth of its rows does."""
    kept = split.rng("advice", seed).random((1, len(split.train))) >= REMOVED_SHARE
    return split.refit(kept, seed)[0]


def _advice_for(refits: Sequence[Fitted], people: _Rejected) -> pd.DataFrame:
    split, start, problem = people.split, people.start, Problem.of(people.split, people.model)
    method, schema = method_of(split), split.dataset.schema
    plans, found = lasting_plans(method, problem, refits[:REFITS], start)
    said = np.empty(len(start), object)
    said[found] = words.changes_between(schema, start[found], plans[found])
    possible = method.recourse(problem, start[~found]).found
    limits = _limits_in_the_way(split, problem, refits[:REFITS], start[~found])
    said[~found] = list(map(words.no_plan, possible, limits))
    names = np.array([*_factor_names(problem.space), ""], object)
    survival = (margins_under(refits[REFITS:], plans) > 0).mean(0)
    columns = {
        **dict(zip(_REASONS, names[principal_reasons(problem, start)].T, strict=True)),
        "whodunit_found": found,
        "whodunit_cost": np.where(found, problem.space.cost(start, plans), np.nan),
        "whodunit_survival": np.where(found, survival, np.nan),
        "whodunit_plan": said,
    }
    planned = schema.texts(np.where(found[:, None], plans, np.nan))
    return pd.concat([pd.DataFrame(columns), planned], axis=1).set_axis(people.rows)


def _limits_in_the_way(
    split: Split, problem: Problem, refits: Sequence[Fitted], start: Floats
) -> list[list[str]]:
    """For each person: the limits of which lifting any one gives a plan, or else all together."""
    config, found = split.config, [list[str]() for _ in start]
    schema, protected = split.dataset.schema, split.dataset.protected_columns
    rules = {name: config.rule_for(name) for name in (*schema.columns, *schema.names)}
    limited = {
        name: words.limit(name, rule)
        for name, rule in rules.items()
        if replace(rule, weight=1) != ColumnRule() and name not in protected
    }

    def helped(names: Sequence[str], rows: Ints) -> Bools:
        space = Space.of(split.dataset, split.encoder, config.without_limits_on(names))
        method, freed = method_of(split), replace(problem, space=space)
        lasts = method.recourse(freed, start[rows]).found  # The model alone is far quicker to ask.
        lasts[lasts] = lasting_plans(method, freed, refits, start[rows[lasts]])[1]
        return lasts

    everyone = np.arange(len(start))
    if limited and len(start) and len(rows := everyone[helped(list(limited), everyone)]):
        for name, limit in limited.items():
            for row in rows[helped([name], rows)] if len(limited) > 1 else rows:
                found[row].append(limit)
        for row in rows:
            found[row] = found[row] or [words.all_limits(list(limited))]
    return found


def _factor_names(space: Space) -> dict[str, set[str]]:
    """Each factor's name, with its columns in the table."""
    groups = [[space.schema.features[at] for at in group] for group in factors(space)]
    return {
        listing([each.name for each in sorted(group, key=lambda each: each.place)]): {
            name for each in group for name in each.columns
        }
        for group in groups
    }


def _with_warnings(result: AuditResult, table: pd.DataFrame, split: Split) -> Advice:
    config, warnings = result.config, []
    personal = [each.column for each in personal_columns(result.table, config)]
    protected = dict.fromkeys([*split.dataset.protected_columns, *personal], "")
    proxies = {name: each.attribute for each in result.summary.proxies for name in each.columns}
    marks = pd.Series("", table.index, "str")
    for reason, columns in _factor_names(Space.of(split.dataset, split.encoder, config)).items():
        cited = (table[_REASONS] == reason).any(axis=1)
        for column, attribute in (proxies | protected).items():
            if column in columns and cited.any():
                warnings.append(diagnostics.protected_reason(column, attribute, int(cited.sum())))
                marks[cited] += f"{diagnostics.protected_reason(column, attribute)} "
    table.insert(list(table).index("whodunit_plan") + 1, "whodunit_warning", marks.str.rstrip())
    if config.model == STAND_IN:
        warnings.append(diagnostics.advice_from_a_stand_in())
    return Advice(table, tuple(map(str, warnings)))
