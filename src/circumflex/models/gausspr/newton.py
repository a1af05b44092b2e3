"""The exact posterior mode, by Newton's method (Rasmussen and Williams 2006, section 3.4) with
steps solved by conjugate gradients.

No habit of R's matters here. The mode is unique, so each sigma may start from what others found in
the same fold.
"""

import math

from circumflex.arrays import Floats
from circumflex.compiled.jit import helper
from circumflex.compiled.lanes import WIDTH, add_multiple, dot, load, multiply_add, store
from circumflex.models.gausspr.equations import Work, clear, multiply, set_error

CONVERGED = 1e-11
MAX_ROUNDS = 60
_GOOD_START = 0.02  # Of the squared error at weights of 0.


@helper
def _newton_step(similarities: Floats, work: Work, n_rows: int, reduction: float) -> None:
    """Solve (1 / slope + K) step = error / slope, until the error falls by `reduction`."""
    scaled, direction = work.scratch[0], work.scratch[1]
    for start in range(0, n_rows, WIDTH):
        store(scaled, start, load(work.error, start) / load(work.slope, start))
        store(direction, start, load(work.error, start))
    size = dot(work.error, scaled, n_rows)
    wanted = size * reduction**2
    for _ in range(n_rows + 10):
        multiply(similarities, direction, n_rows, work.product)
        for start in range(0, n_rows, WIDTH):
            own = load(direction, start) / load(work.slope, start)
            store(work.product, start, load(work.product, start) + own)
        length = size / dot(direction, work.product, n_rows)
        add_multiple(work.weights, -length, direction, n_rows)
        add_multiple(scaled, -length, work.product, n_rows)
        for start in range(0, n_rows, WIDTH):
            store(work.error, start, load(scaled, start) * load(work.slope, start))
        previous, size = size, dot(work.error, scaled, n_rows)
        if size <= wanted:
            return
        for start in range(0, n_rows, WIDTH):
            carried = multiply_add(size / previous, load(direction, start), load(work.error, start))
            store(direction, start, carried)


@helper
def _squared_error(similarities: Floats, work: Work, n_rows: int) -> float:
    multiply(similarities, work.weights, n_rows, work.product)
    set_error(work.product, work, n_rows)
    return dot(work.error, work.error, n_rows)


@helper
def find_mode(similarities: Floats, work: Work, n_rows: int, converged: float) -> bool:
    """Improve the weights until they are the mode, and return whether that succeeded."""
    squares = _squared_error(similarities, work, n_rows)
    if not squares < _GOOD_START * n_rows / 4:
        clear(work.weights)
        squares = _squared_error(similarities, work, n_rows)
    for _ in range(MAX_ROUNDS):
        error = math.sqrt(squares)
        if error < converged * max(1, n_rows / 500):
            return True
        reduction = min(0.03, max(0.03 * error, 0.3 * converged / error))
        _newton_step(similarities, work, n_rows, reduction)
        squares = _squared_error(similarities, work, n_rows)
    return False
