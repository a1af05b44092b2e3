"""glmnet as a method of train. One path serves every lambda that shares an alpha."""

import math

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import kernel
from circumflex.models.contract import (
    Failure,
    Grid,
    Method,
    Parameter,
    Predictions,
    Settings,
    State,
    crossed,
    raise_if_failed,
)
from circumflex.models.glmnet.path import (
    N_POINTS,
    Problem,
    Work,
    follow_path,
    interpolate,
    set_up,
    workspaces,
)
from circumflex.preprocess.folds import Folds
from circumflex.rcompat.stream import RStream
from circumflex.rcompat.summaries import even_steps, powers


@kernel
def _open_fold(folds: Folds, fold: int, problem: Problem) -> tuple[int, int, float]:
    """Why the fold cannot be fitted, its number of terms, and how far down its path reaches."""
    n_rows, n_columns = folds.n_train[fold], folds.n_columns[fold]
    n_terms = set_up(folds.x[fold, :n_columns], folds.y[fold, :n_rows], problem)
    n_second, failure = 0.0, Failure.NONE.value
    for row in range(n_rows):
        n_second += problem.y[row]
    for term in range(n_terms):
        failure = failure if math.isfinite(problem.scales[term]) else Failure.NOT_FINITE.value
    if n_terms == 0:
        failure = Failure.NO_VARIATION.value
    if min(n_second, n_rows - n_second) < 2:
        failure = Failure.LONE_ROW.value if 0 < n_second < n_rows else Failure.ONE_CLASS.value
    if n_columns == 1:
        failure = Failure.ONE_COLUMN.value
    return failure, n_terms, 1e-2 if n_rows < n_columns else 1e-4


@kernel
def _classify(
    x: Floats, first: int, stop: int, coefficients: Floats, predicted: Floats, shares: Floats
) -> None:
    for row in range(stop - first):
        eta = coefficients[0]
        for column in range(len(x)):
            eta += coefficients[column + 1] * x[column, first + row]
        second = 1 / (1 + math.exp(-eta))
        shares[row, 0], shares[row, 1], predicted[row] = 1 - second, second, eta > 0


@kernel
def _score_folds(
    folds: Folds,
    grid: Floats,
    order: Ints,
    problem: Problem,
    work: Work,
    coefficients: Floats,
    out: Predictions,
) -> None:
    """`order` lists the candidates by alpha, and within an alpha, smallest lambda first."""
    start = 0
    for fold in range(len(folds.x)):
        n_train, n_held = folds.n_train[fold], folds.n_held[fold]
        failure, n_terms, span = _open_fold(folds, fold, problem)
        x, alpha, n_points = folds.x[fold, : folds.n_columns[fold]], -1.0, 0
        for candidate in order:
            out.failures[candidate, fold] = failure
            if failure:
                continue
            if grid[candidate, 0] != alpha:
                alpha = grid[candidate, 0]
                n_points = follow_path(
                    problem, work, n_terms, n_train, span, alpha, grid[candidate, 1]
                )
            interpolate(problem, work, n_terms, n_points, grid[candidate, 1], coefficients)
            predicted = out.predicted[candidate, start:]
            shares = out.probabilities[candidate, start:]
            _classify(x, n_train, n_train + n_held, coefficients, predicted, shares)
        start += n_held


def _score(folds: Folds, grid: Floats, seeds: Ints, settings: Settings, out: Predictions) -> None:
    order = np.lexsort(grid.T[::-1])
    coefficients = np.empty(folds.x.shape[1] + 1)
    _score_folds(folds, grid, order, *workspaces(folds, N_POINTS), coefficients, out)


def _path(
    folds: Folds, n_points: int, alpha: float, wanted: float
) -> tuple[Problem, Work, int, int]:
    problem, work = workspaces(folds, n_points)
    failure, n_terms, span = _open_fold(folds, 0, problem)
    raise_if_failed(failure)
    n_fitted = follow_path(problem, work, n_terms, folds.n_train[0], span, alpha, wanted)
    return problem, work, n_terms, n_fitted


def _fit(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
    (alpha, wanted), coefficients = candidate, np.empty(folds.n_columns[0] + 1)
    interpolate(*_path(folds, N_POINTS, alpha, wanted), wanted, coefficients)
    return {"coefficients": coefficients}


def _predict(
    state: State, folds: Folds, settings: Settings, stream: RStream, out: Predictions
) -> None:
    x = folds.x[0, : folds.n_columns[0]]
    _classify(x, 0, folds.n_held[0], state["coefficients"], out.predicted[0], out.probabilities[0])


def _grid(folds: Folds, length: int, random: bool, stream: RStream) -> Grid:
    if random:
        alphas, exponents = stream.runif(length), stream.runif(length, -10, 3)
        return {"alpha": alphas, "lambda": powers(2, exponents)}
    _, work, _, n_fitted = _path(folds, length + 2, 0.5, 0.0)
    lambdas = work.lambdas[1 : n_fitted - 1]
    return crossed({"alpha": even_steps(0.1, 1, length), "lambda": lambdas})


GLMNET = Method(
    name="glmnet",
    label="Elastic net",
    parameters=(
        Parameter("alpha", high=1, low_allowed=True),
        Parameter("lambda", low_allowed=True),
    ),
    grid=_grid,
    simplest_first=(("lambda", False), ("alpha", True)),
    score=_score,
    fit=_fit,
    predict=_predict,
    effort=lambda n_train, n_held, n_columns, settings: 25.0 * n_train * n_columns,
    fit_numbers=lambda grid: np.unique(grid[:, 0], return_inverse=True)[1],
)
