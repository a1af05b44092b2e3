"""gaussprRadial: the posterior mode of a Gaussian process with a logistic likelihood.

kernlab stops short of the mode. Mostly it stops within 1e-4, after many rounds that amplify
rounding, and there the mode itself is found, several times sooner. But on few rows, or with a
kernel that is nearly flat or nearly diagonal, it can stop 5e-4 away. There it is followed exactly.
"""

import math

import numpy as np
from scipy import linalg

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, kernel
from circumflex.compiled.lanes import (
    aligned_zeros,
    dot,
    padded,
)
from circumflex.models import coupling, kernels
from circumflex.models.classes import smallest_class
from circumflex.models.contract import (
    Failure,
    Grid,
    Method,
    Parameter,
    Predictions,
    Settings,
    State,
    fold_by_fold,
    raise_if_failed,
)
from circumflex.models.gausspr import anchors
from circumflex.models.gausspr.equations import Work, multiply
from circumflex.models.gausspr.inexact import N_VECTORS, follow_kernlab
from circumflex.models.gausspr.newton import CONVERGED, find_mode
from circumflex.models.kernel_regression import as_regression
from circumflex.preprocess.folds import Folds
from circumflex.rcompat.stream import RStream

FEW_ROWS, MANY_ROWS = 50, 400
NEARLY_FLAT = 0.6  # The mean of the kernel.
NEARLY_DIAGONAL = 1.5  # The mean sum of its rows.


@helper
def _stops_short(similarities: Floats, work: Work, n_rows: int) -> bool:
    """Whether kernlab may stop far from the mode."""
    if not FEW_ROWS < n_rows <= MANY_ROWS:
        return n_rows <= FEW_ROWS
    multiply(similarities, work.ones, n_rows, work.product)
    mass = dot(work.product, work.ones, n_rows) / n_rows
    return not NEARLY_DIAGONAL < mass < NEARLY_FLAT * n_rows


@kernel
def _fit_weights(similarities: Floats, work: Work, n_rows: int) -> bool:
    if _stops_short(similarities, work, n_rows):
        return follow_kernlab(similarities, work, n_rows)
    return find_mode(similarities, work, n_rows, CONVERGED)


@helper
def _lay_anchors(
    sigmas: Floats, space: kernels.Space, work: Work, n_rows: int, modes: Floats
) -> tuple[int, tuple[float, float]]:
    """For the first of these ascending sigmas and those after it. Return how many, and where."""
    span = sigmas[0], sigmas[-1]
    count = anchors.count_anchors(span[0], span[1], len(sigmas))
    anchors.solve_anchors(space, work, n_rows, span, modes[:count])
    return count, span


@kernel
def _open_pair(y: Floats, first: float, work: Work) -> None:
    for row in range(len(work.sign)):
        work.sign[row] = (1.0 if y[row] == first else -1.0) if row < len(y) else 0.0
        work.ones[row], work.weights[row] = row < len(y), 0.0


@kernel
def _obstacle(folds: Folds, fold: int, space: kernels.Space) -> int:
    if not kernels.place_fold(folds, fold, space):
        return Failure.NOT_FINITE.value
    return Failure.NONE.value if smallest_class(folds, fold) else Failure.ONE_CLASS.value


@kernel
def _classify(for_second: Floats, pairs: coupling.Pairs, predicted: Floats, shares: Floats) -> None:
    """As in kernlab, the predictive variance is not used. Overwrites its input."""
    coupling.vote(for_second, pairs, predicted)
    for row in range(len(for_second)):
        for pair in range(for_second.shape[1]):
            for_second[row, pair] = 1 / (1 + math.exp(for_second[row, pair]))
    coupling.couple(for_second, pairs, shares)


@kernel
def _score_two_classes(
    folds: Folds,
    sigmas: Floats,
    order: Ints,
    workspaces: tuple[kernels.Space, Work, coupling.Pairs, Floats, Floats],
    out: Predictions,
) -> None:
    """`sigmas` ascend, and `order` says which candidate each one is."""
    (space, work, pairs, leanings, modes), start = workspaces, 0
    for fold in range(len(folds.x)):
        n_train, n_held = folds.n_train[fold], folds.n_held[fold]
        failure, n_anchors, span = _obstacle(folds, fold, space), -1, (1.0, 1.0)
        _open_pair(folds.y[fold, :n_train], 0.0, work)
        for i in range(len(order)):
            candidate, similarities = order[i], space.similarities
            out.failures[candidate, fold] = failure
            if failure:
                continue
            kernels.radial_triangle(
                space.distances, n_train, n_train + n_held, sigmas[i], similarities
            )
            if n_anchors < 0 and not _stops_short(similarities, work, n_train):
                n_anchors, span = _lay_anchors(sigmas[i:], space, work, n_train, modes)
                kernels.radial_triangle(
                    space.distances, n_train, n_train + n_held, sigmas[i], similarities
                )
            if n_anchors > 0:
                anchors.start_from_anchors(work, modes[:n_anchors], span, sigmas[i])
            if not _fit_weights(similarities, work, n_train):
                out.failures[candidate, fold] = Failure.NO_CONVERGENCE.value
                continue
            for row in range(n_held):
                leanings[row, 0] = -dot(space.similarities[n_train + row], work.weights, n_train)
            predicted, shares = (
                out.predicted[candidate, start:],
                out.probabilities[candidate, start:],
            )
            _classify(leanings[:n_held], pairs, predicted, shares)
        start += n_held


def _work_for(n_rows: int) -> Work:
    vectors = aligned_zeros(6 + N_VECTORS, n_rows)
    return Work._make([*vectors[:6], vectors[6:], np.zeros(anchors.MOST_ANCHORS)])


def _score(folds: Folds, grid: Floats, seeds: Ints, settings: Settings, out: Predictions) -> None:
    if folds.n_classes > 2:
        return fold_by_fold(_fit, _predict)(folds, grid, seeds, settings, out)
    space, pairs = kernels.space_for(folds), coupling.pairs_of(2, settings)
    n_rows, order = folds.x.shape[2], np.argsort(grid[:, 0])
    scratch = np.empty((folds.n_held.max(), 1)), aligned_zeros(anchors.MOST_ANCHORS, n_rows)
    workspaces = space, _work_for(n_rows), pairs, *scratch
    return _score_two_classes(folds, grid[order, 0], order, workspaces, out)


def _fit(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
    folds = folds._replace(x=folds.x.copy())
    space, y = kernels.space_for(folds), folds.training()[1]
    raise_if_failed(_obstacle(folds, 0, space))
    kernels.radial_kernel(space.distances[: len(y)], candidate[0], space.similarities)
    pairs = coupling.pairs_of(folds.n_classes, settings).classes
    weights = np.zeros((len(pairs), len(y)))
    for pair, classes in enumerate(pairs):
        rows = np.flatnonzero(np.isin(y, classes))
        work, similarities = _work_for(len(rows)), aligned_zeros(padded(len(rows)), len(rows))
        similarities[: len(rows), : len(rows)] = space.similarities[np.ix_(rows, rows)]
        _open_pair(y[rows], float(classes[0]), work)
        if not _fit_weights(similarities, work, len(rows)):
            raise_if_failed(Failure.NO_CONVERGENCE)
        weights[pair, rows] = work.weights[: len(rows)]
    return dict(kernels.stored_expansion(folds, space, weights, candidate))


def _predict(
    state: State, folds: Folds, settings: Settings, stream: RStream, out: Predictions
) -> None:
    pairs = coupling.pairs_of(folds.n_classes, settings)
    _classify(-kernels.expansion_at(state, folds), pairs, out.predicted[0], out.probabilities[0])


def _posterior_mean(
    similarities: Floats, y: Floats, candidate: Floats, settings: Settings
) -> tuple[Floats, float]:
    """kernlab takes the noise to have the variance 1, which is all of the scaled outcome's."""
    factor = linalg.cho_factor(
        similarities[: len(y), : len(y)] + np.eye(len(y)), check_finite=False
    )
    return linalg.cho_solve(factor, y, check_finite=False), 0.0


def _grid(folds: Folds, length: int, random: bool, stream: RStream) -> Grid:
    return {"sigma": kernels.sigma_candidates(folds, length, random, stream)}


CLASSIFIER = Method(
    name="gaussprRadial",
    label="Gaussian process with a radial kernel",
    parameters=(Parameter("sigma"),),
    grid=_grid,
    simplest_first=(("sigma", True),),
    score=_score,
    fit=_fit,
    predict=_predict,
    effort=lambda n_train, n_held, n_columns, settings: 1.6 * n_train * (n_train + n_held),
    departures=coupling.departures,
    scales_columns=True,
)
REGRESSION = as_regression(CLASSIFIER, 1, lambda n_rows: _posterior_mean)
