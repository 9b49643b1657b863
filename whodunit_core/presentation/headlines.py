"""What an audit found, in plain sentences. `effects` words what refitting showed."""

from whodunit_core.presentation import alternatives, effects, plans, verdicts
from whodunit_core.presentation import gap_causes as causes
from whodunit_core.presentation import group_questions as questions
from whodunit_core.presentation.names import strategy_term
from whodunit_core.presentation.question import which_model
from whodunit_core.presentation.suspect_kinds import counted_suspects
from whodunit_core.records.choices import OBJECTIVES
from whodunit_core.records.diagnostics import no_rejections
from whodunit_core.records.estimates import Convergence, Estimate, Gap
from whodunit_core.records.findings import Grounds
from whodunit_core.records.wording import (
    counted,
    estimate,
    listing,
    number,
    p_value,
    percent,
    score,
    signed,
)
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
    opening = {**groups, **cost} if result.config.objective_term.gap else {**cost, **groups}
    if not result.config.objective_term.is_cost:
        opening = {"Importance": importance(summary), **opening}
    removal = effects.removal(result)
    topics = {
        **opening,
        "Whose recourse": causes.whose_recourse(result),
        "Lasting plans": plans.survival(summary.plan_survival),
        "Remedies": alternatives.best(summary),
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
    names = verdicts.by_attribute(result)
    return {
        "Gap": main_gap(summary) if result.config.objective_term.gap else None,
        **{
            questions.QUESTIONS[each.topic].title + f" by “{name}”" * (len(names) > 1): str(each)
            for name in names
            for each in questions.answers(result, name)
        },
        "Why": causes.why(group, summary.by_group) if group.cost_gap_significant else None,
    }


def recourse(summary: Summary) -> str:
    """The starting cost of recourse, beside the rows for which none was found."""
    figures = summary.baseline
    if not figures.rejected_rows:
        return str(no_rejections())
    rejects = f"The model rejects {percent(figures.rejected.value)} of rows."
    evaluated = f"{counted(figures.rejected_rows, 'rejected row')} evaluated"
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
    if figures.accuracy.value is None:
        return agreement(summary)
    return (
        f"{agreement(summary)} The F1 is {score(figures.f1.value)} and the AUC "
        f"{estimate(figures.auc, score)}; guessing gives an AUC of 0.5."
    )


def agreement(summary: Summary) -> str:
    """Only a model that never saw the rows has a held-out accuracy."""
    if (accuracy := summary.baseline.accuracy.value) is None:
        return "No accuracy could be measured on held-out rows."
    if not summary.model_arrived_fitted:
        who = "On held-out rows the model agrees"
    elif any(getattr(each, "own_auc", None) is not None for each in summary.cautions):
        who = "On held-out rows, clones of the model agree"
    else:  # A score has no clones that predict the outcome, and older audits did not ask them.
        who = "On rows that it may have been fitted on, the model agrees"
    return f"{who} with the recorded outcome {percent(accuracy)} of the time."


def main_gap(summary: Summary) -> str | None:
    return gap(summary.gap, summary) if summary.gap else None


def gap(found: Gap, summary: Summary) -> str:
    """A gap with its sign, interval and test. If it may be chance, that comes first."""
    objective = OBJECTIVES[found.kind]
    what = "worst-case cost" if objective.worst else f"{objective.statistic} cost"
    groups = [f"“{group.name}”" for group in summary.baseline.groups]
    if found.value is None or len(groups) != 2:
        return found.reason or f"The gap in the {what} of recourse is undefined."
    size = estimate(verdicts.as_shown(summary, found.estimate), signed, verdicts.level(summary))
    side = verdicts.shown_sides(summary)[0]
    figures = f"The extra cost for “{side}” is {size}, {p_value(found.p_value)}."
    if not found.is_clear:
        sizes = " A larger group tends to hold the dearest case." * abs(found.estimate.direction())
        alike = f"{listing(groups)} cannot be told apart by their {what}."
        return f"{alike} {figures}{sizes}{_no_plan(summary)}"
    dearer = f"{groups[found.value < 0]}, by {number(abs(found.value))}"
    return f"The {what} of recourse is higher for {dearer}. {figures}{_no_plan(summary)}"


def _no_plan(summary: Summary) -> str:
    sides = summary.baseline.groups
    if not any(side.no_recourse_rows for side in sides):
        return ""
    shares = listing([f"{percent(side.no_recourse.value)} in “{side.name}”" for side in sides])
    return f" That leaves out the rejected who have no plan: {shares}."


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
    flagged = counted(flags, "row")
    if total:
        each = listing([counted_suspects(rows, kind) for kind, rows in kinds.items()])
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


def rule_evidence(grounds: Grounds) -> str:
    """Why a group of rows was picked out."""
    searched = f"Of the {grounds.rows:,} rows with {grounds.rule} in the searched part of the table"
    if grounds.kind == "copies":
        return (
            f"{searched}, {grounds.observed:.0%} look forged or copied, against "
            f"{grounds.expected:.0%} elsewhere."
        )
    if grounds.kind == "flips":
        what = "go against what the other columns point to"
        what = f"have the outcome {grounds.outcome!r}" if grounds.outcome else what
        return (
            f"{searched}, {grounds.observed * grounds.rows:,.0f} {what}, where about "
            f"{grounds.expected * grounds.rows:,.0f} would be expected. Their outcomes may have "
            "been recorded wrongly, or they may really differ in a way that the other columns do "
            "not record."
        )
    verb, way = ("raise", "upward") if grounds.kind == "raises" else ("lower", "downward")
    return (
        f"They {verb} the objective: they are {grounds.expected:.1%} of the rows searched, and "
        f"carry {grounds.observed:.0%} of all {way} influence. That is no sign that they are wrong."
    )
