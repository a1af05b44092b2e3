"""Regression with a kernel, on a scaled outcome. The methods differ only in how they weigh rows."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.models import kernels
from circumflex.models.contract import (
    Failure,
    Method,
    Predictions,
    Settings,
    State,
    held_out_spans,
    raise_if_failed,
)
from circumflex.preprocess.folds import Folds
from circumflex.rcompat.stream import RStream

Fitter = Callable[[Floats, Floats, Floats, Settings], tuple[Floats, float]]
"""(kernel matrix, outcome, candidate, settings) -> (each row's weight, offset)"""


def _obstacle(folds: Folds, fold: int, space: kernels.Space) -> Failure:
    if not np.ptp(folds.y[fold, : folds.n_train[fold]]):
        return Failure.CONSTANT_OUTCOME
    return Failure.NONE if kernels.place_fold(folds, fold, space) else Failure.NOT_FINITE


def _predict(
    state: State, folds: Folds, settings: Settings, stream: RStream, out: Predictions
) -> None:
    out.predicted[0] = kernels.expansion_at(state, folds)[:, 0] + state["offset"]


def as_regression(method: Method, n_shape: int, fitter_for: Callable[[int], Fitter]) -> Method:
    """The first `n_shape` parameters are the kernel's. `fitter_for` gets the most training rows."""

    def score(
        folds: Folds, grid: Floats, seeds: Ints, settings: Settings, out: Predictions
    ) -> None:
        space, fitter = kernels.space_for(folds, n_shape == 1), fitter_for(int(folds.n_train.max()))
        for fold, rows in enumerate(held_out_spans(folds)):
            n_train, n_rows = folds.n_train[fold], folds.n_train[fold] + folds.n_held[fold]
            out.failures[:, fold] = failure = _obstacle(folds, fold, space)
            for i, candidate in enumerate(() if failure else grid):
                kernels.apply_kernel(
                    space.distances[:n_rows], candidate[:n_shape], space.similarities
                )
                y = folds.y[fold, :n_train]
                weights, offset = fitter(space.similarities, y, candidate, settings)
                scaled = space.similarities[n_train:n_rows, :n_train] @ weights + offset
                out.predicted[i, rows] = scaled * space.scales[-1] + space.centres[-1]

    def fit(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
        space, y, shape = (
            kernels.space_for(folds, n_shape == 1),
            folds.training()[1],
            candidate[:n_shape],
        )
        raise_if_failed(_obstacle(folds, 0, space))
        kernels.apply_kernel(space.distances[: len(y)], shape, space.similarities)
        weights, offset = fitter_for(len(y))(space.similarities, y, candidate, settings)
        expansion = kernels.stored_expansion(folds, space, weights[None] * space.scales[-1], shape)
        return {**expansion, "offset": np.array([offset * space.scales[-1] + space.centres[-1]])}

    return replace(method, score=score, fit=fit, predict=_predict)
