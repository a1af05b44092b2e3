"""gaussprRadial: the posterior mode of a Gaussian process with a logistic likelihood.

kernlab stops within about 1e-4 of the mode, at a place that depends on its rounding. This finds
the mode itself, by Newton steps solved with conjugate gradients. The mode is unique, so each sigma
may start from the one before it in the same fold, which has seen the same rows.
"""

import math
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline, kernel
from circumflex.compiled.lanes import (
    WIDTH,
    add_multiple,
    aligned_zeros,
    dot,
    exp,
    load,
    maximum,
    multiply_add,
    spread,
    store,
)
from circumflex.models import radial
from circumflex.models.contract import (
    Failure,
    Grid,
    Method,
    Parameter,
    Predictions,
    Settings,
    State,
    raise_if_failed,
)
from circumflex.preprocess.folds import Folds
from circumflex.rcompat.stream import RStream

CONVERGED = 1e-11
MAX_ROUNDS = 60
_GOOD_START = 0.02  # Of the squared error at weights of 0.


class Work(NamedTuple):
    sign: Floats
    """+1 for the first class, -1 for the second, and 0 in the padding."""
    weights: Floats
    error: Floats
    slope: Floats
    scaled: Floats
    direction: Floats
    product: Floats


@helper
def _multiply(similarities: Floats, vector: Floats, n_rows: int, out: Floats) -> None:
    """The kernel times a vector that is 0 in its padding, four rows at a time."""
    for start in range(0, n_rows, WIDTH):
        store(out, start, spread(0.0))
    for row in range(0, n_rows, 4):
        a, b, c, d = vector[row], vector[row + 1], vector[row + 2], vector[row + 3]
        for start in range(0, n_rows, WIDTH):
            sums = multiply_add(a, load(similarities[row], start), load(out, start))
            sums = multiply_add(b, load(similarities[row + 1], start), sums)
            sums = multiply_add(c, load(similarities[row + 2], start), sums)
            store(out, start, multiply_add(d, load(similarities[row + 3], start), sums))


@helper
def _squared_error(similarities: Floats, work: Work, n_rows: int) -> float:
    """At the mode, each weight is its sign times the chance of the other class."""
    _multiply(similarities, work.weights, n_rows, work.product)
    for start in range(0, n_rows, WIDTH):
        sign = load(work.sign, start)
        wrong = 1.0 / (1.0 + exp(0.0 - maximum(0.0 - sign * load(work.product, start), -500.0)))
        store(work.error, start, load(work.weights, start) - sign * wrong)
        store(work.slope, start, maximum(wrong * (1.0 - wrong), 1e-30))
    return dot(work.error, work.error, n_rows)


@inline
def _set_scaled(work: Work, n_rows: int) -> float:
    for start in range(0, n_rows, WIDTH):
        store(work.scaled, start, load(work.error, start) / load(work.slope, start))
    return dot(work.error, work.scaled, n_rows)


@helper
def _newton_step(similarities: Floats, work: Work, n_rows: int, reduction: float) -> None:
    """Solve (1 / slope + K) step = error / slope, until the error falls by `reduction`."""
    size = _set_scaled(work, n_rows)
    wanted = size * reduction**2
    for start in range(0, n_rows, WIDTH):
        store(work.direction, start, load(work.error, start))
    for _ in range(n_rows + 10):
        _multiply(similarities, work.direction, n_rows, work.product)
        for start in range(0, n_rows, WIDTH):
            own, sign = (
                load(work.direction, start) / load(work.slope, start),
                load(work.sign, start),
            )
            store(work.product, start, sign * sign * load(work.product, start) + own)
        length = size / dot(work.direction, work.product, n_rows)
        add_multiple(work.weights, -length, work.direction, n_rows)
        add_multiple(work.scaled, -length, work.product, n_rows)
        for start in range(0, n_rows, WIDTH):
            store(work.error, start, load(work.scaled, start) * load(work.slope, start))
        previous, size = size, dot(work.error, work.scaled, n_rows)
        if size <= wanted:
            return
        for start in range(0, n_rows, WIDTH):
            carried = multiply_add(
                size / previous, load(work.direction, start), load(work.error, start)
            )
            store(work.direction, start, carried)


@kernel
def find_mode(similarities: Floats, work: Work, n_rows: int) -> bool:
    """Improve `work.weights` until they are the mode, and return whether that succeeded."""
    squares = _squared_error(similarities, work, n_rows)
    if not squares < _GOOD_START * n_rows / 4:
        for row in range(len(work.weights)):
            work.weights[row] = 0.0
        squares = _squared_error(similarities, work, n_rows)
    for _ in range(MAX_ROUNDS):
        error = math.sqrt(squares)
        if error < CONVERGED * max(1, n_rows / 500):
            return True
        _newton_step(
            similarities, work, n_rows, min(0.03, max(0.03 * error, 0.3 * CONVERGED / error))
        )
        squares = _squared_error(similarities, work, n_rows)
    return False


@kernel
def _open_fold(folds: Folds, fold: int, space: radial.Space, work: Work) -> int:
    n_train, n_second = folds.n_train[fold], 0.0
    for row in range(len(work.sign)):
        work.sign[row], work.weights[row] = (
            1 - 2 * folds.y[fold, row] if row < n_train else 0.0,
            0.0,
        )
        work.direction[row], n_second = 0.0, n_second + folds.y[fold, row]
    if not radial.place_fold(folds, fold, space):
        return Failure.NOT_FINITE.value
    return Failure.NONE.value if 0 < n_second < n_train else Failure.ONE_CLASS.value


@kernel
def _classify(latent: Floats, predicted: Floats, shares: Floats) -> None:
    """As in kernlab, the predictive variance is not used."""
    for row in range(len(latent)):
        shares[row, 0], shares[row, 1] = radial.coupled(1 / (1 + math.exp(-latent[row])))
        predicted[row] = latent[row] < 0


@kernel
def _score_folds(
    folds: Folds, grid: Floats, order: Ints, space: radial.Space, work: Work, out: Predictions
) -> None:
    start = 0
    for fold in range(len(folds.x)):
        n_train, n_held = folds.n_train[fold], folds.n_held[fold]
        failure, latent = _open_fold(folds, fold, space, work), work.product[:n_held]
        for candidate in order:
            out.failures[candidate, fold] = failure
            if failure:
                continue
            radial.radial_kernel(
                space.distances[: n_train + n_held], grid[candidate, 0], space.similarities
            )
            if not find_mode(space.similarities, work, n_train):
                out.failures[candidate, fold] = Failure.NO_CONVERGENCE.value
                continue
            for row in range(n_held):
                latent[row] = dot(space.similarities[n_train + row], work.weights, n_train)
            _classify(
                latent, out.predicted[candidate, start:], out.probabilities[candidate, start:]
            )
        start += n_held


def _workspaces(folds: Folds) -> tuple[radial.Space, Work]:
    return radial.space_for(folds), Work._make(aligned_zeros(len(Work._fields), folds.x.shape[2]))


def _score(folds: Folds, grid: Floats, seeds: Ints, settings: Settings, out: Predictions) -> None:
    _score_folds(folds, grid, np.argsort(grid[:, 0]), *_workspaces(folds), out)


def _fit(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
    (space, work), n_train = _workspaces(folds), folds.n_train[0]
    raise_if_failed(_open_fold(folds, 0, space, work))
    radial.radial_kernel(space.distances[:n_train], candidate[0], space.similarities)
    if not find_mode(space.similarities, work, n_train):
        raise_if_failed(Failure.NO_CONVERGENCE)
    return dict(radial.stored_expansion(folds, space, work.weights, candidate[0]))


def _predict(
    state: State, folds: Folds, settings: Settings, stream: RStream, out: Predictions
) -> None:
    _classify(radial.expansion_at(state, folds), out.predicted[0], out.probabilities[0])


def _grid(folds: Folds, length: int, random: bool, stream: RStream) -> Grid:
    return {"sigma": radial.sigma_candidates(folds, length, random, stream)}


GAUSSPR_RADIAL = Method(
    name="gaussprRadial",
    label="Gaussian process with a radial kernel",
    parameters=(Parameter("sigma"),),
    grid=_grid,
    simplest_first=(("sigma", True),),
    score=_score,
    fit=_fit,
    predict=_predict,
    effort=lambda n_train, n_held, n_columns, settings: 1.6 * n_train * (n_train + n_held),
    scales_columns=True,
)
