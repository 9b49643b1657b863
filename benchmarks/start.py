"""How soon the command and the dashboard answer, against release 1.

    python -m benchmarks.start [--first-minute]

A command's time is the CPU time of its process. A page's is the time until the server has sent all
of it; the browser's drawing is left out. The click is on Suspects, while the first sample's audit
goes on with its checks, and again once it has been stopped.

`--first-minute` times only the first sample, from a click as soon as the first page is drawn until
its rows are ranked: with no kernel compiled, as after an installation, and with all of them.
"""

import argparse
import compileall
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

import pandas as pd

from benchmarks.release import THIS_TREE, checkout, importing_from, run_in
from tests.dashboard.driving import Server
from tests.dashboard.wire import Tab

COMMAND = "import sys; from whodunit_core.cli.main import main; sys.exit(main())"
COMPILE = "from whodunit_core import facade; facade.compile_kernels()"
REPEATS = 3
CLICKS = 20
PAUSE_SECONDS = 0.5


def command_seconds(tree: Path, status: int, *arguments: str) -> float:
    def once() -> float:
        before = sum(os.times()[2:4])
        assert run_in(tree, "-c", COMMAND, *arguments).returncode == status
        return sum(os.times()[2:4]) - before

    return min(once() for _ in range(REPEATS))


def commands(tree: Path, folder: Path) -> dict[str, float]:
    (narrow := folder / "narrow.csv").write_text("outcome\nyes\nno\n")
    ask = ("--label", "outcome", "--favourable", "yes", "--out", str(folder / "out"))
    german = "sample_data/german_credit.csv"
    return {
        "`--help`": command_seconds(tree, 0, "--help"),
        "A bad flag": command_seconds(tree, 2, "audit", "--nonsense"),
        "A refused file": command_seconds(tree, 2, "audit", str(narrow), *ask),
        "A mistyped column": command_seconds(tree, 2, "audit", german, *ask),
    }


def click_seconds(tab: Tab) -> float:
    time.sleep(PAUSE_SECONDS)
    began = time.perf_counter()
    tab.draw()
    return time.perf_counter() - began


def ranking_seconds(tab: Tab) -> float:
    began = time.perf_counter()
    tab.draw(clicking=tab.button("Audit this sample"))
    while not tab.says("The ranking is ready"):
        click_seconds(tab)
    return time.perf_counter() - began


def first_answer(cache: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        environment = importing_from(THIS_TREE) | {"NUMBA_CACHE_DIR": str(cache)}
        with Server(Path(folder), **environment) as server, Tab(server) as tab:
            tab.draw()
            return ranking_seconds(tab)


def first_minute() -> None:
    with tempfile.TemporaryDirectory() as folder:
        full, cold, warm = Path(folder, "full"), [], []
        environment = importing_from(THIS_TREE) | {"NUMBA_CACHE_DIR": str(full)}
        subprocess.run([sys.executable, "-c", COMPILE], env=environment, check=True)
        for repeat in range(REPEATS):
            cold.append(first_answer(Path(folder, str(repeat))))
            warm.append(first_answer(full))
    print("| No kernel compiled | All compiled | Ratio |\n| --- | --- | --- |")
    for slow, quick in zip(cold, warm, strict=True):
        print(f"| {slow:.1f} s | {quick:.1f} s | {slow / quick:.2f} |")


def pages(tree: Path, folder: Path) -> dict[str, float]:
    server, began = Server(folder, **importing_from(tree)), time.perf_counter()
    server.start()
    try:
        with Tab(server) as tab:
            tab.draw()
            first_page = time.perf_counter() - began
            ranking_seconds(tab)
            busy = []
            while tab.of_kind("progress") and len(busy) < CLICKS:
                busy.append(click_seconds(tab))
            while tab.of_kind("progress"):
                tab.draw(clicking=tab.button("Cancel"))
            idle = [click_seconds(tab) for _ in range(CLICKS)]
    finally:
        server.kill()
    return {
        "From `whodunit` to the first page": first_page,
        "A click during an audit, median": median(busy),
        "A click during an audit, 90th percentile": quantiles(busy, n=10)[-1],
        "The same click afterwards, median": median(idle),
    }


def measure(tree: Path) -> dict[str, float]:
    for package in tree.glob("*/__init__.py"):  # As an installation would.
        compileall.compile_dir(package.parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        return commands(tree, Path(folder)) | pages(tree, Path(folder))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-minute", action="store_true")
    if parser.parse_args().first_minute:
        first_minute()
        return
    with checkout() as release:
        times = pd.DataFrame({"then": measure(release), "now": measure(THIS_TREE)})
    print("| Wait | Release 1 | Now | Ratio |\n| --- | --- | --- | --- |")
    for name, (then, now) in times.iterrows():
        print(f"| {name} | {then:.2f} s | {now:.2f} s | {now / then:.2f} |")


if __name__ == "__main__":
    main()
