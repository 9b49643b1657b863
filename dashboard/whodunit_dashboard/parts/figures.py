"""The few figures that head a view, each with what must be read beside it."""

from whodunit_core.facade import (
    AuditResult,
    Comparison,
    Estimate,
    Format,
    brief,
    effects,
    number,
    percent,
    score,
    signed,
    verdicts,
)
from whodunit_dashboard.parts.write import Tile


def tile(title: str, figure: Estimate, show: Format = number) -> Tile:
    if figure.low is None or figure.high is None:
        return Tile(title, show(figure.value), "")
    return Tile(
        title, show(figure.value), f"95% interval {show(figure.low)} to {show(figure.high)}"
    )


def comparison(result: AuditResult, compared: Comparison) -> list[Tile]:
    before, after, control = compared.before, compared.after, compared.control
    title = result.config.objective_term.title
    if result.config.objective_term.gap:
        title += f": extra for {verdicts.shown_sides(result.summary)[0]}"
    return [
        Tile(
            title,
            _objective(result, before.objective, after.figures.objective),
            effects.caveat(after) or f"Change: {brief(after.change, signed)}",
        ),
        Tile(
            "Control: random rows, same outcomes",
            _objective(result, before.objective, control.figures.objective),
            effects.caveat(control) or _against_control(compared),
        ),
        Tile("Share rejected", _move(before.rejected, after.figures.rejected, percent), ""),
        Tile(
            "Accuracy",
            _move(before.accuracy, after.figures.accuracy, percent),
            f"F1 {_move(before.f1, after.figures.f1, score)}",
        ),
    ]


def moved(result: AuditResult, compared: Comparison, title: str) -> Tile:
    """A yes needs a clear change that is also clearly beyond its control's."""
    before, after, way = compared.before, compared.after.figures, compared.after.change.direction()
    if reason := effects.caveat(compared.after):
        return Tile(title, "Cannot tell", reason)
    beats = way == compared.beyond_control.direction() and not compared.control.collapsed
    verdict = "Not clearly" if not way else "Yes" if beats else "Not clearly beyond random rows"
    goes = _objective(result, before.objective, after.objective)
    change, start = compared.after.change.value, before.objective.value
    if change and start and result.config.objective_term.is_cost and abs(change) < abs(start):
        goes = f"{percent(abs(change / start))} {'lower' if change < 0 else 'higher'}"
    return Tile(
        title,
        verdict,
        f"Without them, it is {goes}. Rejected: {_move(before.rejected, after.rejected, percent)}. "
        f"Accuracy: {_move(before.accuracy, after.accuracy, percent)}.",
    )


def _against_control(compared: Comparison) -> str:
    beyond = compared.beyond_control
    if effects.caveat(compared.after) or beyond.value is None:
        return ""
    verdict = "Clearly" if beyond.direction() else "Not clearly"
    return f"{verdict} apart: {brief(beyond, signed)}"


def _objective(result: AuditResult, before: Estimate, after: Estimate) -> str:
    if not result.config.objective_term.gap:
        return _move(before, after, number)
    start, end = (verdicts.as_shown(result.summary, each) for each in (before, after))
    return _move(start, end, signed)


def _move(before: Estimate, after: Estimate, show: Format) -> str:
    return f"{show(before.value)} → {show(after.value)}"
