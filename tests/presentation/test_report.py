import io
import os
import re
import shutil
from dataclasses import replace
from zipfile import ZipFile

import pytest

from tests.presentation.crowded import crowded
from tests.presentation.handmade import (
    COMPARISON,
    CONFIG,
    applicants,
    curves,
    figures,
    handmade,
    near,
    refit,
)
from tests.storage.helpers import content, decided, lines_of
from whodunit_core.presentation import effects
from whodunit_core.presentation import headlines as findings
from whodunit_core.presentation.report.rendering import render_report
from whodunit_core.reading.files import from_frame
from whodunit_core.records.decisions import ACTIONS, WhatIf
from whodunit_core.records.estimates import Importance
from whodunit_core.records.findings import RemovalPoint
from whodunit_core.storage.bundle import Bundle, from_bytes
from whodunit_core.storage.dossier import examiner_file
from whodunit_core.storage.exports import ranked_by

MARKUP = '"></script><a href="x"><img src=x onerror=alert(1)>'


def test_the_report_holds_what_is_needed_to_hand_over(result):
    decisions = decided(("remove", [3], "Typed in twice.", "First auditor"))
    text = content(render_report(result, decisions, WhatIf(COMPARISON, (3,), ())))
    expected = [
        findings.recourse(result.summary),
        findings.main_gap(result.summary),
        findings.suspects(result),
        effects.removal(result),
        effects.trust(result),
        *findings.limits(result),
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


def test_the_report_and_its_command_follow_the_chosen_ranking():
    other = (
        RemovalPoint("gradient-shapley", 0.1, refit(-0.55), near(-0.25)),
        RemovalPoint("same-labels:gradient-shapley", 0.1, refit(-0.3)),
    )
    result = handmade(removal=(*curves(), *other))
    view = ranked_by(result, "gradient-shapley")
    text = content(render_report(view))
    for estimator in result.scores:
        assert effects.removal(view, estimator) == effects.removal(result, estimator)
    assert "gives a change of −0.30" in effects.removal(view)
    assert effects.removal(view) in text
    assert "--estimator=gradient-shapley" in text
    assert "The audit ran with True-cost influence" in text


@pytest.fixture
def browser():
    chromium = shutil.which("chromium")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.mark.browser
def test_the_page_draws_offline_and_shows_users_text_as_text(browser, tmp_path):
    result = handmade(
        from_frame(applicants(), MARKUP),
        warnings=(MARKUP,),
        importance=(Importance("<b>x</b> %{y}", near(0.5)), Importance(MARKUP, near(0.5))),
    )
    path = tmp_path / "report.html"
    path.write_text(
        render_report(result, decided(("keep", [1], MARKUP, MARKUP)), author=MARKUP), "utf-8"
    )
    page, requests, problems = browser.new_page(offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", problems.append)
    page.on("pageerror", problems.append)
    page.set_default_timeout(180_000)
    page.goto(path.as_uri())

    assert page.locator(".chart .cartesianlayer").count() == page.locator(".chart").count() == 4
    assert (requests, problems) == ([path.as_uri()], [])
    assert page.locator("a, img").count() == 0
    assert page.locator("h1").text_content() == f"Audit of {MARKUP}"
    assert "<b>x</b> %{y}" in page.locator(".ytick").all_text_contents()

    page.set_viewport_size({"width": 375, "height": 800})
    page.reload()
    assert page.evaluate("document.documentElement.scrollWidth") == 375


@pytest.mark.browser
@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_the_memo_prints_on_exactly_two_pages(browser, tmp_path, paper):
    steps = [(action, [row], "", "N" * 30 + action) for row, action in enumerate(ACTIONS, 1)]
    page, path = browser.new_page(offline=True), tmp_path / "report.html"
    for result in (handmade(), crowded(groups=6), crowded(groups=40)):
        path.write_text(render_report(result, decided(*steps[:3])), "utf-8")
        page.goto(path.as_uri(), timeout=180_000)
        page.evaluate("document.querySelector('.appendix').remove()")
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 2


def test_the_examiners_file_holds_the_report_the_decisions_the_alternatives_and_the_audit():
    result, decisions = crowded(groups=2), decided(("refer", [5, 6], "Ask the branch.", "Ada"))
    with ZipFile(io.BytesIO(examiner_file(Bundle(result, decisions), "Bo Signer"))) as packed:
        files = {name: packed.read(name) for name in packed.namelist()}
    assert "Bo Signer" in files["report.html"].decode()
    assert [line[4] for line in lines_of(files["decisions.csv"])[1:]] == ["5", "6"]
    assert len(lines_of(files["alternatives.csv"])) == 1 + len(result.summary.remedies)
    saved = from_bytes(files["audit.whodunit"])
    assert (saved.result.summary.remedies, saved.decisions) == (result.summary.remedies, decisions)
