"""How long each step should take: the estimate before a run, and the progress bar's scale."""

from functools import cache
from timeit import repeat

import numpy as np

from whodunit_core.attribution.estimators import estimator_named
from whodunit_core.attribution.workload import Workload
from whodunit_core.model.crossfit import repeat_count
from whodunit_core.model.learners import LEARNERS
from whodunit_core.model.user_code import UserCode
from whodunit_core.records.arguments import checked
from whodunit_core.records.choices import BASELINE, RANKINGS
from whodunit_core.records.errors import InputError
from whodunit_core.records.settings import AuditConfig
from whodunit_core.runtime import Compute, Runner

STEPS = {
    "fit": "Fitting the models",
    "rank": "Ranking the rows",
    "suspect": "Looking for suspect rows",
    "describe": "Looking for culprits and leaks",
    "rank others": "Ranking the rows by the baselines",
    "curves": "Refitting without the top rows",
    "trust": "Checking the ranking against refits",
    "suspects": "Refitting without the suspects",
    "remedies": "Searching for a less discriminatory model",
}
READING_SHARE = 0.04
"""Of the progress bar. The steps cannot be weighed until the table has been read."""
CALIBRATION_SECONDS = 1.6e-3
"""What the work in `slowness` took while the constants were being measured."""
SEARCHED = 8
"""About how many alternatives a search refits."""
SERIAL_STEPS = ("read", "describe")
MOST_HOURS = {"quick": 1, "standard": 3, "thorough": 24}
"""An audit of the user's own model that would take longer is refused."""


def other_estimators(config: AuditConfig) -> list[str]:
    """Those that a verified audit runs beside the chosen one."""
    beside = [name for name in config.objective_term.estimators if RANKINGS[name].always_shown]
    return [name for name in (*beside, BASELINE) if name != config.ranked_by]


@checked
def estimate_seconds(
    rows: int, columns: int, config: AuditConfig, compute: Compute | None = None
) -> float:
    """A rough time for a table of this size, on this machine."""
    learner = LEARNERS["boosted" if config.has_own_model else config.model]
    return sum(step_seconds(Workload(rows, columns, config, learner), compute).values())


class Schedule:
    """Moves a runner from step to step, giving each its share of the progress bar."""

    def __init__(
        self,
        runner: Runner,
        shape: tuple[int, int],
        config: AuditConfig,
        compute: Compute | None,
        own: UserCode,
    ) -> None:
        seconds = step_seconds(Workload(*shape, config, own.learner_for(config)), compute)
        if own.learner and not (compute and compute.scheduler):
            _check_patience(sum(seconds.values()), config)
        del seconds["read"]
        scale = (1 - READING_SHARE) / sum(seconds.values())
        self._runner, self._done = runner, READING_SHARE
        self._shares = {step: time * scale for step, time in seconds.items()}

    def begin(self, step: str) -> Runner:
        self._done = min(1.0, self._done + self._shares[step])
        self._runner.stage(STEPS[step], until=self._done)
        return self._runner


def _check_patience(seconds: float, config: AuditConfig) -> None:
    if seconds > 3_600 * (hours := MOST_HOURS[config.effort]):
        raise InputError(
            f"The model is too slow for the effort {config.effort}: going by a trial fit, the "
            f"audit would take {seconds / 3_600:,.1f} hours, and the limit is {hours:g}. Lower the "
            "effort, skip the checks (--no-verify), or use more workers or a Dask cluster."
        )


@cache
def slowness() -> float:
    """How much slower this processor is than the benchmarks', by a fiftieth of a second's work."""
    cells = np.random.default_rng(0).random((100, 20))

    def work() -> None:
        np.where(cells > 0.5, np.sqrt(cells * cells + 1), 0).argsort().sum()

    return min(repeat(work, number=50, repeat=20)) / CALIBRATION_SECONDS


def step_seconds(work: Workload, compute: Compute | None) -> dict[str, float]:
    """The constants are core-seconds, read off the benchmarks."""
    rows, columns, config = work.rows, work.columns, work.config
    fit, refit = (each + work.held_out_search for each in (work.fit, work.refit))
    repeats = repeat_count(rows, config.budget.seeds) if config.protected else 0
    searches = config.search_alternatives or config.verify
    remedies = len(config.try_without) + len(config.try_acceptance_rates) + SEARCHED * searches
    seconds = {
        "read": 0.1 + 6e-7 * rows * columns,
        "fit": (work.models + max(0, repeats - 1) * config.folds) * fit,
        "rank": estimator_named(config.ranked_by).seconds(work),
        "suspect": 0.2 + (4e-4 * min(rows, 30_000) + 2e-4 * rows) * work.width,
        "describe": 0.8 + 1e-5 * rows,
        "remedies": remedies * bool(config.protected) * config.folds * refit,
    }
    if config.verify:
        others = other_estimators(config)
        seconds |= {
            "rank others": sum(estimator_named(name).seconds(work) for name in others),
            "curves": work.models * 5 * (2 * len(others) + 2) * refit,
            "trust": config.budget.trust_refits * (work.refit + work.probe_search),
            "suspects": 5 * work.models * refit,
        }
    cores = min((compute or Compute()).threads, work.models) ** 0.8
    # The user's own model was timed on this machine.
    pace = slowness() if work.learner in LEARNERS.values() else 1
    return {
        step: pace * time / (1 if step in SERIAL_STEPS else cores) for step, time in seconds.items()
    }
