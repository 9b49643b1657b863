"""One fitted model, asked in the user's units."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from whodunit_core.arrays import Bools, Floats
from whodunit_core.model.encoding import Encoder
from whodunit_core.model.network import Architecture, Linearisation
from whodunit_core.runtime import checkpoint

CHUNK_ROWS = 8_192


@dataclass(frozen=True, eq=False)
class Classifier:
    """Accepts a row whose margin, the log-odds less `threshold`, is above zero."""

    encoder: Encoder
    architecture: Architecture
    parameters: Floats
    threshold: float = 0.0
    device: str = "cpu"

    def linearised(self, points: Floats) -> Linearisation:
        """The model at encoded points, as a stack of one copy and without the threshold."""
        parameters = self.tensor(self.parameters)[None]
        return Linearisation(self.architecture, parameters, self.tensor(points))

    def tensor(self, array: Floats | Bools) -> Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self.device)

    def margins_at(self, points: Floats) -> Floats:
        return self.linearised(points).margins[0].cpu().numpy() - self.threshold

    def margins(self, values: Floats) -> Floats:
        margins = np.empty(len(values))
        for start in range(0, len(values), CHUNK_ROWS):
            checkpoint()
            rows = slice(start, start + CHUNK_ROWS)
            margins[rows] = self.margins_at(self.encoder.encode(values[rows]))
        return margins

    def slopes_at(self, points: Floats) -> Floats:
        """(rows, inputs): the margin's gradient at encoded points."""
        return self.linearised(points).input_slopes()[0].cpu().numpy().astype(float)
