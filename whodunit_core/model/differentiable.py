"""A fitted network, which has gradients in its inputs and in its parameters."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from whodunit_core.arrays import Bools, Floats
from whodunit_core.model.encoding import Encoder
from whodunit_core.model.fitting import Optimum, fit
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
    optimum: Optimum | None = None

    @property
    def gradients(self) -> "Differentiable":
        return self

    def points(self, values: Floats) -> Floats:
        return self.encoder.encode(values)

    def log_odds(self, values: Floats) -> Floats:
        return self._forward(self.points(values))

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
        return self._forward(points) - self.threshold

    def slopes_at(self, points: Floats) -> Floats:
        """(rows, inputs): the margin's gradient at points."""
        return self.linearised(points).input_slopes()[0].cpu().numpy().astype(float)

    def _forward(self, points: Floats) -> Floats:
        """In NumPy: a search asks about a hundred rows at a time, too few to pay for PyTorch."""
        *hidden, (weights, bias) = self._layers
        for hidden_weights, hidden_bias in hidden:
            raw = points @ hidden_weights
            raw += hidden_bias
            points = raw * raw
            points += 1
            np.sqrt(points, out=points)
            points += raw
            points -= 1
            points /= 2
        return points @ weights[:, 0] + bias[0]

    @cached_property
    def _layers(self) -> list[tuple[Floats, Floats]]:
        layers = self.architecture.layers(torch.tensor(self.parameters, dtype=torch.float32)[None])
        return [(weights[0].numpy(), bias[0, 0].numpy()) for weights, bias in layers]


def fit_networks(hidden_layers: tuple[int, ...], training: Training) -> list[Fitted]:
    encoder, device = training.encoder, training.device
    architecture = Architecture((encoder.width, *hidden_layers, 1))
    points = torch.as_tensor(encoder.encode(training.rows.values), device=device)
    anchor = architecture.starting_parameters(training.rng)
    near = training.near.optimum if isinstance(training.near, Differentiable) else None
    weights = training.weights.astype(np.float32)
    fitted = fit(architecture, points, training.labels, weights, anchor, near)
    return [
        Differentiable(encoder, architecture, each.parameters, device, each, examples=examples)
        for each, examples in zip(fitted, training.examples, strict=True)
    ]
