"""How long each step should take: the estimate before a run, and the progress bar's scale."""

from whodunit_core.arguments import checked
from whodunit_core.attribution.workload import Workload
from whodunit_core.choices import BASELINE, MODELS, RANKINGS
from whodunit_core.config import AuditConfig
from whodunit_core.errors import InputError
from whodunit_core.model.crossfit import round_count
from whodunit_core.model.own import Own
from whodunit_core.runtime import Compute, Runner

STEPS = {
    "fit": "Fitting the models",
    "rank": "Ranking the rows",
    "suspect": "Looking for suspect rows",
    "describe": "Looking for leaks and groups of rows",
    "rank others": "Ranking the rows by the baselines",
    "curves": "Refitting without the top rows",
    "trust": "Checking the ranking against refits",
    "suspects": "Refitting without the suspects",
    "remedies": "Refitting with remedies for the gap",
}
SERIAL_STEPS = ("read", "describe")
MOST_HOURS = {"quick": 1, "standard": 3, "thorough": 24}
"""An audit of the user's own model that would take longer is refused."""


def other_estimators(config: AuditConfig) -> list[str]:
    """Those that a verified audit runs beside the chosen one."""
    beside = [name for name in config.traced.estimators if RANKINGS[name].always_shown]
    return [name for name in (*beside, BASELINE) if name != config.ranked_by]


@checked
def estimate_seconds(
    rows: int, columns: int, config: AuditConfig, compute: Compute | None = None
) -> float:
    """A rough time for a table of this size, on the EPYC cores of `docs/performance.md`."""
    learner = MODELS["boosted" if config.has_own_model else config.model]
    return sum(step_seconds(Workload(rows, columns, config, learner), compute).values())


class Schedule:
    """Moves a runner from step to step, giving each its share of the progress bar."""

    def __init__(
        self,
        runner: Runner,
        shape: tuple[int, int],
        config: AuditConfig,
        compute: Compute | None,
        own: Own,
    ) -> None:
        seconds = step_seconds(Workload(*shape, config, own.learner_for(config)), compute)
        if own.learner and not (compute and compute.scheduler):
            _check_patience(sum(seconds.values()), config)
        del seconds["read"]
        self._runner, self._done = runner, 0.0
        self._shares = {step: time / sum(seconds.values()) for step, time in seconds.items()}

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


def step_seconds(work: Workload, compute: Compute | None) -> dict[str, float]:
    """The constants are core-seconds, read off the benchmarks."""
    rows, columns, config = work.rows, work.columns, work.config
    refit = work.fit + work.held_out_search
    rounds = round_count(rows, config.budget.seeds) if config.protected else 0
    remedies = len(config.try_without) + len(config.try_acceptance_rates) + 2 * config.verify
    seconds = {
        "read": 0.1 + 6e-7 * rows * columns,
        "fit": (work.models + max(0, rounds - 1) * config.folds) * refit,
        "rank": RANKINGS[config.ranked_by].seconds(work),
        "suspect": 3 + (4e-4 * min(rows, 30_000) + 2e-4 * rows) * work.width,
        "describe": 1 + 1e-5 * rows,
        "remedies": remedies * rounds * config.folds * refit,
    }
    if config.verify:
        others = other_estimators(config)
        seconds |= {
            "rank others": sum(RANKINGS[name].seconds(work) for name in others),
            "curves": work.models * 5 * (2 * len(others) + 2) * refit,
            "trust": config.budget.trust_refits * (work.fit + work.probe_search),
            "suspects": (2 * work.models + 40) * refit,
        }
    cores = min((compute or Compute()).threads, work.models) ** 0.8
    return {step: time / (1 if step in SERIAL_STEPS else cores) for step, time in seconds.items()}
