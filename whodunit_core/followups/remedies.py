"""What would narrow a gap, short of deleting rows."""

import threading
from collections.abc import Sequence

from whodunit_core.arguments import checked
from whodunit_core.disparities import Remedy
from whodunit_core.errors import InputError
from whodunit_core.fairness.remedies import Change, refit_remedies
from whodunit_core.model.crossfit import cross_fit
from whodunit_core.presentation.fairness.causes import focus
from whodunit_core.result import AuditResult
from whodunit_core.runtime import Compute, Progress, running
from whodunit_core.stages.groups import asked_changes, check_remedies
from whodunit_core.wording import listed, quoted


@checked
def try_remedies(
    result: AuditResult,
    *,
    leave_out: Sequence[str] = (),
    reweight: bool = False,
    acceptance_rates: Sequence[float] = (),
    group: str | None = None,
    compute: Compute | None = None,
    progress: Progress | None = None,
    cancel: threading.Event | None = None,
) -> tuple[Remedy, ...]:
    """Refit with each change, and measure `group`'s gap in mean cost to the reference group.

    The first remedy is "none". Several columns are left out one at a time, and then together.
    Without `group`, it is the one that the audit explains first.
    """
    check_remedies(result.dataset, leave_out, acceptance_rates)
    changes = [*asked_changes(leave_out, acceptance_rates), *[Change("reweight")] * bool(reweight)]
    if not changes:
        raise InputError("Choose a column to leave out, reweighting, or an acceptance rate.")
    with running(compute, progress, cancel) as runner:
        runner.stage("Fitting the models", until=0.1)
        position = _position(result, group)
        fit = cross_fit(result.dataset, result.config, runner, result.own)
        runner.stage("Refitting with each remedy", until=1.0)
        return refit_remedies(fit, runner, list(dict.fromkeys(changes)), position)


def _position(result: AuditResult, name: str | None) -> int:
    groups = result.dataset.protected
    if groups is None:
        raise InputError("A remedy needs a protected attribute; audit the table with one.")
    others = [each for at, each in enumerate(groups.names) if at != groups.reference]
    if name is None:
        first = focus(result)
        name = first.name if first else others[0]
    if name not in others:
        raise InputError(
            f"{quoted(name)} is not compared with the reference group. Choose among "
            f"{listed(others, 10)}."
        )
    return groups.names.index(name)
