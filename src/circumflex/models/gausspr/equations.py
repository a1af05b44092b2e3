"""The posterior mode of Gaussian process classification (Williams and Barber 1998).

At the mode each row's weight is its sign times the probability of the other class. As in kernlab,
the first class has the sign +1.
"""

from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats
from circumflex.compiled.blocks import totals
from circumflex.compiled.jit import helper, inline
from circumflex.compiled.lanes import WIDTH, exp, load, maximum, multiply_add, spread, store

_HALVES = np.repeat([0.0, 1.0, 0.0], 4)
"""From place 4 it keeps the first half of the lanes, and from place 0 the second."""


class Work(NamedTuple):
    """Vectors over the training rows, with 0 in the padding."""

    sign: Floats
    """+1 for the first class and -1 for the second."""
    ones: Floats
    weights: Floats
    error: Floats
    slope: Floats
    """The error's derivative is I + diag(slope) K."""
    product: Floats
    scratch: Floats
    """Several more vectors."""
    nodes: Floats


@helper
def multiply(similarities: Floats, vector: Floats, n_rows: int, out: Floats) -> None:
    """The kernel times a vector, four rows at a time, from `kernels.radial_triangle` alone.

    An entry left of the diagonal's lanes serves its own row, and its mirror image's.
    """
    for start in range(0, n_rows, WIDTH):
        store(out, start, spread(0.0))
    for row in range(0, n_rows, 4):
        a, b, c, d = vector[row], vector[row + 1], vector[row + 2], vector[row + 3]
        by_a = by_b = by_c = by_d = spread(0.0)
        diagonal = row - row % WIDTH
        for start in range(0, diagonal, WIDTH):
            values, line = load(vector, start), load(similarities[row], start)
            sums, by_a = multiply_add(a, line, load(out, start)), multiply_add(values, line, by_a)
            line = load(similarities[row + 1], start)
            sums, by_b = multiply_add(b, line, sums), multiply_add(values, line, by_b)
            line = load(similarities[row + 2], start)
            sums, by_c = multiply_add(c, line, sums), multiply_add(values, line, by_c)
            line = load(similarities[row + 3], start)
            sums, by_d = multiply_add(d, line, sums), multiply_add(values, line, by_d)
            store(out, start, sums)
        sums = a * load(similarities[row], diagonal) + b * load(similarities[row + 1], diagonal)
        sums = multiply_add(c, load(similarities[row + 2], diagonal), sums)
        sums = multiply_add(d, load(similarities[row + 3], diagonal), sums)
        sums = sums + totals(by_a, by_b, by_c, by_d) * load(_HALVES, 4 - row % WIDTH)
        store(out, diagonal, load(out, diagonal) + sums)
    for row in range(n_rows, -(-n_rows // WIDTH) * WIDTH):
        out[row] = 0.0


@inline
def set_error(latent: Floats, work: Work, n_rows: int) -> None:
    """Set the error and the slope, given the kernel times the weights."""
    for start in range(0, n_rows, WIDTH):
        sign = load(work.sign, start)
        wrong = 1.0 / (1.0 + exp(0.0 - maximum(0.0 - sign * load(latent, start), -500.0)))
        store(work.error, start, load(work.weights, start) - sign * wrong)
        store(work.slope, start, maximum(wrong * (1.0 - wrong), 1e-30))


@inline
def clear(vector: Floats) -> None:
    for row in range(len(vector)):
        vector[row] = 0.0
