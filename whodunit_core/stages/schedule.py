"""How long each step should take: the estimate before a run, and the progress bar's scale."""

from whodunit_core.attribution import explanations, gradient_shapley, refit_shapley
from whodunit_core.attribution.estimators import BASELINE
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
TYPICAL_COLUMNS = 20


def other_estimators(config: AuditConfig) -> list[str]:
    """Those that a verified audit runs beside the chosen one."""
    beside = [] if config.objective == "feature-importance" else ["influence", "gradient-shapley"]
    return [name for name in (*beside, BASELINE) if name != config.ranked_by]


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
    budget, folds, width = config.budget, config.folds, 0.5 + 0.5 * columns / TYPICAL_COLUMNS
    fit_rows = min(rows * (1 - 1 / folds), budget.fit_rows)
    fit = (0.03 + 5e-5 * fit_rows * width) * (1 if config.model == "network" else 0.3)
    search = 0.03 + 8e-5 * min(rows / folds, budget.held_out_rows) * width
    probe = 0.03 + 8e-5 * min(fit_rows, budget.probe_rows) * width
    models = folds * budget.seeds

    def walks(full_budget_rows: int, step_seconds: float, share: float = 1) -> float:
        reduction = min(1, full_budget_rows / max(1, rows * config.passes))
        orderings = config.orderings or max(2, budget.orderings * reduction * share)
        return orderings * config.passes * (folds - 1) * rows * step_seconds

    exact = config.scoring == "exact" or (
        config.scoring == "auto" and rows <= gradient_shapley.EXACT_ROWS
    )
    kernel = walks(gradient_shapley.FULL_BUDGET_ROWS, 1.6e-5 if exact else 8e-6 * width)
    estimators = {
        "influence": models * (probe + fit + 1.5e-6 * rows * width),
        "gradient-shapley": kernel,
        "refit-shapley": walks(refit_shapley.MAX_ROWS, 0.03, 1 / refit_shapley.ORDERINGS_SHARE),
        BASELINE: kernel,
    }
    if config.objective == "feature-importance":
        estimators["gradient-shapley"] = walks(explanations.FULL_BUDGET_ROWS, 2e-4 * width)
    seconds = {
        "read": 0.1 + 6e-7 * rows * columns,
        "fit": models * (fit + search),
        "rank": estimators[config.ranked_by],
        "suspect": 3 + (4e-4 * min(rows, 30_000) + 2e-4 * rows) * width,
        "describe": 1 + 1e-5 * rows,
    }
    if config.verify:
        others = other_estimators(config)
        seconds |= {
            "rank others": sum(estimators[name] for name in others),
            "curves": models * 5 * (2 * len(others) + 2) * (fit + search),
            "trust": budget.trust_refits * (fit + probe),
            "suspects": (2 * models + 40) * (fit + search),
        }
    cores = min(compute.threads, models) ** 0.8
    return {step: time / (1 if step in SERIAL_STEPS else cores) for step, time in seconds.items()}
