"""An audit as it is handed over when the reviewer ranks by another estimator than it ran with."""

from dataclasses import replace

from whodunit_core.cautions import RankedAnotherWay
from whodunit_core.presentation.cautions import with_caution
from whodunit_core.presentation.effects import control_of
from whodunit_core.result import AuditResult


def ranked_by(result: AuditResult, estimator: str) -> AuditResult:
    """The same findings, with `estimator` as the chosen one in every table, chart and command."""
    original = result.config.ranked_by
    if estimator == original:
        return result
    view = replace(result, config=replace(result.config, estimator=estimator))
    renamed = {control_of(result, each): control_of(view, each) for each in (original, estimator)}
    removal = tuple(
        replace(point, strategy=renamed.get(point.strategy, point.strategy))
        for point in result.summary.removal
    )
    note = RankedAnotherWay(original, chose_flags=result.config.flag_top is not None)
    return with_caution(replace(view, summary=replace(result.summary, removal=removal)), note)
