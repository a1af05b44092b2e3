"""glmnet as a method of train. One path serves every lambda that shares an alpha."""

import math
from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import inline, kernel
from circumflex.errors import FitError
from circumflex.models.classes import first_largest, smallest_class
from circumflex.models.contract import (
    Equation,
    Failure,
    Grid,
    Importance,
    Method,
    Parameter,
    Predictions,
    Settings,
    State,
    against_first_class,
    crossed,
    raise_if_failed,
)
from circumflex.models.glmnet.options import OPTIONS, penalty_factors
from circumflex.models.glmnet.path import N_POINTS, follow_path, interpolate
from circumflex.models.glmnet.problem import Problem, Work, count_outputs, set_up, workspaces
from circumflex.models.shown import shown
from circumflex.preprocess.folds import Folds, is_constant
from circumflex.rcompat.stream import RStream
from circumflex.rcompat.summaries import even_steps, powers


@kernel
def _open_fold(folds: Folds, fold: int, problem: Problem) -> tuple[int, tuple[int, int, int]]:
    """Why the fold cannot be fitted, and its numbers of terms, columns and rows."""
    n_rows, n_columns = folds.n_train[fold], folds.n_columns[fold]
    n_terms, failure = set_up(folds, fold, problem), Failure.NONE.value
    for term in range(n_terms):
        failure = failure if math.isfinite(problem.scales[term]) else Failure.NOT_FINITE.value
    if n_terms == 0:
        failure = Failure.NO_VARIATION.value
    if smallest_class(folds, fold) < 2:
        failure = Failure.LONE_ROW.value if smallest_class(folds, fold) else Failure.ONE_CLASS.value
    elif is_constant(folds.y[fold, :n_rows]):
        failure = Failure.CONSTANT_OUTCOME.value
    if n_columns == 1:
        failure = Failure.ONE_COLUMN.value
    return failure, (n_terms, n_columns, n_rows)


@inline
def _to_shares(etas: Floats) -> None:
    top, total = etas[first_largest(etas)], 0.0
    for level in range(len(etas)):
        etas[level] = math.exp(etas[level] - top)
        total += etas[level]
    for level in range(len(etas)):
        etas[level] /= total


@kernel
def _predict_held_out(
    folds: Folds, fold: int, coefficients: Floats, predicted: Floats, shares: Floats
) -> None:
    for row in range(folds.n_held[fold]):
        eta = 0.0
        for output in range(len(coefficients)):
            eta = coefficients[output, 0]
            for column in range(folds.n_columns[fold]):
                eta += (
                    coefficients[output, column + 1]
                    * folds.x[fold, column, folds.n_train[fold] + row]
                )
            if folds.n_classes:
                shares[row, output] = eta
        if folds.n_classes > 2:
            predicted[row] = first_largest(shares[row])
            _to_shares(shares[row])
        elif folds.n_classes:
            second = 1 / (1 + math.exp(-eta))
            shares[row, 0], shares[row, 1], predicted[row] = 1 - second, second, eta > 0
        else:
            predicted[row] = eta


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
        (failure, shape), alpha, n_points = _open_fold(folds, fold, problem), -1.0, 0
        for candidate in order:
            out.failures[candidate, fold] = failure
            if failure:
                continue
            if grid[candidate, 0] != alpha:
                alpha = grid[candidate, 0]
                n_points = follow_path(problem, work, shape, alpha, grid[candidate, 1])
            interpolate(problem, work, shape[0], n_points, grid[candidate, 1], coefficients)
            predicted = out.predicted[candidate, start:]
            _predict_held_out(
                folds, fold, coefficients, predicted, out.probabilities[candidate, start:]
            )
        start += folds.n_held[fold]


def _workspaces(folds: Folds, settings: Settings) -> tuple[Problem, Work]:
    factors = penalty_factors(folds, settings)
    return workspaces(folds, N_POINTS, factors, settings.options["standardize"])


def _score(folds: Folds, grid: Floats, seeds: Ints, settings: Settings, out: Predictions) -> None:
    order = np.lexsort(grid.T[::-1])
    coefficients = np.empty((count_outputs(folds), folds.x.shape[1] + 1))
    _score_folds(folds, grid, order, *_workspaces(folds, settings), coefficients, out)


def _path(
    folds: Folds, problem: Problem, work: Work, alpha: float, wanted: float
) -> tuple[Problem, Work, int, int]:
    failure, shape = _open_fold(folds, 0, problem)
    raise_if_failed(failure)
    return problem, work, shape[0], follow_path(problem, work, shape, alpha, wanted)


def _fit(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
    (alpha, wanted), coefficients = (
        candidate,
        np.empty((count_outputs(folds), folds.n_columns[0] + 1)),
    )
    interpolate(*_path(folds, *_workspaces(folds, settings), alpha, wanted), wanted, coefficients)
    found = coefficients if len(coefficients) > 1 else coefficients[0]
    return {"coefficients": found, "candidate": candidate}


def _predict(
    state: State, folds: Folds, settings: Settings, stream: RStream, out: Predictions
) -> None:
    coefficients = np.atleast_2d(state["coefficients"])
    _predict_held_out(folds, 0, coefficients, out.predicted[0], out.probabilities[0])


def _importance(state: State) -> Importance:
    sizes: Any = abs(np.atleast_2d(state["coefficients"])[:, 1:].T)
    return Importance(sizes, by_class=sizes.shape[1] > 1)


def _equation(state: State, n_classes: int) -> Equation:
    values = np.atleast_2d(state["coefficients"])
    if n_classes == 2:
        return Equation(against_first_class(values))
    return Equation(values, has_reference=False)


def _grid(folds: Folds, length: int, random: bool, stream: RStream) -> Grid:
    if random:
        alphas, exponents = stream.runif(length), stream.runif(length, -10, 3)
        return {"alpha": alphas, "lambda": powers(2, exponents)}
    # caret's grid heeds neither the weights nor the options.
    plain = folds._replace(weights=folds.in_training().astype(np.float64))
    _, work, _, n_fitted = _path(plain, *workspaces(plain, length + 2), 0.5, 0.0)
    lambdas = work.lambdas[1 : n_fitted - 1]
    if not len(lambdas):
        raise FitError(
            "glmnet does not converge on the short path that its grid comes from, here or in R. "
            "Raise tune_length, or pass tune_grid."
        )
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
    reads_labels_as_numbers=True,
    fit_time=lambda n_train, n_held, n_columns, settings: 25.0 * n_train * n_columns,
    takes_weights=True,
    importance=_importance,
    equation=_equation,
    selects_columns=True,
    final_model=shown("linear.glmnet"),
    options=OPTIONS,
    fit_numbers=lambda grid: pd.factorize(grid[:, 0])[0],
)
