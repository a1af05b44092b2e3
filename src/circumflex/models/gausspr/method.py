"""gaussprRadial: the posterior mode of a Gaussian process with a logistic likelihood.

kernlab stops short of the mode. Mostly it stops within 1e-4, after many rounds that amplify
rounding, and there the mode itself is found, several times sooner. But on few rows, or with a
kernel that is nearly flat or nearly diagonal, it can stop 5e-4 away. There it is followed exactly.
"""

import math

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import kernel
from circumflex.compiled.lanes import (
    aligned_zeros,
    dot,
)
from circumflex.models import kernels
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
from circumflex.models.gausspr.equations import Work
from circumflex.models.gausspr.inexact import N_VECTORS, follow_kernlab
from circumflex.models.gausspr.newton import find_mode
from circumflex.preprocess.folds import Folds
from circumflex.rcompat.stream import RStream

FEW_ROWS, MANY_ROWS = 50, 400
NEARLY_FLAT = 0.6  # The mean of the kernel.
NEARLY_DIAGONAL = 1.5  # The mean sum of its rows.


@kernel
def _fit_weights(similarities: Floats, work: Work, n_rows: int) -> bool:
    mass = 0.0
    for row in range(n_rows):
        mass += dot(similarities[row], work.ones, n_rows) / n_rows
    is_extreme = not NEARLY_DIAGONAL < mass < NEARLY_FLAT * n_rows
    if n_rows <= FEW_ROWS or (is_extreme and n_rows <= MANY_ROWS):
        return follow_kernlab(similarities, work, n_rows)
    return find_mode(similarities, work, n_rows)


@kernel
def _open_fold(folds: Folds, fold: int, space: kernels.Space, work: Work) -> int:
    n_train, n_second = folds.n_train[fold], 0.0
    for row in range(len(work.sign)):
        work.sign[row], work.weights[row] = (
            1 - 2 * folds.y[fold, row] if row < n_train else 0.0,
            0.0,
        )
        work.ones[row], n_second = row < n_train, n_second + folds.y[fold, row]
    if not kernels.place_fold(folds, fold, space):
        return Failure.NOT_FINITE.value
    return Failure.NONE.value if 0 < n_second < n_train else Failure.ONE_CLASS.value


@kernel
def _classify(latent: Floats, predicted: Floats, shares: Floats) -> None:
    """As in kernlab, the predictive variance is not used."""
    for row in range(len(latent)):
        shares[row, 0], shares[row, 1] = kernels.coupled(1 / (1 + math.exp(-latent[row])))
        predicted[row] = latent[row] < 0


@kernel
def _score_folds(
    folds: Folds, grid: Floats, order: Ints, space: kernels.Space, work: Work, out: Predictions
) -> None:
    start = 0
    for fold in range(len(folds.x)):
        n_train, n_held = folds.n_train[fold], folds.n_held[fold]
        failure, latent = _open_fold(folds, fold, space, work), work.product[:n_held]
        for candidate in order:
            out.failures[candidate, fold] = failure
            if failure:
                continue
            kernels.radial_kernel(
                space.distances[: n_train + n_held], grid[candidate, 0], space.similarities
            )
            if not _fit_weights(space.similarities, work, n_train):
                out.failures[candidate, fold] = Failure.NO_CONVERGENCE.value
                continue
            for row in range(n_held):
                latent[row] = dot(space.similarities[n_train + row], work.weights, n_train)
            _classify(
                latent, out.predicted[candidate, start:], out.probabilities[candidate, start:]
            )
        start += n_held


def _workspaces(folds: Folds) -> tuple[kernels.Space, Work]:
    vectors = aligned_zeros(6 + N_VECTORS, folds.x.shape[2])
    return kernels.space_for(folds), Work._make([*vectors[:6], vectors[6:]])


def _score(folds: Folds, grid: Floats, seeds: Ints, settings: Settings, out: Predictions) -> None:
    _score_folds(folds, grid, np.argsort(grid[:, 0]), *_workspaces(folds), out)


def _fit(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
    (space, work), n_train = _workspaces(folds), folds.n_train[0]
    raise_if_failed(_open_fold(folds, 0, space, work))
    kernels.radial_kernel(space.distances[:n_train], candidate[0], space.similarities)
    if not _fit_weights(space.similarities, work, n_train):
        raise_if_failed(Failure.NO_CONVERGENCE)
    return dict(kernels.stored_expansion(folds, space, work.weights, candidate))


def _predict(
    state: State, folds: Folds, settings: Settings, stream: RStream, out: Predictions
) -> None:
    _classify(kernels.expansion_at(state, folds), out.predicted[0], out.probabilities[0])


def _grid(folds: Folds, length: int, random: bool, stream: RStream) -> Grid:
    return {"sigma": kernels.sigma_candidates(folds, length, random, stream)}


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
