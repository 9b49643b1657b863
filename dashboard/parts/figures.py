"""The few figures that head a view, each with what must be read beside it."""

from dashboard.parts.text import Tile
from whodunit_core.figures import Comparison, Estimate, Refit
from whodunit_core.presentation import effects
from whodunit_core.presentation.formatting import Format, number, percent, score, signed
from whodunit_core.presentation.names import OBJECTIVES
from whodunit_core.result import AuditResult, PersonTrace


def tile(title: str, figure: Estimate, show: Format = number) -> Tile:
    if figure.low is None or figure.high is None:
        return Tile(title, show(figure.value), "")
    return Tile(
        title, show(figure.value), f"95% interval {show(figure.low)} to {show(figure.high)}"
    )


def audit(result: AuditResult, estimator: str) -> list[Tile]:
    """Those that come from refitting appear as they are measured."""
    summary, start = result.summary, result.summary.baseline
    shown = [
        tile(OBJECTIVES["mean-recourse"].title, start.mean_cost),
        Tile(
            "Rejected by the model",
            percent(start.rejected.value),
            f"{percent(start.no_recourse.value)} of them have no recourse",
        ),
    ]
    if gap := summary.gap:
        groups = " minus ".join(group.name for group in start.groups)
        size = tile(f"Gap, {groups}", Estimate(gap.value, gap.low, gap.high), signed)
        if gap.significant is False:
            size = size._replace(beside="The groups cannot be told apart")
        shown.insert(0 if result.config.traced.gap else 2, size)
    if refit := effects.curve(result, estimator).get(effects.HEADLINE_SHARE):
        title = f"{_what_changes(result)} without top {percent(effects.HEADLINE_SHARE)}"
        shown.append(_change(title, refit))
    for each in summary.trust:
        if each.estimator == estimator:
            trust = tile("How far to trust this ranking", each.spearman)
            known = each.spearman.value is not None
            shown.append(trust._replace(figure=f"{trust.figure} of 1") if known else trust)
    return shown


def comparison(result: AuditResult, compared: Comparison) -> list[Tile]:
    before, after = compared.before, compared.after.figures
    sound = not (effects.caveat(compared.after) or compared.control.collapsed)
    show = signed if result.config.traced.gap else number
    return [
        Tile(
            OBJECTIVES[result.config.objective].title,
            f"{show(before.objective.value)} → {show(after.objective.value)}",
            f"Rejected: {percent(before.rejected.value)} → {percent(after.rejected.value)}",
        ),
        _change(_what_changes(result), compared.after),
        _change("With random rows of those labels", compared.control),
        tile("Beyond that control", compared.beyond_control if sound else Estimate(), signed),
        Tile(
            "F1",
            f"{score(before.f1.value)} → {score(after.f1.value)}",
            f"AUC: {score(before.auc.value)} → {score(after.auc.value)}",
        ),
    ]


def trace(found: PersonTrace) -> list[Tile]:
    return [
        tile("Cost of recourse", found.cost_before),
        tile("Without the rows that raise it most", found.cost_after),
        tile("Without random rows with their labels", found.cost_control),
    ]


def _what_changes(result: AuditResult) -> str:
    if not result.config.traced.is_cost:
        return "Shift"
    return "Change in size" if result.config.traced.gap else "Change"


def _change(title: str, refit: Refit) -> Tile:
    if reason := effects.caveat(refit):
        return Tile(title, "Not a gain", reason)
    return tile(title, refit.change, signed)
