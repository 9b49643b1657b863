"""The product as it is used: a real server, a real browser, and the files that come out."""

import io

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.dashboard.driving import LONG_SECONDS
from tests.dashboard.loans import (
    BOLD_HEADER,
    GROUPS,
    IMAGE_HEADER,
    ROWS,
    as_csv,
    loans,
    with_a_culprit,
)
from whodunit_core.storage import bundle
from whodunit_core.storage.store import AuditStore
from whodunit_dashboard.access import LOCAL_OWNER

PHONE = {"width": 360, "height": 740}
MISFITS = """() => {
    const main = document.querySelector('[data-testid=stMain]'), room = main.clientWidth;
    const shown = (selector) => [...main.querySelectorAll(selector)].filter((e) => e.offsetWidth);
    return [
        ...(main.scrollWidth > room ? [main] : []),
        ...shown('[role=tab]').filter((e) => e.getBoundingClientRect().right > room),
        ...shown('.wd-finding, .wd-notice').filter((e) => e.offsetWidth < 0.7 * room),
        ...shown('[data-testid=stCardLabel] *').filter((e) => e.scrollWidth > e.offsetWidth + 1),
    ].map((e) => e.innerText.slice(0, 80));
}"""


@pytest.fixture
def saved(server, audited_loans):
    """The id of a finished audit that nobody has reviewed."""
    return AuditStore(server.data).save(audited_loans, owner=LOCAL_OWNER)


def flags_first(result):
    return sorted(result.review_queue(), key=lambda row: not result.rows.at[row, "flag"])


def read_csv(data):
    return pd.read_csv(io.BytesIO(data), dtype=str, keep_default_na=False)


def test_upload_run_flag_and_download(new_visitor):
    user, table = new_visitor(), loans()
    user.visit("?source=New+table")
    user.upload("loans.csv", as_csv(table))
    user.sees(f"loans.csv has {ROWS} rows and 8 columns")
    user.click("Next: the question")
    user.sees("drive the cost of reaching “outcome: approved”")
    user.click("Quick")
    user.sees("(standard:")
    user.click("Run the audit")
    user.page.wait_for_url("**/suspects?*audit=*")
    user.page.reload()

    user.sees("The rows that raise the mean", LONG_SECONDS)
    expect(user.button("Cancel")).to_have_count(0, timeout=LONG_SECONDS * 1_000)
    user.click("Remove the top 10")
    user.sees("Undo: remove 10 rows")
    user.go_to("Effect")
    user.sees("Removing the top 10% of rows")
    for line in ("True-cost influence", "Gradient Monte-Carlo", "Data-SHAP", "Same-label control"):
        expect(user.page.locator(".legendtext").get_by_text(line, exact=True).first).to_be_visible()

    user.go_to("Export")
    user.sees("You flagged 10 rows")
    flagged = read_csv(user.download("Flagged rows"))
    rest = read_csv(user.download("Table without flagged rows"))
    assert sorted(flagged["whodunit_rank"].astype(int)) == list(range(1, 11))
    positions = flagged["whodunit_row"].astype(int) - 1
    assert flagged[table.columns].to_dict("list") == table.loc[positions].to_dict("list")
    assert rest.to_dict("list") == table.drop(index=positions).to_dict("list")


def test_decisions_stay_on_their_rows_and_reach_the_exports(new_visitor, saved, audited_loans):
    first, second, third = flags_first(audited_loans)[:3]
    user, table = new_visitor(), loans()
    user.visit(f"suspects?audit={saved}&suspects=Review")
    user.type("Reviewer", "Ada")
    user.type(f"Your decision on row {first}", "=wrong, twice")
    user.click("Relabel")
    user.sees(f"Your decision on row {second}")
    user.click("Keep")
    user.sees("You marked 1 to relabel and 1 to keep")
    user.click("Undo")
    user.sees("You marked 1 to relabel.")

    user.choose("Rank by", "Gradient Monte-Carlo")
    user.choose("List", "All rows")
    user.choose("Order", "Row number")
    user.sees(f"{ROWS} rows in this list")
    user.type("Search", f"#{second} #{third}")
    user.sees("2 rows in this list")
    user.page.get_by_label(f"Tick row {third}", exact=True).click()
    user.sees(f"Your decision on row {third}")
    user.click("Remove")
    user.sees("You marked 1 to remove and 1 to relabel.")

    user.page.reload()
    user.sees("You marked 1 to remove and 1 to relabel.")
    user.go_to("Export")
    user.sees("You flagged 2 rows")
    flagged = read_csv(user.download("Flagged rows")).set_index("whodunit_row")
    decided = flagged[["whodunit_decision", "whodunit_note", "whodunit_reviewer"]]
    assert decided.T.to_dict("list") == {
        str(first): ["relabel", "'=wrong, twice", "Ada"],
        str(third): ["remove", "", "Ada"],
    }
    other = {"approved": "denied", "denied": "approved"}
    table.loc[first - 1, "outcome"] = other[table.loc[first - 1, "outcome"]]
    corrected = table.drop(index=third - 1).to_dict("list")
    assert read_csv(user.download("Corrected table")).to_dict("list") == corrected
    user.click("xlsx")
    expect(user.page.get_by_label("Exact cells", exact=True)).to_be_disabled()
    user.settle()
    workbook = pd.read_excel(io.BytesIO(user.download("Corrected table")), dtype=str)
    assert workbook["id"].tolist() == corrected["id"]
    report = user.download("Report").decode()
    assert audited_loans.table.sha256 in report and "=wrong, twice" in report
    assert bundle.from_bytes(user.download("Audit file")).decisions.flagged == sorted(
        [first, third]
    )


def test_a_culprits_rows_are_one_click_from_the_first_screen(new_visitor, server, audited_loans):
    result, store, user = with_a_culprit(audited_loans), AuditStore(server.data), new_visitor()
    saved, members = store.save(result, owner=LOCAL_OWNER), list(result.summary.culprits[0].members)
    user.page.set_viewport_size({"width": 1280, "height": 800})
    user.visit(f"suspects?audit={saved}")
    user.sees(f"The {len(members)} rows from desk {GROUPS[0]}")
    user.sees("Similar applicants elsewhere")
    expect(user.button(f"Refer {len(members)} rows")).to_be_in_viewport(ratio=1)
    assert column(user.download("Download"), "whodunit_row") == list(map(str, members))

    user.click("Relabel 10")
    user.sees("Undo: relabel 10 rows")
    relabelled = store.decisions(saved, owner=LOCAL_OWNER).rows("relabel")
    assert {*relabelled} <= {*members} and not result.rows["label"].loc[relabelled].any()
    user.click("Undo: relabel")
    user.click(f"Refer {len(members)} rows")
    user.sees(f"Undo: refer {len(members)} rows")
    assert store.decisions(saved, owner=LOCAL_OWNER).rows("refer") == members

    user.click(f"Review {len(members)} rows")
    user.sees(f"Every chosen row is reviewed. You marked {len(members)} to refer.")
    for shown in (user.button("Relabel"), user.page.locator(".card .values").get_by_text("front")):
        expect(shown).to_be_in_viewport(ratio=1)
    user.go_to("Export")
    user.sees("Hand over the report, with the referred rows.")


def test_points_selected_in_the_chart_open_with_their_text_unchanged(new_visitor, saved):
    user = new_visitor()
    user.visit(f"suspects?audit={saved}")
    plot = user.page.locator("[class*=st-key-scatter] .nsewdrag")
    plot.scroll_into_view_if_needed()
    box = plot.bounding_box()
    user.page.mouse.move(box["x"] + 1, box["y"] + 1)
    user.page.mouse.down()
    user.page.mouse.move(box["x"] + box["width"] + 9, box["y"] + box["height"] + 9, steps=5)
    user.page.mouse.up()
    user.click(f"Review the {ROWS} selected rows")
    user.sees(f"{ROWS} rows in this list")
    user.page.reload()
    user.sees("Page 1 of 20")

    for header in ("a.b", "w [kg]", BOLD_HEADER, IMAGE_HEADER):
        user.sees(f"{header}: ")
    foreign = user.page.get_by_test_id("stMain").locator("img, i, em")
    expect(foreign).to_have_count(0)
    user.go_to("Effect")
    user.tab("Groups")
    expect(user.page.locator(".ytick").get_by_text(GROUPS[0]).first).to_be_visible()
    expect(foreign).to_have_count(0)
    user.go_to("Data")
    user.choose("Check or correct a column", IMAGE_HEADER)
    expect(user.page.locator(".mark-rect.role-mark path")).to_have_count(3)
    expect(foreign).to_have_count(0)


def test_visitors_through_a_proxy_see_only_their_own_audits(new_visitor, saved, audited_loans):
    proxied = {"extra_http_headers": {"X-Forwarded-Proto": "http"}}
    owner, stranger = new_visitor(**proxied), new_visitor(**proxied)
    owner.visit("?source=Saved+audits")
    owner.sees("No audit is saved yet.")
    owner.upload("loans.whodunit", bundle.to_bytes(bundle.Bundle(audited_loans)))
    owner.sees("The rows that raise the mean")
    owner.page.wait_for_url("**/suspects?*audit=*")

    stranger.page.goto(owner.page.url)
    stranger.sees("There is no such saved audit.")
    stranger.go_to("Data")
    stranger.tab("Saved audits")
    stranger.sees("No audit is saved yet.")
    owner.go_to("Data")
    owner.tab("Saved audits")
    owner.sees("You have 1 saved audit.")


def column(data, name):
    return read_csv(data)[name].tolist()


def test_downloads_follow_the_store_and_the_chosen_ranking(new_visitor, server, audited_loans):
    store, user = AuditStore(server.data), new_visitor()
    saved = store.save(audited_loans, owner=LOCAL_OWNER)
    store.record(saved, [1], "remove", owner=LOCAL_OWNER)
    store.undo(saved, owner=LOCAL_OWNER)
    user.visit(f"export?audit={saved}")
    suggested = audited_loans.rows.index[audited_loans.rows["flag"]].astype(str).tolist()
    assert column(user.download("Flagged rows"), "whodunit_row") == suggested != []

    store.record(saved, [2], "refer", owner=LOCAL_OWNER, note="Ask the branch.")
    user.page.reload()
    user.sees("You referred 1 to someone else")
    store.record(saved, [3], "remove", owner=LOCAL_OWNER)  # As another tab would.
    assert column(user.download("Flagged rows"), "whodunit_row") == ["3"]
    assert column(user.download("Referred rows"), "whodunit_note") == ["Ask the branch."]

    user.choose("Rank by", "Gradient Monte-Carlo")
    user.page.get_by_text("The command that repeats").click()
    user.sees("--estimator=gradient-shapley")
    assert b"--estimator=gradient-shapley" in user.download("Report")
    ranks = audited_loans.scores["gradient-shapley"]["rank"].astype(str).tolist()
    assert column(user.download("All rows"), "whodunit_rank") == ranks
    assert bundle.from_bytes(user.download("Audit file")).result.config == audited_loans.config

    user.page.set_viewport_size({"width": 375, "height": 1500})
    user.page.wait_for_function("document.querySelector('.stMain').scrollWidth <= 375")
    for button in user.page.get_by_test_id("stDownloadButton").all():
        box = button.bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= 375


def uploaded(user, name, frame):
    user.visit("?source=New+table")
    user.upload(name, as_csv(frame))
    user.sees(f"{name} has {len(frame)} rows")
    user.page.wait_for_url("**/*draft_id=*")
    return user


def test_each_tab_keeps_its_own_table_and_choices_through_a_reload(new_visitor):
    first = uploaded(new_visitor(), "first.csv", loans())
    second = uploaded(new_visitor(), "second.csv", loans().head(120))
    first.page.reload()
    first.sees(f"first.csv has {ROWS} rows")

    third = new_visitor()
    third.visit()
    third.page.wait_for_url("**/*draft_id=*")

    first.go_to("Question")
    first.choose("Objective", "Gap in mean cost")
    gap = "drive the gap between the groups of “sex”"
    first.sees(gap)
    protected = first.page.get_by_role("combobox", name="Protected attribute")
    protected.click()
    protected.press("Escape")
    protected.press("Escape")
    first.page.get_by_text("What a person can change").click()
    first.page.get_by_role("textbox", name="Highest").press_sequentially("3500,5")
    first.page.get_by_role("textbox", name="Lowest").click()
    expect(first.page.get_by_role("cell", name="3500.5", exact=True)).to_be_visible()

    second.page.reload()
    second.sees("second.csv has 120 rows")
    first.page.reload()
    first.sees(gap)
    first.page.get_by_text("What a person can change").click()
    expect(first.page.get_by_role("textbox", name="Highest")).to_have_value("3500.5")


def test_every_page_fits_a_phone(new_visitor, saved):
    user = new_visitor()
    user.page.set_viewport_size(PHONE)
    for view in ("?", "question?", "suspects?", "effect?effect=Groups&", "export?"):
        user.visit(f"{view}audit={saved}")
        assert user.page.evaluate(MISFITS) == [], view
