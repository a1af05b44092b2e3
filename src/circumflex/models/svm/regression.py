"""Regression within a tube (Vapnik's epsilon-SVR), on the solver of classification.

Each row enters twice: once to raise the fit, and once to lower it.
"""

import numpy as np

from circumflex.arrays import Floats
from circumflex.compiled.jit import kernel
from circumflex.models.contract import Settings
from circumflex.models.kernel_regression import Fitter
from circumflex.models.svm.smo import Solver, solve, solver_for


@kernel
def _fit(similarities: Floats, y: Floats, epsilon: float, cost: float, solver: Solver) -> float:
    n_rows = len(y)
    for place in range(len(solver.sign)):
        solver.sign[place] = solver.aim[place] = 0.0
    for place in range(2 * n_rows):
        row, sign = place % n_rows, 1.0 if place < n_rows else -1.0
        solver.sign[place], solver.aim[place] = sign, y[row] - sign * epsilon
        solver.order[place], solver.diagonal[place] = place, similarities[row, row]
        lower, upper = solver.kernel[place, :n_rows], solver.kernel[place, n_rows:]
        for other in range(n_rows):
            lower[other] = upper[other] = similarities[row, other]
    return solve(solver, 2 * n_rows, cost)


def tube_fitter(most_rows: int) -> Fitter:
    solver = solver_for(2 * most_rows)
    solver = solver._replace(aim=np.zeros_like(solver.sign))

    def fit(
        similarities: Floats, y: Floats, candidate: Floats, settings: Settings
    ) -> tuple[Floats, float]:
        offset = _fit(similarities, y, settings.options["epsilon"], candidate[-1], solver)
        return solver.weight[: 2 * len(y)].reshape(2, -1).sum(axis=0), offset

    return fit
