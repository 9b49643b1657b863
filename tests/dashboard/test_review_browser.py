"""An action applies to exactly what is shown: the row, the count and the note on the screen."""

import re
from itertools import cycle
from random import Random

import pytest
from playwright.sync_api import expect

from tests.dashboard.loans import ROWS, as_csv, loans, with_a_culprit
from whodunit_core.records.decisions import WhatIf
from whodunit_core.storage.store import AuditStore
from whodunit_dashboard.access import LOCAL_OWNER
from whodunit_dashboard.samples import SAMPLES

pytestmark = pytest.mark.browser

# Holds back what the page sends, so that a test decides when each redraw comes.
GATE = """() => {
    const send = WebSocket.prototype.send;
    const server = (window.server = {held: null, idle: true});
    WebSocket.prototype.send = function (message) {
        server.idle = false;
        const go = () => {
            const heard = () => (server.idle = !server.held?.length);
            this.addEventListener("message", heard, {once: true});
            send.call(this, message);
        };
        server.held ? server.held.push(go) : go();
    };
    server.release = () => {
        server.held?.forEach((go) => go());
        server.held = null;
    };
}"""


class Desk:
    """A tab on the Review page, listing all rows by number, and the store behind it."""

    def __init__(self, user, store, audit_id):
        self.user, self.page, self._store, self.audit_id = user, user.page, store, audit_id
        user.visit(f"suspects?audit={audit_id}&suspects=Review&list=All+rows&order=Row+number")
        self.shows("Your decision on row")
        self.note = self.page.locator(".card [name=note]")
        self.page.evaluate(GATE)

    def turn_keys_on(self):
        self.page.get_by_text("Shortcuts are off.").click()

    def hold_redraws(self):
        self.page.evaluate("server.held = []")

    def release_redraws(self, wait=True):
        self.page.evaluate("server.release()")
        if wait:
            expect(self.page.locator(".wd-panel[aria-busy=true]")).to_have_count(0)
            while not self.page.evaluate("server.idle"):
                self.page.wait_for_timeout(50)
            self.user.settle()

    def shows(self, words):
        expect(self.page.locator(".wd-panel").get_by_text(words).first).to_be_visible()
        expect(self.page.locator(".wd-panel[aria-busy=true]")).to_have_count(0)

    def on_row(self, row):
        self.shows(re.compile(rf"Your decision on row {row}\b"))

    def press(self, key, then_on):
        self.page.keyboard.press(key)
        self.on_row(then_on)

    def click_row(self, row):
        self.page.locator(f"tr[data-row='{row}'] td").nth(2).click()

    def tick(self, row):
        self.page.get_by_label(f"Tick row {row}", exact=True).click()

    def button(self, name):
        return self.page.locator(".wd-panel").get_by_role("button", name=name, exact=True)

    def record(self, *step, **details):
        self._store.record(self.audit_id, *step, owner=LOCAL_OWNER, **details)

    @property
    def decisions(self):
        return self._store.decisions(self.audit_id, owner=LOCAL_OWNER)

    @property
    def steps(self):
        return [(step.action, step.rows, step.note) for step in self.decisions.steps]


@pytest.fixture
def new_desk(new_visitor, server, audited_loans):
    """Every desk of a test is on the same new audit."""
    store = AuditStore(server.data)
    audit_id = store.save(audited_loans, owner=LOCAL_OWNER)
    return lambda **profile: Desk(new_visitor(**profile), store, audit_id)


def test_a_decision_takes_the_row_and_the_note_that_are_shown(new_desk):
    desk = new_desk()
    desk.page.get_by_label("Your decision on row 1").fill("About the first")
    desk.click_row(3)
    desk.on_row(3)
    desk.tick(5)
    desk.on_row(5)
    desk.turn_keys_on()
    desk.press("x", then_on=6)
    assert desk.steps == [("remove", (5,), "")]

    desk.click_row(1)
    desk.on_row(1)
    desk.button("Refer").dblclick(delay=120)
    desk.on_row(2)
    assert desk.steps[1:] == [("refer", (1,), "About the first")]

    desk.page.keyboard.down("k")
    desk.on_row(3)
    for _ in range(5):
        desk.page.keyboard.down("k")  # As the keyboard repeats a key that is held.
    desk.page.keyboard.up("k")
    desk.press("n", then_on=4)
    assert desk.steps[2:] == [("keep", (2,), "")]

    desk.button("Remove").evaluate("button => [1, 2].forEach(() => button.click())")
    desk.on_row(5)
    assert desk.steps[3:] == [("remove", (4,), "")]


def test_what_is_typed_after_a_click_in_a_box_is_there_whole_and_decides_nothing(new_desk):
    desk, random, kept = new_desk(), Random(0), set()
    page = desk.page
    page.get_by_text("Decide in bulk").click()
    search, rows = page.get_by_role("textbox", name="Search"), page.locator("tr[data-row]")
    others = cycle([search, page.get_by_label("Reviewer"), page.get_by_label("on these rows")])

    def keep():
        kept.add(int(page.locator("tr[aria-current=true]").get_attribute("data-row")))
        desk.button("Keep").click()

    def tick_two():
        for at in random.sample(range(10), 2):
            rows.nth(at).get_by_role("checkbox").click()

    causes = {
        "a search": lambda: search.fill(random.choice(["back", "denied", "north"])),
        "a fruitless search": lambda: search.fill("no such text"),
        "a row": lambda: rows.nth(random.randrange(10)).locator("td").nth(2).click(),
        "ticks": tick_two,
        "Keep": keep,
    }
    turns = [(cause, box) for cause in causes for box in (desk.note, desk.note, next(others))]
    for turn, (cause, box) in enumerate(random.sample(turns, len(turns))):
        desk.hold_redraws()
        causes[cause]()
        clicked = box.element_handle()
        clicked.click()
        words = f"{turn}: looks like\na real customer up next"
        cut = random.randrange(len(words))
        page.keyboard.type(words[:cut])
        desk.release_redraws(wait=random.random() < 0.6)
        page.keyboard.type(words[cut:], delay=random.choice([0, 20]))
        desk.release_redraws()

        story = f"{cause}, with the redraw after {words[:cut]!r}"
        assert {step[:2] for step in desk.steps} == {("keep", (row,)) for row in kept}, story
        assert words.replace("\n", "") in clicked.input_value(), story
        assert clicked.evaluate("box => box === document.activeElement"), story

        if search.input_value():
            desk.user.type("Search", "")
            desk.user.sees("200 rows in this list")
        elif cause == "ticks":
            desk.click_row(1)
            desk.on_row(1)


def test_shortcuts_are_live_only_while_they_have_the_focus(new_desk):
    desk = new_desk()
    keyboard, live = desk.page.keyboard, desk.page.get_by_text("Shortcuts are on.")
    keyboard.type("x")
    desk.button("Keep").click()
    desk.on_row(2)
    keyboard.type("x \n")
    expect(live).to_be_hidden()

    desk.note.press("Escape")
    expect(live).to_be_visible()
    desk.hold_redraws()
    keyboard.type("kwrel")
    desk.release_redraws()
    keyboard.type("ax")
    desk.note.blur()  # As a dialog does.
    keyboard.type("lurk")
    expect(live).to_be_hidden()
    desk.turn_keys_on()
    desk.press("r", then_on=4)
    assert desk.steps == [("keep", (1,), ""), ("keep", (2,), ""), ("refer", (3,), "relax")]


def test_a_note_stays_with_its_row_unless_the_row_changes_while_it_is_typed(new_desk):
    desk = new_desk()
    desk.record([7], "keep", note="Phoned.")
    desk.note.fill("About the first.")
    desk.hold_redraws()
    desk.page.get_by_role("textbox", name="Search").fill("#7 #1")
    desk.note.click()
    desk.page.keyboard.type("Looks")
    desk.release_redraws()
    desk.shows("The row changed while you typed.")
    desk.page.keyboard.type(" real.")
    expect(desk.note).to_have_value("Phoned. Looks real.")

    desk.click_row(1)
    desk.on_row(1)
    expect(desk.note).to_have_value("About the first.")
    desk.page.reload()
    desk.click_row(7)
    desk.on_row(7)
    desk.turn_keys_on()
    desk.page.keyboard.type("w Twice.\n")
    desk.shows("Saved: the note on row 7.")
    expect(desk.button("Save note")).to_be_hidden()
    assert desk.steps[1:] == [("keep", (7,), "Phoned. Looks real. Twice.")]


def test_many_rows_take_the_number_as_typed_and_spare_what_was_decided(new_desk):
    desk = new_desk()
    desk.page.get_by_label("Your decision on row 1").fill("Checked by phone")
    desk.button("Keep").click()
    desk.on_row(2)
    desk.page.get_by_text("Decide in bulk").click()
    desk.page.get_by_label("The first").fill("4")
    desk.button("Remove 3").click()
    desk.shows("Saved: remove 3 rows.")
    assert desk.decisions.of(1).note == "Checked by phone"

    for row in (4, 6, 7):
        desk.tick(row)
    desk.shows("Your decision on the 3 ticked rows")
    card = desk.page.locator(".wd-panel .card")
    expect(card.get_by_role("button", name="Relabel")).to_have_text("Relabel 2")
    card.get_by_label("Overrule the 1 already decided").check()
    desk.turn_keys_on()
    desk.page.keyboard.press("l")
    desk.shows("Saved: relabel 3 rows.")
    assert desk.steps[1:] == [("remove", (2, 3, 4), ""), ("relabel", (4, 6, 7), "")]

    desk.user.tab("History")
    expect(desk.page.get_by_role("cell", name="3 rows")).to_have_count(2)
    desk.button("Undo step 2").click()
    desk.shows("Step 2 is undone.")
    assert desk.decisions.flagged == [4, 6, 7]


def test_the_top_rows_are_flagged_by_the_number_as_typed(new_desk, audited_loans):
    desk, ranked = new_desk(), audited_loans.influence["rank"].sort_values().index
    desk.record([ranked[1]], "keep")
    desk.user.tab("Answer")
    desk.page.get_by_label("How many top rows").fill("3")
    desk.button("Remove 2 more of the top 3").click()
    desk.shows("Undo: remove 2 rows")
    ((action, rows, note),) = desk.steps[1:]
    assert (action, set(rows), note[:9]) == ("remove", {ranked[0], ranked[2]}, "Top 3 by ")
    desk.button("Undo: remove 2 rows").click()
    desk.shows("Remove 2 more of the top 3")
    assert desk.decisions.flagged == []


def test_two_tabs_keep_their_own_places_and_undo_their_own_steps(new_desk):
    first, second = new_desk(), new_desk()
    second.page.route("**/freshness/*", lambda route: route.abort())  # It has not noticed yet.
    first.turn_keys_on()
    first.press("x", then_on=2)
    second.turn_keys_on()
    second.page.keyboard.press("k")
    second.shows("Nothing was saved: the decision on row 1 has just changed")
    second.click_row(8)
    second.on_row(8)
    second.press("l", then_on=9)

    first.press("n", then_on=3)
    first.page.reload()
    first.on_row(3)
    first.user.sees("200 rows in this list")
    first.button("Undo: remove row 1").click()
    first.on_row(1)
    assert first.decisions.current["action"].to_dict() == {8: "relabel"}


def test_a_restart_loses_nothing_and_leaves_no_click_dead(
    new_desk, new_visitor, server, audited_loans
):
    desk, closed = new_desk(), new_desk()
    saved = AuditStore(server.data).save(with_a_culprit(audited_loans), owner=LOCAL_OWNER)
    export, answer, trace, asker = (new_visitor() for _ in range(4))
    export.visit(f"export?audit={saved}")
    answer.visit(f"suspects?audit={saved}")
    trace.visit(f"suspects?audit={saved}&suspects=Applicants")
    asker.visit("?source=New+table")
    asker.click("Audit this sample")
    asker.click("Cancel")
    asker.sees("The audit was cancelled.")
    for name, table in {"scrap.csv": loans().head(3), "june.csv": loans().head(150)}.items():
        asker.go_to("Data")
        asker.tab("New table")
        asker.upload(name, as_csv(table))
        asker.sees(f"{name} has {len(table)} rows")
    asker.go_to("Question")
    asker.choose("Objective", "Gap in mean cost")
    asker.sees(gap := "drive the gap between the groups")
    closed.click_row(9)
    closed.on_row(9)
    desk.turn_keys_on()
    desk.press("n", then_on=2)
    desk.page.keyboard.type("wDuring")

    server.kill()
    with desk.page.expect_console_message(lambda said: "not responding" in said.text):
        desk.page.keyboard.type(" the", delay=200)
    desk.page.keyboard.type(" restart\n", delay=50)  # Streamlit has opened its dialog by now.
    desk.page.evaluate("document.querySelector('.card [data-action=relabel]').click()")
    expect(desk.page.get_by_text("Not saved yet.")).to_be_visible()
    closed.note.fill("While it was down")
    closed.page.close()
    server.start()

    desk.on_row(3)
    desk.note.press("Escape")
    desk.press("x", then_on=4)
    assert desk.steps == [("relabel", (2,), "During the restart"), ("remove", (3,), "")]
    desk.click_row(9)
    expect(desk.note).to_have_value("While it was down")
    assert export.download("All rows").count(b"\n") == ROWS + 1
    answer.page.locator("[class*=st-key-review_culprit] button").click()
    answer.sees("chosen rows still to review")
    trace.page.get_by_role("button", name="Trace", exact=True).click()
    expect(
        trace.page.get_by_text(re.compile("^Cancel$|cost of recourse goes")).first
    ).to_be_visible()

    asker.page.reload()
    asker.sees(gap)
    asker.go_to("Data")
    asker.tab("New table")
    asker.sees("its run was stopped")
    expect(asker.page.locator(".wd-subject b")).to_have_text(["june.csv", SAMPLES[0].path.name])
    asker.click("Discard")
    expect(asker.page.locator(".wd-subject b")).to_have_text([SAMPLES[0].path.name])
    asker.click("Continue")
    asker.sees(f"{SAMPLES[0].path.name} has")
    assert len(list(server.data.rglob("*.upload"))) == 1


def test_an_idle_tab_follows_its_audit(new_visitor, server, audited_loans):
    store, user = AuditStore(server.data), new_visitor()
    saved = store.save(audited_loans, owner=LOCAL_OWNER)
    store.record(saved, [1], "remove", owner=LOCAL_OWNER)
    refit = WhatIf(audited_loans.summary.without_flagged, (1,), ())
    store.save_what_if(saved, refit, owner=LOCAL_OWNER)
    user.visit(f"effect?audit={saved}&without=My+decisions")
    user.sees("Applying your decisions")
    store.record(saved, [2], "remove", owner=LOCAL_OWNER)
    user.sees("An earlier refit, which removed 1 row")
    store.delete(saved, owner=LOCAL_OWNER)
    user.sees("It may have been deleted.")
    user.page.get_by_text("Choose a table or a saved audit").click()
    user.sees("Or try a sample")


def test_ticks_and_views_outlast_paging_leaving_and_a_reload(new_desk, audited_loans):
    desk = new_desk()
    user, page = desk.user, desk.page
    desk.tick(3)
    desk.on_row(3)
    desk.button("Next page").click()
    desk.shows("Your decision on the 1 ticked row")
    desk.tick(12)
    desk.shows("2 ticked rows")
    user.choose("Rank by", "Gradient Monte-Carlo")
    user.go_to("Export")
    personal = page.get_by_label("Include personal rows", exact=True)
    page.get_by_text("Include personal rows", exact=True).click()
    page.wait_for_url("**/*personal*")
    user.go_to("Suspects")
    user.tab("Review")
    desk.shows("2 ticked rows")
    page.reload()
    desk.shows("2 ticked rows")
    expect(page.get_by_role("combobox", name="Rank by")).to_have_value("Gradient Monte-Carlo")
    desk.button("Keep 2").click()
    desk.shows("Saved: keep 2 rows.")
    assert desk.steps == [("keep", (3, 12), "")]

    user.choose("List", "Suggested flags")
    user.type("Search", "front")
    flags, found = audited_loans.rows["flag"], audited_loans.table.cells["Row"] == "front"
    user.sees(f"finds {(found & ~flags).sum()} rows outside this list")
    user.click("Search all rows")
    user.sees(f"{found.sum()} rows in this list")

    user.go_to("Export")
    undecided = flags.drop([3, 12]).sum()
    user.sees(f"Still undecided: {undecided} of the {flags.sum()} rows")
    user.sees("gets an apostrophe")
    expect(personal).not_to_be_checked()
    whole = user.download("Audit file")
    user.click(f"Review {undecided} rows")
    user.sees(f"{undecided} of {undecided} chosen rows still to review")

    desk.record([5], "refer")
    user.go_to("Data")
    user.tab("Saved audits")
    user.sees("saved audit")
    user.upload("again.whodunit", whole)
    user.sees("You had this audit already.")
    page.wait_for_url(f"**/suspects?*audit={desk.audit_id}*")
    assert len(desk.steps) == 2


def test_rows_go_by_keyboard_alone_from_page_to_page(new_desk):
    desk, actions = new_desk(), {"x": "remove", "l": "relabel", "k": "keep", "r": "refer"}
    pages_before, expected = desk.page.evaluate("history.length"), []
    desk.page.get_by_role("button", name="Filters").press("Tab")
    for row in range(1, 22):
        key, note = "xlkr"[row % 4], "" if row % 10 else "look, relax"
        if note:
            desk.page.keyboard.type(f"w{note}\n")
        desk.press(key, then_on=row + 1)
        expected.append((actions[key], (row,), note))
    desk.press("u", then_on=21)
    assert desk.steps == [*expected, ("undo", (), "")]
    assert desk.page.evaluate("history.length") == pages_before


def test_the_suspects_page_fits_a_phone(new_desk):
    desk = new_desk()
    desk.button("Remove").click()
    desk.on_row(2)
    desk.page.set_viewport_size({"width": 360, "height": 740})
    for tab, words in [("History", "in 1 step"), ("Answer", "Remove the top"), ("Review", "Skip")]:
        desk.user.tab(tab)
        desk.user.sees(words)
        main = desk.page.get_by_test_id("stMain")
        assert main.evaluate("main => main.scrollWidth - main.clientWidth") == 0, tab
    for name in ("Remove", "Refer", "Next page"):
        box = desk.button(name).bounding_box()
        assert box["x"] + box["width"] <= 360 and box["height"] >= 36
