"""The compiled kernel against the plain PyTorch loop, on the same orderings and probes."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np
import torch
from scipy.stats import spearmanr

from benchmarks.cases import load
from benchmarks.plain_loop import plain_credits
from whodunit_core import Compute
from whodunit_core.attribution.walk import Probes, Walk, draw_probes, figure_for, step_credits
from whodunit_core.records.arrays import Floats
from whodunit_core.records.choices import OBJECTIVES
from whodunit_core.recourse.objectives import objective_named
from whodunit_core.runtime import Runner, running

STEPS, PLAIN_STEPS, REPEATS = 100_000, 5_000, 3
MATRIX_SIZE = 1_024
MODES = {"exact": False, "first-order": True}

Job = tuple[Walk, Probes]


def best_seconds(work: Callable[[], object]) -> float:
    seconds = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def plain_rate(jobs: list[Job], cores: int) -> float:
    """Steps a second, at whichever number of PyTorch threads is the faster."""
    jobs = jobs[: -(-PLAIN_STEPS // len(jobs[0][0].rows))]
    seconds = []
    for threads in {1, cores}:
        torch.set_num_threads(threads)
        seconds.append(best_seconds(lambda: [plain_credits(*job) for job in jobs]))
    return sum(len(walk.rows) for walk, _ in jobs) / min(seconds)


def row_scores(first_order: bool, job: Job) -> Floats:
    return job[0].by_row(step_credits(*job, first_order=first_order))


def multiply_rate(runner: Runner, cores: int) -> float:
    """Float32 operations a second on all cores, by NumPy's BLAS."""
    matrix = np.random.default_rng(0).random((MATRIX_SIZE, MATRIX_SIZE), np.float32)
    products = [matrix] * 10 * cores
    seconds = best_seconds(partial(runner.map, np.matmul, matrix, products))
    return 2 * MATRIX_SIZE**3 * len(products) / seconds


def operations_a_step(walk: Walk, probes: Probes) -> float:
    """Multiplications and additions that exact scoring really does; activations are left out."""
    inputs = np.count_nonzero(probes.points) / len(probes.points)
    sizes = walk.architecture.sizes
    upper = sum(a * b for a, b in pairwise(sizes[1:]))
    return 2 * len(probes.points) * (inputs + sizes[1] + upper) + 6 * (inputs * sizes[1] + upper)


def print_throughput(jobs: list[Job], cores: int) -> None:
    plain, steps = plain_rate(jobs, cores), len(jobs) * len(jobs[0][0].rows)
    print(f"{cores} cores, layers {jobs[0][0].architecture.sizes}")
    print(f"plain loop   {plain:9,.0f} steps/s")
    rates = {}
    with running() as runner:
        for name, first_order in MODES.items():
            rates[name] = steps / best_seconds(partial(runner.map, row_scores, first_order, jobs))
            print(f"{name:12} {rates[name]:9,.0f} steps/s, {rates[name] / plain:.0f} × the loop")
        peak, used = multiply_rate(runner, cores), rates["exact"] * operations_a_step(*jobs[0])
    print(f"exact scoring runs at {used / peak:.0%} of {peak / 1e9:.0f} GFLOP/s")


def print_agreement(jobs: list[Job]) -> None:
    """Each mode's agreement with itself shows which of them is the noisy one."""
    totals = []
    print(f"Spearman over {len(jobs)} orderings")
    with running() as runner:
        for name, first_order in MODES.items():
            scores = np.array(runner.map(row_scores, first_order, jobs))
            totals.append(scores.sum(0))
            halves = spearmanr(scores[::2].sum(0), scores[1::2].sum(0)).statistic
            print(f"  {name}, one half against the other: {halves:.3f}")
    print(f"  first-order against exact: {spearmanr(*totals).statistic:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", default="german-credit")
    parser.add_argument("--rows", type=int)
    parser.add_argument("--orderings", type=int, default=128, help="for the agreement")
    parser.add_argument("--objective", choices=OBJECTIVES, default="mean-recourse")
    given, cores = parser.parse_args(), Compute().threads
    fit = load(given.table, given.rows).asking(effort="quick").fitted(Runner())
    timed = cores * -(-STEPS // (cores * len(fit.training_side(0))))
    kind = figure_for(objective_named(given.objective))
    jobs = [
        (Walk.numbered(fit, 0, ordering), draw_probes(fit.splits[0], kind, ordering))
        for ordering in range(max(timed, given.orderings))
    ]
    print_throughput(jobs[:timed], cores)
    print_agreement(jobs[: given.orderings])


if __name__ == "__main__":
    main()
