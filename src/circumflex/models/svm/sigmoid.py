"""Platt's sigmoid, fitted by Newton's method as in Lin, Lin and Weng 2007.

kernlab's start, ridge and stopping rule are kept, and so is its lack of a constraint on the slope.
"""

import math

import numpy as np

from circumflex.arrays import Floats
from circumflex.compiled.jit import helper, inline, kernel
from circumflex.compiled.lanes import WIDTH, exp, load, maximum, product_of, spread, total, where

MAX_ROUNDS = 100
RIDGE = 1e-3
FLAT_GRADIENT = 1e-5
SHORTEST_STEP = 1e-10


@helper
def _loss_and_derivatives(
    decisions: Floats, signs: Floats, targets: tuple[float, float], a: float, b: float
) -> tuple[float, float, float, float, float, float]:
    """The cross-entropy, its two gradients and its three curvatures. Padding has sign 0."""
    loss = by_a = by_b = by_aa = by_ab = by_bb = spread(0.0)
    logs, product = 0.0, spread(1.0)
    for start in range(0, len(signs), WIDTH):
        f, sign = load(decisions, start), load(signs, start)
        counts, z = sign * sign, f * a + b
        small = exp(0.0 - maximum(z, 0.0 - z))
        target = where(sign > 0.0, targets[1], targets[0])
        likelier = 1.0 / (1.0 + small)
        residual = counts * (target - where(z >= 0.0, small * likelier, likelier))
        variance = counts * small * likelier * likelier
        loss = loss + counts * where(z >= 0.0, target, target - 1.0) * z
        by_a, by_b = by_a + f * residual, by_b + residual
        by_aa, by_ab, by_bb = by_aa + f * f * variance, by_ab + f * variance, by_bb + variance
        # One logarithm serves many rows; each factor is at most 2, so 512 of them cannot overflow.
        product = product * (1.0 + counts * small)
        if start % 512 == 512 - WIDTH or start + WIDTH >= len(signs):
            logs, product = logs + math.log(product_of(product)), spread(1.0)
    return total(loss) + logs, total(by_a), total(by_b), total(by_aa), total(by_ab), total(by_bb)


@kernel
def fit_sigmoid(
    decisions: Floats, signs: Floats, n_first: int, n_second: int
) -> tuple[float, float]:
    """A and B in P(second class) = 1 / (1 + exp(A f + B)), or NaN. Nothing forces A below 0."""
    targets = 1 / (n_first + 2), (n_second + 1) / (n_second + 2)
    a, b = 0.0, math.log((n_first + 1) / (n_second + 1))
    here = _loss_and_derivatives(decisions, signs, targets, a, b)
    for _ in range(MAX_ROUNDS):
        loss, by_a, by_b, by_aa, by_ab, by_bb = here
        if abs(by_a) < FLAT_GRADIENT and abs(by_b) < FLAT_GRADIENT:
            break
        by_aa, by_bb = by_aa + RIDGE, by_bb + RIDGE
        determinant = by_aa * by_bb - by_ab * by_ab
        move_a = -(by_bb * by_a - by_ab * by_b) / determinant
        move_b = -(by_aa * by_b - by_ab * by_a) / determinant
        step = 1.0
        while True:
            here = _loss_and_derivatives(
                decisions, signs, targets, a + step * move_a, b + step * move_b
            )
            if here[0] < loss + 1e-4 * step * (by_a * move_a + by_b * move_b):
                break
            step /= 2
            if step < SHORTEST_STEP:  # Rounding can hide a last, negligible gain.
                return (a, b) if by_a * move_a + by_b * move_b > -1e-9 else (np.nan, np.nan)
        a, b = a + step * move_a, b + step * move_b
    return a, b


@inline
def first_probability(decision: float, a: float, b: float) -> float:
    z = decision * a + b
    small = math.exp(-abs(z))
    return 1 - (small if z >= 0 else 1.0) / (1 + small)
