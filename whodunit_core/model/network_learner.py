"""The learner of Whodunit's own smooth models. PyTorch is loaded only when one is fitted."""

from dataclasses import dataclass

from whodunit_core.model.interface import Fitted, Learner, Training


@dataclass(frozen=True, eq=False)
class NetworkLearner(Learner):
    hidden_layers: tuple[int, ...]

    has_gradients = True

    def fit(self, training: Training) -> list[Fitted]:
        from whodunit_core.model.differentiable import fit_networks

        return fit_networks(self.hidden_layers, training)

    def fit_seconds(self, rows: float, columns: int) -> float:
        return (0.012 + 4e-7 * rows * (20 + columns)) * (1 if self.hidden_layers else 0.3)

    def margin_seconds(self, columns: int) -> float:
        return 2e-8 * (20 + columns)
