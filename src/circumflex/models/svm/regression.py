"""Regression within a tube (Vapnik's epsilon-SVR), on the solver of classification.

Each row enters twice: once to raise the fit, and once to lower it.
"""

import numpy as np

from circumflex.arrays import Floats
from circumflex.compiled.jit import kernel
from circumflex.compiled.lanes import WIDTH, load, store
from circumflex.models.contract import Settings
from circumflex.models.kernel_regression import Fitter
from circumflex.models.svm.smo import Solver, solve, solver_for


@kernel
def _fit(similarities: Floats, y: Floats, epsilon: float, cost: float, solver: Solver) -> float:
    n_rows, second = len(y), len(solver.kernel)
    for row in range(len(solver.sign)):
        solver.sign[row] = solver.aim[row] = 0.0
    for row in range(n_rows):
        for copy, place, sign in ((row, row, 1.0), (second + row, n_rows + row, -1.0)):
            solver.sign[copy], solver.aim[copy] = sign, y[row] - sign * epsilon
            solver.order[place], solver.diagonal[copy] = copy, similarities[row, row]
        lower, upper, source = solver.kernel[row], solver.kernel[row, second:], similarities[row]
        whole = n_rows - n_rows % WIDTH
        for start in range(0, whole, WIDTH):
            store(lower, start, load(source, start))
            store(upper, start, load(source, start))
        for other in range(whole, n_rows):
            lower[other] = upper[other] = source[other]
    return solve(solver, 2 * n_rows, cost)


def tube_fitter(most_rows: int) -> Fitter:
    solver = solver_for(most_rows, n_copies=2)
    solver = solver._replace(aim=np.zeros_like(solver.sign))

    def fit(
        similarities: Floats, y: Floats, candidate: Floats, settings: Settings
    ) -> tuple[Floats, float]:
        offset = _fit(similarities, y, settings.options["epsilon"], candidate[-1], solver)
        return solver.weight[: len(y)] + solver.weight[most_rows : most_rows + len(y)], offset

    return fit
