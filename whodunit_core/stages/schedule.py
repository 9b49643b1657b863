"""How long each step should take: the estimate before a run, and the progress bar's scale."""

from whodunit_core.arguments import checked
from whodunit_core.attribution.workload import Workload
from whodunit_core.choices import BASELINE, MODELS, RANKINGS
from whodunit_core.config import AuditConfig
from whodunit_core.runtime import Compute, Runner

STEPS = {
    "read": "Reading the columns",
    "fit": "Fitting the models",
    "rank": "Ranking the rows",
    "suspect": "Looking for suspect rows",
    "describe": "Looking for leaks and groups of rows",
    "rank others": "Ranking the rows by the baselines",
    "curves": "Refitting without the top rows",
    "trust": "Checking the ranking against refits",
    "suspects": "Refitting without the suspects",
}
SERIAL_STEPS = ("read", "describe")


def other_estimators(config: AuditConfig) -> list[str]:
    """Those that a verified audit runs beside the chosen one."""
    beside = [name for name in config.traced.estimators if RANKINGS[name].always_shown]
    return [name for name in (*beside, BASELINE) if name != config.ranked_by]


@checked
def estimate_seconds(
    rows: int, columns: int, config: AuditConfig, compute: Compute | None = None
) -> float:
    """A rough time for a table of this size, on cores like those in `docs/performance.md`."""
    return sum(_step_seconds(rows, columns, config, compute or Compute()).values())


class Schedule:
    """Moves a runner from step to step, giving each its share of the progress bar."""

    def __init__(
        self, runner: Runner, shape: tuple[int, int], config: AuditConfig, compute: Compute | None
    ) -> None:
        seconds = _step_seconds(*shape, config, compute or Compute())
        self._runner, self._done = runner, 0.0
        self._shares = {step: time / sum(seconds.values()) for step, time in seconds.items()}

    def begin(self, step: str) -> Runner:
        self._done = min(1.0, self._done + self._shares[step])
        self._runner.stage(STEPS[step], until=self._done)
        return self._runner


def _step_seconds(
    rows: int, columns: int, config: AuditConfig, compute: Compute
) -> dict[str, float]:
    """The constants are core-seconds, read off the benchmarks."""
    work = Workload(rows, columns, config, MODELS[config.model])
    refit = work.fit + work.held_out_search
    seconds = {
        "read": 0.1 + 6e-7 * rows * columns,
        "fit": work.models * refit,
        "rank": RANKINGS[config.ranked_by].seconds(work),
        "suspect": 3 + (4e-4 * min(rows, 30_000) + 2e-4 * rows) * work.width,
        "describe": 1 + 1e-5 * rows,
    }
    if config.verify:
        others = other_estimators(config)
        seconds |= {
            "rank others": sum(RANKINGS[name].seconds(work) for name in others),
            "curves": work.models * 5 * (2 * len(others) + 2) * refit,
            "trust": config.budget.trust_refits * (work.fit + work.probe_search),
            "suspects": (2 * work.models + 40) * refit,
        }
    cores = min(compute.threads, work.models) ** 0.8
    return {step: time / (1 if step in SERIAL_STEPS else cores) for step, time in seconds.items()}
