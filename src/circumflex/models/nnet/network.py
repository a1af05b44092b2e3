"""A network's outputs, its error and the error's gradient.

The search amplifies rounding, so every sum is taken in nnet's order, term by term. Lanes run
across sums, never within one.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats
from circumflex.compiled.jit import helper, inline, kernel
from circumflex.compiled.lanes import WIDTH, aligned_zeros, load, store

SATURATED = 15.0
LEAST = 1e-80


class Loss(IntEnum):
    LINEAR_SQUARES = 0
    LOGISTIC_SQUARES = 1
    ENTROPY = 2
    SOFTMAX = 3


class Layer(NamedTuple):
    """Its weights lie in one vector with the other layer's: unit by unit, each bias first."""

    inputs: Floats
    """[input, row]"""
    by_row: Floats
    """[row, 1 and then each input]"""
    values: Floats
    """[unit, row]"""
    blame: Floats
    """[unit, row]: the derivative of a row's error by the unit's sum."""
    slopes: Floats
    first_weight: int


class Network(NamedTuple):
    hidden: Layer
    output: Layer
    loss: int
    n_rows: int
    n_fixed: int
    """The first outputs, whose sums stay 0."""
    targets: Floats
    case_weights: Floats
    decay: float


def _layer(inputs: Floats, n_units: int, n_rows: int, first_weight: int) -> Layer:
    by_row = aligned_zeros(n_rows, len(inputs) + 1)
    by_row[:, 0], by_row[:, 1 : len(inputs) + 1] = 1, inputs[:, :n_rows].T
    values, blame = aligned_zeros(2, n_units, n_rows)
    return Layer(
        inputs, by_row, values, blame, aligned_zeros(n_units, len(inputs) + 1), first_weight
    )


def network_for(x: Floats, n_hidden: int, n_outputs: int, n_fixed: int, loss: Loss) -> Network:
    """A network over the rows of [column, row], as yet without targets."""
    inputs, n_rows = aligned_zeros(*x.shape), x.shape[1]
    inputs[:, :n_rows] = x
    hidden = _layer(inputs, n_hidden, n_rows, 0)
    output = _layer(
        hidden.values if n_hidden else inputs, n_outputs, n_rows, n_hidden * (len(x) + 1)
    )
    return Network(hidden, output, int(loss), n_rows, n_fixed, np.empty((0, 0)), np.empty(0), 0.0)


def count_weights(net: Network) -> int:
    n_free = len(net.output.values) - net.n_fixed
    return net.output.first_weight + n_free * (len(net.output.inputs) + 1)


@inline
def _add_product(target: Floats, factor: float, source: Floats) -> None:
    """Rounded twice, as C without fused operations rounds it."""
    for start in range(0, len(target), WIDTH):
        store(target, start, load(target, start) + factor * load(source, start))


@helper
def _add_up(layer: Layer, weights: Floats, n_fixed: int) -> None:
    place = layer.first_weight
    for unit in range(len(layer.values)):
        sums = layer.values[unit]
        for row in range(len(sums)):
            sums[row] = weights[place] if unit >= n_fixed else 0.0
        if unit >= n_fixed:
            for source in range(len(layer.inputs)):
                _add_product(sums, weights[place + 1 + source], layer.inputs[source])
            place += len(layer.inputs) + 1


@helper
def _squash(values: Floats, n_rows: int) -> None:
    for unit in range(len(values)):
        sums = values[unit]
        for row in range(n_rows):
            if abs(sums[row]) > SATURATED:
                sums[row] = 0.0 if sums[row] > 0 else np.inf
            else:
                sums[row] = math.exp(-sums[row])
        for start in range(0, n_rows, WIDTH):
            store(sums, start, 1.0 / (1.0 + load(sums, start)))


@helper
def _normalise(values: Floats, n_rows: int) -> None:
    for row in range(n_rows):
        top, total = values[0, row], 0.0
        for unit in range(len(values)):
            top = max(top, values[unit, row])
        for unit in range(len(values)):
            values[unit, row] = math.exp(values[unit, row] - top)
            total += values[unit, row]
        for unit in range(len(values)):
            values[unit, row] /= total


@kernel
def run_forward(net: Network, weights: Floats) -> None:
    _add_up(net.hidden, weights, 0)
    _squash(net.hidden.values, net.n_rows)
    _add_up(net.output, weights, net.n_fixed)
    if net.loss == Loss.SOFTMAX.value:
        _normalise(net.output.values, net.n_rows)
    elif net.loss != Loss.LINEAR_SQUARES.value:
        _squash(net.output.values, net.n_rows)


@inline
def _row_error(loss: int, output: float, target: float) -> float:
    if loss == Loss.SOFTMAX.value:
        return 0.0 if not target else -math.log(output) if output > 0 else 1000.0
    if loss == Loss.ENTROPY.value:
        return -math.log(max(output if target else 1 - output, LEAST))
    return (output - target) * (output - target)


@helper
def error_at(net: Network, weights: Floats, n_weights: int) -> float:
    """The error with its penalty. It leaves the network ready for `fill_gradient`."""
    run_forward(net, weights)
    error = penalty = 0.0
    for row in range(net.n_rows):
        for unit in range(len(net.targets)):
            output, target = net.output.values[unit, row], net.targets[unit, row]
            error += net.case_weights[row] * _row_error(net.loss, output, target)
    for weight in weights[:n_weights]:
        penalty += net.decay * weight * weight
    return error + penalty


@helper
def _assign_blame(net: Network, weights: Floats) -> None:
    hidden, output = net.hidden, net.output
    for unit in range(len(output.values)):
        for row in range(net.n_rows):
            value = output.values[unit, row]
            blame = value - net.targets[unit, row]
            if net.loss <= Loss.LOGISTIC_SQUARES.value:
                blame = 2 * blame * (value * (1 - value) if net.loss else 1.0)
            output.blame[unit, row] = blame
    for unit in range(len(hidden.values)):
        blames, values = hidden.blame[unit], hidden.values[unit]
        for row in range(len(blames)):
            blames[row] = 0.0
        for later in range(len(output.values) - 1, -1, -1):
            place = output.first_weight + later * (len(hidden.values) + 1) + 1 + unit
            _add_product(blames, weights[place], output.blame[later])
        for row in range(net.n_rows):
            blames[row] *= values[row] * (1 - values[row])
            output.by_row[row, unit + 1] = values[row]


@helper
def _fill_slopes(net: Network, layer: Layer, n_fixed: int, weights: Floats, out: Floats) -> None:
    width, slopes = len(layer.inputs) + 1, layer.slopes[n_fixed:]
    own = weights[layer.first_weight :]
    for unit in range(len(slopes)):
        for source in range(width):
            slopes[unit, source] = 2 * net.decay * own[unit * width + source]
    for row in range(net.n_rows):
        for unit in range(len(slopes)):
            blame = net.case_weights[row] * layer.blame[n_fixed + unit, row]
            _add_product(slopes[unit], blame, layer.by_row[row])
    for unit in range(len(slopes)):
        for source in range(width):
            out[layer.first_weight + unit * width + source] = slopes[unit, source]


@helper
def fill_gradient(net: Network, weights: Floats, gradient: Floats) -> None:
    """At the weights that `error_at` was last given."""
    _assign_blame(net, weights)
    _fill_slopes(net, net.hidden, 0, weights, gradient)
    _fill_slopes(net, net.output, net.n_fixed, weights, gradient)
