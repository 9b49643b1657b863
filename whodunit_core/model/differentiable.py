"""A fitted network, which has gradients in its inputs and in its parameters."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from whodunit_core.arrays import Bools, Floats
from whodunit_core.model.encoding import Encoder
from whodunit_core.model.fitting import fit
from whodunit_core.model.importance import importance
from whodunit_core.model.interface import Fitted, Training
from whodunit_core.model.network import Architecture, Linearisation


@dataclass(frozen=True, eq=False)
class Differentiable(Fitted):
    """Its points are encoded rows, so that one can lie part of the way between two categories."""

    encoder: Encoder
    architecture: Architecture
    parameters: Floats
    device: str = "cpu"

    @property
    def gradients(self) -> "Differentiable":
        return self

    def points(self, values: Floats) -> Floats:
        return self.encoder.encode(values)

    def log_odds(self, values: Floats) -> Floats:
        return self.linearised(self.points(values)).margins[0].cpu().numpy()

    def importance(self, values: Floats) -> Floats:
        parameters, points = self.tensor(self.parameters)[None], self.tensor(self.points(values))
        return importance(self.encoder, self.architecture, parameters, points)[0]

    def linearised(self, points: Floats) -> Linearisation:
        """The model at points, as a stack of one copy and without the threshold."""
        parameters = self.tensor(self.parameters)[None]
        return Linearisation(self.architecture, parameters, self.tensor(points))

    def tensor(self, array: Floats | Bools) -> Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self.device)

    def margins_at(self, points: Floats) -> Floats:
        return self.linearised(points).margins[0].cpu().numpy() - self.threshold

    def slopes_at(self, points: Floats) -> Floats:
        """(rows, inputs): the margin's gradient at points."""
        return self.linearised(points).input_slopes()[0].cpu().numpy().astype(float)


def fit_networks(hidden_layers: tuple[int, ...], training: Training) -> list[Fitted]:
    encoder, device = training.encoder, training.device
    architecture = Architecture((encoder.width, *hidden_layers, 1))
    points = torch.as_tensor(encoder.encode(training.rows.values), device=device)
    start = architecture.starting_parameters(training.rng)
    fitted = fit(architecture, points, training.labels, training.weights.astype(np.float32), start)
    return [
        Differentiable(encoder, architecture, parameters, device, examples=examples)
        for parameters, examples in zip(fitted, training.examples, strict=True)
    ]
