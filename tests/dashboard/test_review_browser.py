"""An action applies to exactly what is shown: the row, the count and the note on the screen."""

import re

import pytest
from playwright.sync_api import expect

from whodunit_core.storage.store import AuditStore
from whodunit_dashboard.access import LOCAL_OWNER


class Desk:
    """A tab on the Review page, listing all rows by number, and the store behind it."""

    def __init__(self, user, store, audit_id):
        self.user, self.page, self._store, self.audit_id = user, user.page, store, audit_id
        user.visit(f"suspects?audit={audit_id}&suspects=Review&list=All+rows&order=Row+number")
        self.shows("Your decision on row")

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

    desk.page.evaluate("[1, 2].forEach(() => document.getElementById('row-remove').click())")
    desk.on_row(5)
    assert desk.steps[3:] == [("remove", (4,), "")]


def test_the_letters_of_a_note_never_become_decisions(new_desk):
    desk = new_desk()
    desk.page.evaluate(
        """['k', 'w'].forEach((key) =>
            document.body.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true})))"""
    )
    desk.on_row(2)
    desk.page.keyboard.type("rel")
    desk.page.evaluate("document.activeElement.blur()")  # As a dialog does.
    desk.page.keyboard.type("ax\n")
    desk.press("r", then_on=3)
    assert desk.steps == [("keep", (1,), ""), ("refer", (2,), "relax")]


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
    desk.user.tab("Overview")
    desk.page.get_by_label("How many top rows").fill("3")
    desk.button("Flag 2 more of the top 3").click()
    desk.shows("All decided")
    ((action, rows, note),) = desk.steps[1:]
    assert (action, set(rows), note[:9]) == ("remove", {ranked[0], ranked[2]}, "Top 3 by ")


def test_two_tabs_keep_their_own_places_and_undo_their_own_steps(new_desk):
    first, second = new_desk(), new_desk()
    first.press("x", then_on=2)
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


def test_a_decision_that_meets_a_restart_is_saved_once(new_desk, server):
    desk = new_desk()
    desk.press("n", then_on=2)
    desk.page.get_by_label("Your decision on row 2").fill("During the restart")
    server.kill()
    desk.page.evaluate("document.getElementById('row-relabel').click()")
    expect(desk.page.get_by_text("Not saved yet.")).to_be_visible()
    server.start()
    desk.on_row(3)
    desk.press("x", then_on=4)
    assert desk.steps == [("relabel", (2,), "During the restart"), ("remove", (3,), "")]


def test_rows_go_by_keyboard_alone_from_page_to_page(new_desk):
    desk, actions = new_desk(), {"x": "remove", "l": "relabel", "k": "keep", "r": "refer"}
    pages_before, expected = desk.page.evaluate("history.length"), []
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
    desk.press("x", then_on=2)
    desk.page.set_viewport_size({"width": 360, "height": 740})
    for tab, words in [("History", "in 1 step"), ("Overview", "Flag the top"), ("Review", "Keys")]:
        desk.user.tab(tab)
        desk.user.sees(words)
        main = desk.page.get_by_test_id("stMain")
        assert main.evaluate("main => main.scrollWidth - main.clientWidth") == 0, tab
    for name in ("Remove", "Refer", "Next page"):
        box = desk.button(name).bounding_box()
        assert box["x"] + box["width"] <= 360 and box["height"] >= 36
