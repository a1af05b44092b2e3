"""glm: logistic regression by R's iteratively reweighted least squares.

Where the classes are separable there is no optimum, and the answer is wherever the iteration
stops. So the start, the clamp and the stopping rule are R's, and every fit starts cold.
"""

import math

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline, kernel
from circumflex.models.contract import (
    Failure,
    Method,
    Predictions,
    Settings,
    State,
    raise_if_failed,
)
from circumflex.models.least_squares import (
    Work,
    equation,
    estimates,
    linear_method,
    linear_predictor,
    size_over_error,
    solve,
    weigh_columns,
    work_for,
)
from circumflex.models.shown import shown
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


@inline
def _odds(eta: float) -> float:
    return EPSILON if eta < -CLAMP else 1 / EPSILON if eta > CLAMP else math.exp(eta)


@helper
def _weigh(x: Floats, y: Floats, weights: Floats, work: Work) -> float:
    """Set up the next least-squares problem, and return the present deviance."""
    root_weights, response = work.weighted[0], work.weighted[len(x) + 1]
    deviance = 0.0
    for i in range(len(y)):
        eta = work.eta[i]
        odds = _odds(eta)
        mu = odds / (1 + odds)
        slope = EPSILON if abs(eta) > CLAMP else odds / ((1 + odds) * (1 + odds))
        root_weights[i] = math.sqrt(weights[i] * (slope * slope) / (mu * (1 - mu)))
        response[i] = (eta + (y[i] - mu) / slope) * root_weights[i]
        deviance += 2 * weights[i] * math.log(1 / (mu if y[i] else 1 - mu))
    weigh_columns(x, len(y), work)
    return deviance


@kernel
def _step_as_r_rounds(x: Floats, n_rows: int, work: Work) -> None:
    """`solve` and `linear_predictor` again, slower, but with R's every rounding."""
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
def _iterate(
    x: Floats, y: Floats, weights: Floats, work: Work, as_r_rounds: bool
) -> tuple[float, bool]:
    """The deviance at the end, and whether a step overshot. That ends a quick run at once."""
    for i in range(len(y)):
        mu = (weights[i] * y[i] + 0.5) / (weights[i] + 1)
        work.eta[i] = math.log(mu / (1 - mu))
    deviance, overshot = _weigh(x, y, weights, work), False
    for count in range(MAX_ROUNDS):
        if as_r_rounds:
            _step_as_r_rounds(x, len(y), work)
        else:
            solve(len(x) + 1, len(y), ALIASED, work)
            linear_predictor(x, work.coefficients, work.eta)
        previous, deviance = deviance, _weigh(x, y, weights, work)
        overshot |= count > 0 and deviance > previous + OVERSHOOT
        has_converged = abs(deviance - previous) / (abs(deviance) + 0.1) < CONVERGED
        if has_converged or not math.isfinite(deviance) or (overshot and not as_r_rounds):
            break
    return deviance, overshot


@kernel
def _fit(x: Floats, y: Floats, weights: Floats, work: Work) -> int:
    """After an overshoot the path turns on the last bit, so the fit is redone as R rounds it."""
    overshot, status = False, Failure.NONE.value
    for attempt in range(2):
        deviance, overshot = _iterate(x, y, weights, work, attempt == 1)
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
        status = _fit(
            folds.x[fold, : folds.n_columns[fold]],
            folds.y[fold, :n_train],
            folds.weights[fold],
            work,
        )
        out.failures[0, fold] = status
        if status <= 0:
            held_eta = work.eta[n_train : n_train + n_held]
            _classify(held_eta, out.predicted[0, start:], out.probabilities[0, start:])
        start += n_held


def _score(folds: Folds, grid: Floats, seeds: Ints, settings: Settings, out: Predictions) -> None:
    _score_folds(folds, work_for(folds), out)


def _misfits(folds: Folds, eta: Floats) -> tuple[float, float]:
    """The deviance, and -2 times the log-likelihood, for which R rounds the case weights."""
    y = folds.training()[1]
    weights = folds.weights[0, : len(y)]
    against_truth = (1 - 2 * y) * eta[: len(y)]
    is_clamped = abs(against_truth) > CLAMP
    against_truth[is_clamped] = np.sign(against_truth[is_clamped]) * -math.log(EPSILON)
    losses = 2 * np.log1p(np.exp(against_truth))
    return float(weights @ losses), float(weights.round() @ losses)


def _fit_first_fold(folds: Folds, work: Work) -> int:
    status = _fit(folds.x[0, : folds.n_columns[0]], folds.training()[1], folds.weights[0], work)
    raise_if_failed(status)
    return status


def misfits(folds: Folds, work: Work) -> tuple[float, float]:
    """Fit the first fold, and return its deviance and -2 times its log-likelihood."""
    _fit_first_fold(folds, work)
    return _misfits(folds, work.eta)


def _goodness_of_fit(folds: Folds, work: Work) -> State:
    y = folds.training()[1]
    weights = folds.weights[0, : len(y)]
    deviance, misfit = _misfits(folds, work.eta)
    totals = (weights @ y, weights @ (1 - y))
    null_deviance = -2 * sum(total * math.log(total / sum(totals)) for total in totals if total)
    rank = np.count_nonzero(work.squares[: folds.n_columns[0] + 1])
    return {
        "deviances": np.array([deviance, null_deviance]),
        "counts": np.array([len(y), rank, len(y) - 1]),
        "aic": np.array([misfit + 2 * rank]),
    }


def _fit_one(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
    work, n_terms = work_for(folds), folds.n_columns[0] + 1
    status = _fit_first_fold(folds, work)
    return estimates(work, n_terms) | _goodness_of_fit(folds, work) | {"status": np.array([status])}


def _predict(
    state: State, folds: Folds, settings: Settings, stream: RStream, out: Predictions
) -> None:
    eta = np.empty(folds.n_train[0] + folds.n_held[0])
    linear_predictor(folds.x[0, : folds.n_columns[0]], state["coefficients"], eta)
    _classify(eta[folds.n_train[0] :], out.predicted[0], out.probabilities[0])
    out.failures[0] = state["status"]


GLM = Method(
    name="glm",
    label="Logistic regression",
    score=_score,
    fit=_fit_one,
    predict=_predict,
    fit_time=lambda n_train, n_held, n_columns, settings: n_train * (n_columns + 12) ** 2,
    takes_weights=True,
    importance=size_over_error,
    equation=equation,
    final_model=shown("linear.glm"),
    coding="terms",
    drops_absent_levels=True,
    outcomes=("two-class", "regression"),
    regression=linear_method("glm", ALIASED),
)
