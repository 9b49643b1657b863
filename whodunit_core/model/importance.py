"""Global feature importance: each column's share of what moves the margin."""

import numpy as np
import torch
from torch import Tensor

from whodunit_core.arrays import Floats
from whodunit_core.model.encoding import Encoder
from whodunit_core.model.network import Architecture, Linearisation


def importance(
    encoder: Encoder, architecture: Architecture, parameters: Tensor, points: Tensor
) -> Floats:
    """(copies, features) shares of the mean |gradient × distance from the average point|."""
    slopes = Linearisation(architecture, parameters, points).input_slopes()
    columns = np.repeat(np.arange(len(encoder.features)), np.diff(encoder.offsets))
    membership = torch.eye(len(encoder.features)).to(points)[columns]
    effects = (slopes.mul_(points - points.mean(0)) @ membership).abs().mean(1)
    return (effects / effects.sum(1, keepdim=True)).cpu().numpy().astype(float)
