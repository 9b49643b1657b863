"""The findings about the protected groups, and the remedies to try for a gap."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from whodunit_core.disparities import GroupStanding, Remedy
from whodunit_core.errors import InputError
from whodunit_core.fairness.remedies import Change, refit_remedies
from whodunit_core.fairness.rounds import Rounds
from whodunit_core.fairness.standings import group_standings
from whodunit_core.figures import Estimate, GroupExcess
from whodunit_core.model.crossfit import CrossFit
from whodunit_core.presentation.fairness.causes import (
    as_setting,
    excess_message,
    focus,
    suggested_rate,
)
from whodunit_core.presentation.fairness.questions import reference_of
from whodunit_core.recourse.space import Space
from whodunit_core.result import AuditResult, Summary
from whodunit_core.runtime import Runner
from whodunit_core.suspicion.rows.scoring import Suspicion
from whodunit_core.table.dataset import Dataset
from whodunit_core.wording import listed, quoted

SUGGESTED_PROXIES = 2
MOST_REMEDIES = 12
CUT_OFF_STEP = 0.1


def every_group(fit: CrossFit, rounds: Rounds, suspicion: Suspicion) -> tuple[GroupStanding, ...]:
    if fit.dataset.protected is None:
        return ()
    space = Space.of(fit.dataset, fit.splits[0].encoder, fit.config)
    return group_standings(fit.dataset, rounds, space, suspicion.chances)


def group_excess(fit: CrossFit, groups: Sequence[GroupStanding]) -> GroupExcess | None:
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
    message = excess_message(excess, other_name, group_evidence=fit.config.group_evidence)
    return replace(excess, message=message)


def check_remedies(dataset: Dataset, without: Sequence[str], rates: Sequence[float]) -> None:
    features = dataset.schema.names
    if unknown := [name for name in without if name not in (*features, *dataset.schema.columns)]:
        raise InputError(
            f"{quoted(unknown[0])} is not one of the model's columns, so it cannot be left out. "
            f"Choose among {listed(features, 30)}."
        )
    if set(without) >= set(features):
        raise InputError("Leaving out every column would leave no model. Choose fewer.")
    if not all(0 < rate < 1 for rate in rates):
        raise InputError(f"An acceptance rate must lie between 0 and 1; got {list(rates)}.")
    if len(without) + len(rates) > MOST_REMEDIES:
        raise InputError(f"Try at most {MOST_REMEDIES} remedies at once.")


def asked_changes(without: Sequence[str], rates: Sequence[float]) -> Iterator[Change]:
    """Each column alone, and then all of them together, since proxies stand in for each other."""
    yield from (Change("leave out", (column,)) for column in without)
    if len(without) > 1:
        yield Change("leave out", tuple(without))
    yield from (Change("cut-off", acceptance_rate=rate) for rate in rates)


def suggested_changes(summary: Summary, group: GroupStanding) -> Iterator[Change]:
    """Leave out the column with most of the gap, or a proxy; reweight; move the cut-off."""
    sign = 1 if (group.cost_gap.value or 0) > 0 else -1
    parts = [each for each in group.cost_gap_by_column if sign * (each.cost_gap.value or 0) > 0]
    columns = [each.column for each in parts[:1]]
    columns += [each.column for each in summary.proxies[:SUGGESTED_PROXIES]]
    if len(summary.features) > 1:
        yield from (Change("leave out", (each,)) for each in columns if each in summary.features)
    yield Change("reweight")
    accepted = 1 - (summary.baseline.rejected.value or 0)
    more_lenient = as_setting(accepted + min(CUT_OFF_STEP, (1 - accepted) / 2))
    yield Change("cut-off", acceptance_rate=suggested_rate(summary) or more_lenient)


def audit_remedies(
    fit: CrossFit, runner: Runner, result: AuditResult, rounds: Rounds
) -> tuple[Remedy, ...]:
    """Those that were asked for and, in a verified audit that found a gap, those suggested."""
    config, groups, group = fit.config, result.summary.by_group, focus(result)
    if group is None:
        return ()
    changes = list(asked_changes(config.try_without, config.try_acceptance_rates))
    if config.verify and group.cost_gap_significant:
        changes[:0] = suggested_changes(result.summary, group)
    if not changes:
        return ()
    # A model that arrived fitted cannot be changed, so its clones stand for "none".
    unchanged = None if fit.given else rounds
    return refit_remedies(fit, runner, list(dict.fromkeys(changes)), groups.index(group), unchanged)
