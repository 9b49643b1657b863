"""What an audit found, in plain sentences. `effects` words what refitting showed."""

from whodunit_core.figures import Convergence, Estimate, Gap, GroupExcess
from whodunit_core.presentation import effects, plans
from whodunit_core.presentation.audited import which_model
from whodunit_core.presentation.fairness import causes, questions
from whodunit_core.presentation.formatting import (
    count,
    estimate,
    listing,
    number,
    p_value,
    percent,
    score,
    signed,
)
from whodunit_core.presentation.kinds import counted
from whodunit_core.presentation.names import strategy_term
from whodunit_core.result import AuditResult, Summary

LIMITS = (
    "A flag is a reason to look at a row, not proof that it is wrong. Some faults leave no trace, "
    "so a row without a flag is not proved right.",
    "Influence says what a row does to the objective. Deleting correct rows to improve a figure "
    "is not data cleaning.",
    "Costs count how far the columns move. They do not know what is hard for a person, beyond "
    "the rules set for each column, and they assume no cause and effect between columns.",
    "A mean cost covers only the rejected rows for which recourse was found. Read it beside the "
    "share rejected and the share with none found.",
)


def limits(result: AuditResult) -> list[str]:
    return [which_model(result), *LIMITS]


def headlines(result: AuditResult) -> list[str]:
    return list(by_topic(result).values())


def by_topic(result: AuditResult) -> dict[str, str]:
    """The main findings under short headings, starting with the answer to the audit's question."""
    summary = result.summary
    cost = {"Recourse": recourse(summary), "Typical plan": plans.typical(summary.typical_plan)}
    groups = _about_groups(result)
    opening = {**groups, **cost} if result.config.traced.gap else {**cost, **groups}
    if not result.config.traced.is_cost:
        opening = {"Importance": importance(summary), **opening}
    removal = effects.removal(result)
    topics = {
        **opening,
        "Whose recourse": causes.whose_recourse(result),
        "Remedies": causes.what_would_help(summary.remedies),
        "Suspects": suspects(result),
        "Ranking": removal and f"{removal} This tests the ranking; it is no advice to delete rows.",
        "Trust": effects.trust(result),
    }
    return {topic: sentences for topic, sentences in topics.items() if sentences}


def _about_groups(result: AuditResult) -> dict[str, str | None]:
    """Release 1's audits hold no answers by group, but only the gap between two."""
    summary, group = result.summary, causes.focus(result)
    if group is None:
        return {"Gap": main_gap(summary), "Acceptance": group_outcomes(summary)}
    return {
        "Gap": main_gap(summary) if result.config.traced.gap else None,
        **{answer.topic: str(answer) for answer in questions.answers(result)},
        "Why": causes.why(group, summary.by_group) if group.cost_gap_significant else None,
    }


def recourse(summary: Summary) -> str:
    """The starting cost of recourse, beside the rows for which none was found."""
    figures = summary.baseline
    if not figures.rejected_rows:
        return "The model rejects no held-out row, so the cost of recourse is undefined."
    rejects = f"The model rejects {percent(figures.rejected.value)} of held-out rows."
    evaluated = f"{count(figures.rejected_rows, 'rejected row')} evaluated"
    if figures.mean_cost.value is None:
        return f"{rejects} No recourse was found for any of the {evaluated}: its cost is undefined."
    cost = f"Their mean cost of recourse is {estimate(figures.mean_cost)}"
    if not figures.no_recourse_rows:
        return f"{rejects} {cost}, and recourse was found for each of the {evaluated}."
    return (
        f"{rejects} {cost}. That leaves out {figures.no_recourse_rows:,} of the {evaluated} "
        f"({percent(figures.no_recourse.value)}), for which none was found."
    )


def model_fit(summary: Summary) -> str:
    figures = summary.baseline
    return (
        f"On held-out rows the model agrees with the recorded outcome "
        f"{percent(figures.accuracy.value)} of the time. Its F1 is {score(figures.f1.value)} and "
        f"its AUC {estimate(figures.auc, score)}; guessing gives an AUC of 0.5."
    )


def main_gap(summary: Summary) -> str | None:
    return gap(summary.gap, summary) if summary.gap else None


def gap(found: Gap, summary: Summary) -> str:
    """A gap with its sign, interval and test. If it may be chance, that comes first."""
    what = "worst-case cost" if found.kind == "worst-gap" else "mean cost"
    groups = [f"“{group.name}”" for group in summary.baseline.groups]
    if found.value is None or len(groups) != 2:
        return found.reason or f"The gap in the {what} of recourse is undefined."
    size = estimate(found.estimate, signed)
    figures = f"The gap, {groups[0]} minus {groups[1]}, is {size}, {p_value(found.p_value)}."
    if not found.is_clear:
        sizes = " A larger group tends to hold the dearest case." * abs(found.estimate.direction())
        return f"{listing(groups)} cannot be told apart by their {what}. {figures}{sizes}"
    dearer = f"{groups[found.value < 0]}, by {number(abs(found.value))}"
    return f"The {what} of recourse is higher for {dearer}. {figures}"


def group_outcomes(summary: Summary) -> str | None:
    """What must stand beside a gap: acceptance rates, their ratio, and who has no recourse."""
    if len(summary.baseline.groups) != 2:
        return None
    first, second = summary.baseline.groups
    accepted = (
        f"The model accepts {percent(first.acceptance.value)} of “{first.name}” and "
        f"{percent(second.acceptance.value)} of “{second.name}”; the ratio is "
        f"{estimate(summary.acceptance_ratio or Estimate())}."
    )
    if all(group.rejected_rows and not group.no_recourse_rows for group in (first, second)):
        return f"{accepted} In both groups, recourse was found for every rejected row evaluated."
    return (
        f"{accepted} Among the rejected, the share with no recourse is "
        f"{percent(first.no_recourse.value)} for “{first.name}” and "
        f"{percent(second.no_recourse.value)} for “{second.name}”."
    )


def suspects(result: AuditResult) -> str:
    """How many rows are suspects, of which kinds, and how many are flagged."""
    kinds = result.rows["kind"].value_counts().drop("", errors="ignore")
    kinds = kinds[kinds > 0]
    total, usable = int(kinds.sum()), result.summary.usable_rows
    flags = int(result.rows["flag"].sum())
    flagged = count(flags, "row")
    if total:
        each = listing([counted(rows, kind) for kind, rows in kinds.items()])
        verb = "is a suspect" if total == 1 else "are suspects"
        found = f"{total:,} of {usable:,} usable rows ({percent(total / usable)}) {verb}: {each}."
    else:
        found = f"None of the {usable:,} usable rows is a suspect, which does not prove them right."
    if result.config.flag_top is not None:
        return f"{found} As asked, the flags mark the top {flagged} by influence, wrong or not."
    if not total:
        return found
    if not flags:
        return f"{found} The evidence is too weak to suggest a flag."
    return f"{found} A flag is suggested for {flagged}; it is a reason to look, not proof."


def importance(summary: Summary) -> str | None:
    ranked = sorted(summary.importance, key=lambda column: -(column.share.value or 0))[:3]
    if not ranked:
        return None
    shares = listing([f"“{column.column}” ({percent(column.share.value)})" for column in ranked])
    return f"The model is most sensitive to {shares}."


def convergence(stop: Convergence) -> str:
    title = strategy_term(stop.estimator).title
    if not stop.draws:
        return f"{title} was not computed: the objective is undefined."
    draws = f"{stop.draws:,} {'fits' if stop.stopped == 'computed directly' else 'orderings'}"
    ending = {
        "settled": f"{title} settled after {draws}.",
        "budget spent": f"{title} had not settled when its budget of {draws} was spent.",
        "computed directly": f"{title} was computed directly, and averaged over {draws}.",
    }[stop.stopped]
    if stop.agreement is None:
        return ending
    return f"{ending} Two halves of them agree at Spearman {number(stop.agreement)}."


def group_excess(excess: GroupExcess) -> str:
    """The excess with its interval, and both ways to read it."""
    return excess.message
