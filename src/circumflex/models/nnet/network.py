"""A network's outputs, its error and the error's gradient.

The search amplifies rounding, so every sum is taken in nnet's order, term by term. Lanes run
across sums, never within one.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline, kernel
from circumflex.compiled.lanes import WIDTH, aligned_zeros, load, maximum, spread, store, where
from circumflex.compiled.libm import fill_exp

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
    """By row: the value, or the position of the class."""
    case_weights: Floats
    decay: float
    spare: Floats
    exps: Floats
    places: Ints
    """Scratch, by row."""


def _layer(inputs: Floats, n_units: int, n_rows: int, first_weight: int) -> Layer:
    by_row = aligned_zeros(n_rows, len(inputs) + 1)
    by_row[:, 0], by_row[:, 1 : len(inputs) + 1] = 1, inputs[:, :n_rows].T
    values, blame = aligned_zeros(2, n_units, n_rows)
    return Layer(inputs, by_row, values, blame, aligned_zeros(len(inputs) + 1), first_weight)


def network_for(x: Floats, n_hidden: int, n_outputs: int, n_fixed: int, loss: Loss) -> Network:
    """A network over the rows of [column, row], as yet without targets."""
    inputs, n_rows = aligned_zeros(*x.shape), x.shape[1]
    inputs[:, :n_rows] = x
    hidden = _layer(inputs, n_hidden, n_rows, 0)
    output = _layer(
        hidden.values if n_hidden else inputs, n_outputs, n_rows, n_hidden * (len(x) + 1)
    )
    unset = np.empty(0), np.empty(0), 0.0
    scratch = *aligned_zeros(2, n_rows), aligned_zeros(n_rows, dtype=np.uint32)
    return Network(hidden, output, int(loss), n_rows, n_fixed, *unset, *scratch)


def count_weights(net: Network) -> int:
    n_free = len(net.output.values) - net.n_fixed
    return net.output.first_weight + n_free * (len(net.output.inputs) + 1)


@inline
def _add_product(target: Floats, factor: float, source: Floats) -> None:
    """Rounded twice, as C without fused operations rounds it."""
    for start in range(0, len(target), WIDTH):
        store(target, start, load(target, start) + factor * load(source, start))


@inline
def _add_inputs(inputs: Floats, weights: Floats, sums: Floats) -> None:
    """Two vectors of rows at a time, because each sum must wait for its own last term."""
    for first in range(0, len(sums), 2 * WIDTH):
        second = min(first + WIDTH, len(sums) - WIDTH)
        one = other = spread(weights[0])
        for source in range(len(inputs)):
            one = one + weights[source + 1] * load(inputs[source], first)
            other = other + weights[source + 1] * load(inputs[source], second)
        store(sums, first, one)
        store(sums, second, other)


@helper
def _add_up(layer: Layer, weights: Floats, n_fixed: int) -> None:
    for unit in range(n_fixed):
        for start in range(0, layer.values.shape[1], WIDTH):
            store(layer.values[unit], start, spread(0.0))
    for unit in range(len(layer.values) - n_fixed):
        own = weights[layer.first_weight + unit * (len(layer.inputs) + 1) :]
        _add_inputs(layer.inputs, own, layer.values[n_fixed + unit])


@helper
def _squash(net: Network, values: Floats) -> None:
    for unit in range(len(values)):
        sums = values[unit]
        for start in range(0, len(sums), WIDTH):
            value = load(sums, start)
            store(
                net.spare, start, where(maximum(value, 0.0 - value) > SATURATED, 0.0, 0.0 - value)
            )
        fill_exp(net.spare, net.exps, net.places)
        for start in range(0, len(sums), WIDTH):
            value, logistic = load(sums, start), 1.0 / (1.0 + load(net.exps, start))
            store(
                sums, start, where(value > SATURATED, 1.0, where(value < -SATURATED, 0.0, logistic))
            )


@helper
def _normalise(net: Network, values: Floats) -> None:
    for start in range(0, values.shape[1], WIDTH):
        top = load(values[0], start)
        for unit in range(len(values)):
            top = maximum(top, load(values[unit], start))
        store(net.exps, start, top)
    for unit in range(len(values)):
        for start in range(0, values.shape[1], WIDTH):
            store(net.spare, start, load(values[unit], start) - load(net.exps, start))
        fill_exp(net.spare, values[unit], net.places)
    for start in range(0, values.shape[1], WIDTH):
        total = spread(0.0)
        for unit in range(len(values)):
            total = total + load(values[unit], start)
        for unit in range(len(values)):
            store(values[unit], start, load(values[unit], start) / total)


@kernel
def run_forward(net: Network, weights: Floats) -> None:
    _add_up(net.hidden, weights, 0)
    _squash(net, net.hidden.values)
    _add_up(net.output, weights, net.n_fixed)
    if net.loss == Loss.SOFTMAX.value:
        _normalise(net, net.output.values)
    elif net.loss != Loss.LINEAR_SQUARES.value:
        _squash(net, net.output.values)


@inline
def _row_error(net: Network, row: int) -> float:
    outputs, target = net.output.values, net.targets[row]
    if net.loss == Loss.SOFTMAX.value:
        of_truth = outputs[int(target), row]
        return -math.log(of_truth) if of_truth > 0 else 1000.0
    if net.loss == Loss.ENTROPY.value:
        return -math.log(
            max(target * outputs[0, row] + (1 - target) * (1 - outputs[0, row]), LEAST)
        )
    return float((outputs[0, row] - target) * (outputs[0, row] - target))


@helper
def error_at(net: Network, weights: Floats, n_weights: int) -> float:
    """The error with its penalty. It leaves the network ready for `fill_gradient`."""
    run_forward(net, weights)
    error = penalty = 0.0
    for row in range(net.n_rows):
        error += net.case_weights[row] * _row_error(net, row)
    for weight in weights[:n_weights]:
        penalty += net.decay * weight * weight
    return error + penalty


@helper
def _assign_blame(net: Network, weights: Floats) -> None:
    hidden, output = net.hidden, net.output
    for unit in range(len(output.values)):
        for start in range(0, net.n_rows, WIDTH):
            value, target = load(output.values[unit], start), load(net.targets, start)
            blame = value - (where(target == unit, 1.0, 0.0) if len(output.values) > 1 else target)
            if net.loss <= Loss.LOGISTIC_SQUARES.value:
                blame = 2.0 * blame * (value * (1.0 - value) if net.loss else spread(1.0))
            store(output.blame[unit], start, blame)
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


@inline
def _add_rows(by_row: Floats, amounts: Floats, sums: Floats) -> None:
    for first in range(0, len(sums), 2 * WIDTH):
        second = min(first + WIDTH, len(sums) - WIDTH)
        one, other = load(sums, first), load(sums, second)
        for row in range(len(by_row)):
            one = one + amounts[row] * load(by_row[row], first)
            other = other + amounts[row] * load(by_row[row], second)
        store(sums, first, one)
        store(sums, second, other)


@helper
def _fill_slopes(net: Network, layer: Layer, n_fixed: int, weights: Floats, out: Floats) -> None:
    width, slopes, blames = len(layer.inputs) + 1, layer.slopes, net.spare
    for unit in range(len(layer.values) - n_fixed):
        first = layer.first_weight + unit * width
        for start in range(0, net.n_rows, WIDTH):
            blame = load(layer.blame[n_fixed + unit], start)
            store(blames, start, load(net.case_weights, start) * blame)
        for source in range(width):
            slopes[source] = 2 * net.decay * weights[first + source]
        _add_rows(layer.by_row, blames, slopes)
        for source in range(width):
            out[first + source] = slopes[source]


@helper
def fill_gradient(net: Network, weights: Floats, gradient: Floats) -> None:
    """At the weights that `error_at` was last given."""
    _assign_blame(net, weights)
    _fill_slopes(net, net.hidden, 0, weights, gradient)
    _fill_slopes(net, net.output, net.n_fixed, weights, gradient)
