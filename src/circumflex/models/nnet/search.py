"""The variable metric method of Nash 1990 (algorithm 21), which is R's BFGS.

It mostly ends at its limit of steps, far from an optimum, so only the same steps give R's weights.
"""

import math
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats
from circumflex.compiled.blocks import mirror_block
from circumflex.compiled.jit import helper, inline, kernel
from circumflex.compiled.lanes import WIDTH, aligned_zeros, load, padded, store, where
from circumflex.models.nnet.network import Network, error_at, fill_gradient

SHORTENING = 0.2
SUFFICIENT = 1e-4
UNNOTICED_BESIDE = 10.0
SMALL_ERROR = 1e-4
SMALL_GAIN = 1e-8


class Search(NamedTuple):
    size: int
    inverse: Floats
    """The estimate of the inverse curvature."""
    weights: Floats
    before: Floats
    gradient: Floats
    change: Floats
    """Of the gradient, over the last step."""
    step: Floats
    pushed: Floats
    places: Floats


def search_from(weights: Floats) -> Search:
    size = len(weights)
    search = Search._make([size, aligned_zeros(padded(size), size), *aligned_zeros(7, size)])
    search.weights[:size], search.places[:size] = weights, np.arange(size)
    return search


@inline
def _inner(one: Floats, other: Floats, size: int) -> float:
    total = 0.0
    for i in range(size):
        total += one[i] * other[i]
    return total


@helper
def _multiply(inverse: Floats, vector: Floats, sign: float, out: Floats) -> None:
    for i in range(len(out)):
        out[i] = 0.0
    for j in range(0, len(inverse), 2):
        factor, next_factor = sign * vector[j], sign * vector[j + 1]
        for start in range(0, len(out), WIDTH):
            sums = load(out, start) + factor * load(inverse[j], start)
            store(out, start, sums + next_factor * load(inverse[j + 1], start))


@helper
def _forget(inverse: Floats) -> None:
    for i in range(len(inverse)):
        for j in range(inverse.shape[1]):
            inverse[i, j] = i == j


@helper
def _learn(s: Search, curvature: float) -> None:
    """The BFGS update. Both triangles are rounded as R rounds the lower one."""
    _multiply(s.inverse, s.change, 1.0, s.pushed)
    gain = 1 + _inner(s.pushed, s.change, s.size) / curvature
    for i in range(s.size):
        step, pushed, line = s.step[i], s.pushed[i], s.inverse[i]
        for start in range(0, i + 1, WIDTH):
            steps = load(s.step, start)
            across, down = steps * pushed, step * load(s.pushed, start)
            lower, upper = gain * step * steps - across - down, gain * steps * step - down - across
            change = where(load(s.places, start) <= i, lower, upper) / curvature
            store(line, start, load(line, start) + change)
    for row in range(0, s.size, WIDTH):
        for column in range(0, row, WIDTH):
            mirror_block(s.inverse, row, column)


@helper
def _walk(net: Network, s: Search, error: float, best: float, slope: float) -> tuple[float, float]:
    """Shorten the step until it pays. Return its length, or 0 if it vanished, and the error."""
    length = 1.0
    while True:
        moved = False
        for i in range(s.size):
            s.weights[i] = s.before[i] + length * s.step[i]
            moved |= UNNOTICED_BESIDE + s.before[i] != UNNOTICED_BESIDE + s.weights[i]
        if not moved:
            return 0.0, error
        error = error_at(net, s.weights, s.size)
        if math.isfinite(error) and error <= best + slope * length * SUFFICIENT:
            return length, error
        length *= SHORTENING


@kernel
def minimise(net: Network, s: Search, max_steps: int) -> float:
    """Improve `s.weights`, and return the error. A stall first restarts from the plain gradient."""
    error = best = error_at(net, s.weights, s.size)
    fill_gradient(net, s.weights, s.gradient)
    n_steps, since_restart = 1, 0
    while math.isfinite(best):
        if since_restart == 0:
            _forget(s.inverse)
        for i in range(s.size):
            s.before[i], s.change[i] = s.weights[i], s.gradient[i]
        _multiply(s.inverse, s.gradient, -1.0, s.step)
        slope, length = _inner(s.step, s.gradient, s.size), 0.0
        if slope < 0:
            length, error = _walk(net, s, error, best, slope)
            if not (
                error > SMALL_ERROR and abs(error - best) > SMALL_GAIN * (abs(best) + SMALL_GAIN)
            ):
                length, best = 0.0, error
        if length:
            best, n_steps, since_restart = error, n_steps + 1, since_restart + 1
            fill_gradient(net, s.weights, s.gradient)
            for i in range(s.size):
                s.step[i], s.change[i] = length * s.step[i], s.gradient[i] - s.change[i]
            curvature = _inner(s.step, s.change, s.size)
            if curvature > 0:
                _learn(s, curvature)
            if not curvature > 0 or since_restart > 2 * s.size:
                since_restart = 0
        elif since_restart:
            since_restart = 0
        else:
            break
        if n_steps >= max_steps:
            break
    return best
