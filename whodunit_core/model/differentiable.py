"""A fitted network, which has gradients in its inputs and in its parameters."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from whodunit_core.model.encoding import Encoder
from whodunit_core.model.fitting import Optimum, fit
from whodunit_core.model.interface import Fitted, Training
from whodunit_core.model.network import Architecture, Linearisation
from whodunit_core.records.arrays import Bools, Floats


@dataclass(frozen=True, eq=False)
class Differentiable(Fitted):
    """Its points are encoded rows, so that one can lie part of the way between two categories."""

    encoder: Encoder
    architecture: Architecture
    parameters: Floats
    device: str = "cpu"
    optimum: Optimum | None = None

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
        layers, activations = self._layers, self._activations(points)
        slopes = np.tile(layers[-1][0].T, (len(points), 1))
        for (weights, _), outputs in zip(layers[-2::-1], activations[:0:-1], strict=True):
            squares = (outputs + 0.5) ** 2  # Squareplus's slope, from its output.
            slopes = (slopes * squares / (squares + 0.25)) @ weights.T
        return slopes.astype(float)

    def _forward(self, points: Floats) -> Floats:
        weights, bias = self._layers[-1]
        return self._activations(points)[-1] @ weights[:, 0] + bias[0]

    def _activations(self, points: Floats) -> list[Floats]:
        """Each layer's inputs. NumPy is several times as quick for a search's hundred rows."""
        inputs = [points]
        for weights, bias in self._layers[:-1]:
            raw = inputs[-1] @ weights
            raw += bias
            outputs = raw * raw
            outputs += 1
            np.sqrt(outputs, out=outputs)
            outputs += raw
            outputs -= 1
            outputs *= 0.5
            inputs.append(outputs)
        return inputs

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


def importance(
    encoder: Encoder, architecture: Architecture, parameters: Tensor, points: Tensor
) -> Floats:
    """(copies, features) shares of the mean |gradient × distance from the average point|."""
    slopes = Linearisation(architecture, parameters, points).input_slopes()
    columns = np.repeat(np.arange(len(encoder.features)), np.diff(encoder.offsets))
    membership = torch.eye(len(encoder.features)).to(points)[columns]
    effects = (slopes.mul_(points - points.mean(0)) @ membership).abs().mean(1)
    return (effects / effects.sum(1, keepdim=True)).cpu().numpy().astype(float)
