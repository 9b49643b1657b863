"""The search for a less discriminatory model: whose gap to narrow, and which changes to try."""

import threading
from collections.abc import Iterator, Sequence

from whodunit_core.auditing.starting_point import StartingPoint
from whodunit_core.fairness.mitigation import Mitigation, Target, carriers, refit_remedies
from whodunit_core.model.crossfit import CrossFit, cross_fit
from whodunit_core.model.simpler import fewer_trees, simpler_trees
from whodunit_core.presentation.gap_causes import as_setting, focus, suggested_rate
from whodunit_core.presentation.verdicts import Judgement, adverse, by_attribute, judge
from whodunit_core.records.arguments import checked
from whodunit_core.records.errors import InputError
from whodunit_core.records.findings import Topic
from whodunit_core.records.remedies import Aim, Remedy
from whodunit_core.records.settings import STAND_IN
from whodunit_core.records.wording import listed, quoted
from whodunit_core.result import AuditResult, Summary, audited_code
from whodunit_core.runtime import Compute, Progress, Runner, running
from whodunit_core.table.dataset import Dataset, Groups

SUGGESTED_COLUMNS = 3
SUGGESTED_CULPRITS = 2
MOST_REMEDIES = 12
CUT_OFF_STEP = 0.1
AIMS: dict[Topic, Aim] = {"model": "approvals", "no recourse": "no recourse", "cost": "cost"}


@checked
def try_remedies(
    result: AuditResult,
    *,
    leave_out: Sequence[str] = (),
    reweight: bool = False,
    acceptance_rates: Sequence[float] = (),
    group: str | None = None,
    search: bool = False,
    compute: Compute | None = None,
    progress: Progress | None = None,
    cancel: threading.Event | None = None,
) -> tuple[Remedy, ...]:
    """Refit with each change, and measure `group`'s approvals and cost beside the other groups'.

    The first remedy is "none". Several columns are left out one at a time, and then together.
    `search` adds all that the audit would try for an adverse verdict. Without `group`, a search is
    for the worst-off one, and other tries for the one whose cost the audit explains first.

    The tries are added to `result.summary.remedies`, so that its report and saved file list them.
    """
    check_remedies(result.dataset, leave_out, acceptance_rates)
    changes = [
        *_asked_changes(leave_out, acceptance_rates),
        *[Mitigation("reweight")] * bool(reweight),
    ]
    if not (changes or search):
        raise InputError(
            "Choose a column to leave out, reweighting, an acceptance rate, or the search."
        )
    target = target_of(result, group, worst_off=search)
    with running(compute, progress, cancel) as runner:
        runner.stage("Fitting the models", until=0.2)
        fit = cross_fit(result.dataset, result.config, runner, audited_code(result))
        runner.stage("Refitting with each remedy", until=1.0)
        if search:
            changes[:0] = _suggested_changes(result.summary, fit, target)
        return result.record_remedies(refit_remedies(fit, runner, changes, target))


def with_remedies(
    result: AuditResult, fit: CrossFit, start: StartingPoint, runner: Runner
) -> AuditResult:
    """Those that were asked for and, in a verified audit with an adverse verdict, the search."""
    config = fit.config
    changes = list(_asked_changes(config.try_without, config.try_acceptance_rates))
    can_change = config.model != STAND_IN  # No refit of a stand-in moves a vendor's score.
    search = config.search_alternatives or bool(config.verify and can_change and adverse(result))
    if not (focus(result) and (changes or search)):
        return result
    target = target_of(result, None, worst_off=search)
    if search:
        changes[:0] = _suggested_changes(result.summary, fit, target)
    # A model that arrived fitted cannot be changed, so its clones stand for "none".
    unchanged = None if fit.given else start.repeats.each[0]
    return result.with_findings(remedies=refit_remedies(fit, runner, changes, target, unchanged))


def target_of(result: AuditResult, name: str | None, *, worst_off: bool = False) -> Target:
    """The aim is the group's worst verdict on the model, or else the model's approvals."""
    found = sorted(adverse(result), key=lambda each: each.topic not in AIMS)
    if name is None and worst_off and found:
        groups, name = result.dataset.groups_of(found[0].group.attribute), found[0].group.name
    else:
        groups, name = _named_group(result, name, found)
    own = [j for j in found if (j.group.attribute, j.group.name) == (groups.columns[0], name)]
    standings = by_attribute(result).get(groups.columns[0], ())
    reference = groups.names[groups.reference]
    if reference == name:
        reference = own[0].beside.name
    rates = judge(standings, "model") if standings else []
    highest = rates[0].beside.name if rates and rates[0].beside.name != name else reference
    stated = {} if result.summary.model_arrived_fitted else {g.name: g for g in standings}
    aim = AIMS.get(own[0].topic, "approvals") if own else "approvals"
    return Target(groups, name, reference, highest, aim, stated)


def _named_group(
    result: AuditResult, name: str | None, found: Sequence[Judgement]
) -> tuple[Groups, str]:
    """Any group but a reference, unless that is worse off. The traced attribute's go first."""
    if not result.dataset.attributes:
        raise InputError("A remedy needs a protected attribute; audit the table with one.")
    choices: dict[str, Groups] = {}
    for groups in result.dataset.attributes:
        behind = {each.group.name for each in found if each.group.attribute == groups.columns[0]}
        for at, each in enumerate(groups.names):
            if at != groups.reference or each in behind:
                choices.setdefault(each, groups)
    if name is None:
        name = first.name if (first := focus(result)) else next(iter(choices))
    if name not in choices:
        raise InputError(
            f"{quoted(name)} is not compared with the reference group. Choose among "
            f"{listed(choices, 10)}."
        )
    return choices[name], name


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


def _asked_changes(without: Sequence[str], rates: Sequence[float]) -> Iterator[Mitigation]:
    """Each column alone, and then all of them together, since proxies stand in for each other."""
    yield from (Mitigation("leave out", (column,)) for column in without)
    if len(without) > 1:
        yield Mitigation("leave out", tuple(without))
    yield from (Mitigation("cut-off", acceptance_rate=rate) for rate in rates)


def _suggested_changes(summary: Summary, fit: CrossFit, target: Target) -> Iterator[Mitigation]:
    yield from _without_columns(summary, fit, target)
    yield Mitigation("reweight")
    learner = fit.splits[0].learner
    if settings := fewer_trees(learner):
        yield Mitigation("fewer trees", settings=settings)
    if settings := simpler_trees(learner):
        yield Mitigation("simpler trees", settings=settings)
    if fit.config.model == "network":
        yield Mitigation("linear")
    for place, each in enumerate(summary.culprits[:SUGGESTED_CULPRITS]):
        if each.kind == "source":  # A profile's rows are not wrong, so there is nothing to correct.
            yield Mitigation("culprit", culprit=place, rule=each.rule, removed=each.members)
    accepted = 1 - (summary.baseline.rejected.value or 0)
    more_lenient = as_setting(accepted + min(CUT_OFF_STEP, (1 - accepted) / 2))
    yield Mitigation("cut-off", acceptance_rate=suggested_rate(summary) or more_lenient)


def _without_columns(summary: Summary, fit: CrossFit, target: Target) -> Iterator[Mitigation]:
    """The proxies singly and together; and beside them, the columns that carry most of the gap."""
    features = fit.dataset.schema.names
    known = {*features, *summary.features}
    found = [each for each in summary.proxies if each.attribute in ("", target.groups.columns[0])]
    proxies = list(dict.fromkeys(name for each in found for name in each.columns if name in known))
    carrying = carriers(fit, target)
    if target.aim == "cost" and (group := target.stated.get(target.group)):
        parts = [each for each in group.cost_gap_by_column if (each.cost_gap.value or 0) > 0]
        carrying[:0] = [each.column for each in parts[:1]]
    singly = list(dict.fromkeys([*proxies[: SUGGESTED_COLUMNS - 1], *carrying]))[:SUGGESTED_COLUMNS]
    together = proxies if len(proxies) > 1 else singly
    for columns in (*([name] for name in singly), together):
        if 0 < len(columns) < len(features):
            yield Mitigation("leave out", tuple(columns))
