"""The report's first two pages, for a reader who has no statistics and must sign them.

It makes no judgement of its own: it sets out the answer, the verdicts, the culprits, the search for
an alternative and the review. Every list is bounded, so that it fits its pages.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from whodunit_core.presentation import alternatives, headlines, verdicts
from whodunit_core.presentation.answer import answer, conduct, effect_clause
from whodunit_core.records.culprits import Culprit
from whodunit_core.records.decisions import ACTIONS, Decisions, WhatIf
from whodunit_core.records.findings import Comparison, GroupStanding, Topic
from whodunit_core.records.wording import counted, first_few, listing, number, percent
from whodunit_core.result import AuditResult

MOST_GROUPS = 24
MOST_CULPRITS = 3
MOST_REVIEWERS = 3
LONGEST_GROUP, LONGEST_CULPRIT = 34, 90

_ACTIONS = {
    "remove": "remove {}",
    "relabel": "give {} the other outcome",
    "keep": "keep {} unchanged",
    "refer": "refer {} to someone else",
}


@dataclass(frozen=True)
class Review:
    """What the reviewer decided, in counts, so that it says nothing of any one row."""

    decided: Mapping[str, int]
    """The number of rows for each action."""
    steps: int
    by_whom: str
    flagged: int
    suggested: int
    suggested_but_kept: int
    suggested_and_open: int
    unsuspected: int
    """Flagged rows that are neither suspects nor a source's."""
    what_if: Comparison | None
    outdated: str
    """Says so, if the decisions have changed since the what-if."""

    @property
    def has_begun(self) -> bool:
        return any(self.decided.values())


@dataclass(frozen=True)
class Memo:
    answer: tuple[str, ...]
    groups: pd.DataFrame
    about_groups: str
    culprits: list[str]
    alternative: str
    decided: list[str]
    limit: str


def memo(result: AuditResult, review: Review) -> Memo:
    return Memo(
        answer=answer(result),
        groups=_groups(result),
        about_groups=_about_groups(result),
        culprits=list(_culprits(result)),
        alternative=_alternative(result),
        decided=[_decisions(review), " ".join(_flags(result, review))],
        limit=_main_limit(result),
    )


def review_of(
    result: AuditResult, decisions: Decisions, what_if: WhatIf | None, *, names: bool
) -> Review:
    rows = result.rows
    suggested, flagged = rows.index[rows["flag"]], decisions.flags(rows["flag"])
    sources = [each for each in result.summary.culprits if each.kind == "source"]
    suspected = (rows["kind"] != "") | rows.index.isin(
        [r for each in sources for r in each.members]
    )
    outdated = ""
    if what_if and not what_if.matches(decisions):
        outdated = (
            "The decisions have changed since this refit, which removed "
            f"{counted(len(what_if.remove), 'row')} and relabelled {len(what_if.relabel):,}."
        )
    return Review(
        decided={action: len(decisions.rows(action)) for action in ACTIONS},
        steps=len(decisions.standing),
        by_whom=_by_whom(decisions, names),
        flagged=int(flagged.sum()),
        suggested=len(suggested),
        suggested_but_kept=len(suggested.intersection(decisions.rows("keep"))),
        suggested_and_open=len(suggested.difference(decisions.current.index)),
        unsuspected=int((flagged & ~suspected).sum()),
        what_if=what_if.comparison if what_if else None,
        outdated=outdated,
    )


def worst_first(result: AuditResult) -> list[GroupStanding]:
    """Of every attribute: those that others are compared with, the worse off, then the largest."""
    groups = [each for some in verdicts.by_attribute(result).values() for each in some]
    worse = [each.group for each in verdicts.adverse(result)]

    def precedence(group: GroupStanding) -> tuple[bool, int, int]:
        marks = group.recorded_verdict, group.impact_verdict, group.model_impact_verdict
        place = worse.index(group) if group in worse else len(worse)
        return "reference" not in marks, place, -group.rows

    return sorted(groups, key=precedence)


def _groups(result: AuditResult) -> pd.DataFrame:
    shown, adverse = worst_first(result)[:MOST_GROUPS], verdicts.adverse(result)
    attributes, lines = verdicts.by_attribute(result), []
    for attribute, groups in attributes.items():
        judged = [each for topic in verdicts.TOPICS for each in verdicts.judge(groups, topic)]
        lines += [{"Group": f"By “{attribute}”:"}] * (len(attributes) > 1)
        for group in (each for each in shown if each.attribute == attribute):
            own = {each.topic: each for each in judged if each.group == group}
            worse = {each.topic for each in adverse if each.group == group}
            lines.append(
                {
                    "Group": _clipped(group.name, LONGEST_GROUP),
                    "Rows": f"{group.rows:,}",
                    "Records": _rate(group, own.get("records"), "records"),
                    "Model": _rate(group, own.get("model"), "model"),
                    "No recourse": percent(group.no_recourse.value),
                    "Cost": number(group.mean_cost.value),
                    "Verdict": _verdict(list(own.values()), worse),
                }
            )
    return pd.DataFrame(lines).fillna("")


def _clipped(name: str, most: int) -> str:
    """In the middle, since a crossing or a period is told by its end."""
    return name if len(name) <= most else f"{name[: most // 2 - 1]}…{name[-most // 2 :]}"


def _rate(group: GroupStanding, judged: verdicts.Judgement | None, topic: Topic) -> str:
    rate = group.recorded_acceptance if topic == "records" else group.modelled_acceptance
    if judged is None or judged.figure.value is None:
        return percent(rate.value)
    return f"{percent(rate.value)} ({verdicts.shown_ratio(judged)})"


def _verdict(judged: Sequence[verdicts.Judgement], worse: set[Topic]) -> str:
    if len(worse) == len(verdicts.TOPICS):
        return "Worse off on every count"
    if worse:
        return f"Worse off: {', '.join(topic for topic in verdicts.TOPICS if topic in worse)}"
    found = {each.verdict for each in judged} - {"reference"}
    if found <= {"too few"}:
        return "Cannot tell" if found else "Compared with"
    if "better" in found:
        return "Better off"
    return "No gap found" + ", where it can tell" * ("too few" in found)


def _about_groups(result: AuditResult) -> str:
    if not (groups := worst_first(result)):
        unjudged = "No groups of people were compared, so this says nothing about fairness."
        return headlines.group_outcomes(result.summary) or unjudged
    beside = "the highest" if groups[0].impact_verdict else "the reference group's"
    more = len(groups) - MOST_GROUPS
    return (
        f"Shares with the favourable outcome, and their ratios to {beside} in "
        "brackets; the share of the model's rejected with no way to be accepted; and how much the "
        "others must change. “Unexplained” is a recorded gap between like people."
    ) + f" The appendix has {counted(more, 'more group')}." * (more > 0)


def _culprits(result: AuditResult) -> Iterator[str]:
    culprits = result.summary.culprits
    if not any(each.kind == "source" for each in culprits):
        searched = result.summary.source_search
        was_searched = searched and searched.columns
        yield "No source stands out." if was_searched else "No source column was searched."
    for place, each in enumerate(culprits[:MOST_CULPRITS], 1):
        yield f"{place}. {_culprit(result, each)}"
    if (more := len(culprits) - MOST_CULPRITS) > 0:
        yield f"The appendix has {more:,} more."


def _culprit(result: AuditResult, culprit: Culprit) -> str:
    culprit = replace(culprit, name=_clipped(culprit.name, LONGEST_CULPRIT))
    if culprit.kind == "profile":
        rows = f"The {counted(len(culprit.members), 'row')} with {culprit.name}"
        return f"{rows} are influential, which is no sign that they are wrong."
    return f"{conduct(result, culprit).removesuffix('.')}{effect_clause(result, culprit.check)}."


def _alternative(result: AuditResult) -> str:
    if found := alternatives.best(result.summary):
        return f"{found} The appendix lists every try."
    if verdicts.adverse(result):
        return "None has been tried, though a verdict is adverse."
    return "None has been tried, as no verdict is adverse."


def _by_whom(decisions: Decisions, names: bool) -> str:
    rows = dict(decisions.reviewers)
    unnamed = rows.pop("", 0)
    who = [f"{name} ({counted(each, 'row')})" for name, each in rows.items()]
    if len(rows) > MOST_REVIEWERS or (rows and not names):
        who = [counted(len(rows), "named reviewer")]
    if unnamed:
        who.append(f"someone who gave no name ({counted(unnamed, 'row')})")
    return f"Decided by {listing(who)}." if who else ""


def _decisions(review: Review) -> str:
    made = [
        words.format(counted(review.decided[action], "row"))
        for action, words in _ACTIONS.items()
        if review.decided[action]
    ]
    return f"To {listing(made)}. {review.by_whom}" if made else "No row has been decided yet."


def _flags(result: AuditResult, review: Review) -> Iterator[str]:
    """Every figure here is for the rows that the exported tables flag."""
    flagged = f"{counted(review.flagged, 'row')} {'is' if review.flagged == 1 else 'are'} flagged"
    compared = result.summary.without_flagged
    if review.has_begun:
        compared = None if review.outdated else review.what_if
        yield f"So {flagged}, to be removed or relabelled."
        if review.suggested:
            yield (
                f"Of the {review.suggested:,} that the audit suggested, the reviewer kept "
                f"{review.suggested_but_kept:,} and has yet to decide "
                f"{review.suggested_and_open:,}."
            )
    else:
        yield f"Until one is, the audit's suggestions stand: {flagged}."
    if review.unsuspected:
        yield (
            f"Nothing here suggests that {review.unsuspected:,} of the flagged rows are wrong, and "
            "influence is no reason to change a record."
        )
    if review.flagged and compared is None:
        yield "The model has not been refitted for the flagged rows."
    elif review.flagged and compared:
        how = "with the decisions applied" if review.has_begun else "without them"
        yield f"The model was refitted for the flagged rows{effect_clause(result, compared, how)}."


def _main_limit(result: AuditResult) -> str:
    summary = result.summary
    leaking = [name for each in summary.leaks if each.is_feature for name in each.columns]
    leaks = first_few(leaking, "columns")
    limits = {
        "The audit's checks did not finish, so some findings are missing.": summary.has(
            "unfinished"
        ),
        f"The outcome can largely be told from {leaks}. Unless that was known before the "
        "outcome, do not rely on what is said of the model.": leaking,
        "The model predicts the recorded outcomes poorly, so do not rely on what is said of it. "
        "What is said of the records still holds.": summary.has("weak-model"),
        "The figures on the model are for one that Whodunit fitted to this table. If a model makes "
        "these decisions, audit that model before quoting them.": not result.config.has_own_model,
        "The audit sees only this table. A gap or a culprit may have a cause that it does not "
        "hold, and some faults leave no trace.": True,
    }
    main = next(words for words, holds in limits.items() if holds)
    warned = f" The appendix opens with {counted(len(summary.warnings), 'warning')}."
    lawful = " A verdict is a reason to look, and no finding of law."
    return main + lawful + warned * bool(summary.warnings)
