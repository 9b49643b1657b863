"""Coordinates in which the training loss is about equally curved, so that L-BFGS needs few steps.

The network is nearly linear, so it is steep only along the few directions that tilt the margin
with an input. Along all others the weight decay alone bends the loss.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from whodunit_core.model.network import Architecture, Linearisation

ROWS = 512
MOST_DIRECTIONS = 96


@dataclass(frozen=True, eq=False)
class Whitening:
    """The inverse square root of a low-rank Gauss-Newton matrix plus the decay, up to a factor."""

    directions: Tensor
    """(directions, parameters), orthonormal."""
    shrinkage: Tensor
    decay: float

    @classmethod
    def at(
        cls, architecture: Architecture, parameters: Tensor, points: Tensor, decay: float
    ) -> "Whitening":
        points = points[:: len(points) // ROWS + 1]
        inputs = torch.cat([points, torch.ones_like(points[:, :1])], dim=1)
        tilts = torch.linalg.svd(inputs, full_matrices=False).U.T[:MOST_DIRECTIONS]
        model = Linearisation(architecture, parameters.expand(len(tilts), -1), points)
        chances = model.margins.sigmoid()
        roots = model.pull(tilts * (chances * (1 - chances) / len(points)).sqrt())
        curvatures, mixes = torch.linalg.eigh(roots @ roots.T)
        steep = curvatures > decay / 10
        curvatures = curvatures[steep]
        directions = (mixes[:, steep] / curvatures.sqrt()).T @ roots
        return cls(directions, (decay / (curvatures + decay)).sqrt() - 1, decay)

    def __call__(self, vectors: Tensor) -> Tensor:
        return vectors.addmm((vectors @ self.directions.T).mul_(self.shrinkage), self.directions)
