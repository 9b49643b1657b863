"""The network's loss and its gradient, compiled: on a CPU, a fifth of PyTorch's time.

Only refits use it, so that no first answer waits for the compiler. All arrays are float32, and rows
lie along the last axis, so that the loops over them vectorise.
"""

import numpy as np

from whodunit_core.records.arrays import Floats
from whodunit_core.runtime.compiling import compiled

BLOCK_ROWS = 208
"""Their activations stay within the first two levels of the cache."""
ONE, HALF = np.float32(1), np.float32(0.5)


@compiled
def cross_entropy(
    sizes: tuple[int, ...], parameters: Floats, points: Floats, against: Floats, shares: Floats
) -> tuple[Floats, Floats]:
    """For each copy of a network with two hidden layers. `against` is 1 for a rejection, or -1."""
    losses, gradients = np.zeros(len(parameters)), np.zeros(parameters.shape, np.float32)
    for copy in range(len(parameters)):
        w1, b1, w2, b2, w3, b3 = _layers(sizes, parameters[copy])
        by_w1, by_b1, by_w2, by_b2, by_w3, by_b3 = _layers(sizes, gradients[copy])
        for start in range(0, len(points), BLOCK_ROWS):
            inputs = points[start : start + BLOCK_ROWS]
            first = np.dot(w1.T, inputs.T)
            first_slopes = _activate(first, b1)
            second = np.dot(w2.T, first)
            second_slopes = _activate(second, b2)
            pulls = np.dot(w3.T, second)
            for row in range(len(inputs)):
                sign, share = against[copy, start + row], shares[copy, start + row]
                wrongness = sign * (pulls[0, row] + b3[0])
                odds = np.exp(-abs(wrongness))
                losses[copy] += share * (max(wrongness, 0) + np.log(ONE + odds))
                pulls[0, row] = sign * share * (ONE if wrongness > 0 else odds) / (ONE + odds)
                by_b3[0] += pulls[0, row]
            upper = _through(np.dot(w3, pulls), second_slopes, by_b2)
            lower = _through(np.dot(w2, upper), first_slopes, by_b1)
            _add(by_w3, np.dot(second, pulls.T))
            _add(by_w2, np.dot(first, upper.T))
            _add(by_w1, np.dot(inputs.T, lower.T))
    return losses, gradients


@compiled
def _layers(sizes: tuple[int, ...], flat: Floats) -> tuple[Floats, ...]:
    """Views of each layer's weights and biases, as in `Architecture.layers`."""
    w1, b1, rest = _layer(flat, sizes[0], sizes[1])
    w2, b2, rest = _layer(rest, sizes[1], sizes[2])
    w3, b3, rest = _layer(rest, sizes[2], 1)
    return w1, b1, w2, b2, w3, b3


@compiled
def _layer(flat: Floats, inputs: int, outputs: int) -> tuple[Floats, Floats, Floats]:
    end = inputs * outputs
    return flat[:end].reshape(inputs, outputs), flat[end : end + outputs], flat[end + outputs :]


@compiled
def _activate(units: Floats, biases: Floats) -> Floats:
    """Add the biases and apply squareplus, in place. Returns its slopes."""
    slopes = np.empty(units.shape, np.float32)
    for unit in range(len(units)):
        outputs, slope, bias = units[unit], slopes[unit], biases[unit]
        for row in range(len(outputs)):
            raw = outputs[row] + bias
            root = np.sqrt(raw * raw + ONE)
            outputs[row], slope[row] = HALF * (raw + root - ONE), HALF + HALF * raw / root
    return slopes


@compiled
def _through(signals: Floats, slopes: Floats, by_biases: Floats) -> Floats:
    """Take the signals back through the activation, and add up each unit's."""
    for unit in range(len(signals)):
        signal, slope, total = signals[unit], slopes[unit], np.float32(0)
        for row in range(len(signal)):
            signal[row] *= slope[row]
            total += signal[row]
        by_biases[unit] += total
    return signals


@compiled
def _add(total: Floats, part: Floats) -> None:
    for row in range(total.shape[0]):
        for column in range(total.shape[1]):
            total[row, column] += part[row, column]
