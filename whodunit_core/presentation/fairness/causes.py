"""Whose recourse the costs are, which columns make a gap, and what would narrow it."""

from collections.abc import Sequence

from whodunit_core.disparities import ColumnGap, GroupStanding, Remedy
from whodunit_core.figures import GroupExcess
from whodunit_core.presentation.fairness.answer import named
from whodunit_core.presentation.fairness.questions import reference_of
from whodunit_core.presentation.formatting import (
    count,
    estimate,
    listing,
    number,
    percent,
    score,
    signed,
)
from whodunit_core.result import AuditResult, Summary

RATE_APART = 0.05
"""A model whose acceptance rate is this far from the table's is about other people."""
REMEDY_LIMIT = (
    "A remedy is tried on the table that suggested it, so check it on new decisions. Whether it is "
    "lawful, above all one that uses the protected attribute, is not for a figure to say."
)
DOUBTS = {
    "collapsed": "the refitted model has collapsed",
    "more stuck": "more people are left with no recourse",
    "levelled down": "it mostly raises the better-off group's cost",
}


def whose_recourse(result: AuditResult) -> str | None:
    """How far the model's rejections are the recorded ones, and the cost among the latter."""
    summary, found = result.summary, result.summary.rejections
    if found is None or not found.by_model or not found.recorded:
        return None
    denied = "denied" if result.config.outcome_kind == "decision" else "unfavourable"
    evaluated = summary.baseline.rows
    sample = f"In a sample of {evaluated:,}, of" if evaluated < summary.usable_rows else "Of"
    said = [
        f"{sample} the {count(found.by_model, 'row')} that the model rejects, {found.by_both:,} "
        f"({percent(found.by_both / found.by_model)}) were really {denied}; it accepts "
        f"{found.recorded - found.by_both:,} of the {found.recorded:,} that were.",
        f"Among the rows that both reject, the mean cost is {estimate(found.denied_cost)}, beside "
        f"{number(summary.baseline.mean_cost.value)} for all that the model rejects.",
    ]
    if group := focus(result):
        gap = group.denied_cost_gap
        unsure = ", which may be chance" if gap.value is not None and not gap.direction() else ""
        said.append(
            f"Among them the gap, {named(group)} less {named(reference_of(summary.by_group))}, is "
            f"{estimate(gap, signed)}{unsure}; among all it is {signed(group.cost_gap.value)}."
        )
    if rate := suggested_rate(summary):
        said.append(
            f"The table accepts {percent(found.recorded_acceptance)} and the model "
            f"{percent(1 - (summary.baseline.rejected.value or 0))}; set the acceptance rate to "
            f"{rate:g} to make the model as strict as the table."
        )
    return " ".join(said)


def suggested_rate(summary: Summary) -> float | None:
    """The table's own acceptance rate, where the model's is far from it."""
    found, rejected = summary.rejections, summary.baseline.rejected.value
    if found is None or rejected is None:
        return None
    far = abs(1 - rejected - found.recorded_acceptance) > RATE_APART
    return as_setting(found.recorded_acceptance) if far else None


def as_setting(rate: float) -> float:
    """Rounded as a person would type it, but never to 0 or 1."""
    return round(rate, 2) if 0.02 < rate < 0.98 else min(max(round(rate, 4), 1e-4), 1 - 1e-4)


def focus(result: AuditResult) -> GroupStanding | None:
    """The group whose gap is explained first.

    It is the one that the user set against the reference, or else has the clearest gap in cost.
    """
    groups = result.summary.by_group
    sides = {side.name for side in result.summary.baseline.groups} if result.config.groups else None

    def precedence(group: GroupStanding) -> tuple[bool, bool, float]:
        gap = group.cost_gap
        clearness = abs(gap.value or 0) / ((gap.high or 0) - (gap.low or 0) or 1)
        chosen = sides == {group.name, reference_of(groups).name}
        return chosen, group.cost_verdict == "worse", clearness

    return max((each for each in groups if not each.is_reference), key=precedence, default=None)


def why(group: GroupStanding, groups: Sequence[GroupStanding]) -> str:
    """The columns whose part in the gap is clear, in the table's units."""
    theirs = named(reference_of(groups))
    if group.cost_gap.value is None:
        return f"The gap for {named(group)} is undefined, so it cannot be split by column."
    if group.cost_verdict == "too few":
        return (
            f"There are too few rejected rows with a plan to tell for {named(group)}, so its split "
            "by column may be chance."
        )
    if not group.cost_gap_significant:
        return (
            f"No gap in the cost of recourse was found for {named(group)}, so its split by column "
            "may be chance."
        )
    sign = group.cost_gap.direction()
    largest = [each for each in group.cost_gap_by_column if sign * (each.cost_gap.value or 0) > 0]
    clear = [each for each in largest if each.cost_gap.direction()][:3]
    gap = f"the gap of {signed(group.cost_gap.value)}"
    if not clear:
        first = f" The largest is that of “{largest[0].column}”." if largest else ""
        return f"No one column's part in {gap} for {named(group)} is clear.{first}"
    parts = listing([f"{signed(each.cost_gap.value)} comes from “{each.column}”" for each in clear])
    needs = [need for each in clear if (need := _need(each))]
    if not needs:
        return f"Of {gap} for {named(group)}, {parts}."
    return (
        f"Beside {theirs}, the rejected in {named(group)} must on average {listing(needs)}. "
        f"Of {gap}, {parts}."
    )


def amount(value: float | None) -> str:
    """In a column's own units, to about three digits."""
    if value is None or abs(value) < 10:
        return number(value)
    digits = 3 - len(str(int(abs(value))))
    return f"{round(value, digits):,.{max(digits, 0)}f}".replace("-", "−")


def _need(part: ColumnGap) -> str | None:
    extra = part.extra_change
    if not extra.direction():
        return None
    if part.kind == "category":
        return (
            f"switch “{part.column}” in {percent(part.change)} of cases against "
            f"{percent(part.reference_change)}"
        )
    rises = max(part.change, part.reference_change, key=abs) > 0
    further = (extra.direction() > 0) == rises
    return (
        f"{'raise' if rises else 'lower'} “{part.column}” by {amount(abs(extra.value or 0))} "
        f"{'more' if further else 'less'}"
    )


def remedy_title(remedy: Remedy) -> str:
    return {
        "none": "A clone, unchanged" if remedy.of_clones else "As it is",
        "leave out": f"Leave out {listing([f'“{column}”' for column in remedy.columns])}",
        "reweight": "Reweight the groups",
        "cut-off": f"Accept {100 * (remedy.acceptance_rate or 0):.4g}%",
    }[remedy.kind]


def remedy_outcome(remedy: Remedy) -> str:
    if remedy.kind == "none":
        return ""
    if remedy.doubt:
        return f"Not a gain: {DOUBTS[remedy.doubt]}"
    if remedy.narrowing.value is None:
        return "Undefined"
    return {1: "Narrows it", 0: "No clear change", -1: "Widens it"}[remedy.narrowing.direction()]


def what_would_help(remedies: Sequence[Remedy]) -> str | None:
    """The remedy that narrows the gap most, with its price. `remedies` starts with "none"."""
    if len(remedies) < 2:
        return None
    start, *tried = remedies
    gap = f"the gap in mean cost for “{start.group}”"
    if start.cost_gap.value is None:
        return f"No remedy can be judged, since {gap} is undefined."
    gap += " under clones of your model" * start.of_clones
    narrower = [each for each in tried if each.narrowing.direction() > 0]
    helpful = [each for each in narrower if not each.doubt]
    if not helpful:
        harm = ", except by making people or the model worse off" if narrower else ""
        return f"No remedy that was refitted clearly narrows {gap}{harm}."
    best = max(helpful, key=lambda each: each.narrowing.value or 0)
    title = remedy_title(best)
    subject = f"Of {len(tried)} refitted remedies, the best" if tried[1:] else "The refitted remedy"
    return (
        f"{subject} is to {title[0].lower()}{title[1:]}. It takes {gap} from "
        f"{signed(start.cost_gap.value)} to {signed(best.cost_gap.value)}, narrower by "
        f"{estimate(best.narrowing)}. Accuracy goes from {score(start.accuracy.value)} to "
        f"{score(best.accuracy.value)}, AUC from {score(start.auc.value)} to "
        f"{score(best.auc.value)}, and the share rejected from {percent(start.rejected.value)} to "
        f"{percent(best.rejected.value)}."
    )


def excess_message(excess: GroupExcess, other: str, *, group_evidence: bool) -> str:
    rows = excess.excess_rows
    use = (
        "Group evidence is on, so wrong records may raise their suspicion."
        if group_evidence
        else "The table cannot tell which, so this raises no row's suspicion."
    )
    return (
        f"“{excess.group}” has about {estimate(rows, lambda n: f'{n:,.0f}')} more "
        f"“{excess.outcome}” outcomes than like rows of “{other}” would. One reading is unequal "
        f"treatment. Others are wrong records, or a real difference that the table does not hold. "
        f"{use}"
    )
