"""glm: logistic regression by R's iteratively reweighted least squares.

Where the classes are separable there is no optimum, and the answer is wherever the iteration
stops. So the start, the clamp and the stopping rule are R's, and every fit starts cold.
"""

import math
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline, kernel
from circumflex.compiled.lanes import add_multiple, aligned_zeros, dot
from circumflex.models.contract import (
    Failure,
    Method,
    Predictions,
    Settings,
    State,
    no_grid,
    raise_if_failed,
)
from circumflex.preprocess.folds import Folds
from circumflex.rcompat import linpack
from circumflex.rcompat.stream import RStream

MAX_ROUNDS = 25
CONVERGED = 1e-8
ALIASED = 1e-11
CLAMP = 30.0
OVERSHOOT = 1e-4
RUNAWAY = 1e12
EPSILON = 2.0**-52


class Work(NamedTuple):
    """Term 0 is the intercept, and the last row of `weighted` is the working response."""

    weighted: Floats
    triangle: Floats
    """U in weighted = Q U: a unit triangle, for Q with orthogonal columns."""
    squares: Floats
    """The squared length of each column of Q, or 0 for an aliased term."""
    own_squares: Floats
    coefficients: Floats
    eta: Floats


def _work(folds: Folds) -> Work:
    _, n_columns, n_rows = folds.x.shape
    terms = n_columns + 1
    per_term = (np.zeros(terms) for _ in range(3))
    triangle = np.zeros((min(terms, n_rows), terms + 1))
    return Work._make(
        [aligned_zeros(terms + 1, n_rows), triangle, *per_term, aligned_zeros(n_rows)]
    )


@inline
def _odds(eta: float) -> float:
    return EPSILON if eta < -CLAMP else 1 / EPSILON if eta > CLAMP else math.exp(eta)


@helper
def _weigh(x: Floats, y: Floats, work: Work) -> float:
    """Set up the next least-squares problem, and return the present deviance."""
    root_weights, response = work.weighted[0], work.weighted[len(x) + 1]
    deviance = 0.0
    for i in range(len(y)):
        eta = work.eta[i]
        odds = _odds(eta)
        mu = odds / (1 + odds)
        slope = EPSILON if abs(eta) > CLAMP else odds / ((1 + odds) * (1 + odds))
        root_weights[i] = math.sqrt(slope * slope / (mu * (1 - mu)))
        response[i] = (eta + (y[i] - mu) / slope) * root_weights[i]
        deviance += 2 * math.log(1 / (mu if y[i] else 1 - mu))
    for i in range(len(y), len(response)):
        root_weights[i] = response[i] = 0.0
    for column in range(len(x)):
        for i in range(len(response)):
            work.weighted[column + 1, i] = x[column, i] * root_weights[i] if i < len(y) else 0.0
    return deviance


@helper
def _least_squares(n_terms: int, n_rows: int, work: Work) -> None:
    """Modified Gram-Schmidt, left to right. A term that the earlier ones explain gets 0."""
    weighted, rank = work.weighted, 0
    for term in range(n_terms):
        work.own_squares[term] = dot(weighted[term], weighted[term], n_rows)
    for term in range(n_terms):
        square = dot(weighted[term], weighted[term], n_rows)
        if rank == n_rows or square <= ALIASED**2 * work.own_squares[term]:
            work.squares[term] = 0.0
            continue
        work.squares[term], work.triangle[rank, term] = square, 1.0
        for later in range(term + 1, n_terms + 1):
            work.triangle[rank, later] = dot(weighted[term], weighted[later], n_rows) / square
        for later in range(term + 1, n_terms + 1):
            add_multiple(weighted[later], -work.triangle[rank, later], weighted[term], n_rows)
        rank += 1
    for term in range(n_terms - 1, -1, -1):
        value = 0.0
        if work.squares[term] != 0:
            rank -= 1
            value = work.triangle[rank, n_terms]
            for later in range(term + 1, n_terms):
                value -= work.triangle[rank, later] * work.coefficients[later]
        work.coefficients[term] = value


@kernel
def linear_predictor(x: Floats, coefficients: Floats, eta: Floats) -> None:
    """`eta` for all rows of a fold. The intercept is the first coefficient."""
    for i in range(len(eta)):
        eta[i] = coefficients[0]
    for column in range(len(x)):
        for i in range(len(eta)):
            eta[i] += coefficients[column + 1] * x[column, i]


@kernel
def _step_as_r_rounds(x: Floats, n_rows: int, work: Work) -> None:
    """`_least_squares` and `linear_predictor` again, slower, but with R's every rounding."""
    n_terms, matrix = len(x) + 1, work.weighted[: len(x) + 2]
    kept, diagonal = linpack.decompose(matrix, n_terms, n_rows, ALIASED)
    design = np.ones((n_terms, n_rows))
    for term in range(n_terms):
        work.coefficients[term] = work.squares[term] = 0.0
        for row in range(n_rows if term else 0):
            design[term, row] = x[term - 1, row]
    for rank in range(len(kept)):
        work.squares[kept[rank]], work.triangle[rank, kept[rank]] = diagonal[rank] ** 2, 1.0
        for later in kept[rank + 1 :]:
            work.triangle[rank, later] = matrix[later, rank] / diagonal[rank]
    linpack.back_substitute(matrix, kept, diagonal, matrix[n_terms], work.coefficients)
    linear_predictor(x, work.coefficients, work.eta)
    np.dot(work.coefficients[:n_terms], design, work.eta[:n_rows])


@kernel
def _iterate(x: Floats, y: Floats, work: Work, as_r_rounds: bool) -> tuple[float, bool]:
    """The deviance at the end, and whether a step overshot. That ends a quick run at once."""
    for i in range(len(y)):
        work.eta[i] = math.log(3.0 if y[i] else 1 / 3)
    deviance, overshot = _weigh(x, y, work), False
    for count in range(MAX_ROUNDS):
        if as_r_rounds:
            _step_as_r_rounds(x, len(y), work)
        else:
            _least_squares(len(x) + 1, len(y), work)
            linear_predictor(x, work.coefficients, work.eta)
        previous, deviance = deviance, _weigh(x, y, work)
        overshot |= count > 0 and deviance > previous + OVERSHOOT
        has_converged = abs(deviance - previous) / (abs(deviance) + 0.1) < CONVERGED
        if has_converged or not math.isfinite(deviance) or (overshot and not as_r_rounds):
            break
    return deviance, overshot


@kernel
def _fit(x: Floats, y: Floats, work: Work) -> int:
    """After an overshoot the path turns on the last bit, so the fit is redone as R rounds it."""
    overshot, status = False, Failure.NONE.value
    for attempt in range(2):
        deviance, overshot = _iterate(x, y, work, attempt == 1)
        if not overshot:
            break
    for eta in work.eta[: len(y)]:
        status = Failure.DIVERGED.value if overshot and abs(eta) > RUNAWAY else status
    return status if math.isfinite(deviance) else Failure.NOT_FINITE.value


@kernel
def _classify(eta: Floats, predicted: Floats, probabilities: Floats) -> None:
    for i in range(len(eta)):
        odds = _odds(eta[i])
        second = odds / (1 + odds)
        probabilities[i, 0], probabilities[i, 1], predicted[i] = 1 - second, second, second >= 0.5


@kernel
def _score_folds(folds: Folds, work: Work, out: Predictions) -> None:
    start = 0
    for fold in range(len(folds.x)):
        n_train, n_held = folds.n_train[fold], folds.n_held[fold]
        status = _fit(folds.x[fold, : folds.n_columns[fold]], folds.y[fold, :n_train], work)
        out.failures[0, fold] = status
        if status <= 0:
            held_eta = work.eta[n_train : n_train + n_held]
            _classify(held_eta, out.predicted[0, start:], out.probabilities[0, start:])
        start += n_held


def _score(folds: Folds, grid: Floats, seeds: Ints, settings: Settings, out: Predictions) -> None:
    _score_folds(folds, _work(folds), out)


def _fit_one(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
    work, n_terms = _work(folds), folds.n_columns[0] + 1
    status = _fit(folds.x[0, : n_terms - 1], folds.y[0, : folds.n_train[0]], work)
    raise_if_failed(status)
    kept = np.flatnonzero(work.squares[:n_terms])
    inverse = np.linalg.inv(np.triu(work.triangle[: len(kept), kept]))
    errors = np.full(n_terms, np.nan)
    errors[kept] = np.sqrt((inverse**2 / work.squares[kept]).sum(axis=1))
    coefficients = work.coefficients[:n_terms]
    return {"coefficients": coefficients, "standard_errors": errors, "status": np.array([status])}


def _predict(
    state: State, folds: Folds, settings: Settings, stream: RStream, out: Predictions
) -> None:
    eta = np.empty(folds.n_held[0])
    linear_predictor(folds.x[0, : folds.n_columns[0]], state["coefficients"], eta)
    _classify(eta, out.predicted[0], out.probabilities[0])
    out.failures[0] = state["status"]


GLM = Method(
    name="glm",
    label="Logistic regression",
    parameters=(),
    grid=no_grid,
    simplest_first=(),
    score=_score,
    fit=_fit_one,
    predict=_predict,
    effort=lambda n_train, n_held, n_columns, settings: n_train * (n_columns + 12) ** 2,
    factors="own dummies",
)
