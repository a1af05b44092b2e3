"""Epsilon support vector regression (Smola and Schoelkopf 2004), on the solver of classification.

As in kernlab, each row enters the problem twice: first all the copies that can raise the fit, and
then all those that can lower it.
"""

import numpy as np

from circumflex.arrays import Floats, Singles
from circumflex.compiled.jit import helper, kernel
from circumflex.compiled.lanes import WIDTH, load, spread, store
from circumflex.models.contract import Settings
from circumflex.models.kernel_regression import Fitter
from circumflex.models.svm.smo import Solver, solve, solver_for


@helper
def _write_twice(source: Floats, second: int, target: Singles) -> None:
    """Fill `target` with zeros, and with `source` from its start and again from `second`."""
    for start in range(0, len(target), WIDTH):
        store(target, start, spread(0.0))
    whole = len(source) - len(source) % WIDTH
    for start in range(0, whole, WIDTH):
        store(target, start, load(source, start))
        store(target, second + start, load(source, start))
    for place in range(whole, len(source)):
        target[place] = target[second + place] = source[place]


@kernel
def _fit(similarities: Floats, y: Floats, epsilon: float, cost: float, solver: Solver) -> float:
    n_rows, second, spare = len(y), len(solver.kernel), solver.gain
    for row in range(len(solver.sign)):
        solver.sign[row] = solver.target[row] = 0.0
    for row in range(n_rows):
        for copy, place, sign in ((row, row, 1.0), (second + row, n_rows + row, -1.0)):
            solver.sign[copy], solver.target[copy] = sign, y[row] - sign * epsilon
            solver.order[place], solver.diagonal[copy] = copy, similarities[row, row]
        for start in range(0, n_rows, WIDTH):
            store(spare, start, load(similarities[row], start))
        _write_twice(spare[:n_rows], second, solver.kernel[row])
    return solve(solver, 2 * n_rows, cost)


def epsilon_fitter(similarities: Floats) -> Fitter:
    """A row of doubles has room for its two copies in single precision, so they overwrite it."""
    most_rows = len(similarities)
    solver = solver_for(2 * most_rows, similarities.view(np.float32))
    solver = solver._replace(target=np.zeros_like(solver.sign))

    def fit(y: Floats, candidate: Floats, settings: Settings) -> tuple[Floats, float]:
        offset = _fit(similarities, y, settings.options["epsilon"], candidate[-1], solver)
        return solver.weight[: len(y)] + solver.weight[most_rows : most_rows + len(y)], offset

    return fit
