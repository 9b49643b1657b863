import html
import os
import re
import shutil
from dataclasses import replace

import pytest

from tests.presentation.handmade import (
    COMPARISON,
    CONFIG,
    ROWS,
    applicants,
    figures,
    handmade,
    near,
)
from tests.storage.helpers import decided
from whodunit_core.figures import Importance
from whodunit_core.presentation import findings
from whodunit_core.reading.files import from_frame
from whodunit_core.storage.decisions import WhatIf
from whodunit_core.storage.report import render_report
from whodunit_core.table.preparation import prepare

MARKUP = '"></script><a href="x"><img src=x onerror=alert(1)>'


def content(page):
    """The text and the charts' data, without the plotting library."""
    return html.unescape(page[: page.index("<script>")])


def test_the_report_holds_what_is_needed_to_hand_over(result):
    decisions = decided(("remove", [3], "Typed in twice.", "First auditor"))
    text = content(render_report(result, decisions, WhatIf(COMPARISON, (3,), ())))
    expected = [
        *findings.headlines(result),
        *findings.LIMITS,
        *result.summary.warnings,
        *result.summary.notices,
        *COMPARISON.notes,
        result.table.sha256,
        "numpy 2.4.6",
        "whodunit audit loans.csv --label=outcome",
        "Typed in twice.",
        "First auditor",
        "Applying the decisions lowers",
    ]
    assert [part for part in expected if part not in text] == []
    assert "decisions have changed" not in text


def test_a_what_if_for_other_decisions_is_marked(result):
    page = render_report(result, decided(("remove", [3, 4])), WhatIf(COMPARISON, (3,), ()))
    assert "The decisions have changed since this refit" in content(page)


def test_an_unverified_audit_with_no_groups_says_what_was_not_checked():
    absent = dict.fromkeys(("gap", "other_gap", "acceptance_ratio", "without_flagged"))
    empty = dict.fromkeys(("removal", "trust", "overlap", "groups", "importance"), ())
    config, baseline = replace(CONFIG, protected=None), replace(figures(), groups=())
    text = content(render_report(handmade(config=config, baseline=baseline, **absent, **empty)))
    assert "was not checked by refitting" in text
    assert not re.search(r"\bnan\b|>\s*None\s*<", text)


def test_personal_rows_can_be_left_out():
    table = from_frame(applicants(debt=["ask Sam", *(f"{row}.5" for row in range(1, ROWS))]))
    result = handmade(table, notices=prepare(table, CONFIG).notices)
    decisions = decided(("remove", [3], "Typed in twice."))
    private = ["Unlike its neighbours", "Typed in twice", "98765", "ask Sam", "customdata", "Row 1"]
    full = content(render_report(result, decisions))
    bare = content(render_report(result, decisions, personal_rows=False))
    assert [part for part in private if part in full] == private
    assert [part for part in private if part in bare] == []
    assert "Remove 1 row" in bare
    assert findings.recourse(result.summary) in bare


@pytest.fixture
def browser():
    chromium = shutil.which("chromium")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def test_the_page_draws_offline_and_shows_users_text_as_text(browser, tmp_path):
    result = handmade(
        from_frame(applicants(), MARKUP),
        warnings=(MARKUP,),
        importance=(Importance("<b>x</b> %{y}", near(0.5)), Importance(MARKUP, near(0.5))),
    )
    path = tmp_path / "report.html"
    path.write_text(render_report(result, decided(("keep", [1], MARKUP, MARKUP))), "utf-8")
    page, requests, problems = browser.new_page(offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", problems.append)
    page.on("pageerror", problems.append)
    page.goto(path.as_uri())

    assert page.locator(".chart .cartesianlayer").count() == page.locator(".chart").count() == 7
    assert (requests, problems) == ([path.as_uri()], [])
    assert page.locator("a, img").count() == 0
    assert page.locator("h1").text_content() == f"Audit of {MARKUP}"
    assert "<b>x</b> %{y}" in page.locator(".ytick").all_text_contents()
