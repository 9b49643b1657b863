"""The few figures that head a view, each with what must be read beside it."""

from whodunit_core import AuditResult, Comparison, Estimate, PersonTrace
from whodunit_core.presentation import effects
from whodunit_core.presentation.fairness import causes, questions
from whodunit_core.presentation.formatting import Format, number, percent, score, signed
from whodunit_core.presentation.names import OBJECTIVES
from whodunit_core.presentation.records import Refit, Trust
from whodunit_dashboard.parts.text import Tile, split_first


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
    if gap := _gap(result):
        shown.insert(0 if result.config.traced.gap else 2, gap)
    if refit := effects.curve(result, estimator).get(effects.HEADLINE_SHARE):
        title = f"{_what_changes(result)} without top {percent(effects.HEADLINE_SHARE)}"
        shown.append(_change(title, refit))
    return shown + [_trust(result, each) for each in summary.trust if each.estimator == estimator]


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


def what_it_did(result: AuditResult, compared: Comparison, action: str) -> str:
    """The sentence above `comparison`'s tiles, which give the intervals."""
    return split_first(effects.change(result, action, compared.before, compared.after))[0]


def trace(found: PersonTrace) -> list[Tile]:
    return [
        tile("Cost of recourse", found.cost_before),
        tile("Without the rows that raise it most", found.cost_after),
        tile("Without random rows with their labels", found.cost_control),
    ]


def _gap(result: AuditResult) -> Tile | None:
    """The objective if it is a gap, and otherwise the clearest gap among the groups."""
    summary, group = result.summary, causes.focus(result)
    if summary.gap is None:
        return None
    sides = [side.name for side in summary.baseline.groups]
    gap, significant = summary.gap.estimate, summary.gap.is_clear
    if group and not result.config.traced.gap:
        sides = [group.name, questions.reference_of(summary.by_group).name]
        gap, significant = group.cost_gap, bool(group.cost_gap_significant)
    size = tile(f"Gap, {' minus '.join(sides)}", gap, signed)
    if gap.value is None or significant:
        return size
    return size._replace(beside=f"May be chance; {size.beside}")


def _trust(result: AuditResult, trust: Trust) -> Tile:
    """Named for what was measured: it says nothing of single rows, nor that there is a gap."""
    shown = tile("Ranking's agreement with refits", trust.spearman)
    if trust.spearman.value is None:
        return shown
    gap = result.summary.gap
    of_noise = result.config.traced.gap and gap and not gap.is_clear
    limit = "The gap itself may be chance" if of_noise else "No test of single rows"
    return Tile(shown.title, f"{shown.figure} of 1", f"{shown.beside}. {limit}")


def _what_changes(result: AuditResult) -> str:
    if not result.config.traced.is_cost:
        return "Shift"
    return "Change in size" if result.config.traced.gap else "Change"


def _change(title: str, refit: Refit) -> Tile:
    if reason := effects.caveat(refit):
        return Tile(title, "Not a gain", reason)
    return tile(title, refit.change, signed)
