"""A stack of copies of one smooth network. With no hidden layer it is logistic regression.

The output is a margin: the log-odds of the favourable outcome. The activation is squareplus,
(z + sqrt(z² + 1) − 1) / 2. Unlike ReLU it lets a derivative predict a refit, and unlike SiLU it
needs no exponential, so the compiled kernel vectorises.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from whodunit_core.records.arrays import Floats

LAYER_GAIN = 2.0
"""Squareplus has slope ½ at zero, so this passes a small signal through a layer unchanged."""


@dataclass(frozen=True)
class Architecture:
    """Layer sizes, from the inputs to the single output.

    A copy's parameters are one flat vector: for each layer, (inputs, outputs) weights, then biases.
    """

    sizes: tuple[int, ...]

    @property
    def is_linear(self) -> bool:
        return len(self.sizes) == 2

    @property
    def parameter_count(self) -> int:
        return sum((inputs + 1) * outputs for inputs, outputs in pairwise(self.sizes))

    def starting_parameters(self, rng: np.random.Generator, *, input_noise: float = 0.0) -> Floats:
        """Random upper layers of a fixed gain. Without `input_noise`, the margin starts at zero."""
        parts = [rng.normal(0, input_noise / self.sizes[0] ** 0.5, self.sizes[0] * self.sizes[1])]
        parts.append(np.zeros(self.sizes[1]))
        for inputs, outputs in pairwise(self.sizes[1:]):
            if outputs > 1:
                weights = np.linalg.qr(rng.normal(size=(inputs, outputs)))[0]
            else:
                weights = np.resize([1, -1], inputs) / inputs**0.5
            parts += [LAYER_GAIN * weights.ravel(), np.zeros(outputs)]
        return np.concatenate(parts).astype(np.float32)

    def layers(self, parameters: Tensor) -> list[tuple[Tensor, Tensor]]:
        """Views of (copies, parameters): weights (copies, in, out) and biases (copies, 1, out)."""
        shapes = list(pairwise(self.sizes))
        lengths = [n for inputs, outputs in shapes for n in (inputs * outputs, outputs)]
        parts = parameters.split(lengths, dim=1)
        return [
            (parts[2 * depth].unflatten(1, shape), parts[2 * depth + 1].unsqueeze(1))
            for depth, shape in enumerate(shapes)
        ]


class Linearisation:
    """The margins at some points, and products with their Jacobian in the parameters.

    Written out by hand: fitting repeats these thousands of times on small tensors, where
    autograd's bookkeeping costs more than the arithmetic.
    """

    def __init__(self, architecture: Architecture, parameters: Tensor, points: Tensor) -> None:
        self._architecture = architecture
        self._layers = architecture.layers(parameters)
        self._inputs = [points.expand(len(parameters), -1, -1)]
        self._slopes = []
        one = parameters.new_ones(())
        for weights, bias in self._layers[:-1]:
            raw = torch.baddbmm(bias, self._inputs[-1], weights)
            root = torch.addcmul(one, raw, raw).sqrt_()
            middle = raw.lerp_(root, 0.5)
            self._slopes.append(torch.div(middle, root, out=root))
            self._inputs.append(middle.sub_(0.5))
        weights, bias = self._layers[-1]
        self.margins = torch.baddbmm(bias, weights.mT, self._inputs[-1].mT).squeeze(1)

    def pull(self, coefficients: Tensor) -> Tensor:
        """The gradient in the parameters of the margins' sum, weighted by (copies, rows).

        One copy may take several weightings, and then gives a gradient for each.
        """
        parts = []
        for inputs, signal in zip(self._inputs, self._signals(coefficients), strict=True):
            parts += [(inputs.mT @ signal).flatten(1), signal.sum(1)]
        return torch.cat(parts, dim=1)

    def push(self, direction: Tensor) -> Tensor:
        """How fast each margin moves as the parameters move along (copies, parameters)."""
        steps = self._architecture.layers(direction)
        moved = torch.baddbmm(steps[0][1], self._inputs[0], steps[0][0])
        for depth, slope in enumerate(self._slopes, start=1):
            own = torch.baddbmm(steps[depth][1], self._inputs[depth], steps[depth][0])
            moved = own.baddbmm_(moved * slope, self._layers[depth][0])
        return moved.squeeze(-1)

    def input_slopes(self) -> Tensor:
        """(copies, rows, inputs): the gradient of each margin in its own point."""
        return self._signals(torch.ones_like(self.margins))[0] @ self._layers[0][0].mT

    def _signals(self, coefficients: Tensor) -> list[Tensor]:
        """Backpropagate to each layer's output before its activation, first layer first."""
        signals = [coefficients.unsqueeze(-1)]
        for (weights, _), slope in zip(self._layers[:0:-1], self._slopes[::-1], strict=True):
            signals.append((signals[-1] @ weights.mT).mul_(slope))
        return signals[::-1]
