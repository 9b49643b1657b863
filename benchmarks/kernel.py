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
from whodunit_core.arrays import Floats
from whodunit_core.attribution.gradient_shapley import draw_probes
from whodunit_core.attribution.proxy import MEAN
from whodunit_core.attribution.walk import Probes, Walk, step_credits
from whodunit_core.runtime import Runner, running

STEPS, PLAIN_STEPS, REPEATS = 100_000, 5_000, 3
MATRIX_SIZE = 1_024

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", default="german-credit")
    parser.add_argument("--rows", type=int)
    given, cores = parser.parse_args(), Compute().threads
    fit = load(given.table, given.rows).asking(effort="quick").fitted(Runner())
    orderings = cores * -(-STEPS // (cores * len(fit.training_side(0))))
    jobs = [
        (Walk.numbered(fit, 0, ordering), draw_probes(fit.studies[0], MEAN, ordering))
        for ordering in range(orderings)
    ]
    plain, steps = plain_rate(jobs, cores), orderings * len(jobs[0][0].rows)
    print(f"{cores} cores, layers {jobs[0][0].architecture.sizes}, {orderings} orderings")
    print(f"plain loop   {plain:9,.0f} steps/s")
    rates, scores = {}, {}
    with running() as runner:
        for name, first_order in (("exact", False), ("first-order", True)):
            run = partial(runner.map, row_scores, first_order, jobs)
            scores[name], rates[name] = np.sum(run(), axis=0), steps / best_seconds(run)
            print(f"{name:12} {rates[name]:9,.0f} steps/s, {rates[name] / plain:.0f} × the loop")
        peak, used = multiply_rate(runner, cores), rates["exact"] * operations_a_step(*jobs[0])
    print(f"exact scoring runs at {used / peak:.0%} of {peak / 1e9:.0f} GFLOP/s")
    print(f"first-order against exact: Spearman {spearmanr(*scores.values()).statistic:.3f}")


if __name__ == "__main__":
    main()
