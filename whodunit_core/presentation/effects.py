"""What refitting showed, in plain sentences.

A change is always set beside its same-label control and its price in accuracy, and a refit with a
caveat is never worded as a gain.
"""

from whodunit_core.presentation.names import strategy_term
from whodunit_core.presentation.plans import in_units
from whodunit_core.presentation.verdicts import who_pays_more
from whodunit_core.records.estimates import Estimate, Figures
from whodunit_core.records.findings import Comparison, Refit
from whodunit_core.records.wording import (
    Format,
    estimate,
    listing,
    named_list,
    number,
    percent,
    score,
    signed,
)
from whodunit_core.result import AuditResult

HEADLINE_SHARE = 0.1
"""Fixed in advance: quoting the best point of a noisy curve would flatter the ranking."""

_TRUST_LEVELS = (
    (0.8, "The ranking predicts real refits well"),
    (0.5, "The ranking predicts real refits at least roughly"),
    (0.1, "The ranking predicts real refits better than chance, but its exact order is uncertain"),
    (-1.0, "The ranking is not shown to predict real refits, so do not rely on its order"),
)


def curve(result: AuditResult, strategy: str) -> dict[float, Refit]:
    """One strategy's refits, by the share of rows removed, rising."""
    points = sorted(result.summary.removal, key=lambda point: point.share)
    return {point.share: point.refit for point in points if point.strategy == strategy}


def control_of(result: AuditResult, estimator: str) -> str:
    """The strategy that removes random rows with the labels of this ranking's."""
    return "same-labels" if estimator == result.config.ranked_by else f"same-labels:{estimator}"


def caveat(refit: Refit) -> str | None:
    """Why this refit must not be read as a gain, if there is a reason."""
    return refit.caveat or ("The refitted model collapsed." if refit.collapsed else None)


def removal(
    result: AuditResult, estimator: str | None = None, share: float = HEADLINE_SHARE
) -> str | None:
    """The effect of removing a ranking's top rows, at the measured share nearest to `share`."""
    estimator = estimator or result.config.ranked_by
    refits = curve(result, estimator)
    start = refits.pop(0.0, None)
    if not refits:
        return None
    share = min(refits, key=lambda measured: abs(measured - share))
    before, after = start.figures if start else result.summary.baseline, refits[share]
    control = curve(result, control_of(result, estimator)).get(share)
    beyond = {(each.strategy, each.share): each.beyond_control for each in result.summary.removal}
    action = f"Removing the top {percent(share)} of rows by {strategy_term(estimator).title}"
    return _join(
        chance_gap(result),
        change(result, action, before, after),
        _control(result, control) if control else "Its same-label control has not been measured.",
        _against_control(result, after, control, beyond[estimator, share]) if control else None,
        price(result, before, after.figures),
    )


def comparison(result: AuditResult, compared: Comparison, action: str) -> str:
    """Word a what-if. `action` is the sentence's subject, such as "Applying your decisions".

    Show `compared.notes` beside it.
    """
    return _join(
        verdict(result, compared, action), price(result, compared.before, compared.after.figures)
    )


def verdict(result: AuditResult, compared: Comparison, action: str) -> str:
    """`comparison` without its price, for where a table or `price` gives that."""
    return _join(
        chance_gap(result),
        change(result, action, compared.before, compared.after),
        _control(result, compared.control),
        _beyond_control(compared),
    )


def price(result: AuditResult, before: Figures, after: Figures) -> str:
    """What a change did besides moving the objective."""
    moves = [
        f"F1 {_move(before.f1, after.f1, score)}",
        f"AUC {_move(before.auc, after.auc, score)}",
        f"the share rejected {_move(before.rejected, after.rejected, percent)}",
    ]
    if before.no_recourse_rows or after.no_recourse_rows:
        stuck = _move(before.no_recourse, after.no_recourse, percent)
        moves.append(f"the share with no recourse {stuck}")
    if not _is_gap(result) or not after.groups:
        return f"{listing(moves)}."
    # A gap can close because one group is made worse off.
    worst = result.config.objective_term.worst
    costs = [
        f"{_move(old.cost(worst=worst), new.cost(worst=worst), number)} for “{old.name}”"
        for old, new in zip(before.groups, after.groups, strict=False)
    ]
    return f"The {'highest' if worst else 'mean'} cost {listing(costs)}. {listing(moves)}."


def caveats(result: AuditResult) -> list[str]:
    """Each point of the removal curves that is not a gain, and why."""
    return [
        f"{strategy_term(point.strategy).title}, {percent(point.share)} removed: {reason}"
        for point in result.summary.removal
        if (reason := caveat(point.refit))
    ]


def trust(result: AuditResult, estimator: str | None = None) -> str | None:
    """How far to trust a ranking. The verdict goes by the low end of the interval."""
    estimator = estimator or result.config.ranked_by
    found = next((each for each in result.summary.trust if each.estimator == estimator), None)
    if found is None:
        return None
    spearman = found.spearman
    if spearman.value is None:
        return "How far to trust this ranking is undefined: the refits could not be compared."
    least = spearman.value if spearman.low is None else spearman.low
    level = next((text for floor, text in _TRUST_LEVELS if least >= floor), _TRUST_LEVELS[-1][1])
    return (
        f"{level}. Over {found.refits:,} refits, each without a random set of rows, predicted "
        f"and measured objectives agree at Spearman {estimate(spearman)}, where 1 is perfect and "
        "0 is chance. That tests sums over many rows, not the place of any one row, and not "
        "whether a row is wrong."
    )


def ranking_failed(result: AuditResult) -> bool:
    """Whether the audit's own ranking was tested, and not shown to predict refits."""
    tested = (t.spearman for t in result.summary.trust if t.estimator == result.config.ranked_by)
    return any((each.low or each.value or 0) < _TRUST_LEVELS[-2][0] for each in tested)


def overlap(result: AuditResult, estimator: str | None = None) -> str | None:
    """How far a ranking and Data-SHAP's pick the same rows."""
    estimator = estimator or result.config.ranked_by
    measured = [each for each in result.summary.overlap if each.estimator == estimator]
    if not measured:
        return None
    found = min(measured, key=lambda each: abs(each.share - HEADLINE_SHARE))
    return (
        f"Of the top {percent(found.share)} of rows by {strategy_term(estimator).title}, "
        f"{percent(found.overlap)} are also in Data-SHAP's top {percent(found.share)}. "
        f"Two unrelated rankings would share about {percent(found.share)}."
    )


def _join(*sentences: str | None) -> str:
    return " ".join(filter(None, sentences))


def chance_gap(result: AuditResult) -> str | None:
    gap = result.summary.gap
    if not (_is_gap(result) and gap and gap.value is not None) or gap.is_clear:
        return None
    sides = named_list(side.name for side in result.summary.baseline.groups)
    return (
        f"{sides} cannot be told apart to begin with, so a change in "
        f"{result.config.objective_term.phrase} may be noise."
    )


def change(result: AuditResult, action: str, before: Figures, after: Refit) -> str:
    """What `action` did to the objective, and then by how much."""
    objective = result.config.objective_term
    measure = objective.phrase
    if reason := caveat(after):
        return f"{action} cannot be read as a gain. {reason}"
    if after.change.value is None:
        return f"{action} leaves the change in {measure} undefined."
    start, end = before.objective.value, after.figures.objective.value
    if not objective.is_cost:
        shift = estimate(after.figures.objective)
        return f"{action} shifts the columns' importance by {shift}."
    direction, moved = after.change.direction(), estimate(after.change, signed)
    ends = f"from {number(start)} to {number(end)}"
    if _is_gap(result):
        ends = who_pays_more(before, start, end)
    size = f"Its size changes by {moved}." if _is_gap(result) else f"The change is {moved}."
    if not direction:
        return f"{action} makes no clear difference to {measure}, which goes {ends}. {size}"
    down, up = ("narrows", "widens") if _is_gap(result) else ("lowers", "raises")
    was, now = (in_units(cost, result.summary.typical_plan) for cost in (start, end))
    if not _is_gap(result) and now != was:
        ends += f": the equivalent of {now}, where it was {was}"
    return f"{action} {up if direction > 0 else down} {measure} {ends}. {size}"


def _control(result: AuditResult, control: Refit) -> str:
    """Its caveat is bracketed, so that it cannot be taken for one about the change itself."""
    subject = "Doing the same to random rows with the same labels"
    if control.collapsed or control.change.value is None:
        sentence = f"{subject} gives no sound comparison."
    else:
        what = "changes the size by" if _is_gap(result) else "gives a change of"
        sentence = f"{subject} {what} {estimate(control.change, signed)}."
    reason = caveat(control)
    return f"{sentence} (On that control: {reason})" if reason else sentence


def _is_gap(result: AuditResult) -> bool:
    return result.config.objective_term.gap


def _against_control(
    result: AuditResult, after: Refit, control: Refit, beyond: Estimate | None
) -> str | None:
    """`beyond` pairs each refit with its control, which comparing their intervals would not."""
    if caveat(after) or control.collapsed or beyond is None or beyond.value is None:
        return None
    difference = f"the difference is {estimate(beyond, signed)}"
    wanted = -1 if result.config.objective_term.is_cost else 1
    outcome = {wanted: "beats", 0: "is not shown to beat", -wanted: "does less than"}
    return f"The ranking {outcome[beyond.direction()]} its control: {difference}."


def _beyond_control(compared: Comparison) -> str | None:
    beyond = compared.beyond_control
    if caveat(compared.after) or compared.control.collapsed or beyond.value is None:
        return None
    unsure = "" if beyond.direction() else ", which may be chance"
    return f"Beyond that control, the change is {estimate(beyond, signed)}{unsure}."


def _move(before: Estimate, after: Estimate, show: Format) -> str:
    start, end = show(before.value), show(after.value)
    return f"stays at {start}" if start == end else f"goes from {start} to {end}"
