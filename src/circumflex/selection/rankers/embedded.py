"""Rankers that read the weights of a linear model: SVM-RFE (Guyon et al. 2002), and logistic
regression with an l2,1 penalty (Liu, Ji and Ye 2009).

They have no counterpart in caret. A factor scores as its best level does.
"""

import math

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import kernel
from circumflex.compiled.lanes import WIDTH, add_multiple, aligned_zeros, dot, load, store
from circumflex.models import kernels, memory
from circumflex.models.glmnet.logistic import solve_lasso
from circumflex.models.glmnet.problem import set_up, workspaces
from circumflex.models.svm.smo import Solver, solve, solver_for
from circumflex.preprocess.folds import one_fold
from circumflex.selection.rankers.sample import Sample

SPARSITY = 0.1


def _best_by_feature(scores: Floats, origins: Ints) -> Floats:
    return np.asarray(np.maximum.reduceat(scores, np.flatnonzero(np.diff(origins, prepend=-1))))


@kernel
def _eliminate(
    x: Floats, n_rows: int, products: Floats, solver: Solver, dropped_at: Floats
) -> None:
    for column in range(len(x)):
        for row in range(n_rows):
            add_multiple(products[row], x[column, row], x[column], n_rows)
    for turn in range(len(x)):
        for row in range(n_rows):
            solver.order[row], solver.diagonal[row] = row, products[row, row]
            for start in range(0, n_rows, WIDTH):
                store(solver.kernel[row], start, load(products[row], start))
        solve(solver, n_rows, 1.0)
        smallest, weakest = np.inf, 0
        for column in range(len(x)):
            weight = abs(dot(x[column], solver.weight, n_rows))
            if dropped_at[column] < 0 and weight <= smallest:
                smallest, weakest = weight, column
        dropped_at[weakest] = turn
        for row in range(n_rows):
            add_multiple(products[row], -x[weakest, row], x[weakest], n_rows)


def _elimination_order(x: Floats, y: Ints) -> Floats:
    solver, dropped_at = solver_for(len(y)), np.full(len(x), -1.0)
    solver.sign[: len(y)] = 2 * y - 1
    _eliminate(x, len(y), aligned_zeros(len(y), len(y)), solver, dropped_at)
    return dropped_at


def svm_rfe(sample: Sample) -> Floats:
    """Refit a linear SVM with C = 1, dropping the smallest weight each time (Guyon et al. 2002)."""
    (columns, origins), n_rows = sample.indicators(), len(sample.y)
    x = aligned_zeros(*columns.shape)
    x[:, :n_rows] = columns - columns.mean(axis=1, keepdims=True)
    if not sample.raw:  # Rounded, so that a change of units cannot move where the solver stops.
        x[:] = np.round(x / columns.std(axis=1, keepdims=True), 8)
    kernels.require_few_rows(n_rows, "another ranker than SVM-RFE")
    with memory.reserved(kernels.bytes_needed(n_rows)):
        return _best_by_feature(_elimination_order(x, sample.y), origins)


def ll21(sample: Sample, sparsity: float = SPARSITY) -> Floats:
    """Logistic loss with an l2,1 penalty, which for two classes is the lasso. It is solved to
    convergence. Features with no weight come after the others, by the slope of the loss."""
    (columns, origins), n_rows = sample.indicators(), len(sample.y)
    fold = one_fold(columns, sample.y.astype(np.float64), 2)
    problem, work = workspaces(fold, 1)
    n_terms = set_up(fold, 0, problem)
    penalty = sparsity * math.sqrt(2)
    if sample.raw:
        problem.z[:n_terms] *= problem.scales[:n_terms, None]
    solve_lasso(problem, work, n_terms, n_rows, penalty)
    weights = abs(work.beta[:n_terms])
    slopes = abs((problem.z[:n_terms] * work.residual).sum(axis=1))
    return _best_by_feature(np.where(weights > 0, penalty + weights, slopes).round(9), origins)
