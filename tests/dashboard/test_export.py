"""The Export page in a browser: its downloads hold what the store holds, as the page shows it."""

import csv
import io

from whodunit_core.storage import bundle
from whodunit_core.storage.store import AuditStore
from whodunit_dashboard.access import LOCAL_OWNER


def column(data, name):
    return [record[name] for record in csv.DictReader(io.StringIO(data.decode()))]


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
