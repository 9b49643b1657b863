"""How long a click on a finished audit takes, in a real browser, on a small and a large table.

    python -m benchmarks.page [--rows N]

The large audit is the small one's result repeated, since a page's work depends on the size of a
result and not on how it was reached. Times run from the click until the page has settled.
Last come decisions on the small audit while another user audits the first sample, and after it.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

from tests.dashboard.driving import Server, Visitor, find_browser
from tests.dashboard.wire import Tab
from whodunit_core import AuditResult, audit, read_table
from whodunit_core.facade import compile_kernels
from whodunit_core.storage.store import AuditStore
from whodunit_dashboard.access import LOCAL_OWNER, VISITOR_COOKIE
from whodunit_dashboard.samples import SAMPLES

Step = tuple[str, Callable[[], object], str]
"""What is timed, the action, and words that show that the page has answered."""

DECISIONS = 20
SETTLE_SECONDS = 10
"""For a worker that Cancel has replaced to load its libraries."""
ANOTHER_USER = {"X-Forwarded-For": "127.0.0.1", "Cookie": f"{VISITOR_COOKIE}=another"}
ANSWERED = """words => document.body.textContent.includes(words)
    && document.querySelector('[data-test-script-state=notRunning]')
    && !document.querySelector('[data-stale=true], [data-testid=stSkeleton]')"""


def repeated(result: AuditResult, rows: int) -> AuditResult:
    source = np.arange(rows) % len(result.rows)
    index = pd.RangeIndex(1, rows + 1, name="whodunit_row")

    def tile(frame: pd.DataFrame) -> pd.DataFrame:
        return frame.take(source).set_axis(index)

    def members(small: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(index[np.isin(source + 1, small)].tolist())

    groups = [replace(group, members=members(group.members)) for group in result.summary.groups]
    return replace(
        result,
        table=replace(result.table, cells=tile(result.table.cells), sha256="0" * 64),
        rows=tile(result.rows),
        scores={name: tile(scores) for name, scores in result.scores.items()},
        summary=replace(
            result.summary,
            usable_rows=rows,
            groups=tuple(replace(group, rows=len(group.members)) for group in groups),
        ),
        prepared=None,
    )


def steps(user: Visitor, audit_id: str, result: AuditResult) -> Iterator[Step]:
    rows, suspects = len(result.rows), len(result.review_queue())
    texts = (result.table.cells["purpose"], result.rows["reason"])
    matches = np.any([column.str.contains("education") for column in texts], axis=0).sum()
    yield "Open from disk", lambda: user.visit(f"suspects?audit={audit_id}"), "are suspects"
    yield "Review tab", lambda: user.tab("Review"), "against each column"
    yield "Decide about a row", lambda: user.click("Remove"), "You marked 1 to remove."
    yield "Undo", lambda: user.click("Undo"), f"{suspects:,} of {suspects:,} suspects"
    yield "List all rows", lambda: user.choose("List", "All rows"), f"{rows:,} rows in this list"
    yield "Sort", lambda: user.choose("Order", "Row number"), "Row 1 against"
    yield "Next page", user.page.get_by_label("Next page").first.click, "Row 11 against"
    yield "Search every cell", lambda: user.type("Search", "education"), f"{matches:,} rows in"
    yield "Answer tab", lambda: user.tab("Answer"), "are suspects"
    yield "Refer a culprit", lambda: user.click("Refer"), "Undo: refer"
    yield "Review tab again", lambda: user.tab("Review"), "You marked"
    yield "Effect page", lambda: user.go_to("Effect"), "Share of training rows removed"
    yield "Groups tab", lambda: user.tab("Groups"), "reference group"
    yield "Export page", lambda: user.go_to("Export"), "Hand over"
    yield "Data page", lambda: user.go_to("Data"), "The model will use"


def seconds_for(user: Visitor, act: Callable[[], object], answer: str) -> float:
    start = time.perf_counter()
    act()
    user.page.wait_for_function(ANSWERED, arg=answer, polling=25)
    return time.perf_counter() - start


def time_steps(user: Visitor, audit_id: str, result: AuditResult) -> dict[str, float]:
    return {name: seconds_for(user, *step) for name, *step in steps(user, audit_id, result)}


def time_decisions(
    user: Visitor, other: Tab, audit_id: str, result: AuditResult
) -> tuple[list[float], list[float]]:
    """During the other's audit, and as many again when it is over."""
    arrive, review, decide, undo = (step[1:] for step in islice(steps(user, audit_id, result), 4))

    def decision() -> float:
        seconds = seconds_for(user, *decide)
        seconds_for(user, *undo)
        return seconds

    seconds_for(user, *arrive)
    seconds_for(user, *review)
    decision()
    other.draw()
    other.draw(clicking=other.button("Audit this sample"))
    busy = []
    while other.of_kind("progress") and len(busy) <= DECISIONS:
        busy.append(decision())
        other.draw()
    if other.of_kind("progress"):
        other.draw(clicking=other.button("Cancel"))
    busy.pop()  # The audit may have ended before it.
    time.sleep(SETTLE_SECONDS)
    return busy, [decision() for _ in busy]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    sample = next(each for each in SAMPLES if each.key == "poisoned-credit")
    table = read_table(sample.path.read_bytes(), sample.path.name)
    small = audit(table, replace(sample.config, effort="quick"))
    compile_kernels()  # Or the server would do so while it is being timed.
    # The first pass pays for imports and for the browser's scripts, and is not reported.
    results = {"first": small, "small": small, "large": repeated(small, rows)}
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        server = Server(Path(folder))
        store = AuditStore(server.data)
        saved = {name: store.save(result, owner=LOCAL_OWNER) for name, result in results.items()}
        user = Visitor(playwright.chromium.launch(executable_path=find_browser()), server)
        server.start()
        try:
            times = pd.DataFrame(
                {name: time_steps(user, saved[name], results[name]) for name in saved}
            )
            with Tab(server, ANOTHER_USER) as other:
                fresh = store.save(small, owner=LOCAL_OWNER)
                busy, idle = time_decisions(user, other, fresh, small)
        finally:
            server.kill()
    print(
        f"| Click | {len(small.rows):,} rows | {rows:,} rows | Ratio |\n| --- | --- | --- | --- |"
    )
    for name, (_, few, many) in times.iterrows():
        print(f"| {name} | {few:.1f} s | {many:.1f} s | {many / few:.1f} |")
    print(
        f"\nA decision takes {median(idle):.2f} s, and {median(busy):.2f} s during another user's "
        f"audit: {median(busy) / median(idle):.2f} times as long (medians of {len(busy)})."
    )


if __name__ == "__main__":
    main()
