"""The memo needs no statistics, and says what the figures behind it say."""

import re
from dataclasses import replace
from datetime import date

import pytest

from tests.presentation.crowded import crowded, group, source
from tests.presentation.handmade import COMPARISON, CONFIG, handmade, refit
from tests.storage.helpers import content, decided
from whodunit_core.presentation.answer import answer
from whodunit_core.presentation.memo import MOST_GROUPS, memo, review_of
from whodunit_core.presentation.question import which_model
from whodunit_core.presentation.report.rendering import render_report
from whodunit_core.records.decisions import WhatIf
from whodunit_core.records.diagnostics import weak_model
from whodunit_core.records.estimates import Fingerprint
from whodunit_core.records.findings import ColumnFinding
from whodunit_core.storage import exports


def memo_of(result, *steps, what_if=None):
    return memo(result, review_of(result, decided(*steps), what_if, names=True))


def first_pages(result, *review, **options):
    page = content(render_report(result, *review, **options))
    return page[page.index("<body>") : page.index('<section class="appendix">')]


def test_it_opens_with_the_answer_and_can_be_signed():
    result = crowded(groups=2).with_findings(model_fingerprint=Fingerprint((0.5, 0.25)))
    text = first_pages(result, author="Ada")
    parts = ["Audit of loans.csv", f"{date.today():%B %Y}", "Ada", *answer(result), "Each group"]
    parts += ["The culprits", "the best for the gap in approvals", "decided", "The main limit"]
    parts += [result.table.sha256, str(result.summary.model_fingerprint), "Signature"]
    assert re.search(".*".join(map(re.escape, parts)), text, re.DOTALL)
    assert text.count('class="chart') == 1
    assert not re.search(r"AUC|F1|Spearman|\bp [=<]|deviation|held-out", text)
    assert 'class="blank"' not in text
    assert 'class="blank"' in first_pages(result)


def test_each_group_has_a_line_that_follows_its_verdicts():
    kinds = ("reference", "too few", "no gap found", "worse")
    lines = memo_of(handmade(by_group=tuple(group(each, each) for each in kinds))).groups
    assert dict(zip(lines["Group"], lines["Verdict"], strict=True)) == {
        "reference": "Compared with",
        "worse": "Worse off on every count",
        "too few": "Cannot tell",
        "no gap found": "No gap found",
    }
    assert lines["Model"][1] == "30% (0.50)"


def test_of_very_many_groups_the_worse_off_are_shown_and_none_is_forgotten():
    alike = [group(f"like {at}", "no gap found", rows=500) for at in range(MOST_GROUPS)]
    result = handmade(by_group=(*alike, group("last", "worse"), group("men", "reference")))
    found = memo_of(result)
    assert list(found.groups["Group"][:2]) == ["men", "last"]
    assert "2 more groups" in found.about_groups
    assert all(f">{each.name}<" in content(render_report(result)) for each in alike)


@pytest.mark.parametrize(
    ("findings", "words"),
    [
        ({"diagnostics": (weak_model(0.52, like_chance=True),)}, "poorly, so do not rely"),
        (
            {"leaks": (ColumnFinding("job", "values", 0.99, together_with="income"),)},
            "“job” and “income”",
        ),
        ({}, "audit that model"),
    ],
)
def test_the_main_limit_is_the_one_that_matters_most(findings, words):
    assert words in memo_of(handmade(**findings)).limit


def test_it_says_what_was_decided_by_whom_and_what_is_left():
    steps = [("remove", [3, 20], "", "Ada"), ("refer", [5]), ("keep", [8], "", "Bo"), ("undo",)]
    decisions, flags = memo_of(handmade(), *steps).decided
    assert decisions == (
        "To remove 2 rows and refer 1 row to someone else. Decided by Ada (2 rows) and someone who "
        "gave no name (1 row)."
    )
    assert "Of the 2 that the audit suggested, the reviewer kept 0 and has yet to decide 1" in flags


def test_flagged_means_what_it_does_in_the_exports():
    result, steps = handmade(), [("keep", [3, 8]), ("remove", [20])]
    assert len(exports.flagged_rows(result)) == 2
    assert re.search("2 rows are flagged.*falls by 25%", memo_of(result).decided[1])

    assert len(exports.flagged_rows(result, decided(*steps))) == 1
    assert re.search("1 row is flagged.*kept 2.*not been refit", memo_of(result, *steps).decided[1])
    what_if = WhatIf(replace(COMPARISON, after=refit(-1.0)), (20,), ())
    assert "falls by 50%" in memo_of(result, *steps, what_if=what_if).decided[1]
    page = content(render_report(result, decided(*steps), what_if))
    assert "Removing the flagged rows" not in page
    assert re.findall(r'"Row">(\d+)<(?:(?!<tr>).)*>flagged<', page) == ["20"]


def test_it_never_says_to_correct_rows_that_are_merely_influential():
    profile = source("a high income", (1, 2), kind="profile", conduct="raises")
    result = handmade(config=replace(CONFIG, flag_top=2), culprits=(profile,))
    text = first_pages(result, decided(("remove", [1, 2])))
    assert "are influential, which is no sign that they are wrong" in text
    assert "Nothing here suggests that 2 of the flagged rows are wrong" in text
    assert "correct" not in text.lower()


def test_it_says_which_model_and_that_fairness_was_not_examined():
    config = replace(CONFIG, protected=None, model="lender:scorecard")
    baseline = replace(handmade().summary.baseline, groups=())
    result = handmade(config=config, gap=None, baseline=baseline, model_arrived_fitted=True)
    text = first_pages(result.with_findings(removal=()))
    assert "your own model (lender:scorecard)" in text
    assert "says nothing about fairness" in text


@pytest.mark.parametrize(
    ("model", "estimator", "stands_in"),
    [
        ("network", "gradient-shapley", False),
        ("boosted", "influence", False),
        ("boosted", "gradient-shapley", True),
        ("lender:scorecard", "gradient-shapley", True),
    ],
)
def test_a_ranking_from_a_stand_in_network_says_so(model, estimator, stands_in):
    result = handmade(config=replace(CONFIG, model=model))
    assert ("stand-in" in which_model(result, estimator)) is stands_in
