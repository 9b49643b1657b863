"""The report's first page, for a reader with no statistics.

It makes no judgement of its own. Each answer goes by the same verdict or interval as the section
that gives its figures, and each next step by an answer, so that no two sentences can disagree.
"""

from dataclasses import dataclass

from whodunit_core.presentation.audited import the_model
from whodunit_core.presentation.formatting import count, listing
from whodunit_core.presentation.memo.answers import findings
from whodunit_core.presentation.memo.finding import Finding
from whodunit_core.presentation.memo.next_steps import next_steps
from whodunit_core.presentation.review import Review, what_was_decided
from whodunit_core.result import AuditResult


@dataclass(frozen=True)
class Memo:
    examined: str
    findings: list[Finding]
    decided: str
    next_steps: list[str]


def memo(result: AuditResult, review: Review) -> Memo:
    return Memo(
        _examined(result), findings(result), what_was_decided(review), next_steps(result, review)
    )


def _examined(result: AuditResult) -> str:
    config, summary = result.config, result.summary
    unused = len(result.rows) - summary.usable_rows
    said = [
        f"{count(summary.usable_rows, 'row')}, each with an outcome in “{config.label}”, where "
        f"“{summary.outcome_names[True]}” is favourable.",
        f"Another {unused:,} could not be used." if unused else "",
    ]
    if config.protected_columns:
        columns = listing([f"“{column}”" for column in config.protected_columns])
        said.append(f"Groups of people were compared by {columns}.")
    else:
        said.append("No groups of people were compared, so this says nothing about fairness.")
    said.append(f"What is said of “the model” is about {the_model(result)}.")
    return " ".join(filter(None, said))
