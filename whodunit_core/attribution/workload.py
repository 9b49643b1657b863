"""The size of an audit's work. Times are seconds on one core, read off the benchmarks."""

from dataclasses import dataclass

from whodunit_core.model.interface import Learner
from whodunit_core.records.settings import AuditConfig

TYPICAL_COLUMNS = 20


@dataclass(frozen=True)
class Workload:
    rows: int
    columns: int
    config: AuditConfig
    learner: Learner

    @property
    def width(self) -> float:
        """How much longer a row takes than one of a typical table."""
        return 0.5 + 0.5 * self.columns / TYPICAL_COLUMNS

    @property
    def models(self) -> int:
        return self.config.folds * self.config.budget.seeds

    @property
    def fit(self) -> float:
        return self.learner.fit_seconds(self._fit_rows, self.columns)

    @property
    def refit(self) -> float:
        """A network starts from the fitted one."""
        return self.fit / (4 if self.learner.has_gradients else 1)

    @property
    def held_out_search(self) -> float:
        return self._search(min(self.rows / self.config.folds, self.config.budget.held_out_rows))

    @property
    def probe_search(self) -> float:
        return self._search(min(self._fit_rows, self.config.budget.probe_rows))

    def steps(self, full_budget_rows: int, share: float = 1) -> float:
        """The rows that a Monte-Carlo estimator visits, over all its orderings."""
        config = self.config
        reduction = min(1, full_budget_rows / max(1, self.rows * config.passes))
        orderings = config.orderings or max(2, config.budget.orderings * reduction * share)
        return orderings * config.passes * (config.folds - 1) * self.rows

    @property
    def _fit_rows(self) -> float:
        return min(self.rows * (1 - 1 / self.config.folds), self.config.budget.fit_rows)

    def _search(self, rows: float) -> float:
        once, a_row = (4_000, 20) if self.learner.has_gradients else (40_000, 250)
        return (once + a_row * rows) * self.learner.margin_seconds(self.columns)
