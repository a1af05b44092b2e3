"""gaussprRadial: Gaussian process classification by the posterior mode (Williams and Barber 1998),
and regression by the posterior mean.

kernlab stops short of the mode. Mostly it stops within 1e-4, after many rounds that amplify
rounding, and there the mode itself is found, several times sooner. But on few rows, or with a
kernel that is nearly flat or nearly diagonal, it can stop 5e-4 away. There it is followed exactly.
"""

import math
from dataclasses import replace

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
from circumflex.models.gausspr import interpolation
from circumflex.models.gausspr.equations import Work, multiply
from circumflex.models.gausspr.inexact import N_VECTORS, follow_kernlab
from circumflex.models.gausspr.newton import CONVERGED, find_mode
from circumflex.models.kernel_regression import Fitter, as_regression
from circumflex.models.shown import shown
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
def _solve_at_nodes(
    sigmas: Floats, gram: kernels.Gram, work: Work, n_rows: int, modes: Floats
) -> tuple[int, tuple[float, float]]:
    """For the first of these ascending sigmas and those after it. Return how many, and where."""
    span = sigmas[0], sigmas[-1]
    count = interpolation.count_nodes(span[0], span[1], len(sigmas))
    interpolation.solve_at_nodes(gram, work, n_rows, span, modes[:count])
    return count, span


@kernel
def _select_pair(y: Floats, first: float, work: Work) -> None:
    for row in range(len(work.sign)):
        work.sign[row] = (1.0 if y[row] == first else -1.0) if row < len(y) else 0.0
        work.ones[row], work.weights[row] = row < len(y), 0.0


@kernel
def _prepare(folds: Folds, fold: int, gram: kernels.Gram) -> int:
    if not kernels.prepare_fold(folds, fold, gram):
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
def _score_folds(
    folds: Folds,
    sigmas: Floats,
    order: Ints,
    workspaces: tuple[kernels.Gram, Work, coupling.Pairs, Floats, Floats],
    out: Predictions,
) -> None:
    """`sigmas` ascend, and `order` says which candidate each one is."""
    (gram, work, pairs, decisions, modes), start = workspaces, 0
    for fold in range(len(folds.x)):
        n_train, n_held = folds.n_train[fold], folds.n_held[fold]
        failure, n_nodes, span = _prepare(folds, fold, gram), -1, (1.0, 1.0)
        _select_pair(folds.y[fold, :n_train], 0.0, work)
        for i in range(len(order)):
            candidate, similarities = order[i], gram.similarities
            out.failures[candidate, fold] = failure
            if failure:
                continue
            if i and gram.is_one_matrix:
                kernels.measure_fold(folds, fold, gram)
            kernels.radial_triangle(
                gram.distances, n_train, n_train + n_held, sigmas[i], similarities
            )
            if (
                n_nodes < 0
                and not gram.is_one_matrix
                and not _stops_short(similarities, work, n_train)
            ):
                n_nodes, span = _solve_at_nodes(sigmas[i:], gram, work, n_train, modes)
                kernels.radial_triangle(
                    gram.distances, n_train, n_train + n_held, sigmas[i], similarities
                )
            if n_nodes > 0:
                interpolation.interpolate_start(work, modes[:n_nodes], span, sigmas[i])
            if not _fit_weights(similarities, work, n_train):
                out.failures[candidate, fold] = Failure.NO_CONVERGENCE.value
                continue
            for row in range(n_held):
                decisions[row, 0] = -dot(gram.similarities[n_train + row], work.weights, n_train)
            predicted = out.predicted[candidate, start:]
            shares = out.probabilities[candidate, start:]
            _classify(decisions[:n_held], pairs, predicted, shares)
        start += n_held


def _work_for(n_rows: int) -> Work:
    vectors = aligned_zeros(6 + N_VECTORS, n_rows)
    return Work._make([*vectors[:6], vectors[6:], np.zeros(interpolation.MOST_NODES)])


def _score(folds: Folds, grid: Floats, seeds: Ints, settings: Settings, out: Predictions) -> None:
    if folds.n_classes > 2:
        fold_by_fold(_fit, _predict)(folds, grid, seeds, settings, out)
    else:
        _score_two_classes(folds, grid, settings, out)


@kernels.within_memory
def _score_two_classes(folds: Folds, grid: Floats, settings: Settings, out: Predictions) -> None:
    gram, pairs = kernels.gram_for(folds), coupling.pairs_of(2, settings)
    n_rows, order = folds.x.shape[2], np.argsort(grid[:, 0])
    scratch = np.empty((folds.n_held.max(), 1)), aligned_zeros(interpolation.MOST_NODES, n_rows)
    workspaces = gram, _work_for(n_rows), pairs, *scratch
    _score_folds(folds, grid[order, 0], order, workspaces, out)


def _fit_pair(x: Floats, y: Floats, first: int, sigma: float, room: Floats) -> Floats:
    """The weights of two classes' rows. Their kernel matrix is built in `room`."""
    n_rows, width = len(y), padded(len(y))
    points, work = aligned_zeros(len(x), n_rows), _work_for(n_rows)
    points[:, :n_rows] = x
    matrix = room.reshape(-1)[: width**2].reshape(width, width)
    kernels.fill_distances(points, n_rows, points, True, aligned_zeros(n_rows), matrix[:n_rows])
    kernels.radial_triangle(matrix, n_rows, n_rows, sigma, matrix)
    matrix[n_rows:] = matrix[:, n_rows:] = 0
    _select_pair(y, float(first), work)
    if not _fit_weights(matrix, work, n_rows):
        raise_if_failed(Failure.NO_CONVERGENCE)
    return work.weights[:n_rows]


@kernels.within_memory
def _fit(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
    folds = folds._replace(x=folds.x.copy())
    gram, (x, y) = kernels.gram_for(folds), folds.training()
    raise_if_failed(_prepare(folds, 0, gram))
    pairs = coupling.pairs_of(folds.n_classes, settings).classes
    weights = np.zeros((len(pairs), len(y)))
    for pair, classes in enumerate(pairs):
        rows = np.flatnonzero(np.isin(y, classes))
        weights[pair, rows] = _fit_pair(
            x[:, rows], y[rows], classes[0], candidate[0], gram.distances
        )
    return dict(kernels.stored_expansion(folds, gram, weights, candidate))


def _predict(
    state: State, folds: Folds, settings: Settings, stream: RStream, out: Predictions
) -> None:
    pairs = coupling.pairs_of(folds.n_classes, settings)
    for rows, sums in kernels.expansion_at(state, folds):
        _classify(-sums, pairs, out.predicted[0, rows], out.probabilities[0, rows])


def _posterior_mean_fitter(similarities: Floats) -> Fitter:
    """kernlab takes the noise to have the variance 1, which is all of the scaled outcome's."""

    def fit(y: Floats, candidate: Floats, settings: Settings) -> tuple[Floats, float]:
        # LAPACK factors in place only without the padding, so the rows are first moved together.
        training = similarities[: len(y), : len(y)]
        matrix: Floats = similarities.reshape(-1)[: training.size].reshape(training.shape)
        for start in range(0, len(y), kernels.ROWS_AT_ONCE):
            rows = slice(start, start + kernels.ROWS_AT_ONCE)
            matrix[rows] = training[rows]
        matrix[np.diag_indices(len(y))] += 1
        factor = linalg.cho_factor(matrix.T, overwrite_a=True, check_finite=False)
        return linalg.cho_solve(factor, y, check_finite=False), 0.0

    return fit


def _grid(folds: Folds, length: int, random: bool, stream: RStream) -> Grid:
    return {"sigma": kernels.sigma_candidates(folds, length, random, stream)}


_CLASSIFIER = Method(
    name="gaussprRadial",
    label="Gaussian process with a radial kernel",
    parameters=(Parameter("sigma"),),
    grid=_grid,
    simplest_first=(("sigma", True),),
    score=_score,
    fit=_fit,
    predict=_predict,
    final_model=shown("kernlab.gausspr"),
    refuses=("missing",),
    fit_time=lambda n_train, n_held, n_columns, settings: 1.6 * n_train * (n_train + n_held),
    departures_in=coupling.departures,
    scales_columns=True,
    from_version_1=kernels.from_version_1,
)
_REGRESSION = as_regression(_CLASSIFIER, 1, _posterior_mean_fitter)
GAUSSPR = replace(_CLASSIFIER, regression=_REGRESSION)
