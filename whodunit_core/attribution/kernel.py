"""The compiled inner loop of the gradient Monte-Carlo estimator, and the figures that it follows.

Each walk takes one plain SGD step for each row of `points`, changing `layers` in place. Momentum
would credit one row's step to the rows after it. All arrays are float32, and probes lie along the
last axis, so that the loops over them vectorise. The kernels are serial and release the GIL; a
thread pool runs one for each core.

A rejected probe's cost is its logit proxy (Sharma et al. 2021): how far its margin is below zero.
`sides` holds each probe's group, or its label for accuracy. An undefined figure is NaN.
A gap is signed: its size would turn round each time that a walk takes it through zero, and the
credits of those orderings would cancel the others'.
"""

import numpy as np

from whodunit_core.records.arrays import Floats, Ints
from whodunit_core.runtime.compiling import compiled, kernel

MEAN, MEAN_GAP, WORST_GAP, ACCURACY = range(4)

SOFT_WIDTH = 0.2
"""In first-order mode, a probe this near the boundary is taken as partly across it."""


Layers = tuple[Floats, Floats, Floats, Floats, Floats, Floats]
"""Weights (in, out) and biases of both hidden layers, then the output's weights and bias."""
Units = tuple[Floats, Floats, Floats, Floats]
"""For one row: each hidden layer's activations, and the margin's slope in its raw outputs."""
Scalar = float | np.float32

ONE, HALF = np.float32(1), np.float32(0.5)


@compiled
def network_exact(
    layers: Layers,
    points: Floats,
    targets: Floats,
    rates: Floats,
    probes: Floats,
    sides: Ints,
    kind: int,
) -> Floats:
    """The figure before the first step and after each. `probes` is (inputs, probes)."""
    units, figures = _units(layers), np.empty(len(points) + 1)
    raw = _first_layer(layers, probes)
    first, second, margins = _probe_space(layers, probes)
    overlap = np.empty_like(margins)
    _score_probes(layers, raw, first, second, margins)
    figures[0] = figure(kind, margins, sides)
    for row, point in enumerate(points):
        amount = rates[row] * _residual(_backpropagate(layers, point, units), targets[row])
        _descend(layers, point, units, amount)
        # The step changes the first layer by rank one, so its outputs can be patched in place.
        _affine(point, probes, ONE, overlap)
        _add_outer(raw, units[1], overlap, amount)
        _score_probes(layers, raw, first, second, margins)
        figures[row + 1] = figure(kind, margins, sides)
    return figures


@compiled
def network_first_order(
    layers: Layers,
    points: Floats,
    targets: Floats,
    rates: Floats,
    probes: Floats,
    sides: Ints,
    kind: int,
    refresh: int,
) -> Floats:
    """Each step's dot product with the figure's gradient, which is renewed every few steps."""
    units, credits = _units(layers), np.empty(len(points))
    for start in range(0, len(points), refresh):
        by_w1, by_b1, by_w2, by_b2, by_w3, by_b3 = _gradient(layers, probes, sides, kind)
        for row in range(start, min(start + refresh, len(points))):
            point = points[row]
            amount = rates[row] * _residual(_backpropagate(layers, point, units), targets[row])
            first, first_slopes, second, second_slopes = units
            credits[row] = amount * (
                _bilinear(point, by_w1, by_b1, first_slopes)
                + _bilinear(first, by_w2, by_b2, second_slopes)
                + _dot(second, by_w3)
                + by_b3[0]
            )
            _descend(layers, point, units, amount)
    return credits


@compiled
def logistic_exact(
    layers: tuple[Floats, Floats],
    points: Floats,
    targets: Floats,
    rates: Floats,
    probes: Floats,
    sides: Ints,
    kind: int,
) -> Floats:
    """As `network_exact`. Rescoring costs no more than a gradient, so there is no other mode."""
    weights, bias = layers
    figures, margins = np.empty(len(points) + 1), np.empty(probes.shape[1], np.float32)
    for row in range(len(points) + 1):
        _affine(weights, probes, bias[0], margins)
        figures[row] = figure(kind, margins, sides)
        if row < len(points):
            amount = rates[row] * _residual(_dot(points[row], weights) + bias[0], targets[row])
            _add(weights, points[row], amount)
            bias[0] += amount
    return figures


@compiled
def _backpropagate(layers: Layers, point: Floats, units: Units) -> float:
    """Fill `units` for one row, and return its margin."""
    w1, b1, w2, b2, w3, b3 = layers
    first, first_slopes, second, second_slopes = units
    _activate_layer(point, w1, b1, first, first_slopes)
    _activate_layer(first, w2, b2, second, second_slopes)
    for unit in range(len(second)):
        second_slopes[unit] *= w3[unit]
    for unit in range(len(first)):
        first_slopes[unit] *= _dot(w2[unit], second_slopes)
    return _dot(second, w3) + b3[0]


@compiled
def _activate_layer(
    inputs: Floats, weights: Floats, bias: Floats, outputs: Floats, slopes: Floats
) -> None:
    _affine(inputs, weights, np.float32(0), outputs)
    for unit in range(len(outputs)):
        raw = outputs[unit] + bias[unit]
        root = np.sqrt(raw * raw + ONE)
        outputs[unit], slopes[unit] = HALF * (raw + root - ONE), HALF + HALF * raw / root


@compiled
def _descend(layers: Layers, point: Floats, units: Units, amount: float) -> None:
    w1, b1, w2, b2, w3, b3 = layers
    first, first_slopes, second, second_slopes = units
    _add_outer(w1, point, first_slopes, amount)
    _add(b1, first_slopes, amount)
    _add_outer(w2, first, second_slopes, amount)
    _add(b2, second_slopes, amount)
    _add(w3, second, amount)
    b3[0] += amount


@compiled
def _score_probes(
    layers: Layers, raw: Floats, first: Floats, second: Floats, margins: Floats
) -> None:
    """From the first layer's raw outputs, fill both layers' activations and the margins."""
    _, _, w2, b2, w3, b3 = layers
    for unit in range(len(raw)):
        for probe in range(len(margins)):
            first[unit, probe] = _squareplus(raw[unit, probe])
    np.dot(w2.T, first, second)
    for unit in range(len(second)):
        outputs, bias = second[unit], b2[unit]
        for probe in range(len(margins)):
            outputs[probe] = _squareplus(outputs[probe] + bias)
    _affine(w3, second, b3[0], margins)


@compiled
def _gradient(layers: Layers, probes: Floats, sides: Ints, kind: int) -> Layers:
    """The figure's gradient in the parameters."""
    first, second, margins = _probe_space(layers, probes)
    _score_probes(layers, _first_layer(layers, probes), first, second, margins)
    slopes = np.empty_like(margins)
    figure_slopes(kind, margins, sides, slopes)
    upper = np.zeros_like(second)
    _add_outer(upper, layers[4], slopes, ONE)
    by_b2 = _through_activation(upper, second)
    lower = np.dot(layers[2], upper)
    by_b1 = _through_activation(lower, first)
    by_b3 = np.full(1, slopes.sum(), np.float32)
    return np.dot(probes, lower.T), by_b1, np.dot(first, upper.T), by_b2, second @ slopes, by_b3


@compiled
def _through_activation(signals: Floats, activations: Floats) -> Floats:
    """Scale the signals by squareplus's slope, in place, and return each unit's total."""
    totals = np.empty(len(signals), np.float32)
    for unit in range(len(signals)):
        signal, activation, total = signals[unit], activations[unit], np.float32(0)
        for probe in range(len(signal)):
            square = (activation[probe] + HALF) * (activation[probe] + HALF)
            signal[probe] *= square / (square + HALF * HALF)
            total += signal[probe]
        totals[unit] = total
    return totals


@compiled
def _first_layer(layers: Layers, probes: Floats) -> Floats:
    raw = np.dot(layers[0].T, probes)
    _add_outer(raw, layers[1], np.ones(probes.shape[1], np.float32), ONE)
    return raw


@compiled
def _probe_space(layers: Layers, probes: Floats) -> tuple[Floats, Floats, Floats]:
    count = probes.shape[1]
    first = np.empty((len(layers[1]), count), np.float32)
    return first, np.empty((len(layers[3]), count), np.float32), np.empty(count, np.float32)


@compiled
def _units(layers: Layers) -> Units:
    return layers[1].copy(), layers[1].copy(), layers[3].copy(), layers[3].copy()


@compiled
def _squareplus(raw: float) -> float:
    return HALF * (raw + np.sqrt(raw * raw + ONE) - ONE)


@compiled
def _residual(margin: float, target: float) -> float:
    return target - ONE / (ONE + np.exp(-margin))


@compiled
def _dot(first: Floats, second: Floats) -> np.float32:
    total = np.float32(0)
    for index in range(len(first)):
        total += first[index] * second[index]
    return total


@compiled
def _add(total: Floats, part: Floats, amount: Scalar) -> None:
    for index in range(len(total)):
        total[index] += amount * part[index]


@compiled
def _affine(inputs: Floats, matrix: Floats, constant: Scalar, outputs: Floats) -> None:
    """outputs = inputs @ matrix + constant. Most one-hot inputs are zero, and are skipped."""
    outputs[:] = constant
    for index, value in enumerate(inputs):
        if value:
            _add(outputs, matrix[index], value)


@compiled
def _add_outer(matrix: Floats, left: Floats, right: Floats, amount: Scalar) -> None:
    for index, value in enumerate(left):
        if value:
            _add(matrix[index], right, amount * value)


@compiled
def _bilinear(left: Floats, matrix: Floats, bias: Floats, right: Floats) -> Scalar:
    total = _dot(bias, right)
    for index, value in enumerate(left):
        if value:
            total += value * _dot(matrix[index], right)
    return total


@kernel(forceinline=True)
def figure(kind: int, margins: Floats, sides: Ints) -> float:
    if kind == ACCURACY:
        rows_0, rejected_0, _, _ = _tally(margins, sides, 0)
        rows_1, rejected_1, _, _ = _tally(margins, sides, 1)
        return (rejected_0 / rows_0 + 1 - rejected_1 / rows_1) / 2 if rows_0 and rows_1 else np.nan
    first = _cost(kind, margins, sides, 0)
    return first if kind == MEAN else first - _cost(kind, margins, sides, 1)


@kernel(forceinline=True)
def figure_slopes(kind: int, margins: Floats, sides: Ints, slopes: Floats) -> None:
    """Write the figure's derivative in each margin into `slopes`; zero where it is undefined."""
    slopes[:] = 0
    if np.isnan(figure(kind, margins, sides)):
        return
    for side in range(1 if kind == MEAN else 2):
        rows, rejected, total, worst = _tally(margins, sides, side)
        sign = 1 - 2 * side
        for probe, margin in enumerate(margins):
            if sides[probe] != side:
                continue
            crossing = max(1 - abs(margin) / SOFT_WIDTH, 0) / SOFT_WIDTH
            if kind == ACCURACY:
                slopes[probe] = (2 * side - 1) * crossing / (2 * rows)
            elif kind == WORST_GAP:
                slopes[probe] = -sign * (-margin == worst)
            else:
                slopes[probe] = sign * (crossing * total / rejected - (margin <= 0)) / rejected


@kernel(forceinline=True)
def _cost(kind: int, margins: Floats, sides: Ints, side: int) -> float:
    _, rejected, total, worst = _tally(margins, sides, side)
    if not rejected:
        return np.nan
    return worst if kind == WORST_GAP else total / rejected


@kernel(fastmath=True, forceinline=True)
def _tally(margins: Floats, sides: Ints, side: int) -> tuple[int, int, float, float]:
    """A side's rows, its rejected rows, and their total and worst cost."""
    rows, rejected, total, worst = 0, 0, 0.0, 0.0
    for probe in range(len(margins)):
        member = sides[probe] == side
        cost = max(-margins[probe], 0.0) * member
        rows += member
        rejected += member & (margins[probe] <= 0)
        total += cost
        worst = max(worst, cost)
    return rows, rejected, total, worst
