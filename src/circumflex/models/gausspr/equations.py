"""At the posterior mode, each weight is its sign times the chance of the other class."""

from typing import NamedTuple

from circumflex.arrays import Floats
from circumflex.compiled.jit import helper, inline
from circumflex.compiled.lanes import WIDTH, exp, load, maximum, multiply_add, spread, store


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


@helper
def multiply(similarities: Floats, vector: Floats, n_rows: int, out: Floats) -> None:
    """The kernel times a vector, four rows at a time."""
    for start in range(0, n_rows, WIDTH):
        store(out, start, spread(0.0))
    for row in range(0, n_rows, 4):
        a, b, c, d = vector[row], vector[row + 1], vector[row + 2], vector[row + 3]
        for start in range(0, n_rows, WIDTH):
            sums = multiply_add(a, load(similarities[row], start), load(out, start))
            sums = multiply_add(b, load(similarities[row + 1], start), sums)
            sums = multiply_add(c, load(similarities[row + 2], start), sums)
            store(out, start, multiply_add(d, load(similarities[row + 3], start), sums))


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
