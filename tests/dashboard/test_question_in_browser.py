"""What only a browser does to Data and Question: reloads, keys, number boxes, a narrow screen."""

from playwright.sync_api import expect

from tests.dashboard.loans import ROWS, as_csv, loans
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
    first.page.get_by_text("Rules for each column").click()
    first.page.get_by_role("textbox", name="Highest").press_sequentially("3500,5")
    first.page.get_by_role("textbox", name="Lowest").click()
    expect(first.page.get_by_role("cell", name="3500.5", exact=True)).to_be_visible()

    second.page.reload()
    second.sees("second.csv has 120 rows")
    first.page.reload()
    first.sees(gap)
    first.page.get_by_text("Rules for each column").click()
    expect(first.page.get_by_role("textbox", name="Highest")).to_have_value("3500.5")


def test_every_page_fits_a_phone(new_visitor, server, audited_loans):
    saved = AuditStore(server.data).save(audited_loans, owner=LOCAL_OWNER)
    user = new_visitor()
    user.page.set_viewport_size(PHONE)
    for view in ("?", "question?", "suspects?", "effect?effect=Gap+between+groups&", "export?"):
        user.visit(f"{view}audit={saved}")
        assert user.page.evaluate(MISFITS) == [], view
