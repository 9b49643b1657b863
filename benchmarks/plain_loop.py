"""The gradient Monte-Carlo estimator as a plain PyTorch loop: the kernel's reference."""

import numpy as np
import torch
from torch import Tensor, nn

from whodunit_core.attribution.kernel import ACCURACY, MEAN, WORST_GAP
from whodunit_core.attribution.walk import Probes, Walk, changes
from whodunit_core.records.arrays import Floats


class Squareplus(nn.Module):
    def forward(self, raw: Tensor) -> Tensor:
        return (raw + torch.sqrt(raw * raw + 1) - 1) / 2


def plain_credits(walk: Walk, probes: Probes) -> Floats:
    """Each step's change in the figure."""
    network = _network(walk)
    points, targets = torch.tensor(walk.points(slice(None))), torch.tensor(walk.targets)
    probe_points, sides = torch.tensor(probes.points), torch.tensor(probes.sides).long()

    @torch.no_grad()
    def figure() -> float:
        return _figure(probes.kind, network(probe_points)[:, 0], sides)

    figures = [figure()]
    for point, target, rate in zip(points, targets, walk.rates.tolist(), strict=True):
        network.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(network(point)[0], target).backward()
        with torch.no_grad():
            for parameter in network.parameters():
                parameter.sub_(parameter.grad, alpha=rate)
        figures.append(figure())
    return changes(np.array(figures))


def _network(walk: Walk) -> nn.Sequential:
    modules: list[nn.Module] = []
    for weights, bias in walk.architecture.layers(torch.tensor(walk.start)[None]):
        layer = nn.Linear(*weights.shape[1:])
        layer.load_state_dict({"weight": weights[0].T, "bias": bias[0, 0]})
        modules += [layer, Squareplus()]
    return nn.Sequential(*modules[:-1])


def _figure(kind: int, margins: Tensor, sides: Tensor) -> float:
    rejected = margins <= 0
    if kind == MEAN:
        return -margins[rejected].mean().item()
    if kind == ACCURACY:
        return (
            float(rejected[sides == 0].float().mean() + (~rejected)[sides == 1].float().mean()) / 2
        )
    first, second = (-margins[rejected & (sides == side)] for side in (0, 1))
    if not len(first) or not len(second):
        return np.nan
    gap = first.max() - second.max() if kind == WORST_GAP else first.mean() - second.mean()
    return gap.item()
