"""What the memo's reader should do next, the most pressing first."""

from collections.abc import Iterator

from whodunit_core.cautions import Unfinished, WeakModel
from whodunit_core.presentation.formatting import count
from whodunit_core.presentation.memo.answers import columns_in, model_doubt
from whodunit_core.presentation.review import Review
from whodunit_core.result import AuditResult, Summary


def next_steps(result: AuditResult, review: Review) -> list[str]:
    summary = result.summary
    steps = [*_about_the_audit(summary), *_about_groups(summary), *_about_rows(result, review)]
    if summary.warnings:
        steps.append("Have an analyst weigh what is warned of under “The evidence”.")
    if not result.config.has_own_model:
        steps.append("If a model makes these decisions, audit that model before quoting any cost.")
    return steps or ["Nothing here calls for action. Repeat the audit on new decisions."]


def _about_the_audit(summary: Summary) -> Iterator[str]:
    doubts = {type(each) for each in summary.cautions}
    if Unfinished in doubts:
        yield "Finish the audit's checks, and make this report again."
    if summary.leaks:
        columns = columns_in(summary.leaks)
        yield f"Unless {columns} came before the outcome, run the audit again without that."
    if WeakModel in doubts:
        yield "Add the columns on which the outcome really depends, and run the audit again."


def _about_groups(summary: Summary) -> Iterator[str]:
    rates = {group.recorded_verdict for group in summary.by_group}
    unexplained = {group.unexplained_verdict for group in summary.by_group}
    costs = {group.cost_verdict for group in summary.by_group}
    gaps = {"worse", "better"}
    if unexplained & gaps:
        yield "Compare the files of like people in different groups, to learn why outcomes differ."
    elif rates & gaps:
        yield "Check that the columns on which the groups differ are proper grounds for a decision."
    if costs & gaps and not model_doubt(summary):
        yield "Read which columns make recourse dearer, under “Groups of people”."
    if "too few" in rates | unexplained | costs:
        yield "Gather more rows for the groups that are too small to tell."


def _about_rows(result: AuditResult, review: Review) -> Iterator[str]:
    if review.flags_left and result.config.flag_top is None:
        yield f"Check {count(review.flags_left, 'flagged row')} against the original records."
    if referred := review.decided["refer"]:
        yield f"Get a decision on the {count(referred, 'referred row')}."
    if changed := review.decided["remove"] + review.decided["relabel"]:
        yield f"Correct the {count(changed, 'removed or relabelled row')} where the data is kept."
